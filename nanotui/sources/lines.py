"""Records from a file of JSON lines that may still be growing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import accumulate, chain, count, repeat
from pathlib import Path

from dialects.drafts import Damage
from dialects.events import Origin
from nanotui.sources.chunks import CHUNK_SIZE, FIRST_CHUNK_SIZE, PlainChunks, ZstdChunks, open_chunks
from nanotui.sources.salvage import RECORD_LIMIT, TOO_LARGE, clean_records, salvage_rest
from nanotui.sources.spans import Entry as Entry
from nanotui.sources.spans import Spans

# Lines are parsed so many bytes at a time, so that their records are still in the processor's cache when read.
_BATCH_SIZE = 64 * 1024
_SPACE_AND_BOM = b" \t\r\xef\xbb\xbf"


class LineSplitter:
    """Turns bytes into entries. Fed chunks of any size, it gives the same ones."""

    def __init__(self, path: str, *, stable_offsets: bool = True, line: int = 1, start: int = 0) -> None:
        self.spans = Spans()
        self._path = path
        self._stable = stable_offsets
        self._line = line
        self._start = start
        # The pieces of a line whose newline has not come yet.
        self._pending: list[bytes] = []
        self._pending_size = 0
        # How much of the pending line has been given out already, because it was whole without its newline.
        self._given = 0

    @property
    def origin(self) -> Origin:
        return Origin(self._path, self._line, self._start if self._stable else -1)

    @property
    def torn(self) -> Origin | None:
        """Where the record begins amid which the input ends."""
        if self.spans.held_at is not None:
            return self.spans.held_at
        unread = [b"".join(self._pending)[self._given :]] if self._given else self._pending
        return self.origin if any(part.strip(_SPACE_AND_BOM) for part in unread) else None

    def feed(self, chunk: bytes) -> Iterator[Entry]:
        return chain.from_iterable(self._batches(chunk))

    def settle(self) -> Iterator[Entry]:
        """At the present end of input: a last record that is whole needs no newline."""
        if self._given or not self._pending or not self._pending[-1].rstrip().endswith(b"}"):
            return
        line = b"".join(self._pending)
        self._pending = [line]
        if self.spans.is_whole_with(line):
            self._given = len(line)
            yield from self.spans.take(self.origin, line)

    def lose_line(self, damage: Damage) -> Iterator[Entry]:
        """Give up the pending line, whose rest will never come."""
        yield from self.spans.give_up()
        yield self.origin, damage
        self._next_line()

    def _batches(self, chunk: bytes) -> Iterator[Iterable[Entry]]:
        """In batches, so that a clean record passes through no generator."""
        between_records = not self._pending_size and self.spans.held_at is None
        if between_records and chunk.endswith(b"\n") and chunk.isspace():
            self._line += chunk.count(b"\n")
            self._start += len(chunk)
            return
        stream = BytesIO(chunk)
        if self._pending_size and b"\n" in chunk:
            yield self._finish_pending(stream.readline()[:-1])
        while lines := stream.readlines(_BATCH_SIZE):
            # The harness may be mid-write, so bytes after the last newline wait for the next chunk.
            rest = b"" if lines[-1].endswith(b"\n") else lines.pop()
            if lines:
                yield self._whole(lines)
            if rest:
                yield self._add_pending(rest)

    def _whole(self, lines: list[bytes]) -> Iterable[Entry]:
        starts = list(accumulate(map(len, lines), initial=self._start))
        places = zip(repeat(self._path), count(self._line), starts if self._stable else repeat(-1))
        # This is `Origin(*place)` without a call into Python.
        origins = map(tuple.__new__, repeat(Origin), places)
        self._line += len(lines)
        self._start = starts[-1]
        records = clean_records(lines) if self.spans.held_at is None else None
        if records is None:
            return chain.from_iterable(map(self.spans.take, origins, lines))
        self.spans.end_run()
        return zip(origins, records, strict=False)

    def _add_pending(self, part: bytes) -> Iterator[Entry]:
        was_within = self._pending_size <= RECORD_LIMIT
        self._pending_size += len(part)
        if self._pending_size <= RECORD_LIMIT:
            self._pending.append(part)
        elif was_within:
            self._pending = []
            yield from self.spans.give_up()
            yield self.origin, TOO_LARGE

    def _finish_pending(self, end: bytes) -> Iterator[Entry]:
        yield from self._add_pending(end)
        line = b"".join(self._pending)
        origin = self.origin
        given = self._given
        self._start += self._pending_size + 1
        self._next_line()
        if not given:
            yield from self.spans.take(origin, line)
        elif line[given:].strip():
            for item in salvage_rest(line[given:]):
                yield origin, item

    def _next_line(self) -> None:
        self._line += 1
        self._pending = []
        self._pending_size = 0
        self._given = 0


def line_start(path: Path, position: int) -> int:
    """Where the line begins that holds byte `position`."""
    with open(path, "rb", buffering=0) as file:
        size = 4096
        while position > 0:
            size = min(size * 2, position, CHUNK_SIZE)
            position -= size
            file.seek(position)
            found = file.read(size).rfind(b"\n")
            if found >= 0:
                return position + found + 1
    return 0


class LineFeed:
    """The entries of one file, compressed or not, from where the last reading stopped."""

    def __init__(self, path: Path, limit: int | None = None) -> None:
        self.path = path
        self._limit = limit
        self._chunks: PlainChunks | ZstdChunks | None = None
        self._splitter = LineSplitter(str(path))

    @property
    def position(self) -> int:
        """Bytes of the file read so far."""
        return self._chunks.position if self._chunks else 0

    @property
    def torn(self) -> Origin | None:
        mid_frame = self._chunks is not None and self._chunks.mid_frame
        return self._splitter.torn or (self._splitter.origin if mid_frame else None)

    @property
    def unreadable_lines(self) -> int:
        """How many lines have been unreadable since the latest record."""
        return self._splitter.spans.run_length

    def skip_to(self, start: int, line: int) -> None:
        """Go on from byte `start` of an uncompressed file, where `line` begins. Call `entries` afresh."""
        assert isinstance(self._chunks, PlainChunks)
        self._chunks.skip_to(start)
        self._splitter = LineSplitter(str(self.path), line=line, start=start)

    def entries(self, chunk_size: int = CHUNK_SIZE) -> Iterator[Entry]:
        """Everything new, up to the present end. Raises `Replaced` or `OSError`."""
        return chain.from_iterable(self._batches(chunk_size))

    def _batches(self, chunk_size: int) -> Iterator[Iterable[Entry]]:
        size = chunk_size
        if self._chunks is None:
            size = FIRST_CHUNK_SIZE
            self._chunks = open_chunks(self.path, self._limit)
            if self._chunks is None:
                return
            if not self._chunks.stable_offsets:
                self._splitter = LineSplitter(str(self.path), stable_offsets=False)
        splitter = self._splitter
        grew = False
        while chunk := self._chunks.read(min(size, chunk_size)):
            grew = True
            size = min(size * 2, chunk_size)
            if isinstance(chunk, Damage):
                yield splitter.lose_line(chunk)
            else:
                yield splitter.feed(chunk)
                yield [(splitter.origin, None)]
        if grew:
            yield splitter.settle()

    def raw(self, origin: Origin) -> bytes:
        """The line, or the damaged span that begins there, as the file has it."""
        last = self._splitter.spans.last_lines.get(origin.line, origin.line)
        if origin.start < 0:
            return self._unpacked_lines(origin.line, last)
        text = bytearray()
        with open(self.path, "rb") as file:
            file.seek(origin.start)
            for _ in range(origin.line, last + 1):
                text += file.readline(RECORD_LIMIT - len(text))
        return bytes(text.rstrip(b"\r\n"))

    def _unpacked_lines(self, first: int, last: int) -> bytes:
        """A compressed file has to be read again from its start."""
        chunks = ZstdChunks(self.path)
        number = 1
        text = bytearray()
        while number <= last and len(text) < RECORD_LIMIT:
            chunk = chunks.read()
            if not chunk:
                break
            # A corrupt frame counts as a line.
            for piece in BytesIO(b"\n" if isinstance(chunk, Damage) else chunk):
                if first <= number <= last:
                    text += piece
                number += piece.endswith(b"\n")
        return bytes(text.rstrip(b"\r\n"))
