"""Gives drafts their ids, causes, turns and branches, once for all dialects."""

from __future__ import annotations

from collections.abc import Iterable

from dialects.ancestry import Ancestry, overdue
from dialects.branches import Branches
from dialects.changes import Change, Flaw, Revision, Skipped
from dialects.drafts import (
    Activity,
    Amendment,
    Belated,
    Bookmark,
    Damage,
    DamageCode,
    Draft,
    Include,
    Item,
    Kept,
    Link,
    Linked,
    Mark,
    Rewind,
    Unrecognized,
)
from dialects.events import (
    Assistant,
    Body,
    Compaction,
    Event,
    Origin,
    Reasoning,
    System,
    ToolCall,
    ToolResult,
    TurnEnd,
    TurnStart,
    User,
)
from dialects.ledger import Ledger
from dialects.threads import Channel, Thread
from dialects.turns import Turns
from dialects.values import epoch_seconds

_MODEL_OUTPUT = frozenset({Assistant, Reasoning, ToolCall})
_BOUNDARIES = frozenset({TurnStart, TurnEnd})
_TURNING = _MODEL_OUTPUT | _BOUNDARIES | {User, System}


class Linker:
    """Takes one record's items at a time. It keeps no payloads: `drain` hands them on."""

    def __init__(self) -> None:
        self._ledger = Ledger()
        self._branches = Branches(self._ledger)
        self._ancestry = Ancestry(self._ledger, self._branches)
        self._turns = Turns()
        self.ids = self._ledger.ids
        self.offsets: dict[str | None, int] = {None: -1}
        self._changes = self._ledger.changes
        self._previous = self._branches.previous
        self._main = Thread(None)
        self._threads: dict[str, Thread] = {}
        self._calls_of_subagents: dict[str, int] = {}
        # The events of one record share their time, which is parsed once.
        self._at: str | None = None
        self._time: float | None = None

    @property
    def last_gap_at(self) -> int:
        return self._ancestry.last_gap_at

    def channel(self, label: str = "") -> Channel:
        return Channel(self._main, label)

    def channel_for(self, include: Include, parent: Channel) -> Channel:
        if include.thread is None:
            return Channel(parent.thread, f"{include.path.stem}:")
        return Channel(self._thread(include.thread, include.cause, parent), f"{include.thread}:")

    def drain(self) -> list[Change]:
        changes = self._changes.copy()
        self._changes.clear()
        return changes

    def flaw(self, channel: Channel, code: DamageCode, detail: str, origin: Origin, variant: str | None = None) -> Flaw:
        return self._ledger.flaw(channel.thread, code, detail, origin, variant)

    def feed(self, channel: Channel, items: Iterable[Item], origin: Origin) -> Include | None:
        """Link one record. It stops at an `Include`; feed the rest of `items` once that has been read."""
        thread = channel.thread
        if origin is not channel.origin:
            channel.origin = origin
            channel.record_id = None
            channel.record_events = 0
            if channel.is_unusual:
                channel.holding = channel.returned_from = None
                channel.is_unusual = bool(thread.early)
        try:
            for item in items:
                if type(item) is Draft:
                    if channel.is_unusual and self._is_held_back(item, channel):
                        continue
                    self._add(item, channel)
                elif type(item) is Link:
                    if thread.early and overdue(item, channel):
                        self._release(list(thread.early), channel)
                    if not self._ancestry.follow(item, channel):
                        break
                elif isinstance(item, Include):
                    return item
                else:
                    self._note(item, channel)
        finally:
            # A record that the dialect rejects half-way is still a link in the chain.
            if channel.record_id is not None:
                thread.points[channel.record_id] = thread.tail
                if channel.overtakers:
                    self._place_overtakers(channel)
        return None

    def _is_held_back(self, draft: Draft, channel: Channel) -> bool:
        """Look at a draft of a record that is out of the ordinary. True if it has to wait for the record's parent."""
        thread = channel.thread
        body = draft.body
        if channel.returned_from is not None:
            # After a return to another branch the person speaks first. Here the work never stopped.
            if type(body) in _MODEL_OUTPUT or type(body) is ToolResult:
                self._ancestry.report_second_writer(channel.returned_from, thread)
            channel.returned_from = None
        if channel.holding is None:
            if type(body) is User or type(body) is TurnEnd:
                self._release(list(thread.early), channel)
            return False
        if type(body) is ToolResult and body.call_id in thread.calls:
            return False
        channel.holding.drafts.append(draft)
        return True

    def _place_overtakers(self, channel: Channel) -> None:
        """Records that were written before the present one, their parent, now follow it."""
        thread = channel.thread
        names = channel.overtakers
        channel.overtakers = []
        if channel.holding is not None:
            return  # Their parent is early too, and they are placed when it is.
        for name in names:
            thread.points[name] = thread.tail
        self._release(names, channel)

    def _release(self, names: list[str], channel: Channel) -> None:
        """Link those of the named records that are held back, each followed by its children."""
        thread = channel.thread
        to_place = names[::-1]
        while to_place:
            early = thread.early.pop(to_place.pop(), None)
            if early is None:
                continue
            own_channel = Channel(thread, channel.label, early.origin, early.link.id)
            for draft in early.drafts:
                self._add(draft, own_channel)
            thread.points[early.link.id] = thread.tail
            to_place += [name for name, child in reversed(thread.early.items()) if child.link.parent == early.link.id]

    def _note(self, item: Item, channel: Channel) -> None:
        match item:
            case Linked():
                self._add_linked(item, channel)
            case Mark():
                channel.thread.points[item.name] = channel.thread.tail
            case Rewind():
                self._ancestry.rewind(channel, item.to)
            case Kept():
                self._keep(channel.thread, item.since)
            case Damage():
                self.flaw(channel, item.code, item.detail, channel.origin, item.variant)
            case Activity():
                thread = channel.thread if item.thread is None else self._thread(item.thread, None, channel)
                thread.active_at = epoch_seconds(item.at)
            case Amendment():
                offset = channel.thread.keys[type(item.body)].get(item.key)
                if offset is not None:
                    if type(item.body) is Compaction:
                        channel.thread.compactions.revise(item.body, offset, channel.origin)
                    self._changes.append(Revision(offset, item.body, False, channel.origin))
            case Bookmark():
                channel.bookmarks[item.name] = channel.origin
            case Belated():
                origin = channel.bookmarks.pop(item.bookmark, channel.origin)
                self._add(item.draft, Channel(channel.thread, channel.label, origin))
            case Unrecognized():
                self._changes.append(Skipped(item.kind, channel.origin))

    def _keep(self, thread: Thread, since: str) -> None:
        if since not in thread.points:
            return
        # A mark stands before what it names, but a record's point comes after the record's own events.
        first = thread.points[since] + 1
        for event_id in (since, f"{since}#turn"):
            first = min(first, self.offsets.get(event_id, first))
        self._changes += thread.compactions.keep_from(first)

    def _add(self, draft: Draft, channel: Channel) -> None:
        body = draft.body
        kind = type(body)
        thread = channel.thread if draft.thread is None else self._thread(draft.thread, draft.cause, channel)
        if draft.key is not None:
            earlier = thread.keys[kind].get(draft.key)
            if earlier is not None and earlier not in self._branches.abandoned:
                if type(body) is Compaction:
                    thread.compactions.revise(body, earlier, channel.origin)
                if kind not in _BOUNDARIES:
                    self._changes.append(Revision(earlier, body, draft.extend, channel.origin))
                return

        event_id = draft.id or channel.record_id or f"{channel.label}L{channel.origin.line}"
        if channel.record_events and draft.id is None:
            event_id = f"{event_id}#{channel.record_events}"
        if thread is not self._main:
            if kind in _BOUNDARIES:
                return
            if type(body) is ToolCall:
                self._calls_of_subagents[body.call_id] = len(self.ids)
        elif kind in _MODEL_OUTPUT and self._turns.is_open:
            self._turns.is_empty = False
        elif kind in _TURNING and not self._keep_turns(body, event_id, draft.at, channel.origin):
            return

        parent = thread.tail
        if parent < 0:
            parent = thread.cause
        if type(body) is ToolResult:
            parent = thread.calls.get(body.call_id, parent)
        elif type(body) is ToolCall:
            thread.calls[body.call_id] = len(self.ids)
        elif type(body) is Compaction:
            thread.compactions.add(body, len(self.ids), channel.origin)
        # An event that stands in for another thread's file must not change the ids of the record's own.
        if draft.id is None or thread is channel.thread:
            channel.record_events += 1
        event = self._emit(body, event_id, parent, draft.at, thread, channel.origin)
        if draft.key is not None:
            thread.keys[kind][draft.key] = event.offset
            event.revisable = True

    def _keep_turns(self, body: Body, event_id: str, at: str | None, origin: Origin) -> bool:
        """Start a turn before `body` if it needs one. False if it is a boundary that says nothing new."""
        turns = self._turns
        main = self._main
        if type(body) is TurnEnd:
            return turns.end(body)
        if type(body) is System:
            turns.notice()
            return True
        if turns.is_empty and turns.started_at in self._branches.abandoned:
            turns.is_empty = False
        if type(body) is TurnStart:
            return turns.start(body, len(self.ids))
        start = turns.prompt(body) if type(body) is User else turns.output()
        if start is not None:
            self._emit(start, f"{event_id}#turn", main.tail, at, main, origin)
        if type(body) is User:
            main.prompts.add(len(self.ids))
        return True

    def _emit(self, body: Body, event_id: str, parent: int, at: str | None, thread: Thread, origin: Origin) -> Event:
        ids = self.ids
        offset = len(ids)
        while self.offsets.setdefault(event_id, offset) != offset:
            # Not the offset, which depends on how far other threads have been read.
            event_id = f"{event_id}~{thread.length}"
        thread.length += 1
        if at is not self._at:
            self._at = at
            self._time = epoch_seconds(at)
        time = self._time
        if time is None:
            at = None
        parent_id = ids[parent] if parent >= 0 else None
        event = Event(
            body, event_id, offset, parent_id, parent, at, time, thread.name, thread.abandoned, origin, thread.active_at
        )
        if thread.abandoned:
            self._branches.abandoned.add(offset)
        ids.append(event_id)
        self._previous.append(thread.tail)
        thread.tail = offset
        self._changes.append(event)
        return event

    def _add_linked(self, linked: Linked, channel: Channel) -> None:
        draft = linked.draft
        origin = channel.origin
        event_id = draft.id or f"{channel.label}L{origin.line}"
        if event_id in self.offsets:
            self.flaw(channel, "duplicate-record", f"event {event_id} is written again", origin)
            return
        thread = channel.thread if draft.thread is None else self._thread(draft.thread, None, channel)
        gap = self._main.awaited.pop(event_id, None)
        if gap is not None:
            self._ledger.correct(gap, "out-of-order", f"it is written before its cause, on line {origin.line}")
        parent = self.offsets.get(linked.parent_id, -1)
        if linked.parent_id is not None and parent < 0:
            gap = self.flaw(channel, "broken-link", f"its cause {linked.parent_id} is missing", origin)
            gap.missing_id = linked.parent_id
            self._main.awaited[linked.parent_id] = gap
            parent = thread.tail
        event = self._emit(draft.body, event_id, parent, draft.at, thread, origin)
        event.abandoned = linked.abandoned

    def _thread(self, name: str, cause: str | None, channel: Channel) -> Thread:
        """A subagent's thread. Until it has events, it may still learn which call started it."""
        thread = self._threads.get(name)
        if thread is None:
            thread = self._threads[name] = Thread(name)
        if cause is not None and thread.tail < 0:
            known = (channel.thread.calls, self._calls_of_subagents, self._main.calls)
            call = next((calls[cause] for calls in known if cause in calls), -1)
            self._branches.attach(thread, call)
        return thread
