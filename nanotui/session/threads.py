"""The state of one thread of a session: its turn, its clock, and which calls await a result."""

from __future__ import annotations

import math
from array import array
from collections.abc import Container, Iterator
from dataclasses import dataclass

from dialects.events import Event, ToolCall, ToolResult


@dataclass(slots=True)
class Call:
    """A tool call with its event."""

    event: Event
    body: ToolCall


class ThreadState:
    """The main thread or one subagent, as of the event that is being read.

    Nothing here depends on how far other threads have been read, so tailing and loading give the same state.
    """

    def __init__(self, name: str | None, abandoned: Container[int]) -> None:
        self.name = name
        # The offsets of the session's events that have been taken back.
        self.abandoned = abandoned
        # The offsets of its events.
        self.offsets = array("I")
        # A subagent has no turns: all of its work counts as one.
        self.in_turn = name is not None
        self.turn_began = 0
        # The time of the latest event before the present one, or minus infinity.
        self.last_time = -math.inf
        self.last_call_at = -1
        # The offset of the latest reasoning, reply or call.
        self.last_output_at = -1
        # By offset, oldest first.
        self.open_calls: dict[int, Call] = {}
        # The call that the present result answers. None if the result has no call, or repeats an earlier result.
        self.answered: Call | None = None
        # Results that came with no call before them, by call id.
        self.orphans: dict[str, Event] = {}
        # The result that was written before the present call, if one was.
        self.early_result: Event | None = None
        self._open_by_id: dict[str, Call] = {}

    @property
    def is_main(self) -> bool:
        return self.name is None

    def calls_of_this_turn(self) -> Iterator[Call]:
        """Those that have no result yet, newest first."""
        for call in reversed(self.open_calls.values()):
            if call.event.offset < self.turn_began:
                return
            yield call

    def add_call(self, event: Event, body: ToolCall) -> None:
        self.last_call_at = event.offset
        self.last_output_at = event.offset
        self.early_result = self.orphans.pop(body.call_id, None)
        if self.early_result is None:
            call = Call(event, body)
            self.open_calls[event.offset] = call
            self._open_by_id[body.call_id] = call

    def add_result(self, event: Event, body: ToolResult, *, repeated: bool) -> None:
        """`repeated` is true if its call has had a result already."""
        self.answered = self._open_by_id.pop(body.call_id, None)
        if self.answered is not None:
            del self.open_calls[self.answered.event.offset]
        elif not repeated:
            self.orphans[body.call_id] = event
