"""How a rollout hangs together: its ordinals, the history that it builds on, its rewinds and its subagents."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from dialects.contract import Reader
from dialects.drafts import Damage, Draft, Include, Item, Link, Mark, Rewind
from dialects.events import SUBAGENT, Json, System
from dialects.harnesses.codex.files import Neighbours, name_of
from dialects.values import integer, mapping, string

BASE_MISSING = "base_missing"
# `Source.key` of a file that is read as the past of another, or as where a rewind has just moved its thread.
_HISTORY, _SEQUEL = "history", "sequel"


class Lineage:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._source = source = reader.source
        self._name = name_of(source.path)
        self._files = Neighbours(source.path, source.store) if source.path else None
        self._label = _label(self._name.segment) if self._name else None
        self._turn_mark: str | None = None
        self._prompt_marks: list[str] = []
        self._children: set[str] = set()
        self._unwritten: dict[str, str] = {}
        self._loaded = False

    def link(self, ordinal: int, header: Json | None) -> Link:
        """`header` is the file's own `session_meta`, when that is the record."""
        if self._label is None:
            # A renamed file that has a base may share its id and ordinals with that base.
            own = string(header.get("id")) if header and not header.get("history_base") else None
            self._label = _label(own or "record")
        first = ordinal == 0 or (header is not None and bool(header.get("history_base")))
        return Link(f"{self._label}:{ordinal}", None if first else f"{self._label}:{ordinal - 1}")

    def title(self, thread: str) -> str | None:
        return self._files.title(thread) if self._files and self._is_main else None

    def history(self, header: Json) -> Iterator[Item]:
        """The earlier files. A rewind's are read whole, so that what it dropped shows as taken back."""
        if self._files is None or self._source.thread is not None:
            return
        base, thread = mapping(header.get("history_base")), string(header.get("id"))
        segment, end = string(base.get("thread_id")), integer(base.get("end_ordinal_exclusive"))
        rewound = self._name is not None and self._name.segment != self._name.thread
        if self._source.key != _SEQUEL:
            if rewound and thread and (previous := self._files.previous(thread)):
                yield Include(previous, key=_HISTORY)
            if segment is not None:
                yield from self._base(self._files, segment, thread, integer(base.get("end_byte_offset")))
        if segment is not None and end is not None:
            # Either name will do, should the other's line be lost.
            yield Rewind(f"{_label(segment)}:{end - 1}")
            yield Rewind(f"{_label(segment)}<{end}")
        elif rewound and segment is None:
            yield Rewind(None)

    def _base(self, files: Neighbours, segment: str, thread: str | None, size: int | None) -> Iterator[Item]:
        path = files.segment(segment)
        if self._is_main and not self._is_whole(files, path):
            self._reader.facts.extra[BASE_MISSING] = True
        if path is None:
            yield Damage("broken-link", f"the rollout {segment}, which holds its earlier history, is missing")
        else:
            name = name_of(path)
            yield Include(path, key=_HISTORY, limit=None if name and name.thread == thread else size)

    def _is_whole(self, files: Neighbours, path: Path | None) -> bool:
        """Whether a base is there, and each base behind it."""
        seen = set()
        while path is not None and path not in seen:
            seen.add(path)
            header = next((mapping(record.get("payload")) for record in self._source.store.head(path)), {})
            if (segment := string(mapping(header.get("history_base")).get("thread_id"))) is None:
                return True
            path = files.segment(segment)
        return False

    def turn_started(self, ordinal: int | None) -> Mark:
        mark = self._mark(ordinal)
        self._turn_mark = mark.name
        return mark

    def prompted(self) -> Iterator[Item]:
        mark, self._turn_mark = self._turn_mark, None
        if mark is None:
            mark = self._mark(None).name
            yield Mark(mark)
        self._prompt_marks.append(mark)

    def rolled_back(self, turns: int) -> Iterator[Item]:
        if turns > 0 and (dropped := self._prompt_marks[-turns:]):
            del self._prompt_marks[-turns:]
            yield Rewind(dropped[0])

    def spawned(self, child: str, call_id: str, task: str | None, at: str | None) -> Iterator[Item]:
        if child in self._children or child == self._reader.facts.session_id:
            return
        self._children.add(child)
        if self._files and (path := self._files.segment(child)):
            yield Include(path, thread=child, cause=call_id)
        else:
            self._unwritten[child] = call_id
            yield Draft(System(task or child, SUBAGENT), at, thread=child, cause=call_id)

    def appeared(self) -> Iterator[Item]:
        """Files that were not there when the records were read."""
        loaded, self._loaded = self._loaded, True
        # Listing folders for every session that is merely summed up would make a catalog quadratic.
        if self._files is None or not loaded:
            return
        for child in list(self._unwritten):
            if path := self._files.new_segment(child):
                yield Include(path, thread=child, cause=self._unwritten.pop(child))
        if self._name and self._is_main:
            yield from (Include(path, key=_SEQUEL) for path in self._files.later(self._name.thread))

    @property
    def _is_main(self) -> bool:
        return not self._source.key and self._source.thread is None

    def _mark(self, ordinal: int | None) -> Mark:
        return Mark(f"{self._label}<{f'L{self._reader.line}' if ordinal is None else ordinal}")


def _label(segment: str) -> str:
    return segment[-12:]
