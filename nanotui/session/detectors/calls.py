"""Detectors of tool calls that failed, or that never came to an end."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from dialects.changes import Flaw
from dialects.events import Event, ToolCall, ToolResult
from nanotui.session.codes import Code
from nanotui.session.detectors.base import Detected, Detector, Withdrawal, detector
from nanotui.session.findings import Finding, key_of
from nanotui.session.labels import call_label, failure_label, without_tags
from nanotui.session.shell import only_looks
from nanotui.session.threads import Call, ThreadState
from nanotui.text import as_text, one_line

LOOP_LENGTH = 3

# What explains why the calls that were open at the time have no result.
_CUTS_OFF = (Code.INTERRUPTED, Code.MODEL_ERROR, Code.BROKEN_LINK, Code.UNREADABLE_RECORD)


@detector
class ToolFailure(Detector):
    """Reports a result that is not ok. A call that an interrupt aborted is a consequence of that interrupt."""

    listens_to = (ToolResult,)

    def __init__(self) -> None:
        self._interrupt: Finding | None = None
        # Some harnesses write the aborted results first, and the interrupt after them.
        self._unexplained: list[Finding] = []

    def on_event(self, event: Event, thread: ThreadState) -> Detected:
        result = event.body
        if not isinstance(result, ToolResult) or result.ok:
            return ()
        finding = _failure(event, result, thread.answered)
        if result.stopped is not None:
            if self._interrupt and self._interrupt.position > max(thread.last_call_at, thread.turn_began):
                finding = finding.caused_by(self._interrupt)
            else:
                self._unexplained.append(finding)
        return [finding]

    def on_revised_result(self, event: Event, thread: ThreadState) -> Detected:
        if isinstance(event.body, ToolResult) and event.body.ok:
            return [Withdrawal(key_of(event, Code.TOOL_FAILED))]
        return self.on_event(event, thread)

    def on_finding(self, finding: Finding, thread: ThreadState) -> Detected:
        if finding.code is not Code.INTERRUPTED:
            return
        self._interrupt = finding
        aborted = self._unexplained
        self._unexplained = []
        for failure in aborted:
            if failure.position >= thread.turn_began:
                yield failure.caused_by(finding)


def _failure(event: Event, result: ToolResult, call: Call | None) -> Finding:
    label = call_label(call.body) if call else "A tool"
    outcome = failure_label(result)
    if result.stopped is not None:
        message = f"{label} was {outcome}"
    elif result.exit_code:
        message = f"{label} failed with {outcome}"
    else:
        output = one_line(without_tags(as_text(result.result, indent=False)), 100)
        message = f"{label} failed: {output}" if output else f"{label} failed"
    routine = call is not None and result.stopped is None and _was_a_look(call.body)
    return Finding.at(event, Code.TOOL_FAILED, message, topic=f"{label} {outcome}", routine=routine)


def _was_a_look(call: ToolCall) -> bool:
    # A wait changes nothing either, but it fails when the work that it waited for has.
    return call.action != "wait" and only_looks(call)


@detector
class CallLoop(Detector):
    """Reports a call that fails again and again, with nothing done in between that could have changed the outcome."""

    listens_to = (ToolResult,)

    def __init__(self) -> None:
        # Both are by the call's name and arguments.
        self._failures: defaultdict[tuple[str, str], int] = defaultdict(int)
        self._reported_at: dict[tuple[str, str], Event] = {}

    def on_event(self, event: Event, thread: ThreadState) -> Detected:
        result = event.body
        if not isinstance(result, ToolResult) or thread.answered is None:
            return ()
        call = thread.answered.body
        if result.ok:
            if self._failures:
                self._note_success(call)
        elif result.stopped is None:
            signature = _signature(call)
            self._failures[signature] += 1
            if self._failures[signature] >= LOOP_LENGTH:
                start = self._reported_at.setdefault(signature, event)
                return [loop_finding(start, call_label(call), self._failures[signature])]
        return ()

    def _note_success(self, call: ToolCall) -> None:
        if only_looks(call):
            signature = _signature(call)
            self._failures.pop(signature, None)
            self._reported_at.pop(signature, None)
        else:
            self._failures.clear()
            self._reported_at.clear()


def _signature(call: ToolCall) -> tuple[str, str]:
    # Models describe the same command in other words each time.
    if call.action == "shell" and call.subject is not None:
        return call.name, call.subject
    return call.name, as_text(call.args, indent=False)


def loop_finding(event: Event, label: str, failures: int) -> Finding:
    return Finding.at(event, Code.RETRY_LOOP, f"{label} failed {failures} times running", topic=label)


@detector
class UnansweredCall(Detector):
    """Reports a call with no result. While the session is live, a call of the present turn is merely at work."""

    def __init__(self) -> None:
        # By the call's offset.
        self._cut_off_by: dict[int, Finding] = {}

    def on_finding(self, finding: Finding, thread: ThreadState) -> Detected:
        if finding.code in _CUTS_OFF:
            for call in thread.calls_of_this_turn():
                if call.event.offset in self._cut_off_by:
                    break
                self._cut_off_by[call.event.offset] = finding
        return ()

    def on_flaw(self, flaw: Flaw, thread: ThreadState) -> Detected:
        if flaw.withdrawn:
            for call in thread.calls_of_this_turn():
                cause = self._cut_off_by.get(call.event.offset)
                if cause is not None and cause.key is flaw.corrects:
                    del self._cut_off_by[call.event.offset]
        return ()

    def at_end(self, thread: ThreadState, *, live: bool) -> Iterator[Finding]:
        for offset, call in thread.open_calls.items():
            cause = self._cut_off_by.get(offset)
            at_work = live and offset >= thread.turn_began and cause is None
            if not at_work:
                message = f"{call_label(call.body)} has no result"
                yield Finding.at(call.event, Code.UNANSWERED_CALL, message, cause=cause)


@detector
class UnfinishedSubagent(Detector):
    """Reports a background subagent that never reported back, once no process is left that could run it."""

    listens_to = (ToolResult,)

    def __init__(self) -> None:
        # The calls that started them, by the offset of the result.
        self._at_work: dict[int, Call] = {}

    def on_event(self, event: Event, thread: ThreadState) -> Detected:
        call = thread.answered
        if isinstance(event.body, ToolResult) and event.body.background and call and call.body.action == "agent":
            self._at_work[event.offset] = call
        return ()

    def on_revised_result(self, event: Event, thread: ThreadState) -> Detected:
        if isinstance(event.body, ToolResult) and not event.body.background:
            self._at_work.pop(event.offset, None)
        return ()

    def at_end(self, thread: ThreadState, *, live: bool) -> Iterator[Finding]:
        if live:
            return
        for call in self._at_work.values():
            message = f"{call_label(call.body)} went into the background and never reported back"
            yield Finding.at(call.event, Code.UNFINISHED_SUBAGENT, message)
