"""Records from a transcript that is rewritten in place: a database's rows, or a JSON document."""

from __future__ import annotations

from collections.abc import Iterator

from dialects.contract import SHAPE_ERRORS, Normalizer, NormalizerDialectError
from dialects.drafts import Damage
from dialects.events import Origin
from dialects.store import Row, Source
from nanotui.sources.chunks import Replaced
from nanotui.sources.lines import Entry, parse_line
from nanotui.sources.salvage import RECORD_LIMIT, TOO_LARGE
from nanotui.sources.store import FileStore
from nanotui.text import json_line


class SnapshotFeed:
    """Gives the rows that are new or changed. A row's place in the session stands for its line."""

    position = 0

    def __init__(self, normalizer: Normalizer, source: Source) -> None:
        assert source.path is not None
        self.path = source.path
        self.torn: Origin | None = None
        self._normalizer = normalizer
        self._store = FileStore()
        self._source = Source(source.path, self._store, source.key, source.thread)
        self._seen: dict[str, tuple[int, int]] | None = None

    def entries(self) -> Iterator[Entry]:
        if self._seen is not None and not self._store.changed():
            return
        self._store.forget()
        seen = self._seen = self._seen or {}
        try:
            rows = self._rows()
        except (NormalizerDialectError, *SHAPE_ERRORS):
            # The writer may be half-way through the file.
            self.torn = Origin(str(self.path), len(seen) + 1)
            return
        self.torn = None
        if not seen.keys() <= {row.key for row in rows}:
            raise Replaced
        for row in rows:
            digest = hash(_bytes_of(row) + json_line(row.envelope))
            line, earlier = seen.get(row.key, (len(seen) + 1, None))
            if digest != earlier:
                seen[row.key] = line, digest
                origin = Origin(str(self.path), line)
                yield from ((origin, item) for item in parse_row(row))

    def raw(self, origin: Origin) -> bytes:
        keys = [key for key, (line, _) in (self._seen or {}).items() if line == origin.line]
        source = Source(self.path, FileStore(), self._source.key, self._source.thread)
        try:
            return next((_bytes_of(row) for row in self._normalizer.rows(source) if row.key in keys), b"")
        except (NormalizerDialectError, *SHAPE_ERRORS):
            return b""

    def _rows(self) -> list[Row]:
        self.path.stat()
        return list(self._normalizer.rows(self._source))


def parse_row(row: Row) -> list[dict[str, object] | Damage]:
    if isinstance(row.data, dict):
        return [row.data | (row.envelope or {})]
    if len(row.data) > RECORD_LIMIT:
        return [TOO_LARGE]
    items = parse_line(_bytes_of(row)) or [Damage("unreadable-record", "it is empty")]
    return [item | (row.envelope or {}) if isinstance(item, dict) else item for item in items]


def _bytes_of(row: Row) -> bytes:
    if isinstance(row.data, dict):
        return json_line(row.data).rstrip()
    return row.data if isinstance(row.data, bytes) else row.data.encode()
