"""The cache's databases. They are disposable: any trouble with one costs only the time to fill another."""

from __future__ import annotations

import os
import sqlite3
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import dialects
from nanotui import __version__
from nanotui.folders import cache_folder
from nanotui.sources.discovery import files_under

_FORMAT = 1
_BUSY_SECONDS = 5


class Database:
    """Its file's name holds a fingerprint of whatever decides its content, so an outdated one is never opened."""

    def __init__(self, name: str, schema: str, depends_on: object = None) -> None:
        self._name, self._schema = name, schema
        self._fingerprint = zlib.crc32(ascii((_program(), schema, depends_on)).encode())
        self._path: Path | None = None
        self._connection: sqlite3.Connection | None = None
        self._failures = 0

    @property
    def connection(self) -> sqlite3.Connection:
        """Raises `sqlite3.Error`, as does its use: call `recover`, and try again."""
        if self._connection is None:
            # With no name, SQLite makes a private file that goes when it is closed.
            self._connection = sqlite3.connect(self._place() or "", timeout=_BUSY_SECONDS, check_same_thread=False)
            self._connection.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {self._schema}")
        return self._connection

    def recover(self, error: Exception) -> bool:
        """Start an empty database: first in the same place, then a private one. False once both have failed."""
        self.close()
        self._failures += 1
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            self._failures = max(self._failures, 2)
        elif self._path is not None:
            self._remove_files(self._path.parent)
        return self._failures <= 2

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _place(self) -> Path | None:
        folder = cache_folder() if self._failures < 2 else None
        self._path = folder and folder / f"{self._name}-{self._fingerprint:08x}.sqlite"
        if self._path is not None and not os.path.exists(self._path):
            self._remove_files(self._path.parent, keep=self._path.name)
        return self._path

    def _remove_files(self, folder: Path, keep: str | None = None) -> None:
        for path in folder.glob(f"{self._name}-*.sqlite*"):
            if keep is None or not path.name.startswith(keep):
                with suppress(OSError):
                    path.unlink()


@cache
def _program() -> object:
    """A dialect can change with no new version, in a checkout."""
    files = files_under(dialects.__path__)
    sources = sorted((status.st_size, status.st_mtime_ns) for path, status in files if path.endswith(".py"))
    return _FORMAT, __version__, sys.version_info[:2], sources
