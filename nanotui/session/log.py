"""A session's events, paired and divided into threads and turns, with the findings about them."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice
from operator import attrgetter
from typing import TYPE_CHECKING, cast

from dialects.changes import Change, Flaw, Rebranch, Revision, Skipped
from dialects.events import (
    INTERRUPTED,
    MODEL_ERROR,
    STOPPED,
    Assistant,
    Event,
    Json,
    Origin,
    Reasoning,
    System,
    ToolCall,
    ToolResult,
    TurnEnd,
    TurnStart,
    Usage,
)
from dialects.wire import event_to_json
from nanotui.cost.tariffs import Prefix, context_after
from nanotui.session import numbers
from nanotui.session.codes import Code
from nanotui.session.detectors import ThreadDetectors
from nanotui.session.finding_list import FindingList
from nanotui.session.findings import Finding
from nanotui.session.highlights import Highlights
from nanotui.session.labels import abridged
from nanotui.session.last_tests import SuiteRuns
from nanotui.session.payloads import Payloads
from nanotui.session.state import State, Tally
from nanotui.session.threads import Call, ThreadState

if TYPE_CHECKING:
    from nanotui.cost.ledger import Ledger

# Notices that decide how a turn stands. They have a kind of their own in `EventLog.kinds`.
_DECISIVE_NOTICES = (MODEL_ERROR, INTERRUPTED, STOPPED)
_SKIPPED_KEPT = 200
_SILENCE_SECONDS = 60
# Calls in flight are looked for this far back, so that a step costs the same in a turn of any length.
_IN_FLIGHT_REACH = 2000


class EventLog:
    """A session's events, as columns by offset.

    Whole events are kept in `payloads`. A log without them gives the same findings and status, and is quicker, but
    cannot be indexed and has no `tally` or `ledger`.
    """

    def __init__(self, payloads: Payloads | None = None, *, is_excerpt: bool = False) -> None:
        # Then its events are right, but its numbers, turns and totals do not count from the session's start.
        self.is_excerpt = is_excerpt
        self.ids: list[str] = []
        # Each event's type or, for a model error, an interrupt or an orderly stop, its notice.
        self.kinds: list[str] = []
        self.threads: list[str | None] = []
        self.parents = array("i")
        self.times = array("d")
        self.abandoned: set[int] = set()
        # These count the changes to earlier events, for those who keep something that was made from them.
        self.branch_version = 0
        self.revision_count = 0
        self.findings = FindingList()
        self.highlights = Highlights()
        self.suite_runs = SuiteRuns()
        # Records of unknown types: how many of each, and the first few.
        self.skipped_counts: Counter[str] = Counter()
        self.skipped: list[Skipped] = []
        self._payloads = payloads
        # For a call, the offset of its result, and the other way round. -1 for any other event.
        self._partners = array("i")
        # Without payloads, enough of a call to name it when its result is revised.
        self._abridged_calls: dict[int, ToolCall] = {}
        self._threads: dict[str | None, tuple[ThreadState, ThreadDetectors]] = {}
        self.main, _ = self._thread(None)

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, offset: int) -> Event:
        assert self._payloads is not None
        event = self._payloads.get(offset)
        event.abandoned = offset in self.abandoned
        return event

    def __iter__(self) -> Iterator[Event]:
        return (self[offset] for offset in range(len(self)))

    def close(self) -> None:
        if self._payloads is not None:
            self._payloads.close()

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.threads)

    @cached_property
    def ledger(self) -> Ledger:
        # `check` and `list` keep no ledger, and should not wait for this import.
        from nanotui.cost.ledger import Ledger

        return Ledger()

    @property
    def version(self) -> tuple[int, int, int]:
        """Differs once an event has been added, revised or taken back."""
        return len(self), self.revision_count, self.branch_version

    @property
    def model_changes(self) -> dict[int, str]:
        """The offsets of the main thread's usage events that name another model than the one before, and that model."""
        return dict(islice(self.highlights.models.items(), 1, None))

    @property
    def last_time(self) -> float | None:
        """The latest time of any event, in epoch seconds."""
        latest = max(thread.last_time for thread, _ in self._threads.values())
        return latest if math.isfinite(latest) else None

    def time_of(self, offset: int) -> float | None:
        time = self.times[offset]
        return None if math.isnan(time) else time

    def number(self, offset: int) -> str:
        """What the screen and the command line call an event, after `#`."""
        if self.is_excerpt:
            return "…"
        thread, _ = self._threads[self.threads[offset]]
        return numbers.number_of(offset, thread)

    def exported(self, event: Event) -> Json:
        """An event as `export` prints it."""
        return event_to_json(event) | {"number": self.number(event.offset)}

    def offset_of_number(self, number: str) -> int | None:
        if self.is_excerpt:
            return None
        return numbers.offset_of_number(number, (thread for thread, _ in self._threads.values()))

    def offset_of(self, event_id: str) -> int | None:
        return self.ids.index(event_id) if event_id in self.ids else None

    def result_of(self, call: int) -> int | None:
        return self._partner_of(call)

    def call_of(self, result: int) -> int | None:
        return self._partner_of(result)

    def _partner_of(self, offset: int) -> int | None:
        partner = self._partners[offset] if 0 <= offset < len(self._partners) else -1
        return partner if partner >= 0 else None

    def failed(self, result: int) -> bool:
        return self.findings.find(result, Code.TOOL_FAILED) is not None

    def live_prompts(self) -> list[int]:
        """The offsets of the prompts that were not taken back."""
        return [offset for offset in self.highlights.prompts if offset not in self.abandoned]

    def context(self) -> Prefix | None:
        """What the next request would send again. None if that is unknown, as after a compaction or a rewind."""
        request = self.highlights.last_request
        if request is None or request.offset in self.abandoned:
            return None
        return context_after(request)

    def context_at(self, offset: int) -> Prefix | None:
        """The same for a copy that ends at that event. It needs payloads."""
        requests = self.tally.context_offsets
        index = bisect_right(requests, offset) - 1
        if offset not in self.abandoned:
            while index >= 0 and requests[index] in self.abandoned:
                index -= 1
        return context_after(self[requests[index]]) if index >= 0 else None

    def findings_at_end(self, *, live: bool) -> list[Finding]:
        """Those that hold only if nothing more is written, such as a call with no result."""
        findings = [finding for _, detectors in self._threads.values() for finding in detectors.at_end(live=live)]
        # This one compares threads, which no detector can. In the middle of a turn, failing tests are just work.
        tests = self.suite_runs.last(self.abandoned)
        if tests is not None and tests.finding is not None and not (live and self.main.in_turn):
            findings.append(tests.finding)
        return findings

    def state_at(self, offset: int) -> State:
        turn = self.tally.turn_at(offset)
        turn_start = 0 if turn is None else self.tally.turn_starts[turn]
        recent = range(max(turn_start, offset - _IN_FLIGHT_REACH), offset + 1)
        calls = (at for at in recent if self.kinds[at] == "tool-call")
        input_tokens, output_tokens = self.tally.tokens_at(offset) or (None, None)
        return State(
            turn=turn,
            elapsed=self.tally.elapsed_at(self.time_of(offset)),
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            context=self.tally.context_at(offset),
            in_flight=[call for call in calls if not 0 <= self._partners[call] <= offset],
            files_changed=self.files_changed(0, offset),
            cached_tokens=self.tally.cached_at(offset),
        )

    def files_changed(self, first: int, last: int) -> list[str]:
        """The files whose edits succeeded from offset `first` to `last`, subagents' too."""
        changed: dict[str, None] = {}
        for call, path in self.tally.edits.items():
            result = self._partners[call]
            if path not in changed and first <= result <= last and not self.failed(result):
                changed[path] = None
        return list(changed)

    def apply(self, changes: Iterable[Change]) -> None:
        for kind, run in groupby(changes, type):
            if kind is Event:
                self._add(cast("list[Event]", list(run)))
            else:
                for change in run:
                    self._apply_other(change)

    def _apply_other(self, change: Change) -> None:
        match change:
            case Flaw():
                _, detectors = self._thread(change.thread)
                detectors.on_flaw(change)
            case Revision():
                self._revise(change)
            case Rebranch():
                self._rebranch(change)
            case Skipped():
                self.skipped_counts[change.kind] += 1
                if len(self.skipped) < _SKIPPED_KEPT:
                    self.skipped.append(change)

    def _thread(self, name: str | None) -> tuple[ThreadState, ThreadDetectors]:
        if name not in self._threads:
            thread = ThreadState(name, self.abandoned)
            self._threads[name] = (thread, ThreadDetectors(thread, self.findings, self.abandoned))
        return self._threads[name]

    def _add(self, events: list[Event]) -> None:
        # A column at a time is quicker than an event at a time.
        self.ids += [event.id for event in events]
        self.kinds += [_kind_of(event.body) if type(event.body) is System else event.body.type for event in events]
        self.threads += [event.thread for event in events]
        self.parents.fromlist([event.parent for event in events])
        self._partners += array("i", [-1]) * len(events)
        self.times.fromlist([math.nan if event.time is None else event.time for event in events])
        self.abandoned.update([event.offset for event in events if event.abandoned])
        self.highlights.add_all(events)
        for name, run in groupby(events, attrgetter("thread")):
            self._add_to_thread(run, *self._thread(name))
        if self._payloads is not None:
            for event in events:
                self._payloads.put(event)
                self.tally.add(event)
                if type(event.body) is Usage:
                    self.ledger.add(event, self.tally.turn_of(event.offset))

    def _add_to_thread(self, events: Iterable[Event], thread: ThreadState, detectors: ThreadDetectors) -> None:
        for event in events:
            body = event.body
            thread.offsets.append(event.offset)
            if type(body) is ToolCall:
                self._add_call(event, body, thread)
            elif type(body) is ToolResult:
                self._add_result(event, body, thread)
            elif type(body) is Assistant or type(body) is Reasoning:
                thread.last_output_at = event.offset
            elif type(body) is TurnStart:
                thread.in_turn = True
                thread.turn_began = event.offset
            elif type(body) is TurnEnd:
                thread.in_turn = False
            detectors.on_event(event)
            time = event.time
            if time is None or time <= thread.last_time:
                continue
            if time - thread.last_time >= _SILENCE_SECONDS:
                self._note_silence(event, time, thread, detectors)
            thread.last_time = time

    def _note_silence(self, event: Event, time: float, thread: ThreadState, detectors: ThreadDetectors) -> None:
        seconds = time - max(thread.last_time, event.active_at or -math.inf)
        if seconds >= _SILENCE_SECONDS and thread.last_time > -math.inf:
            detectors.on_silence(event, seconds)

    def _add_call(self, event: Event, call: ToolCall, thread: ThreadState) -> None:
        thread.add_call(event, call)
        if thread.early_result is not None:
            self._partners[event.offset] = thread.early_result.offset
            self._partners[thread.early_result.offset] = event.offset
            self._keep_call(event.offset, call)

    def _add_result(self, event: Event, result: ToolResult, thread: ThreadState) -> None:
        parent_has_result = event.parent >= 0 and self._partners[event.parent] > event.parent
        thread.add_result(event, result, repeated=parent_has_result)
        if thread.answered is None:
            return
        self.suite_runs.add(thread.answered.body, event, result)
        call = thread.answered.event.offset
        self._partners[call] = event.offset
        self._partners[event.offset] = call
        if event.revisable:
            self._keep_call(call, thread.answered.body)

    def _keep_call(self, offset: int, call: ToolCall) -> None:
        if self._payloads is None:
            self._abridged_calls[offset] = abridged(call)

    def _rebranch(self, change: Rebranch) -> None:
        if change.abandoned:
            self.abandoned.update(change.offsets)
        else:
            self.abandoned.difference_update(change.offsets)
        self.findings.set_abandoned(change.offsets, change.abandoned)
        self.branch_version += 1
        if self._payloads is not None:
            for offset in change.offsets:
                if self.kinds[offset] == "usage":
                    self.ledger.set_abandoned(self[offset], change.abandoned)

    def _revise(self, revision: Revision) -> None:
        offset = revision.offset
        body = revision.body
        self.revision_count += 1
        self.highlights.revise(revision)
        if self._payloads is not None:
            self._revise_payload(revision, self._payloads)
        thread, detectors = self._threads[self.threads[offset]]
        if isinstance(body, ToolCall):
            if offset in thread.open_calls:
                thread.open_calls[offset].body = body
            self._keep_call(offset, body)
        elif isinstance(body, ToolResult):
            thread.answered = self._call_for(revision)
            event = self._event_from_columns(offset, body, revision.origin)
            detectors.on_revised_result(event)
            if thread.answered is not None:
                self.suite_runs.add(thread.answered.body, event, body)
        else:
            detectors.on_revision(revision)

    def _revise_payload(self, revision: Revision, payloads: Payloads) -> None:
        earlier = self[revision.offset]
        event = replace(earlier, body=revision.applied_to(earlier.body))
        if not revision.extend:
            event.origin = revision.origin
        payloads.put(event)
        self.tally.revise(event)
        if isinstance(event.body, Usage):
            self.ledger.revise(earlier, event)

    def _call_for(self, revision: Revision) -> Call | None:
        """The call of a revised result."""
        offset = self.call_of(revision.offset)
        if offset is None:
            return None
        body = self._abridged_calls.get(offset) or self[offset].body
        assert isinstance(body, ToolCall)
        return Call(self._event_from_columns(offset, body, revision.origin), body)

    def _event_from_columns(self, offset: int, body: ToolCall | ToolResult, origin: Origin) -> Event:
        """An event for the detectors that is the same with payloads and without."""
        parent = self.parents[offset]
        return Event(
            body,
            id=self.ids[offset],
            offset=offset,
            parent_id=self.ids[parent] if parent >= 0 else None,
            parent=parent,
            at=None,
            time=self.time_of(offset),
            thread=self.threads[offset],
            abandoned=offset in self.abandoned,
            origin=origin,
        )


def _kind_of(notice: System) -> str:
    return notice.notice if notice.notice in _DECISIVE_NOTICES else notice.type
