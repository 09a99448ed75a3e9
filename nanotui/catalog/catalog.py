"""The sessions under some paths, kept up to date."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from dialects import Normalizer
from nanotui.catalog import pickling
from nanotui.catalog.backlog import Backlog
from nanotui.catalog.cache import FileCache
from nanotui.catalog.lineage import Lineages
from nanotui.catalog.parts import Parts
from nanotui.catalog.summarizer import ACTIVE_SECONDS, FileScan, Summarizer
from nanotui.catalog.summary import FileSummary, FileVersion, Identity, Listing, Summary
from nanotui.folders import cache_folder
from nanotui.parallel import in_batches
from nanotui.session.verdict import GROWTH_SECONDS, Life, judge
from nanotui.sources.discovery import files_under
from nanotui.sources.titles import SharedTitles

if TYPE_CHECKING:
    from nanotui.session.life import LifeProbe

# A file of this size is read at its turn. A larger one that cannot be skimmed fills in behind the list.
_SMALL_FILE = 256 * 1024
# The steps that a file gets at its first turn, of which the first recognises it.
_SMALL_FILE_STEPS = 9
_LARGE_FILE_STEPS = 2
# Long files take turns, of so many steps each.
_STEPS_A_TURN = 50
# Workers pay once there are many files to read, or many bytes.
_FILES_A_WORKER = 100
_BYTES_WORTH_WORKERS = 32 * 2**20


class Catalog:
    """The sessions under some roots.

    `scan` brings it up to date in one go. A screen calls `look`, which notes the files that have changed, and then
    `step`, which reads a little of them. With `wanted`, sessions with other ids may be left out. Folders with a name
    in `passed_over` are not searched.
    """

    def __init__(
        self,
        roots: list[Path],
        forced: Normalizer | None = None,
        wanted: Callable[[str], bool] | None = None,
        passed_over: frozenset[str] = frozenset(),
    ) -> None:
        self.roots = roots
        # The titles that the person has given in nanotui.
        self.names: Mapping[Identity, str] = {}
        self._passed_over = passed_over
        # Counts the changes to what `summaries` and `skipped` give.
        self.version = 0
        # When each session was last seen to grow, on the monotonic clock.
        self.grew_at: dict[Identity, float] = {}
        self._root_names = [str(root) for root in roots]
        self._summarizer = Summarizer(roots, forced, wanted)
        self._cache: FileCache[FileSummary] = FileCache("list")
        self._titles = SharedTitles()
        self._backlog = Backlog()
        self._files: dict[str, FileSummary] = {}
        # Each side file, to the files whose sessions it is read for.
        self._readers_of: dict[str, set[str]] = {}
        # The files that were there at the first look. Any other has appeared since, which may be a sign of life.
        self._there_at_first: set[str] | None = None

    @property
    def skipped(self) -> dict[str, str]:
        """Files that someone may have expected in the list, and why they are not."""
        return {
            path: file.problem
            for path, file in self._files.items()
            if file.problem and (file.notable or path in self._root_names)
        }

    @property
    def bugs(self) -> dict[str, str]:
        """The files that a dialect failed on, and how."""
        return {path: file.bug for path, file in self._files.items() if file.bug}

    @property
    def progress(self) -> tuple[int, int] | None:
        """The files done and their total, while any are left."""
        return self._backlog.progress

    def summaries(self, *, copies_too: bool = False) -> list[Summary]:
        """Newest first. Of the files that share a session only the live one is given, unless `copies_too`."""
        summaries = sorted((summary for file in self._files.values() for summary in file.summaries), key=_liveliness)
        if not copies_too:
            summaries = _live_ones(summaries)
        summaries.sort(key=lambda summary: summary.recency, reverse=True)
        return [self._with_title(summary) for summary in summaries]

    def listings(self) -> list[Listing]:
        return list(map(self.lister(), self.summaries()))

    def lister(self) -> Callable[[Summary], Listing]:
        """A function that gives sessions their present status, all by one look at the system."""
        # Looking up a session or its usage needs no signs of life.
        from nanotui.session.life import LifeProbe

        probe = LifeProbe()
        now = time.time()
        lineages = Lineages()

        def listing_of(summary: Summary) -> Listing:
            verdict = judge(summary.ending, self.life_of(summary, probe), now)
            return Listing(summary, verdict, lineages.of(*summary.identity))

        return listing_of

    def rename(self, names: Mapping[Identity, str]) -> None:
        if names != self.names:
            self.names = names
            self.version += 1

    def life_of(self, summary: Summary, probe: LifeProbe) -> Life | None:
        grew_at = self.grew_at.get(summary.identity)
        title = summary.former_title or summary.title
        life = probe.life(summary.address.normalizer, summary.facts, grew_at, summary.ending, title)
        if life and life.process:
            # That process explains the growth, which must not outlast it as evidence.
            self.grew_at.pop(summary.identity, None)
        return life

    def version_of(self, summary: Summary) -> Hashable:
        """Differs once a session's own file, or its part of a database, has changed."""
        path = str(summary.address.path)
        file = self._files[path]
        in_database = file.versions.get(summary.address.key)
        # The version in a database may miss a change in place, as to a running call.
        if in_database is not None and not summary.ending.turn_open:
            return summary.harness, in_database
        return summary.harness, file.version, file.stamps.get(f"{path}-wal")

    def part_files(self, since: float | None = None) -> list[str]:
        """The files that are part of some session, such as a subagent's. `since` leaves out older ones."""
        since_ns = (since or 0) * 1e9
        return [path for path, file in self._files.items() if file.ids and file.latest_change_ns >= since_ns]

    def parts(self) -> Parts:
        return Parts(self._files)

    def active_files(self) -> list[str]:
        """Those most likely to change next."""
        since_ns = (time.time() - ACTIVE_SECONDS) * 1e9
        return [
            path
            for path, file in self._files.items()
            if file.summaries or path in self._root_names
            if file.latest_change_ns > since_ns or path in self._backlog.postponed
        ]

    def scan(self) -> Iterator[tuple[int, int] | None]:
        """Bring the catalog up to date, on every core. Yields `progress` as it goes."""
        self.look()
        waiting = self._backlog.waiting
        try:
            unread = []
            for path, version in reversed(list(waiting.items())):
                scan = self._begin(path, version)
                if scan.is_done:
                    del waiting[path]
                    self._finish(scan)
                else:
                    unread.append(scan)
            yield self.progress
            if unread:
                # Or each worker would load it for itself.
                import_module("nanotui.catalog.skim")
            much = sum(scan.size for scan in unread) > _BYTES_WORTH_WORKERS
            pickles = in_batches(_read_and_pickle, unread, 1 if much else _FILES_A_WORKER)
            for scan, pickled in zip(unread, pickles, strict=True):
                # A worker reads its own copy of the scan.
                if not scan.is_done:
                    scan.file = pickling.unpickled(pickled)
                del waiting[scan.path]
                self._finish(scan, pickled)
                yield self.progress
        finally:
            self.save()

    def look(self, places: Collection[str] | None = None) -> list[str]:
        """Look at some files and folders, or else under every root. Returns the files newly seen written."""
        if self._titles.changed():
            self.version += 1
        if places is None:
            found = self._find(self._root_names)
            expected = {*self._files, *self._backlog.waiting}
        else:
            readers = {path for place in places for path in self._readers_of.get(place, ())}
            found = self._find(self._under_roots([*places, *readers]))
            expected = {*places, *readers, *self._files_below([place for place in places if place not in found])}
        for gone in expected - found.keys():
            self._drop(gone)
        if self._there_at_first is None:
            self._there_at_first = set(found)
        changed = {path: version for path, version in found.items() if not self._is_current(path, version)}
        self._backlog.postponed -= found.keys() - changed.keys()
        news = self._backlog.add(changed, urgent=places is None)
        # The others have only a side file that changed.
        return [path for path in news if path not in self._files or self._files[path].version != found[path]]

    def step(self) -> None:
        """Read for a few milliseconds. Whatever is quick comes before whatever is long."""
        backlog = self._backlog
        if backlog.waiting:
            scan = self._begin(*backlog.waiting.popitem())
            scan.advance(_SMALL_FILE_STEPS if scan.size <= _SMALL_FILE else _LARGE_FILE_STEPS)
            if scan.is_done:
                self._finish(scan)
            else:
                backlog.begun.append(scan)
                self._show_draft(scan)
        elif backlog.begun:
            scan = backlog.begun[0]
            scan.advance(1)
            if scan.is_done:
                self._finish(backlog.begun.popleft())
            elif scan.steps_taken % _STEPS_A_TURN == 0:
                self._show_draft(scan)
                backlog.begun.rotate(-1)

    def save(self) -> None:
        self._cache.save(present=self._files)

    def _find(self, places: list[str]) -> dict[str, FileVersion]:
        found = {path: FileVersion.of(status) for path, status in files_under(places, self._passed_over)}
        if (cache := cache_folder()) is None:
            return found
        own_files = os.path.join(cache, "")
        # Piped input lies in the cache folder, and is a root.
        return {
            path: seen for path, seen in found.items() if not path.startswith(own_files) or path in self._root_names
        }

    def _under_roots(self, places: list[str]) -> list[str]:
        folders = tuple(os.path.join(root, "") for root in self._root_names)
        return [place for place in places if place in self._root_names or self._is_searched(place, folders)]

    def _is_searched(self, place: str, folders: tuple[str, ...]) -> bool:
        below = (place.removeprefix(folder) for folder in folders if place.startswith(folder))
        return any(self._passed_over.isdisjoint(path.split(os.sep)) for path in below)

    def _files_below(self, places: list[str]) -> list[str]:
        if not places:
            return []
        folders = tuple(os.path.join(place, "") for place in places)
        return [path for path in self._files if path.startswith(folders)]

    def _is_current(self, path: str, version: FileVersion) -> bool:
        return path in self._files and self._files[path].is_current(version)

    def _begin(self, path: str, version: FileVersion) -> FileScan:
        return self._summarizer.begin(path, version, self._files.get(path) or self._cache.take(path))

    def _show_draft(self, scan: FileScan) -> None:
        earlier = self._files.get(scan.path)
        if earlier is None or earlier.version is None:
            self._files[scan.path] = FileSummary(None, summaries=scan.draft())
            self.version += 1

    def _finish(self, scan: FileScan, pickled: bytes | None = None) -> None:
        path = scan.path
        file = scan.file
        earlier = self._files.get(path)
        self._files[path] = file
        self._backlog.count_done()
        if file.is_visible or (earlier is not None and earlier.is_visible):
            self.version += 1
        for side in file.stamps:
            self._readers_of.setdefault(side, set()).add(path)
        if not file.lasting:
            self._cache.remove(path)
        elif not scan.was_current:
            self._cache.put(path, file, pickled)
        self._note_growth(scan, earlier)

    def _note_growth(self, scan: FileScan, earlier: FileSummary | None) -> None:
        summaries = scan.file.summaries
        if earlier is not None and earlier.version is not None:
            grown = scan.file.grown_since(earlier)
            if any(summary.address.rewritten for summary in summaries):
                self._backlog.let_rest(scan)
        elif scan.path not in (self._there_at_first or ()):
            grown = [summary.identity for summary in summaries if _is_fresh(summary)]
        else:
            grown = []
        self.grew_at |= dict.fromkeys(grown, time.monotonic())

    def _drop(self, path: str) -> None:
        if path in self._files or path in self._backlog.waiting:
            self._backlog.drop(path)
            self._summarizer.forget(path)
            self._cache.remove(path)
        if self._files.pop(path, None) is not None:
            self.version += 1
        if self._there_at_first is not None:
            self._there_at_first.discard(path)

    def _with_title(self, summary: Summary) -> Summary:
        title = self._titles.title_of(summary.address.normalizer, summary.facts)
        if name := self.names.get(summary.identity):
            return replace(summary, title=name, former_title=title or summary.title)
        return replace(summary, title=title) if title else summary


def scanned(
    roots: list[Path], forced: Normalizer | None = None, wanted: Callable[[str], bool] | None = None
) -> Catalog:
    """A catalog that is up to date."""
    catalog = Catalog(roots, forced, wanted)
    for _ in catalog.scan():
        pass
    return catalog


def _read_and_pickle(scans: Sequence[FileScan]) -> list[bytes]:
    """One pickle serves both to leave a worker and to go into the cache."""
    # All are recognised, then all are read, then all are pickled. Code runs quicker when it has just run.
    for scan in scans:
        scan.advance(1)
    files = [scan.read_all() for scan in scans]
    return [pickling.pickled(file) for file in files]


def _live_ones(by_liveliness: list[Summary]) -> list[Summary]:
    live: dict[Identity, Summary] = {}
    for summary in by_liveliness:
        copy = live.get(summary.identity)
        if copy is None:
            live[summary.identity] = summary
        else:
            live[summary.identity] = replace(summary, copies=(*copy.copies, copy.address.path))
    return list(live.values())


def _liveliness(summary: Summary) -> tuple[bool, bool, float, str]:
    """Of the files that share a session, the newest by content is live. A printed stream is only its echo."""
    return summary.has_events, not summary.facts.stream, summary.recency, str(summary.address.path)


def _is_fresh(summary: Summary) -> bool:
    """Whether a file that has appeared shows work. An old session that is moved or copied in does not."""
    latest = min(summary.modified, summary.ending.last_time or summary.modified)
    return latest > time.time() - GROWTH_SECONDS
