"""The text of every session that has been searched, kept so that the next search reads no transcript.

Beside a segment's passages lie its words: a line for each passage, with the words that are new in it. A typed word
holds no blank, so it is in a segment just if it is in those lines, and the first line that holds it names the passage.
"""

from __future__ import annotations

import marshal
import os
import sqlite3
import zlib
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from typing import NamedTuple

from nanotui.catalog.database import Database
from nanotui.catalog.passages import Checkpoint, Segment, Segmenter
from nanotui.catalog.query import folded
from nanotui.catalog.summary import Summary
from nanotui.sources.store import Stamp, stamp

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sessions (name BLOB PRIMARY KEY, manifest BLOB, checksum INTEGER);
CREATE TABLE IF NOT EXISTS segments (id INTEGER PRIMARY KEY AUTOINCREMENT, session BLOB, words BLOB);
CREATE INDEX IF NOT EXISTS segments_by_session ON segments (session);
CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY, event_id TEXT, text TEXT);
CREATE TRIGGER IF NOT EXISTS drop_passages AFTER DELETE ON segments BEGIN
    DELETE FROM passages WHERE id >= old.id << 24 AND id < (old.id + 1) << 24;
END;
"""
# A passage's id is its segment's, followed by so many bits for its place there.
_PLACE_BITS = 24
_SEAL_SIZE = 1024


class Passage(NamedTuple):
    """`phrase` is the one that was found in it."""

    event_id: str
    text: str
    phrase: str


@dataclass(slots=True)
class _Manifest:
    """Each segment is its id, its checkpoint, and the files that were first read for it.

    `seal` is a checksum of the last bytes of the session's own file, which tells growth from a rewrite.
    """

    stamps: dict[str, Stamp] = field(default_factory=dict)
    digest: int | None = None
    seal: int = 0
    segments: list[tuple[int, Checkpoint | None, list[str]]] = field(default_factory=list)

    def is_of(self, summary: Summary) -> bool:
        if summary.digest is not None:
            return self.digest == summary.digest
        return bool(self.segments) and all(stamp(path) == seen for path, seen in self.stamps.items())


class TextIndex:
    """Its methods raise `sqlite3.Error`: see `Database.recover`.

    Segments never change, and count only once a manifest names them, so two instances cannot spoil each other's work.
    """

    def __init__(self) -> None:
        self.database = Database("search", _SCHEMA)

    def update(self, summary: Summary) -> Iterator[None]:
        """Yields after each short step. Raises `Replaced` or `OSError` too."""
        name, path = _name(summary), str(summary.address.path)
        while True:
            earlier = self._manifest(name)
            own = stamp(path)
            kept, checkpoint = _unchanged_part(earlier, path, own)
            manifest = _Manifest({}, summary.digest, _seal(path, own), earlier.segments[:kept])
            segmenter = Segmenter(summary.address)
            for segment in segmenter.segments(checkpoint):
                if segment is not None:
                    manifest.segments.append((self._add(name, segment), segment.checkpoint, segment.parts))
                yield
            kept_parts = {part: earlier.stamps[part] for *_, parts in earlier.segments[:kept] for part in parts}
            manifest.stamps = segmenter.transcript.stamps | kept_parts | {path: own}
            if self._commit(name, manifest):
                return

    def find(
        self, summaries: dict[int, Summary], phrases: list[str], *, just_read: bool = False
    ) -> dict[int, Passage | None]:
        """For each session, where the last of `phrases` first appears, if they all do.

        Those that have changed since they were read are left out, unless they were `just_read`.
        """
        with self.database.connection as connection:
            # Another instance may replace the segments at any moment.
            connection.execute("BEGIN")
            return {
                key: self._find([segment[0] for segment in manifest.segments], phrases)
                for key, summary in summaries.items()
                if (manifest := self._manifest(_name(summary))).is_of(summary) or just_read
            }

    def _find(self, segments: list[int], phrases: list[str]) -> Passage | None:
        connection, missing, place = self.database.connection, phrases, (0, "")
        for segment in segments:
            row = connection.execute("SELECT words FROM segments WHERE id = ?", (segment,)).fetchone()
            places = {phrase: self._first_passage(segment, row[0], phrase) for phrase in missing} if row else {}
            place = max([place, *((at, phrase) for phrase, at in places.items() if at is not None)])
            if not (missing := [phrase for phrase in missing if places.get(phrase) is None]):
                row = connection.execute("SELECT event_id, text FROM passages WHERE id = ?", place[:1]).fetchone()
                return row and Passage(row[0], row[1], place[1])
        return None

    def prune(self, listed: list[Summary]) -> None:
        """A deleted transcript's text does not stay behind."""
        names, files = set(map(_name, listed)), {os.fsencode(s.address.path) for s in listed if s.address.key}
        with self.database.connection as connection:
            for (name,) in connection.execute("SELECT DISTINCT session FROM segments").fetchall():
                path = name.partition(b"\0")[0]
                if name not in names and (path in files or not os.path.exists(path)):
                    connection.execute("DELETE FROM segments WHERE session = ?", (name,))
                    connection.execute("DELETE FROM sessions WHERE name = ?", (name,))

    def _first_passage(self, segment: int, words: bytes, phrase: str) -> int | None:
        positions = [words.find(word) for word in phrase.encode(errors="replace").split()]
        if min(positions) < 0:
            return None
        first = (segment << _PLACE_BITS) + words.count(b"\n", 0, max(positions))
        if len(positions) == 1:
            return first
        query = "SELECT id, text FROM passages WHERE id >= ? AND id < ? ORDER BY id"
        passages = self.database.connection.execute(query, (first, (segment + 1) << _PLACE_BITS)).fetchall()
        return next((at for at, text in passages if phrase in " ".join(folded(text).split())), None)

    def _manifest(self, name: bytes) -> _Manifest:
        query = "SELECT manifest, checksum FROM sessions WHERE name = ?"
        row = self.database.connection.execute(query, (name,)).fetchone()
        return _Manifest(*marshal.loads(row[0])) if row and zlib.crc32(row[0]) == row[1] else _Manifest()

    def _add(self, name: bytes, segment: Segment) -> int:
        seen: set[str] = set()
        lines = []
        for _, text in segment.passages:
            new = set(text.split()) - seen
            seen |= new
            lines.append(" ".join(new))
        words = folded("\n".join(lines)).encode()
        with self.database.connection as connection:
            added = connection.execute("INSERT INTO segments (session, words) VALUES (?, ?)", (name, words)).lastrowid
            assert added is not None
            rows = [(at, *passage) for at, passage in enumerate(segment.passages, added << _PLACE_BITS)]
            connection.executemany("INSERT INTO passages VALUES (?, ?, ?)", rows)
        return added

    def _commit(self, name: bytes, manifest: _Manifest) -> bool:
        """False if another instance has finished first, and has cleared these segments away."""
        wanted, data = {segment[0] for segment in manifest.segments}, marshal.dumps(astuple(manifest))
        with self.database.connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            present = {at for (at,) in connection.execute("SELECT id FROM segments WHERE session = ?", (name,))}
            if not wanted <= present:
                if any(segment[0] not in present for segment in self._manifest(name).segments):
                    raise sqlite3.DatabaseError("a manifest names a segment that is missing")
                return False
            connection.executemany("DELETE FROM segments WHERE id = ?", [(at,) for at in present - wanted])
            connection.execute("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?)", (name, data, zlib.crc32(data)))
        return True


def _name(summary: Summary) -> bytes:
    return os.fsencode(f"{summary.address.path}\0{summary.harness}\0{summary.address.key}")


def _seal(path: str, own: Stamp) -> int:
    size = own[1] if own else 0
    with open(path, "rb", buffering=0) as file:
        file.seek(max(size - _SEAL_SIZE, 0))
        return zlib.crc32(file.read(min(size, _SEAL_SIZE)))


def _unchanged_part(earlier: _Manifest, path: str, own: Stamp) -> tuple[int, Checkpoint]:
    """How many segments can stay, and where to read on from."""
    kept, checkpoint = 0, (0, 1)
    before = earlier.stamps.get(path)
    if not (before and own and (own == before or (own[0] == before[0] and own[1] > before[1]))):
        return kept, checkpoint
    if _seal(path, before) != earlier.seal:
        return kept, checkpoint
    for number, (_, start, parts) in enumerate(earlier.segments):
        if start is not None:
            kept, checkpoint = number, start
        if any(stamp(part) != earlier.stamps[part] for part in parts):
            break
    return kept, checkpoint
