"""What the list knows of each file, kept from one run to the next."""

from __future__ import annotations

import marshal
import os
import site
import sqlite3
import zlib
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from dialects import Facts, NormalizerDialectError, normalizer_for
from nanotui.catalog.database import Database
from nanotui.catalog.summary import FileSummary, Summary
from nanotui.session.verdict import Ending
from nanotui.sources.recognition import Address
from nanotui.sources.store import stamp

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (path BLOB, manner TEXT, data BLOB, checksum INTEGER, PRIMARY KEY (path, manner));
"""
_FACTS = [field.name for field in fields(Facts) if field.name != "path"]
_ENDING = [field.name for field in fields(Ending)]
_ending_values = attrgetter(*_ENDING)


class SummaryCache:
    """`manner` is whatever else than its bytes decided how a file was read."""

    def __init__(self) -> None:
        # A newly installed plugin may know a file that nothing knew before.
        installed = [stamp(folder) for folder in site.getsitepackages()]
        self._database = Database("list", _SCHEMA, (installed, _FACTS, _ENDING))
        self._unsaved: dict[tuple[bytes, str], FileSummary] = {}
        self._pruned = False

    def get(self, path: str, manner: str) -> FileSummary | None:
        try:
            query = "SELECT data, checksum FROM files WHERE path = ? AND manner = ?"
            row = self._database.connection.execute(query, (os.fsencode(path), manner)).fetchone()
            return _decoded(Path(path), row[0]) if row and zlib.crc32(row[0]) == row[1] else None
        except sqlite3.Error as error:
            self._database.recover(error)
        except (NormalizerDialectError, TypeError):
            pass
        return None

    def put(self, path: str, manner: str, file: FileSummary) -> None:
        self._unsaved[os.fsencode(path), manner] = file

    def save(self) -> None:
        if not self._unsaved:
            return
        encoded = [(key, _encoded(file)) for key, file in self._unsaved.items()]
        try:
            with self._database.connection as connection:
                if not self._pruned:
                    paths = connection.execute("SELECT path FROM files").fetchall()
                    gone = [(path,) for (path,) in paths if not os.path.exists(path)]
                    connection.executemany("DELETE FROM files WHERE path = ?", gone)
                rows = [(*key, data, zlib.crc32(data)) for key, data in encoded]
                connection.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)
        except (sqlite3.Error, TypeError, ValueError) as error:
            self._database.recover(error)
        self._unsaved, self._pruned = {}, True

    def close(self) -> None:
        self._database.close()


def _encoded(file: FileSummary) -> bytes:
    summaries = [
        (
            (s.harness, s.address.key, s.address.rewritten),
            {name: getattr(s.facts, name) for name in _FACTS},
            _ending_values(s.ending),
            (s.title, s.updated, s.modified, s.has_events, s.digest, s.size),
        )
        for s in file.summaries
    ]
    return marshal.dumps((file.stamps, summaries, file.problem, file.notable, file.checksums))


def _decoded(path: Path, data: bytes) -> FileSummary:
    stored: tuple[Any, ...] = marshal.loads(data)
    stamps, rows, *others = stored
    summaries = []
    for (harness, key, rewritten), facts, ending, (title, *rest) in rows:
        address = Address(normalizer_for(harness), path, key, rewritten)
        summaries.append(Summary(address, Facts(path=path, **facts), title, Ending(*ending), *rest))
    return FileSummary(stamps, summaries, *others)
