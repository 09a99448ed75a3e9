"""One session's files, read through their dialect and the linker, a slice at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Protocol

from dialects.changes import Change
from dialects.contract import Reader
from dialects.drafts import Damage, Include, Item
from dialects.effects import Backup, SavedTree
from dialects.errors import NormalizerDialectError, may_be_the_records_fault, unexpected_shape
from dialects.events import Json, Origin
from dialects.linker import Linker
from dialects.resuming import Facts
from dialects.store import Source
from dialects.threads import Channel
from nanotui.sources.bugs import debugging, described, dialect_code
from nanotui.sources.chunks import Replaced
from nanotui.sources.lines import Entry, LineFeed
from nanotui.sources.recognition import Address
from nanotui.sources.snapshots import SnapshotFeed
from nanotui.sources.store import FileStore, Stamp, stamp

# Where a file ends amid a record, and its thread.
TornEnd = tuple[Origin, str | None]


class Feed(Protocol):
    path: Path

    @property
    def position(self) -> int: ...

    @property
    def torn(self) -> Origin | None: ...

    def entries(self) -> Iterator[Entry]: ...

    def raw(self, origin: Origin) -> bytes: ...


@dataclass(slots=True, eq=False)
class _Part:
    """A file of the session. `entries` and `items` hold its place while a slice ends or another file is read."""

    feed: Feed
    reader: Reader
    channel: Channel
    entries: Iterator[Entry] | None = None
    items: Iterator[Item] | None = None
    read_at: Stamp = None


class Transcript:
    """Loading and tailing are the same: call `read` until `caught_up`, and again when the files may have grown."""

    is_excerpt = False

    def __init__(self, address: Address, feed: Feed | None = None) -> None:
        self.address = address
        self.linker = Linker()
        self.records_read = 0
        self._store = FileStore()
        self._parts: dict[tuple[Path, str], _Part] = {}
        self._main = self._open(address.path, address.key, self.linker.channel(), feed=feed)
        self._stack: list[_Part] = []
        self._events_when_caught_up = 0

    @property
    def facts(self) -> Facts:
        return self._main.reader.facts

    @property
    def caught_up(self) -> bool:
        return not self._stack

    @property
    def position(self) -> int:
        return self._main.feed.position

    @property
    def extent(self) -> tuple[int, int]:
        """Differs once more has been read."""
        return self.records_read, self.position

    @property
    def share_read(self) -> float:
        """How much of the session's own file has been read, short of all: its other files may be still to come."""
        _, size, _ = self._main.read_at or (0, 0, 0)
        return min(self.position / max(size, 1), 0.99)

    @property
    def size(self) -> int:
        """How far all of its files have been read, in bytes."""
        return sum(part.feed.position for part in self._parts.values())

    @property
    def paths(self) -> list[Path]:
        return [path for path, _ in self._parts]

    @property
    def backups(self) -> list[Backup | SavedTree]:
        return [backup for part in self._parts.values() for backup in part.reader.saved_files()]

    @property
    def hooked_calls(self) -> set[str]:
        return {call_id for part in self._parts.values() for call_id in part.reader.hooked_calls}

    @property
    def stamps(self) -> dict[str, Stamp]:
        """Every file that the events and facts came from, as it was when its latest reading began."""
        return self._store.stamps | {str(part.feed.path): part.read_at for part in self._parts.values()}

    @property
    def place(self) -> Origin | None:
        """The latest record of the session's own file. None while a file that it includes is being read."""
        return None if len(self._stack) > 1 or self._main.items else self._main.channel.origin

    def skip_to(self, start: int, line: int, kept: Iterable[Entry] = ()) -> None:
        """Leave out the session's own file from `place` up to byte `start`, where `line` begins, except for `kept`."""
        assert isinstance(self._main.feed, LineFeed)
        self._main.feed.skip_to(start, line)
        self._main.reader.skimmed = True
        self._main.entries = chain(kept, self._main.feed.entries())
        self._stack = [self._main]

    def close(self) -> None:
        """Let go of the databases that it has open."""
        self._store.close()
        for part in self._parts.values():
            if isinstance(part.feed, SnapshotFeed):
                part.feed.close()

    def torn_ends(self) -> list[TornEnd]:
        """Meaningful once `caught_up`."""
        return [(torn, part.channel.thread.name) for part in self._parts.values() if (torn := part.feed.torn)]

    def raw(self, origin: Origin, thread: str | None = None) -> bytes:
        parts = [part for part in self._parts.values() if str(part.feed.path) == origin.path]
        # Several threads may come from one database.
        part = next((part for part in parts if part.channel.thread.name == thread), parts[0] if parts else None)
        return part.feed.raw(origin) if part else b""

    def read(self, budget: int = 2000) -> list[Change]:
        """Take up to `budget` records. Raises `Replaced`, or `OSError` if the session's own file cannot be read."""
        if not self._stack:
            self._events_when_caught_up = len(self.linker.ids)
            # Subagents go first, so that their last words come before the result that reports them.
            self._stack = [part for part in self._parts.values() if self._may_have_grown(part)]
        while self._stack and budget > 0:
            part = self._stack[-1]
            try:
                budget = self._advance(part, budget)
            except OSError as error:
                self._stack.remove(part)
                part.entries = None
                if part is self._main:
                    raise
                if not isinstance(error, FileNotFoundError):
                    origin = Origin(str(part.feed.path), 1)
                    self.linker.flaw(part.channel, "unreadable-record", error.strerror or str(error), origin)
        return self.linker.drain()

    def _may_have_grown(self, part: _Part) -> bool:
        if part is self._main or self.address.rewritten:
            return True
        return stamp(part.feed.path) != part.read_at

    def _advance(self, part: _Part, budget: int) -> int:
        """Read `part` until it ends, it includes another or the budget is spent. Returns what is left of that."""
        if part.items is not None:
            items, part.items = part.items, None
            if not self._link(part, items, part.channel.origin):
                return budget
            if part.entries is None:
                self._stack.pop()
                return budget
        if part.entries is None:
            part.read_at = stamp(part.feed.path)
            part.entries = part.feed.entries()
        channel = part.channel
        for origin, record in part.entries:
            if type(record) is dict:
                budget -= 1
                self.records_read += 1
                part.reader.line = origin.line
                if not self._link(part, _guarded(part.reader, record), origin):
                    return budget
            elif isinstance(record, Damage):
                budget -= 1
                self.linker.flaw(channel, record.code, record.detail, origin, record.variant)
            else:
                budget -= 4
            if budget <= 0:
                return 0
        part.entries = None
        if self._link(part, _guarded(part.reader, None), part.channel.origin):
            self._stack.pop()
        return budget

    def _link(self, part: _Part, items: Iterator[Item], origin: Origin) -> bool:
        """False if the rest of `items` has to wait for an included file."""
        while (include := self.linker.feed(part.channel, items, origin)) is not None:
            if self._include(include, part):
                part.items = items
                return False
        return True

    def _include(self, include: Include, parent: _Part) -> bool:
        if (include.path, include.key) in self._parts or include.path.is_fifo():
            return False
        channel = self.linker.channel_for(include, parent.channel)
        has_earlier_events = 0 <= channel.thread.tail < self._events_when_caught_up
        if has_earlier_events and not self._reads(channel):
            # The subagent was shown as not recorded. A fresh reading has no such event, and numbers its own otherwise.
            raise Replaced
        self._stack.append(self._open(include.path, include.key, channel, include.limit))
        return True

    def _reads(self, channel: Channel) -> bool:
        """Whether a file is being read into the channel's thread already."""
        return any(part.channel.thread is channel.thread for part in self._parts.values())

    def _open(
        self, path: Path, key: str, channel: Channel, limit: int | None = None, feed: Feed | None = None
    ) -> _Part:
        normalizer = self.address.normalizer
        source = Source(path, self._store, key, channel.thread.name)
        if feed is None:
            feed = SnapshotFeed(normalizer, source) if self.address.rewritten else LineFeed(path, limit)
        with dialect_code(normalizer):
            part = _Part(feed, normalizer.reader(source), channel)
        self._parts[path, key] = part
        return part


def _guarded(reader: Reader, record: Json | None) -> Iterator[Item]:
    """A reader's items for a record, or for the present end if there is none. They end in a report if it raises.

    The linker's own errors do not pass through here.
    """
    try:
        yield from reader.poll() if record is None else reader.read(record)
    except NormalizerDialectError as error:
        yield Damage("unreadable-record", error.reason)
    except OSError:
        raise
    except Exception as error:
        if debugging():
            raise
        if may_be_the_records_fault(error):
            yield Damage("unreadable-record", unexpected_shape(error))
        else:
            yield Damage("reader-failed", described(error))
