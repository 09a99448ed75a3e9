"""Finding the other files of a Codex home. Ids are matched against listings, so none steers a path."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import orjson

from dialects.store import Store
from dialects.values import iso_from_millis, mapping, string

SESSIONS, ARCHIVE = "sessions", "archived_sessions"
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_NAME = re.compile(rf"rollout-.*?({UUID.pattern})(?:_({UUID.pattern}))?\.jsonl(?:\.zst)?", re.IGNORECASE)
_DAY_MILLIS = 86_400_000


class Name(NamedTuple):
    """A thread's first file has its id for a `segment`. Each rewind starts a file with a new one."""

    thread: str
    segment: str


def name_of(path: Path | None) -> Name | None:
    found = _NAME.fullmatch(path.name) if path else None
    return Name(found[1], found[2] or found[1]) if found else None


def home_of(path: Path) -> Path | None:
    return next((folder.parent for folder in path.absolute().parents[:4] if folder.name in (SESSIONS, ARCHIVE)), None)


def is_archived(path: Path | None) -> bool:
    return path is not None and (home := home_of(path)) is not None and path.absolute().is_relative_to(home / ARCHIVE)


def day_folder(home: Path, iso_time: str) -> Path:
    return home.joinpath(SESSIONS, *iso_time[:10].split("-"))


class Neighbours:
    """The files around one rollout."""

    def __init__(self, path: Path, store: Store) -> None:
        self._path = path
        self._store = store
        self._home = home_of(path)

    def segment(self, segment: str) -> Path | None:
        return self._first(segment, self._near(segment)) or self._first(segment, self._all())

    def new_segment(self, segment: str) -> Path | None:
        return self._first(segment, self._recent())

    def previous(self, thread: str) -> Path | None:
        """The file that the thread was in before a rewind moved it to this one."""
        earlier = [path for path in self._others_of(thread, self._all()) if path.name < self._path.name]
        return earlier[-1] if earlier else None

    def later(self, thread: str) -> list[Path]:
        """The files that recent rewinds have moved the thread to."""
        return [path for path in self._others_of(thread, self._recent()) if path.name > self._path.name]

    def title(self, thread: str) -> str | None:
        index = self._store.read(self._home / "session_index.jsonl") if self._home and UUID.fullmatch(thread) else None
        # A new name is appended, so the last line for an id holds.
        if not index or (at := index.rfind(thread.encode())) < 0:
            return None
        line = index[index.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0]
        try:
            entry = mapping(orjson.loads(line.decode("utf-8-sig", "replace")))
        except orjson.JSONDecodeError:
            return None
        return string(entry.get("thread_name")) if entry.get("id") == thread else None

    def _first(self, segment: str, folders: Iterable[Path]) -> Path | None:
        return next((path for path, name in self._named(folders, segment) if name.segment == segment), None)

    def _others_of(self, thread: str, folders: Iterable[Path]) -> list[Path]:
        own = name_of(self._path)
        found = {name: path for path, name in self._named(folders, thread) if name.thread == thread and name != own}
        return sorted(found.values(), key=lambda path: path.name)

    def _named(self, folders: Iterable[Path], uuid: str) -> Iterator[tuple[Path, Name]]:
        for folder in folders:
            for path in self._store.children(folder):
                if uuid in path.name and path.name != self._path.name and (name := name_of(path)):
                    yield path, name

    def _near(self, uuid: str) -> Iterator[Path]:
        """An id starts with the time of its making. Folders go by local dates, which can be a day off."""
        yield self._path.parent
        if self._home and UUID.fullmatch(uuid):
            made = int(uuid[:8] + uuid[9:13], 16)
            times = (iso_from_millis(made + shift) for shift in (0, _DAY_MILLIS, -_DAY_MILLIS))
            yield from (day_folder(self._home, time) for time in times if time)

    def _recent(self) -> list[Path]:
        newest = [self._home / SESSIONS] if self._home else []
        for _ in ("year", "month", "day"):
            newest = self._dated(newest)[-1:]
        return list(dict.fromkeys([self._path.parent, *newest]))

    def _all(self) -> list[Path]:
        if self._home is None:
            return [self._path.parent]
        days = self._dated(self._dated(self._dated([self._home / SESSIONS])))
        return [*days, self._home / ARCHIVE, self._path.parent]

    def _dated(self, folders: list[Path]) -> list[Path]:
        return [child for folder in folders for child in self._store.children(folder) if child.name.isdecimal()]
