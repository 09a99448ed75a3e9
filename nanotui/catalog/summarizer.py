"""From one file to the summaries of its sessions, by the cheapest way that is right."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from dialects import Normalizer
from dialects.store import Source
from nanotui.catalog.parts import ids_of_part
from nanotui.catalog.summary import FileSummary, FileVersion, Summary
from nanotui.session.verdict import Ending
from nanotui.sources.bugs import DialectBug, dialect_code
from nanotui.sources.recognition import Address, NotATranscript, recognize
from nanotui.sources.snapshots import SnapshotFeed
from nanotui.sources.store import FileStore, stamp

if TYPE_CHECKING:
    from nanotui.catalog.skim import Skim

# A file that was written this lately may well grow, so its reader is kept to take the new bytes alone.
ACTIVE_SECONDS = 900
_FOLLOWED = 200
_UNREAD = Ending("unfinished", "it is still being read")


class FileScan:
    """The reading of one file, a step at a time. `file` is complete once it `is_done`."""

    def __init__(self, path: str, version: FileVersion, file: FileSummary, *, was_current: bool = False) -> None:
        self.path = path
        self.size = version.size
        self.modified = version.modified_ns / 1e9
        self.file = file
        # True if `file` is an earlier summary that still holds, so that there is nothing to read.
        self.was_current = was_current
        self.is_done = was_current
        self.began = time.monotonic()
        self.steps: Iterator[None] = iter(())
        self.steps_taken = 0
        # The session that is being read at present.
        self.skim: Skim | None = None

    def advance(self, steps: int) -> None:
        taken = len(list(islice(self.steps, steps)))
        self.steps_taken += taken
        self.is_done = taken < steps

    def read_all(self) -> FileSummary:
        for _ in self.steps:
            pass
        self.is_done = True
        return self.file

    def draft(self) -> list[Summary]:
        """Rows to show meanwhile."""
        if self.skim is None:
            return list(self.file.summaries)
        begun = self.skim.summary(self.modified)
        is_active = time.time() - self.modified < ACTIVE_SECONDS
        if not (is_active or begun.has_events):
            return list(self.file.summaries)
        # A file's time may be that of a copy or a checkout, so it counts only while the session may be at work.
        updated = None if is_active else begun.updated
        draft = replace(begun, ending=_UNREAD, updated=updated, decided_at=None, last_reply=None, is_draft=True)
        return [*self.file.summaries, draft]


class Summarizer:
    """Starts the readings of files. With `wanted`, a session is given up as soon as it shows an id that is not."""

    def __init__(self, roots: list[Path], forced: Normalizer | None, wanted: Callable[[str], bool] | None) -> None:
        self._roots = {str(root) for root in roots}
        self._forced = forced
        self._wanted = wanted
        # By path, the readers of the files that are likely to grow. The one that has waited longest is first.
        self._followed: dict[str, Skim] = {}

    def begin(self, path: str, version: FileVersion, earlier: FileSummary | None) -> FileScan:
        """`earlier` is what the file gave when it was last read, in this run or another."""
        read_mode = self._read_mode(path)
        if earlier is None or earlier.read_mode != read_mode:
            earlier = FileSummary(None)
        if earlier.is_current(version):
            return FileScan(path, version, earlier, was_current=True)
        if earlier.version is not None and earlier.version != version and earlier.version.size >= version.size:
            # A write that adds nothing is an edit, and may lie in the part that its reader left out.
            self.forget(path)
        scan = FileScan(path, version, FileSummary(version, read_mode))
        scan.steps = self._read(scan, earlier)
        return scan

    def forget(self, path: str) -> None:
        self._followed.pop(path, None)

    def _read_mode(self, path: str) -> str:
        """A file may give other sessions with --harness, or when it is named by itself."""
        harness = self._forced.harness if self._forced else ""
        return f"{harness} {path in self._roots}"

    def _read(self, scan: FileScan, earlier: FileSummary) -> Iterator[None]:
        followed = self._followed.pop(scan.path, None)
        try:
            if followed is not None:
                # An edit may hide behind the growth, so another run does not build on this reading.
                scan.file.lasting = False
                yield from self._read_session(scan, followed)
            # What has replaced a file may be another harness's.
            if followed is None or followed.replaced:
                yield from self._read_file(scan, earlier)
        except NotATranscript as error:
            # A disk or a lock that was in the way may not be so next time.
            may_pass = error.is_bug or isinstance(error.__cause__, OSError)
            _give_up(scan.file, str(error), notable=error.notable, lasting=not may_pass)
            scan.file.bug = str(error) if error.is_bug else None
        except DialectBug as bug:
            _give_up(scan.file, str(bug), notable=True, lasting=False)
            scan.file.bug = str(bug)
        except OSError as error:
            _give_up(scan.file, error.strerror or str(error), notable=True, lasting=False)

    def _read_file(self, scan: FileScan, earlier: FileSummary) -> Iterator[None]:
        self.forget(scan.path)
        scan.file.summaries.clear()
        # In WAL mode a commit leaves a database's own file as it is.
        journal = {f"{scan.path}-wal": stamp(f"{scan.path}-wal")}
        addresses = recognize(Path(scan.path), self._forced, parts_too=scan.path in self._roots)
        if not addresses or addresses[0].rewritten:
            scan.file.stamps |= journal
        if not addresses:
            scan.file.ids = ids_of_part(Path(scan.path))
        # Recognising is a step of its own, so that a batch of files can take it together.
        yield
        if len(addresses) == 1:
            yield from self._read_session(scan, _skim(addresses[0]))
        elif addresses:
            yield from self._read_database(scan, addresses, earlier)

    def _read_database(self, scan: FileScan, addresses: list[Address], earlier: FileSummary) -> Iterator[None]:
        """One session's commit changes the file of them all, so only those with a new version are read again."""
        file = scan.file
        normalizer = addresses[0].normalizer
        known = {summary.address: summary for summary in earlier.summaries if not _may_be_at_work(summary)}
        with closing(FileStore()) as store:
            with dialect_code(normalizer):
                file.versions = dict(normalizer.session_versions(addresses[0].path, store))
            for address in addresses:
                version = file.versions.get(address.key)
                if address in known and version is not None and version == earlier.versions.get(address.key):
                    file.summaries.append(known[address])
                    continue
                skim = _skim(address, _closing_feed(address, store))
                with closing(skim.transcript):
                    yield from self._read_session(scan, skim)
                yield

    def _read_session(self, scan: FileScan, skim: Skim) -> Iterator[None]:
        scan.skim = skim
        for _ in skim.catch_up():
            session_id = skim.transcript.facts.session_id
            if self._wanted and session_id and not self._wanted(session_id):
                scan.file.lasting = False
                return
            yield
        scan.skim = None
        scan.file.summaries.append(skim.summary(scan.modified))
        if bug := skim.reader_bug():
            scan.file.bug = bug
            # Or NANOTUI_DEBUG would find it cached, and show nothing.
            scan.file.lasting = False
        for side, seen in skim.transcript.stamps.items():
            if side != scan.path:
                # The earliest stamp is kept, so that a change between two sessions' readings is not missed.
                scan.file.stamps.setdefault(side, seen)
        if not skim.address.rewritten and time.time() - scan.modified < ACTIVE_SECONDS:
            self._followed[scan.path] = skim
            if len(self._followed) > _FOLLOWED:
                self.forget(next(iter(self._followed)))


def _skim(address: Address, feed: SnapshotFeed | None = None) -> Skim:
    # A run that finds every file in the cache need not load the session's model and its detectors.
    from nanotui.catalog.skim import Skim

    return Skim(address, feed=feed)


def _give_up(file: FileSummary, problem: str, *, notable: bool, lasting: bool) -> None:
    file.summaries = []
    file.problem = problem
    file.notable = notable
    file.lasting = lasting


def _may_be_at_work(summary: Summary) -> bool:
    """A version may miss a change in place, as to a running call that a queued prompt has come after."""
    return summary.ending.turn_open and time.time() - summary.recency < ACTIVE_SECONDS


def _closing_feed(address: Address, store: FileStore) -> SnapshotFeed | None:
    source = Source(address.path, store, address.key)
    with dialect_code(address.normalizer):
        rows = address.normalizer.closing_rows(source)
    return SnapshotFeed(address.normalizer, source, rows) if rows else None
