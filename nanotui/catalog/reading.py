"""From one file to the summaries of its sessions, by the cheapest way that is right."""

from __future__ import annotations

import marshal
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from dialects import Normalizer, NormalizerDialectError
from dialects.contract import SHAPE_ERRORS
from dialects.store import Source
from nanotui.catalog.cache import Rows, SummaryCache
from nanotui.catalog.skim import Skim
from nanotui.catalog.summary import FileSummary, Summary
from nanotui.forked import in_forks
from nanotui.session.verdict import Ending
from nanotui.sources.recognition import Address, NotATranscript, recognize
from nanotui.sources.store import FileStore, stamp

# A file that was written this lately may well grow, so its reader is kept to take the new bytes alone.
ACTIVE_SECONDS = 900
_FILES_A_WORKER = 100
_FOLLOWED = 200
_UNREAD = Ending("unfinished", "it is still being read")


class Reading:
    """One file's reading. `file` is complete once `steps` has run out."""

    steps: Iterator[None]

    def __init__(self, path: str, own: tuple[int, int, int]) -> None:
        self.path = path
        self.size, self.modified = own[1], own[2] / 1e9
        self.file = FileSummary({path: own}, [])
        self.skim: Skim | None = None
        self.began = time.monotonic()

    def draft(self) -> list[Summary]:
        """Rows to show meanwhile."""
        if self.skim is None:
            return list(self.file.summaries)
        return [*self.file.summaries, replace(self.skim.summary(self.modified), ending=_UNREAD, updated=None)]


class Summarizer:
    """With `wanted`, a session is given up as soon as it shows an id that is not."""

    def __init__(self, roots: list[Path], forced: Normalizer | None, wanted: Callable[[str], bool] | None) -> None:
        self.cache = SummaryCache()
        self._roots = {str(root) for root in roots}
        self._forced = forced
        self._wanted = wanted
        self._followed: dict[str, Skim] = {}

    def begin(self, path: str, own: tuple[int, int, int], earlier: FileSummary | None) -> Reading:
        reading = Reading(path, own)
        manner = self._manner(path)
        earlier = earlier or self.cache.get(path, manner) or FileSummary({}, [])
        if earlier.holds(path, own):
            reading.file, reading.steps = earlier, iter(())
        else:
            reading.steps = self._read(reading, earlier, manner)
        return reading

    def read_ahead(self, files: dict[str, tuple[int, int, int]]) -> Iterator[str]:
        """Have the other cores put new files into the cache. Yields each one that is there."""

        def rows_of(path: str) -> tuple[str, Rows]:
            self.cache.unsaved = {}
            for _ in self.begin(path, files[path], None).steps:
                pass
            return path, self.cache.unsaved

        if self._wanted is None:
            new = [path for path in files if not self.cache.has(path, self._manner(path))]
            # A connection must not cross a fork.
            self.cache.close()
            for path, rows in in_forks(rows_of, new, _FILES_A_WORKER):
                self.cache.unsaved |= rows
                yield path

    def _manner(self, path: str) -> str:
        return f"{self._forced.harness if self._forced else ''} {path in self._roots}"

    def forget(self, path: str) -> None:
        self._followed.pop(path, None)

    def _read(self, reading: Reading, earlier: FileSummary, manner: str) -> Iterator[None]:
        file = reading.file
        try:
            if (followed := self._followed.pop(reading.path, None)) is not None:
                yield from self._read_session(reading, followed)
            # What has replaced a file may be another harness's.
            if followed is None or followed.replaced:
                yield from self._read_file(reading, earlier)
        except NotATranscript as error:
            file.summaries, file.problem, file.notable = [], str(error), error.notable
            if isinstance(error.__cause__, OSError):
                return  # A file's mode and the state of its disk are not in its stamp, so the next run tries again.
        except OSError as error:
            file.summaries, file.problem, file.notable = [], error.strerror or str(error), True
            return
        if self._wanted is None:
            self.cache.put(reading.path, manner, file)

    def _read_file(self, reading: Reading, earlier: FileSummary) -> Iterator[None]:
        self.forget(reading.path)
        reading.file.summaries.clear()
        # In WAL mode a commit leaves a database's own file as it is.
        journal = {f"{reading.path}-wal": stamp(f"{reading.path}-wal")}
        addresses = recognize(Path(reading.path), self._forced, parts_too=reading.path in self._roots)
        if not addresses or addresses[0].rewritten:
            reading.file.stamps |= journal
        if len(addresses) == 1:
            yield from self._read_session(reading, Skim(addresses[0]))
        elif addresses:
            yield from self._read_database(reading, addresses, earlier)

    def _read_database(self, reading: Reading, addresses: list[Address], earlier: FileSummary) -> Iterator[None]:
        """One session's commit changes the file of them all. An open turn may have a subagent at work in other rows."""
        file = reading.file
        at_rest = {summary.address: summary for summary in earlier.summaries if not summary.ending.turn_open}
        with closing(FileStore()) as store:
            for address in addresses:
                checksum = file.checksums[address.key] = _checksum_of_rows(address, store)
                if address in at_rest and checksum == earlier.checksums.get(address.key):
                    file.summaries.append(at_rest[address])
                else:
                    yield from self._read_session(reading, Skim(address))
                yield

    def _read_session(self, reading: Reading, skim: Skim) -> Iterator[None]:
        reading.skim = skim
        for _ in skim.catch_up():
            if self._wanted and (session_id := skim.transcript.facts.session_id) and not self._wanted(session_id):
                return
            yield
        reading.skim = None
        reading.file.summaries.append(skim.summary(reading.modified))
        reading.file.stamps = skim.transcript.stamps | reading.file.stamps
        if not skim.address.rewritten and time.time() - reading.modified < ACTIVE_SECONDS:
            self._followed[reading.path] = skim
            if len(self._followed) > _FOLLOWED:
                self.forget(next(iter(self._followed)))


def _checksum_of_rows(address: Address, store: FileStore) -> int:
    checksum = 0
    # Damage is for the session's reader to report.
    with suppress(NormalizerDialectError, *SHAPE_ERRORS):
        for row in address.normalizer.rows(Source(address.path, store, address.key)):
            # This version of the format shares no objects, so equal values give equal bytes.
            checksum = zlib.crc32(marshal.dumps((row.key, row.data, row.envelope), 2), checksum)
    return checksum
