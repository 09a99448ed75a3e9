"""Which events are live, and which were taken back."""

from __future__ import annotations

from typing import NamedTuple

from dialects.changes import Rebranch
from dialects.ledger import Ledger
from dialects.threads import Thread


class Move(NamedTuple):
    """A change of branch: the events that were left, and the last one that both branches share."""

    left: list[int]
    shared: int


class Branches:
    """A move costs as much as the events that it takes back or revives, however long the session is."""

    def __init__(self, ledger: Ledger) -> None:
        self.abandoned: set[int] = set()
        # For each event, the one before it on its branch.
        self.previous: list[int] = []
        # How many events have been taken back or revived, each as often as it was.
        self.events_moved = 0
        self._ledger = ledger
        self._subagents: dict[int, list[Thread]] = {}

    def attach(self, subagent: Thread, call: int) -> None:
        """From now on `subagent` is live only while the event at `call` is."""
        if subagent.cause != call:
            subagent.cause = call
            self._subagents.setdefault(call, []).append(subagent)
        subagent.abandoned = call in self.abandoned

    def move(self, thread: Thread, target: int) -> Move:
        """Make `target` the live end: leave the present branch where the two part, and revive the other."""
        left: list[int] = []
        revived: list[int] = []
        old = thread.tail
        new = target
        while old != new:
            if old > new:
                left.append(old)
                old = self.previous[old]
            else:
                revived.append(new)
                new = self.previous[new]
        thread.tail = target
        self._mark(left, abandoned=True)
        self._mark(revived, abandoned=thread.abandoned)
        return Move(left, old)

    def _mark(self, offsets: list[int], *, abandoned: bool) -> None:
        """Mark events, and the subagents below them at every depth."""
        while offsets:
            if abandoned:
                self.abandoned.update(offsets)
            else:
                self.abandoned.difference_update(offsets)
            self.events_moved += len(offsets)
            self._ledger.changes.append(Rebranch(offsets, abandoned))
            below: list[int] = []
            for call in offsets:
                for subagent in self._subagents.get(call, ()):
                    if subagent.cause == call and subagent.abandoned != abandoned:
                        subagent.abandoned = abandoned
                        below += self._branch_up_to(subagent.tail)
            offsets = below

    def _branch_up_to(self, tail: int) -> list[int]:
        offsets = []
        while tail >= 0:
            offsets.append(tail)
            tail = self.previous[tail]
        return offsets
