"""A growing file's bytes, a chunk at a time, plain or through zstd."""

from __future__ import annotations

import os
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import stringzilla

from dialects.drafts import Damage

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# Each read opens the file anew, so smaller ones slow the loading of a large file.
CHUNK_SIZE = 512 * 1024
# Reads start small, for a caller that wants only the first records.
FIRST_CHUNK_SIZE = 2048
_OVERLAP = 256
# These keep the search for edits to a few milliseconds at a time, and to about a thousandth of a core.
_LARGEST_CHECKED_ON_GROWTH = 16 * 2**20
_CHECKED_BYTES_A_SECOND = 2 * 2**20


class Replaced(Exception):
    """What was read is no longer what the file holds, so reading must start afresh."""


@dataclass(slots=True)
class _Stretch:
    """A run of bytes that has been read, and their checksum."""

    start: int
    size: int = 0
    checksum: stringzilla.Hasher = field(default_factory=stringzilla.Hasher)

    def is_in(self, file: BinaryIO) -> bool:
        file.seek(self.start)
        checksum = stringzilla.Hasher()
        for done in range(0, self.size, CHUNK_SIZE):
            checksum.update(file.read(min(CHUNK_SIZE, self.size - done)))
        return bool(checksum.digest() == self.checksum.digest())


class _EditCheck:
    """Notices that bytes which were read have since been edited in place, by reading them again.

    A write that adds nothing is checked at once. An edit can also hide behind an append, but appends are frequent,
    so they are checked only now and then, and not at all in a large file.
    """

    def __init__(self) -> None:
        self._stretches = [_Stretch(0)]
        self._seen: os.stat_result | None = None
        self._unchecked_growth = False
        self._next_check = 0.0

    def note(self, start: int, chunk: bytes) -> None:
        last = self._stretches[-1]
        if start != last.start + last.size:
            last = _Stretch(start)
            self._stretches.append(last)
        last.size += len(chunk)
        last.checksum.update(chunk)

    def finds_edit(self, file: BinaryIO, status: os.stat_result) -> bool:
        seen = self._seen or status
        self._seen = status
        if status.st_size > seen.st_size:
            self._unchecked_growth = True
        elif (status.st_mtime_ns, status.st_ctime_ns) != (seen.st_mtime_ns, seen.st_ctime_ns):
            return not self._holds(file)
        if self._unchecked_growth and self._size <= _LARGEST_CHECKED_ON_GROWTH and time.monotonic() >= self._next_check:
            return not self._holds(file)
        return False

    @property
    def _size(self) -> int:
        return sum(stretch.size for stretch in self._stretches)

    def _holds(self, file: BinaryIO) -> bool:
        self._unchecked_growth = False
        self._next_check = time.monotonic() + self._size / _CHECKED_BYTES_A_SECOND
        return all(stretch.is_in(file) for stretch in self._stretches)


class PlainChunks:
    """An uncompressed file's bytes.

    The file is opened for each read, so a thousand subagents hold no descriptors and a rename is noticed.
    """

    stable_offsets = True
    mid_frame = False

    def __init__(self, path: Path, limit: int | None = None) -> None:
        self.path = path
        self.position = 0
        self._limit = limit
        self._inode: int | None = None
        self._last_bytes = b""
        self._peeked = b""
        self._edits = _EditCheck()

    def peek(self) -> bytes:
        """The file's first bytes, which the next `read` gives again."""
        self._peeked = self.read(FIRST_CHUNK_SIZE)
        return self._peeked

    def skip_to(self, position: int) -> None:
        self.position = position
        self._last_bytes = b""
        self._peeked = b""

    def read(self, size: int = CHUNK_SIZE) -> bytes:
        """The next bytes, or none for now. Raises `Replaced`, or `OSError` if the file cannot be read."""
        if self._peeked:
            chunk = self._peeked
            self._peeked = b""
            return chunk
        if self._limit is not None:
            size = max(min(size, self._limit - self.position), 0)
        overlap = len(self._last_bytes)
        with open(self.path, "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            if self._inode not in (None, status.st_ino) or self._edits.finds_edit(file, status):
                raise Replaced
            file.seek(self.position - overlap)
            # A file that is rewritten in place keeps its inode and may be no shorter.
            if overlap and file.read(overlap) != self._last_bytes:
                raise Replaced
            # Room is set aside for all that is asked for, which is dear when little is left.
            chunk = file.read(min(size, max(status.st_size - self.position, FIRST_CHUNK_SIZE)))
        if chunk:
            self._inode = status.st_ino
            self._edits.note(self.position, chunk)
            self.position += len(chunk)
            self._last_bytes = (self._last_bytes + chunk[-_OVERLAP:])[-_OVERLAP:]
        return chunk


class ZstdChunks:
    """A run of frames. Output is bounded, so a bomb costs time but no memory."""

    stable_offsets = False

    def __init__(self, path: Path, limit: int | None = None) -> None:
        self._file = PlainChunks(path)
        self._room = limit
        self._frame: zstd.ZstdDecompressor | None = None
        self._input = b""
        self._lost = False

    @property
    def position(self) -> int:
        return self._file.position

    @property
    def mid_frame(self) -> bool:
        return self._frame is not None

    def read(self, size: int = CHUNK_SIZE) -> bytes | Damage:
        if self._room is not None:
            size = min(size, self._room)
        while size:
            if self._lost and not self._find_frame():
                break
            if self._frame is None or self._frame.needs_input:
                # Small reads, since each finished frame copies the input that is left over.
                self._input = self._input or self._file.read(16 * 1024)
                if not self._input:
                    break
            frame = self._frame = self._frame or zstd.ZstdDecompressor()
            given, self._input = self._input, b""
            try:
                output = frame.decompress(given, size)
            except zstd.ZstdError as error:
                self._frame, self._input, self._lost = None, given[1:], True
                return Damage("unreadable-record", f"its compressed frame is corrupt ({error})")
            if frame.eof:
                self._frame, self._input = None, frame.unused_data
            if output:
                if self._room is not None:
                    self._room -= len(output)
                return output
        return b""

    def _find_frame(self) -> bool:
        while (start := self._input.find(ZSTD_MAGIC)) < 0:
            more = self._file.read()
            if not more:
                return False
            self._input = self._input[-len(ZSTD_MAGIC) :] + more
        self._input, self._lost = self._input[start:], False
        return True


def open_chunks(path: Path, limit: int | None = None) -> PlainChunks | ZstdChunks | None:
    """None while the file is too short to tell whether it is compressed."""
    plain = PlainChunks(path, limit)
    start = plain.peek()
    if start.startswith(ZSTD_MAGIC):
        return ZstdChunks(path, limit)
    return None if ZSTD_MAGIC.startswith(start) else plain
