"""The list of sessions for a screen: always current, and never in the way of a key."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from dialects import Normalizer
from nanotui.catalog.catalog import Catalog
from nanotui.catalog.listings import Listings
from nanotui.catalog.pacing import Pace, run_a_slice
from nanotui.catalog.summary import Identity, Listing
from nanotui.catalog.watching import Watcher, targets_of

if TYPE_CHECKING:
    from nanotui.catalog.query import Query
    from nanotui.catalog.search import Hit
    from nanotui.catalog.usage import UsageRow

T = TypeVar("T")

_FIRST_ROWS = 16
_FIRST_ROWS_SECONDS = 0.05
_HEAD_START_SECONDS = 0.25
_TICK_SECONDS = 1.0
# How long the sweep goes on at its quick pace after it has found a change that no hint told of.
_POLLING_SECONDS = 300.0
# After the first scan, fewer files than this are read too quickly to tell of.
_FILES_WORTH_TELLING = 100
_FIRST_HITS_SECONDS = 0.05
_MORE_HITS_SECONDS = 0.1
_COSTS_SECONDS = 1.0
# The share of the time that may go on keeping costs current.
_COSTS_SHARE = 0.05


class _Standing(NamedTuple):
    """What the screen is told besides the rows."""

    progress: tuple[int, int] | None
    scanned: bool
    skipped: dict[str, str]
    polling: bool


class LiveCatalog:
    """A catalog that keeps itself up to date. Its public attributes change only on the event loop.

    The work is done in a thread, so a slow disk holds nothing up. It is handed out by the loop a slice at a time,
    so it pauses whenever the loop is busy.
    """

    def __init__(
        self,
        roots: list[Path],
        forced: Normalizer | None = None,
        passed_over: frozenset[str] = frozenset(),
        names: Mapping[Identity, str] | None = None,
    ) -> None:
        self.roots = roots
        self.listings: list[Listing] = []
        self.progress: tuple[int, int] | None = None
        self.scanned = False
        self.skipped: dict[str, str] = {}
        self.polling = False
        # While a search takes long: the sessions done, and their total.
        self.search_progress: tuple[int, int] | None = None
        self._catalog = Catalog(roots, forced, passed_over=passed_over)
        self._listings = Listings(self._catalog)
        self._reader = ThreadPoolExecutor(1, "catalog")
        self._searcher = ThreadPoolExecutor(1, "search")
        self._watcher = Watcher(self._hinted)
        self._notify: Callable[[], None] = lambda: None
        self._touched: Callable[[set[str]], None] = lambda paths: None
        # Paths that the system says have changed.
        self._hints: set[str] = set()
        self._names = names or {}
        self._catalog.rename(self._names)
        self._woken = asyncio.Event()
        # Paths that the last sweep found changed with no hint. If none follows, hints are not to be trusted.
        self._unheard: set[str] = set()
        self._polling_until = 0.0
        # An alert may have to wait for a tick, so the slower jobs have paces of their own and do not put one off.
        self._ticks = Pace(shortest=_TICK_SECONDS, share=0.05)
        self._glances = Pace(shortest=0, share=0.02)
        self._updates = Pace(shortest=0.05, share=0.2)
        self._sweeps = Pace(shortest=10, share=0.001)
        self._probes = Pace(shortest=15, share=0.001)
        # Sharing the interpreter with the screen's set-up would slow both, so only a slow disk is not waited for.
        self._first_rows = self._reader.submit(self._read_first_rows)
        if wait([self._first_rows], _HEAD_START_SECONDS).done:
            self.listings = self._listings.listings
            self.progress = self._catalog.progress

    async def run(self, notify: Callable[[], None], touched: Callable[[set[str]], None]) -> None:
        """Runs until cancelled. `notify` tells of a new snapshot, and `touched` of paths that may have changed."""
        self._notify = notify
        self._touched = touched
        try:
            await asyncio.wrap_future(self._first_rows)
            await self._publish()
            # The first rows are painted before the watch begins, which can take a moment.
            await asyncio.sleep(0.02)
            while True:
                await self._attend()
        finally:
            self._reader.submit(self._catalog.save)
            await self._watcher.stop()

    def rename(self, names: Mapping[Identity, str]) -> None:
        """Take the titles that the person has given. The listings have them a moment later."""
        self._names = names
        self._woken.set()

    async def search(self, text: str) -> AsyncIterator[list[Hit]]:
        """Ever longer lists, newest first, of which the last is complete. Raises `UsageError` for a bad filter."""
        # The first rows need not wait for this import.
        from nanotui.catalog.query import parse_query

        query = parse_query(text)
        shown: list[Hit] = []
        try:
            while True:
                complete = self.scanned
                async for hits in self._search_once(query):
                    # A search that starts again, since more has been listed, does not take its hits back meanwhile.
                    if len(hits) >= len(shown) or self.search_progress is None:
                        shown = hits
                    yield shown
                if complete:
                    return
                self.search_progress = (0, len(self.listings))
                await asyncio.sleep(0.2)
        finally:
            self.search_progress = None

    async def costs(self) -> AsyncIterator[tuple[Mapping[Identity, UsageRow], float]]:
        """What the sessions cost, with the share of them that has been read, whenever that changes. It never ends."""
        # Costs are not shown unless they are asked for, so the first rows need not wait for this import.
        from nanotui.catalog.costing import Costing, files_to_cost

        loop = asyncio.get_running_loop()
        costing = Costing()
        costed_version = None
        while True:
            while not self.scanned or costed_version == self._catalog.version:
                await asyncio.sleep(_COSTS_SECONDS)
            costed_version = self._catalog.version
            began = time.monotonic()
            is_first_reading = not costing.rows
            given = costing.rows
            steps = costing.steps(await self._do(partial(files_to_cost, self._catalog)))
            try:
                while await loop.run_in_executor(self._searcher, run_a_slice, steps):
                    if costing.rows is not given:
                        given = costing.rows
                        yield given, costing.share_read
            finally:
                # A database can be closed only by the thread that opened it.
                self._searcher.submit(steps.close)
            yield costing.rows, 1
            # A session that has grown is read again whole.
            if not is_first_reading:
                await asyncio.sleep((time.monotonic() - began) / _COSTS_SHARE)

    async def _search_once(self, query: Query) -> AsyncIterator[list[Hit]]:
        # The first rows need not wait for this import.
        from nanotui.catalog.search import Search

        admitted = [listing.summary for listing in self.listings if query.admits(listing)]
        search = Search(query, admitted, await self._do(self._catalog.parts), self.roots)
        steps = search.steps()
        due = time.monotonic() + _FIRST_HITS_SECONDS
        while await asyncio.get_running_loop().run_in_executor(self._searcher, run_a_slice, steps):
            if time.monotonic() > due:
                due = time.monotonic() + _MORE_HITS_SECONDS
                self.search_progress = search.progress
                yield list(search.hits)
        self.search_progress = None
        yield search.hits

    async def _attend(self) -> None:
        """One round: take up the hints, read a slice, publish, and sleep if nothing is left to read."""
        catalog = self._catalog
        self._woken.clear()
        catalog.rename(self._names)
        if self._hints:
            hints = self._hints
            self._hints = set()
            await self._do(partial(catalog.look, hints))
        if self._ticks.wait() <= 0:
            await self._tick()
        if catalog.progress:
            await self._do(partial(run_a_slice, self._steps()))
        finished = not (self.scanned or catalog.progress)
        if finished or self._updates.wait() <= 0:
            await self._publish()
        if finished:
            await self._do(catalog.save)
        if not catalog.progress:
            unpublished = self._listings.outdated or self.progress or self._listings.listings is not self.listings
            next_job = self._updates if unpublished else self._ticks
            with suppress(TimeoutError):
                async with asyncio.timeout(next_job.wait()):
                    await self._woken.wait()

    async def _tick(self) -> None:
        """Renew the watch, and look for the changes that no hint has told of."""
        if self._unheard:
            self._polling_until = time.monotonic() + _POLLING_SECONDS
        self._unheard = set()
        targets = await self._do(partial(targets_of, self.roots))
        if await self._watcher.watch(targets):
            await self._do(partial(self._sweeps.run, self._catalog.look))
        changed = await self._do(self._sweep)
        # A hint that is on its way takes its path out of the set again.
        self._unheard = set(changed) - self._hints

    def _sweep(self) -> list[str]:
        catalog = self._catalog
        changed = []
        if catalog.progress is None or self.scanned:
            if self._sweeps.wait(hurry=10 if self.polling else 1) <= 0:
                changed = self._sweeps.run(catalog.look)
                catalog.save()
            elif self._glances.wait() <= 0:
                changed = self._glances.run(lambda: catalog.look(catalog.active_files()))
        if self.scanned and self._probes.wait() <= 0:
            self._probes.run(partial(self._listings.probe, everything=True))
        self._ticks.run(partial(self._listings.probe, everything=False))
        return changed

    def _hinted(self, paths: set[str]) -> None:
        self._hints |= paths
        self._unheard -= paths
        self._woken.set()
        self._touched(paths)

    def _read_first_rows(self) -> None:
        self._sweeps.run(self._catalog.look)
        # This step loads the dialects, which is no reason to show fewer rows.
        self._catalog.step()
        deadline = time.monotonic() + _FIRST_ROWS_SECONDS
        for _ in self._steps():
            progress = self._catalog.progress
            if time.monotonic() > deadline or (progress and progress[0] >= _FIRST_ROWS):
                break
        self._listings.update()

    def _steps(self) -> Iterator[None]:
        while self._catalog.progress:
            self._catalog.step()
            yield

    async def _publish(self) -> None:
        catalog = self._catalog
        skipped = self.skipped
        if self._listings.outdated or not self.scanned:
            await self._do(partial(self._updates.run, self._listings.update))
            skipped = catalog.skipped
        progress = catalog.progress
        if self.scanned and progress and progress[1] <= _FILES_WORTH_TELLING:
            progress = None
        standing = _Standing(
            progress=progress,
            scanned=self.scanned or not catalog.progress,
            skipped=skipped,
            polling=self._watcher.failed or time.monotonic() < self._polling_until,
        )
        published = _Standing(self.progress, self.scanned, self.skipped, self.polling)
        if self._listings.listings is not self.listings or standing != published:
            self.listings = self._listings.listings
            self.progress, self.scanned, self.skipped, self.polling = standing
            self._notify()

    async def _do(self, job: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._reader, job)
