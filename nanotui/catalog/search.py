"""Finding text across sessions."""

from __future__ import annotations

import sqlite3
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from dialects.events import Json
from nanotui.catalog.index import Passage, TextIndex
from nanotui.catalog.query import Query, folded
from nanotui.catalog.summary import Listing, Summary
from nanotui.errors import UsageError
from nanotui.sources.chunks import Replaced
from nanotui.text import one_line

_BATCH = 20
_BEFORE = 30
_SNIPPET_SIZE = 140


@dataclass(frozen=True, slots=True)
class Hit:
    """`snippet` is one printable line. It is None for a search by filters alone, and `event_id` for a title too."""

    listing: Listing
    snippet: str | None
    event_id: str | None

    def to_json(self) -> Json:
        return self.listing.summary.to_json(self.listing.verdict) | {"snippet": self.snippet, "eventId": self.event_id}


class Search:
    """`hits` grows as `steps` is run. Sessions that were searched before come first, since they need no reading."""

    def __init__(self, query: Query, listings: list[Listing], index: TextIndex) -> None:
        self._query, self._index = query, index
        self._listings = listings
        self._found: dict[int, Hit] = {}
        # The sessions that have been read and their total, while any are left.
        self.progress: tuple[int, int] | None = None

    @property
    def hits(self) -> list[Hit]:
        """In the order of the listings."""
        return [self._found[place] for place in sorted(self._found)]

    def steps(self) -> Iterator[None]:
        admitted = {place: listing for place, listing in enumerate(self._listings) if self._query.admits(listing)}
        if not self._query.phrases:
            self._found = {place: Hit(listing, None, None) for place, listing in admitted.items()}
            return
        while True:
            try:
                yield from self._search(admitted)
                return
            # A garbled database can give values of any type.
            except (sqlite3.Error, TypeError, AttributeError) as error:
                if not self._index.database.recover(error):
                    raise UsageError(f"there is no place for the search index: {error}") from error

    def _search(self, admitted: dict[int, Listing]) -> Iterator[None]:
        waiting, unread = iter(admitted), []
        while batch := {place: admitted[place].summary for place in islice(waiting, _BATCH)}:
            found = self._index.find(batch, self._query.phrases)
            self._note(found)
            unread += [place for place in batch if place not in found]
            yield
        for done, place in enumerate(unread):
            self.progress, summary = (done, len(unread)), admitted[place].summary
            try:
                yield from self._index.update(summary)
            except (OSError, Replaced):
                continue  # It is gone or rewritten, and the list is about to say so.
            self._note(self._index.find({place: summary}, self._query.phrases, just_read=True))
        self.progress = None
        self._index.prune([listing.summary for listing in self._listings])

    def _note(self, found: dict[int, Passage | None]) -> None:
        for place, passage in found.items():
            listing = self._listings[place]
            if passage is not None:
                self._found[place] = Hit(listing, snippet_of(passage), passage.event_id)
            elif _names_hold(listing.summary, self._query.phrases):
                self._found[place] = Hit(listing, listing.summary.title and one_line(listing.summary.title), None)


def _names_hold(summary: Summary, phrases: list[str]) -> bool:
    title, session_id = folded(summary.title or ""), (summary.facts.session_id or "").lower()
    # Any short word of hexadecimal letters starts some id.
    return all(phrase in title or (len(phrase) >= 6 and session_id.startswith(phrase)) for phrase in phrases)


def snippet_of(passage: Passage) -> str:
    text = " ".join(passage.text.split())
    whole = folded(text)
    found = max(whole.find(passage.phrase), 0)
    if len(whole) != len(text):
        found = bisect_right(range(len(text)), found, key=lambda end: len(folded(text[:end]))) - 1
    start = max(found - _BEFORE, 0)
    return ("…" if start else "") + one_line(text[start:], max(_SNIPPET_SIZE, _BEFORE + len(passage.phrase) + 1))
