"""How a session's events end."""

from __future__ import annotations

from itertools import islice

from dialects.events import INTERRUPTED, MODEL_ERROR, STOPPED
from dialects.resuming import Facts
from nanotui.session.codes import Code
from nanotui.session.findings import Finding
from nanotui.session.labels import call_label, call_subject
from nanotui.session.log import EventLog
from nanotui.session.verdict import Ending

# What says nothing about how a turn stands.
_ASIDES = frozenset({"usage", "system", "compaction"})
_OPEN_CALLS_COUNTED = 100
_SUBJECT_LENGTH = 80


def ending_of(log: EventLog, facts: Facts) -> Ending:
    """How the live main thread ends. Signs of life play no part here."""
    ending = _ending(log, facts)
    ending.last_time = log.last_time
    ending.words = log.highlights.last_words
    return ending


def _ending(log: EventLog, facts: Facts) -> Ending:
    turn_end: int | None = None
    last_step: int | None = None
    for offset in reversed(log.main.offsets):
        kind = log.kinds[offset]
        if kind in _ASIDES or offset in log.abandoned:
            continue
        if error := log.findings.find(offset, Code.MODEL_ERROR):
            return _failed(error, turn_open=turn_end is None and kind == MODEL_ERROR)
        if kind == INTERRUPTED:
            return Ending("interrupted", "the person stopped the turn", offset=offset)
        if kind == STOPPED and last_step is None:
            return Ending("done", log.highlights.stops[offset] or "the harness stopped the turn", offset=offset)
        if kind == "turn-end":
            if last_step is None and turn_end is None:
                turn_end = offset
            continue
        if last_step is None:
            last_step = offset
        # A stopped call's result can come after the interrupt.
        if kind != "tool-result":
            break
    if last_step is None:
        return _without_steps(log)
    if log.findings.find(last_step if turn_end is None else turn_end, Code.NO_REPLY):
        return Ending("done", "the last turn ended without a reply", offset=last_step)
    if turn_end is None:
        return _without_turn_end(log, facts, last_step)
    return Ending("done", "the last turn ran to its end", offset=last_step)


def _failed(error: Finding, *, turn_open: bool) -> Ending:
    return Ending("failed", _as_clause(error), turn_open, error.position)


def _without_steps(log: EventLog) -> Ending:
    for finding in log.findings.ordered:
        if finding.code is Code.HOOK_FAILED:
            return Ending("done", f"no prompt reached the model; {_as_clause(finding)}", offset=finding.position)
    if log.skipped_counts and not len(log):
        return Ending("done", "it has no events, only records of unknown types, so it may be another harness's")
    return Ending("done", "nothing has been asked")


def _without_turn_end(log: EventLog, facts: Facts, last_step: int) -> Ending:
    live_calls = (call for call in log.main.calls_of_this_turn() if call.event.offset not in log.abandoned)
    calls = list(islice(live_calls, _OPEN_CALLS_COUNTED))
    if calls:
        # A question holds up the turn, whatever else is open.
        call = next((call for call in calls if call.body.action == "ask"), calls[0])
        label = call_label(call.body)
        return Ending(
            "unfinished",
            f"{label} has no result",
            turn_open=True,
            offset=call.event.offset,
            open_call=label,
            open_since=call.event.time,
            waiting_for=facts.waiting_for,
            open_count=len(calls),
            open_action=call.body.action,
            open_subject=call.body.subject and call_subject(call.body, limit=_SUBJECT_LENGTH),
        )
    if log.kinds[last_step] == "assistant" and not facts.marks_turn_ends:
        return Ending("done", "the last turn ran to its end", offset=last_step)
    reason = "the last turn has no end"
    return Ending("unfinished", reason, turn_open=True, offset=last_step, waiting_for=facts.waiting_for)


def _as_clause(finding: Finding) -> str:
    return finding.message[0].lower() + finding.message[1:]
