"""Telling by its content whose transcript a file is."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from dialects import Normalizer, normalizer_for, normalizers
from dialects.contract import Claim
from dialects.errors import NormalizerDialectError
from dialects.store import Sample
from nanotui.sources.bugs import DialectBug, dialect_code
from nanotui.sources.chunks import ZSTD_MAGIC, Replaced
from nanotui.sources.lines import LineFeed
from nanotui.sources.salvage import RECORD_LIMIT, TOO_LARGE
from nanotui.sources.store import FileStore

_SQLITE_MAGIC = b"SQLite format 3\0"
_SAMPLE_SIZES = (1, 8, 200)
_SAMPLE_CHUNK = 16 * 1024
_STRAY_LINES = 20
_STRAY_LINES_IF_EXPECTED = 1000
_NO_RECORDS = "it has no JSON object on a line of its own, ended by LF or CRLF"


class Address(NamedTuple):
    """Where one session is, and who reads it. `rewritten` is true for a database or a document."""

    normalizer: Normalizer
    path: Path
    key: str = ""
    rewritten: bool = False

    def __reduce__(self) -> tuple[object, ...]:
        """It is pickled with its harness's name, since there is only one of each normalizer."""
        return _unpickled_address, (self.normalizer.harness, self.path, self.key, self.rewritten)


def _unpickled_address(harness: str, path: Path, key: str, rewritten: bool) -> Address:
    return Address(normalizer_for(harness), path, key, rewritten)


class NotATranscript(Exception):
    """`notable` is true for a file that someone may have expected to see listed."""

    def __init__(self, reason: str, *, notable: bool, is_bug: bool = False) -> None:
        super().__init__(reason)
        self.notable = notable
        # True if a dialect failed, so that the file may well be a transcript.
        self.is_bug = is_bug


def recognize(path: Path, forced: Normalizer | None = None, *, parts_too: bool = False) -> list[Address]:
    """The top-level sessions in a file. A subagent's file has none, unless it was asked for: `parts_too`."""
    store = FileStore()
    bugs: list[DialectBug] = []
    try:
        sample = None
        for sample in _samples(path, store, expected=parts_too or ".jsonl" in path.name):
            if claimed := _claim(sample, forced, bugs):
                normalizer, claim = claimed
                if claim == "part" and not parts_too:
                    return []
                rewritten = sample.document or bool(sample.tables)
                with dialect_code(normalizer):
                    if not parts_too and normalizer.is_superseded(path, store):
                        return []
                    keys = normalizer.session_keys(path, store)
                return [Address(normalizer, path, key, rewritten) for key in keys]
        if sample is not None and forced is not None and sample.records and (parts_too or not sample.document):
            return [Address(forced, path, rewritten=sample.document)]
        is_lines = sample is not None and bool(sample.records) and not sample.document
        is_log = is_lines and path.suffix != ".json" and _starts_with_record(path)
    except (OSError, Replaced, NormalizerDialectError, DialectBug) as error:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        is_bug = isinstance(error, DialectBug)
        raise NotATranscript(reason or "it changed while it was read", notable=True, is_bug=is_bug) from error
    finally:
        store.close()
    if bugs:
        raise NotATranscript(f"no dialect claims it, and there is {bugs[0]}", notable=True, is_bug=True)
    reason = "its content is in no known harness's format" if sample else _NO_RECORDS
    raise NotATranscript(reason, notable=is_log or ".jsonl" in path.name)


def _starts_with_record(path: Path) -> bool:
    """Source code may have a line that is a JSON object too, but hardly ever as its first."""
    with path.open("rb") as file:
        return file.read(256).removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"{", ZSTD_MAGIC))


def _claim(sample: Sample, forced: Normalizer | None, bugs: list[DialectBug]) -> tuple[Normalizer, Claim] | None:
    """A dialect that fails is added to `bugs`, and does not keep the others from claiming the file."""
    for normalizer in [forced] if forced else normalizers():
        try:
            with dialect_code(normalizer):
                claim = normalizer.recognize(sample)
        except DialectBug as bug:
            bugs.append(bug)
            continue
        if claim:
            return normalizer, claim
    return None


def _samples(path: Path, store: FileStore, *, expected: bool) -> Iterator[Sample]:
    """Ever longer views of the file. One that is `expected` to be a transcript is not judged by how it starts."""
    # Closing SQLite's shared memory would drop the locks that this process's connections have on it.
    if path.name.endswith("-shm") and path.with_name(path.name.removesuffix("-shm")).exists():
        return
    with open(path, "rb", buffering=0) as file:
        start = file.read(256)
    if not start:
        raise NotATranscript("it is empty", notable=False)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and b"\0" in start:
        raise NotATranscript("it is saved as UTF-16, and transcripts are UTF-8", notable=expected)
    if start.startswith(_SQLITE_MAGIC):
        tables = store.query(path, "SELECT name FROM sqlite_master WHERE type = 'table'")
        yield Sample(path, tables=frozenset(name for (name,) in tables))
        return
    text = start.removeprefix(codecs.BOM_UTF8).lstrip()
    first_line, _, rest = text.partition(b"\n")
    # A record that was torn after its first byte opens a file as an indented document does, but no key follows.
    if first_line.strip() == b"{" and rest and not rest.startswith(b"{"):
        if path.stat().st_size > RECORD_LIMIT:
            raise NotATranscript(TOO_LARGE.detail, notable=True)
        if (document := store.document(path)) is not None:
            yield Sample(path, [document], document=True)
            return
        if ".jsonl" not in path.name:
            raise NotATranscript("it is a JSON document that is cut short or garbled", notable=True)
    is_binary = b"\0" in text.strip(b"\0") and not start.startswith(ZSTD_MAGIC)
    if is_binary and not expected:
        return
    records = _first_records(path, expected=expected, promising=text.startswith((b"{", ZSTD_MAGIC)))
    sample = Sample(path)
    for size in _SAMPLE_SIZES:
        more = list(islice(records, size - len(sample.records)))
        if not more:
            return
        sample = Sample(path, sample.records + more)
        yield sample


def _first_records(path: Path, *, expected: bool, promising: bool) -> Iterator[dict[str, object]]:
    """Stray text may come first, but a file of nothing else is soon given up."""
    patient = expected or promising
    most_stray_lines = _STRAY_LINES_IF_EXPECTED if expected else _STRAY_LINES
    pauses = 0
    feed = LineFeed(path)
    for _, item in feed.entries(_SAMPLE_CHUNK):
        if isinstance(item, dict):
            patient = True
            yield item
        elif item is None:
            pauses += 1
        far = pauses > 2 * RECORD_LIMIT // _SAMPLE_CHUNK if patient else feed.position > _SAMPLE_CHUNK
        if far or feed.unreadable_lines > most_stray_lines:
            return
