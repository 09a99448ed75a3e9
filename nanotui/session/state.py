"""The session as of any step."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from dialects.events import Event, ToolCall, Usage
from nanotui.cost.tariffs import context_of


class State(NamedTuple):
    """None is unknown. `in_flight` holds the offsets of calls. `input_tokens` includes `cached_tokens`."""

    turn: int | None
    elapsed: float | None
    input_tokens: int | None
    output_tokens: int | None
    context: int | None
    in_flight: list[int]
    files_changed: list[str]
    cached_tokens: int = 0


class Tally:
    """Running totals, so that any step is a binary search away. Tokens on an abandoned branch were spent too."""

    def __init__(self, threads: Sequence[str | None]) -> None:
        """`threads` is the log's own column of each event's thread."""
        self.turn_starts = array("i")
        self.compactions = array("i")
        self.edits: dict[int, str] = {}
        self.tools: set[str] = set()
        self._first_time: float | None = None
        self._threads = threads
        # The turn in which each subagent was started.
        self._subagent_turns: dict[str, int] = {}
        self._usage_offsets = array("i")
        # Sums up to each usage event, after a first 0. As floats they are compact, and no count can overflow them.
        self._inputs = array("d", [0])
        self._cached = array("d", [0])
        self._outputs = array("d", [0])
        # The main thread's context at each request, and 0 at each compaction.
        self.context_offsets = array("i")
        self.contexts = array("d")

    def add(self, event: Event) -> None:
        body = event.body
        if self._first_time is None:
            self._first_time = event.time
        if event.thread is not None and event.thread not in self._subagent_turns:
            self._subagent_turns[event.thread] = self.turn_of(event.parent if event.parent >= 0 else event.offset)
        if type(body) is Usage:
            self._usage_offsets.append(event.offset)
            self._inputs.append(self._inputs[-1] + context_of(body))
            self._cached.append(self._cached[-1] + (body.cache_read_tokens or 0))
            self._outputs.append(self._outputs[-1] + body.output_tokens)
            if event.thread is None and not body.summed and context_of(body):
                self.context_offsets.append(event.offset)
                self.contexts.append(context_of(body))
        elif type(body) is ToolCall:
            self._note_call(event.offset, body)
        elif body.type == "turn-start":
            self.turn_starts.append(event.offset)
        elif body.type == "compaction" and event.thread is None:
            self.compactions.append(event.offset)
            self.context_offsets.append(event.offset)
            self.contexts.append(0)

    def revise(self, event: Event) -> None:
        body = event.body
        if isinstance(body, ToolCall):
            self._note_call(event.offset, body)
        elif isinstance(body, Usage):
            index = bisect_right(self._usage_offsets, event.offset)
            _set_step(self._inputs, index, context_of(body))
            _set_step(self._cached, index, body.cache_read_tokens or 0)
            _set_step(self._outputs, index, body.output_tokens)
            index = bisect_right(self.context_offsets, event.offset) - 1
            if index >= 0 and self.context_offsets[index] == event.offset:
                self.contexts[index] = context_of(body)

    def turn_at(self, offset: int) -> int | None:
        index = bisect_right(self.turn_starts, offset) - 1
        return index if index >= 0 else None

    def turn_of(self, offset: int) -> int:
        """The turn that an event counts towards. For a subagent's, that is the turn which started the subagent."""
        thread = self._threads[offset]
        if thread is not None and thread in self._subagent_turns:
            return self._subagent_turns[thread]
        return self.turn_at(offset) or 0

    def tokens_at(self, offset: int) -> tuple[int, int] | None:
        """The tokens sent so far, cached ones too, and those received."""
        index = bisect_right(self._usage_offsets, offset)
        return (int(self._inputs[index]), int(self._outputs[index])) if index else None

    def cached_at(self, offset: int) -> int:
        return int(self._cached[bisect_right(self._usage_offsets, offset)])

    def context_at(self, offset: int) -> int | None:
        index = bisect_right(self.context_offsets, offset) - 1
        if index < 0:
            return None
        return int(self.contexts[index]) or None

    def elapsed_at(self, time: float | None) -> float | None:
        if time is None or self._first_time is None:
            return None
        return max(time - self._first_time, 0)

    def _note_call(self, offset: int, call: ToolCall) -> None:
        self.tools.add(call.name)
        if call.subject and call.action in ("edit", "write"):
            self.edits[offset] = call.subject


def _set_step(totals: array[float], index: int, step: int) -> None:
    """Change running totals so that the one at `index` is `step` more than the one before."""
    change = step - (totals[index] - totals[index - 1])
    totals[index:] = array("d", [total + change for total in totals[index:]])
