"""The sessions under some paths, kept up to date."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dialects import Normalizer
from nanotui.catalog.summary import Identity, Summary, summarize
from nanotui.session.life import LifeProbe
from nanotui.session.verdict import Verdict, judge
from nanotui.sources.discovery import files_under
from nanotui.sources.recognition import NotATranscript, recognize
from nanotui.sources.store import stamp


@dataclass(frozen=True, slots=True)
class Listing:
    summary: Summary
    verdict: Verdict


class Catalog:
    def __init__(self, roots: list[Path], forced: Normalizer | None = None) -> None:
        self.roots = roots
        # Files that someone may have expected in the list, and why they are not.
        self.skipped: dict[str, str] = {}
        self._forced = forced
        self._stamps: dict[str, object] = {}
        self._summaries: dict[str, list[Summary]] = {}
        self._grew_at: dict[Identity, float] = {}

    def scan(self) -> Iterator[tuple[int, int]]:
        """Bring the catalog up to date, newest file first. Yields the files done and their total as it goes."""
        files = dict(files_under(self.roots))
        for gone in self._stamps.keys() - files.keys():
            del self._stamps[gone]
            self._summaries.pop(gone, None)
            self.skipped.pop(gone, None)
        stamps = {path: (status.st_size, status.st_mtime_ns, stamp(f"{path}-wal")) for path, status in files.items()}
        changed = [path for path in files if stamps[path] != self._stamps.get(path)]
        changed.sort(key=lambda path: files[path].st_mtime, reverse=True)
        for done, path in enumerate(changed, 1):
            self._read(path, files[path])
            self._stamps[path] = stamps[path]
            yield done, len(changed)

    def summaries(self) -> list[Summary]:
        """Newest first, and one for each session."""
        return _live_ones(summary for summaries in self._summaries.values() for summary in summaries)

    def listings(self) -> list[Listing]:
        probe, now = LifeProbe(), time.time()
        listings = []
        for summary in self.summaries():
            life = probe.life(summary.address.normalizer, summary.facts, self._grew_at.get(summary.identity))
            listings.append(Listing(summary, judge(summary.ending, life, now)))
        return listings

    def _read(self, path: str, status: os.stat_result) -> None:
        earlier = {summary.identity: summary for summary in self._summaries.pop(path, ())}
        self.skipped.pop(path, None)
        try:
            addresses = recognize(Path(path), self._forced, parts_too=Path(path) in self.roots)
        except NotATranscript as error:
            if error.notable or Path(path) in self.roots:
                self.skipped[path] = str(error)
            return
        self._summaries[path] = [summarize(address, status.st_mtime) for address in addresses]
        for summary in self._summaries[path]:
            if summary.identity in earlier and earlier[summary.identity].ending != summary.ending:
                self._grew_at[summary.identity] = time.monotonic()


def _live_ones(summaries: Iterable[Summary]) -> list[Summary]:
    """Of the files that share a session, the newest by content is live. A printed stream is only its echo."""
    ranked = sorted(summaries, key=lambda s: (s.has_events, not s.facts.stream, s.recency, str(s.address.path)))
    live = {summary.identity: summary for summary in ranked}
    return sorted(live.values(), key=lambda summary: summary.recency, reverse=True)


def scanned(roots: list[Path], forced: Normalizer | None = None) -> Catalog:
    catalog = Catalog(roots, forced)
    for _ in catalog.scan():
        pass
    return catalog
