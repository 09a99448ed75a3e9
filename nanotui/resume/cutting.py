"""Working out where a copy of a session ends."""

from __future__ import annotations

import uuid
from bisect import bisect_right
from dataclasses import replace
from pathlib import Path

from dialects.events import Assistant, Event, System, ToolCall, ToolResult, User
from dialects.resuming import Cut
from dialects.store import Source
from nanotui.catalog.lineage import Lineage
from nanotui.errors import UsageError
from nanotui.resume.copies import SCRATCH, Copy, fork_of
from nanotui.resume.records import NativeRecords, read_records
from nanotui.resume.repair import repaired
from nanotui.runs.marker import now
from nanotui.session.labels import call_label, without_project
from nanotui.session.log import EventLog
from nanotui.session.session import Session
from nanotui.sources.recognition import Address
from nanotui.sources.store import FileStore
from nanotui.text import one_line

# Events that belong to the step before them.
_CLOSERS = ("usage", "turn-end")
_NOUNS = {"user": "prompt", "assistant": "reply", "system": "notice"}


def plan_copy(address: Address, event_id: str | None, *, is_retry: bool = False) -> Copy:
    """A repaired copy that ends at that event, or with None, at the session's end. `is_retry` labels even that a retry.

    The file is read afresh, since a session that is open for viewing keeps no native records.
    """
    native = read_records(address)
    log = native.session.log
    if not len(log) or not native.records:
        raise UsageError("the session has no events to copy")
    if event_id is None:
        copy = _copy_of_records(native, len(native.records))
        return replace(copy, lineage=_retry_from(native.session, log.ids.index(copy.ends_at))) if is_retry else copy

    wanted = main_thread_offset(log, event_id)
    is_inherited = wanted < native.ends[0] and log[wanted].origin.path != str(address.path)
    if is_inherited:
        return _copy_of_inherited(native, wanted)
    copy = _copy_of_records(native, _records_up_to(native, wanted))
    last = log.ids.index(copy.ends_at)
    return replace(
        copy,
        ends_in_call=log.kinds[last] == "tool-call",
        exact=last == last_step(log, wanted) and log.ids[wanted] == event_id,
        prompts_kept=_prompts_up_to(log, last),
        whole=False,
        lineage=_retry_from(native.session, last),
    )


def _copy_of_records(native: NativeRecords, count: int) -> Copy:
    """A copy of the first `count` records, or of as many of them as the dialect can keep."""
    session = native.session
    log = session.log
    repair = repaired(native, count)
    cut = Cut(
        source=Source(session.address.path, FileStore(), session.address.key),
        facts=session.facts,
        records=repair.records,
        new_id=str(uuid.uuid4()),
        now=now(),
        scratch=SCRATCH,
        repair=bool(repair.changes),
    )
    fork = fork_of(session.normalizer, cut)
    events_kept = native.events_up_to(fork.last_line)
    last = last_step(log, events_kept - 1)
    prompts = log.live_prompts()
    return Copy(
        ends_at=log.ids[last],
        ending=described(log, log[last], session.facts.cwd),
        ends_in_call=False,
        exact=True,
        prompts_kept=sum(offset < events_kept for offset in prompts),
        prompts_in_all=max(len(prompts), _prompts_up_to(log, last)),
        files_changed=log.files_changed(last + 1, len(log)),
        repairs=[*repair.changes, *fork.repairs],
        still_refused=repair.still_refused,
        whole=events_kept >= native.ends[-1],
        lineage=lineage_at(session, last, "repaired copy"),
        cut=cut,
        fork=fork,
        session=session,
        context=log.context_at(events_kept - 1),
    )


def lineage_at(source: Session, offset: int, label: str) -> Lineage:
    """The lineage of a session that is made from `source` up to that event."""
    return Lineage(
        source.normalizer.harness,
        source.facts.session_id or "",
        label,
        event_id=source.log.ids[offset],
        number=source.log.number(offset),
        path=str(source.address.path.absolute()),
        key=source.address.key,
    )


def _retry_from(source: Session, offset: int) -> Lineage:
    return lineage_at(source, offset, f"retry from #{source.log.number(offset)}")


def main_thread_offset(log: EventLog, event_id: str) -> int:
    """A subagent cannot be resumed by itself, so its events stand for the call that started it."""
    offset = log.offset_of(event_id)
    if offset is None:
        raise UsageError(f"the transcript no longer holds the event {event_id}")
    while offset >= 0 and log.threads[offset] is not None:
        offset = log.parents[offset]
    if offset < 0:
        raise UsageError(f"the event {event_id} is a subagent's, and no step of the session started it")
    return offset


def _copy_of_inherited(native: NativeRecords, wanted: int) -> Copy:
    """History that a fork inherits lies in another file, so that file is the one to cut."""
    log = native.session.log
    event = log[wanted]
    address = native.session.address._replace(path=Path(event.origin.path))
    copy = plan_copy(address, _same_event_in(address, event).id)
    return replace(
        copy,
        ends_at=event.id,
        prompts_in_all=max(len(log.live_prompts()), copy.prompts_kept),
        files_changed=log.files_changed(wanted + 1, len(log)),
        lineage=_retry_from(native.session, wanted),
        session=native.session,
    )


def _same_event_in(address: Address, inherited: Event) -> Event:
    for event in read_records(address).session.log:
        if event.origin == inherited.origin and event.type == inherited.type:
            return event
    raise UsageError(f"that step is inherited from {address.path}; resume from it there")


def _records_up_to(native: NativeRecords, wanted: int) -> int:
    """How many records it takes to hold that event and whatever closes its step.

    Other bookkeeping that follows is left out, since it may already hold the next prompt.
    """
    ends = native.ends
    count = min(bisect_right(ends, wanted) + 1, len(ends))
    for index in range(count, len(ends)):
        kinds = native.session.log.kinds[ends[index - 1] : ends[index]]
        if any(kind not in _CLOSERS for kind in kinds):
            break
        if kinds:
            count = index + 1
    return count


def last_step(log: EventLog, offset: int) -> int:
    """The main thread's latest event up to `offset` that does more than close a step."""
    for earlier in range(offset, -1, -1):
        if log.threads[earlier] is None and log.kinds[earlier] not in _CLOSERS:
            return earlier
    return 0


def _prompts_up_to(log: EventLog, offset: int) -> int:
    """Counted along the chain of causes, since what is abandoned now may be live in the copy."""
    prompts = 0
    while offset >= 0:
        if log.kinds[offset] == "user":
            prompts += 1
        offset = log.parents[offset]
    return prompts


def described(log: EventLog, event: Event, cwd: str | None) -> str:
    body = event.body
    if isinstance(body, User | Assistant | System):
        return f"the {_NOUNS[body.type]} “{one_line(body.text, 60)}”"
    if isinstance(body, ToolCall):
        return f"the call of {_label_in(cwd, body)}, before its result"
    if isinstance(body, ToolResult) and (offset := log.call_of(event.offset)) is not None:
        call = log[offset].body
        if isinstance(call, ToolCall):
            return f"the result of {_label_in(cwd, call)}"
    return f"the {body.type.replace('-', ' ')} at line {event.origin.line}"


def _label_in(cwd: str | None, call: ToolCall) -> str:
    """The project's path would use up a label before the file's name."""
    return call_label(replace(call, subject=call.subject and without_project(call.subject, cwd)))
