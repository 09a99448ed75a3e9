"""What the native ids and parents of records show: repeats, gaps, disorder, rewinds and a second writer."""

from __future__ import annotations

from dialects.branches import Branches
from dialects.changes import Flaw
from dialects.drafts import Link
from dialects.ledger import Ledger
from dialects.threads import Channel, Departure, EarlyRecord, Thread

# How many records after an early one its parent may still come.
LONGEST_LEAD = 16
# Each change between two long branches moves the events of both, so their cost would grow with the square of the input.
MOST_MOVES_AN_EVENT = 25
MOVES_ALWAYS_ALLOWED = 500_000


class Ancestry:
    def __init__(self, ledger: Ledger, branches: Branches) -> None:
        # The offset of the event that came after the latest record whose parent or mark was unknown, or -1.
        self.last_gap_at = -1
        self._ledger = ledger
        self._branches = branches
        self._is_past_limit = False

    def follow(self, link: Link, channel: Channel) -> bool:
        """Check a record's ancestry and follow its branch. False if the record is a repeat."""
        thread = channel.thread
        if (link.id in thread.points or link.fingerprint is not None) and _is_repeat(link, thread):
            self._ledger.flaw(thread, "duplicate-record", f"record {link.id} is written again", channel.origin)
            return False
        channel.record_id = link.id
        if thread.awaited and (_joins_early(link, channel) or self._arrives_late(link, channel)):
            return True
        point = thread.points.get(link.parent)
        if point == thread.tail:
            return True
        if point is None:
            self._note_gap(link, channel)
        elif link.branches or (link.one_way and point in self._branches.abandoned and not thread.abandoned):
            self._change_branch(point, channel, one_way=link.one_way)
        return True

    def rewind(self, channel: Channel, mark: str | None) -> None:
        point = channel.thread.points.get(mark)
        if point is None:
            self.last_gap_at = len(self._ledger.ids)
        elif self._may_move_to(point, channel):
            self._branches.move(channel.thread, point)

    def report_second_writer(self, departure: Departure, thread: Thread) -> None:
        if departure.shared in thread.contested:
            return
        thread.contested.add(departure.shared)
        detail = "its records and those of the first process go on side by side, on two branches"
        flaw = Flaw("concurrent-writers", detail, departure.origin, departure.position, thread.name)
        self._ledger.changes.append(flaw)

    def _note_gap(self, link: Link, channel: Channel) -> None:
        assert link.parent is not None, "the very start is always a known point"
        thread = channel.thread
        flaw = self._ledger.flaw(thread, "broken-link", f"its parent {link.parent} is missing", channel.origin)
        flaw.missing_id = link.parent
        self.last_gap_at = flaw.position
        thread.awaited.setdefault(link.parent, flaw)
        thread.hangs_from[link.id] = link.parent
        thread.hanging.setdefault(link.parent, []).append(link.id)
        if link.may_be_early:
            channel.holding = thread.early[link.id] = EarlyRecord(link, channel.origin, flaw)
            channel.is_unusual = True

    def _arrives_late(self, link: Link, channel: Channel) -> bool:
        """Whether an earlier record named this one as its parent: then that was disorder or a cycle, not a loss."""
        thread = channel.thread
        root = thread.hangs_from.get(link.parent) if link.parent else None
        if root is not None:
            thread.hangs_from[link.id] = root
            thread.hanging[root].append(link.id)
        flaw = thread.awaited.pop(link.id, None)
        if flaw is None:
            return False
        line = channel.origin.line
        if root == link.id:
            self._ledger.correct(flaw, "broken-link", f"its parent, on line {line}, descends from it: a cycle")
            return True
        channel.overtakers = thread.hanging.pop(link.id)
        for name in channel.overtakers:
            thread.hangs_from.pop(name, None)
        gaps = [early.gap for early in thread.early.values() if early.gap and early.link.parent == link.id]
        for gap in gaps:
            self._ledger.withdraw(gap)
        if flaw not in gaps:
            self._ledger.correct(flaw, "out-of-order", f"it is written before its parent, on line {line}")
            return True
        # Nothing has been linked out of turn, so this record takes its place as any other does.
        return False

    def _may_move_to(self, point: int, channel: Channel) -> bool:
        """False for a return to a branch that was left, once a session has changed branches past the limit."""
        if point not in self._branches.abandoned:
            return True
        limit = max(MOST_MOVES_AN_EVENT * len(self._ledger.ids), MOVES_ALWAYS_ALLOWED)
        if not self._is_past_limit and self._branches.events_moved > limit:
            self._is_past_limit = True
            detail = "it changes branches more often than the limit allows, so from here on no branch is revived"
            self._ledger.flaw(channel.thread, "concurrent-writers", detail, channel.origin)
        return not self._is_past_limit

    def _change_branch(self, point: int, channel: Channel, *, one_way: bool) -> None:
        if not self._may_move_to(point, channel):
            return
        thread = channel.thread
        tip = thread.tail
        move = self._branches.move(thread, point)
        earlier = thread.departures.pop(point, None)
        if move.left:
            thread.departures[tip] = Departure(channel.origin, len(self._ledger.ids), move.shared)
        # A second process begins with a prompt, and the first then goes on just where it was.
        if earlier is None or thread.prompts.isdisjoint(move.left):
            return
        if one_way:
            self.report_second_writer(earlier, thread)
        else:
            channel.returned_from = earlier
            channel.is_unusual = True


def _is_repeat(link: Link, thread: Thread) -> bool:
    if link.fingerprint is None:
        return True
    identity = (link.id, link.fingerprint)
    is_known = identity in thread.fingerprints
    thread.fingerprints.add(identity)
    return is_known


def _joins_early(link: Link, channel: Channel) -> bool:
    """Whether a record is the child of an early one, and so waits with it."""
    thread = channel.thread
    if link.parent not in thread.early or link.id in thread.awaited:
        return False
    channel.holding = thread.early[link.id] = EarlyRecord(link, channel.origin)
    channel.is_unusual = True
    return True


def overdue(link: Link, channel: Channel) -> bool:
    """Whether `link` shows that the parents of the early records are lost: the work has gone on without them."""
    early = channel.thread.early
    if link.parent in early and not link.may_be_early:
        return True
    first = next(iter(early.values()))
    return channel.origin.line - first.origin.line > LONGEST_LEAD
