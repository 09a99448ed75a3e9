"""Reading a session as far as it takes to find some phrases in it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Generator
from typing import NamedTuple

from dialects.changes import Change, Revision
from dialects.events import Body, Event, Origin, ToolResult, TurnStart
from nanotui.session.searching import folded, phrases_in, searchable_text
from nanotui.sources.bugs import dialect_code
from nanotui.sources.recognition import Address
from nanotui.sources.transcript import Transcript
from nanotui.text import one_line

STEP_RECORDS = 40
# A turn of any length is searched once it has so many events, which bounds the memory that it takes.
_MOST_HELD_EVENTS = 5000
_SNIPPET_LEAD = 30
_SNIPPET_SIZE = 140


class Passage(NamedTuple):
    """The event in which the last of a search's phrases first appears, and one printable line around that phrase."""

    event_id: str
    snippet: str
    origin: Origin


def find_passage(address: Address, phrases: list[str]) -> Generator[None, None, Passage | None]:
    """Yields after each short step. Returns None unless the session holds every phrase.

    Raises `Replaced`, `OSError` or `DialectBug`.
    """
    transcript = Transcript(address)
    finder = _Finder(phrases, transcript.linker.ids)
    while True:
        with dialect_code(address.normalizer):
            for change in transcript.read(STEP_RECORDS):
                finder.take(change)
            if transcript.caught_up:
                finder.search_held()
        if finder.passage is not None or transcript.caught_up:
            return finder.passage
        yield


class _Finder:
    """Searches a session's events a turn at a time, since a later record of the turn may extend or replace one."""

    def __init__(self, phrases: list[str], event_ids: list[str]) -> None:
        self.passage: Passage | None = None
        self._missing = phrases
        self._event_ids = event_ids
        # By offset, the events that have not been searched yet.
        self._held: dict[int, Body] = {}
        self._origins: dict[int, Origin] = {}
        # Results of work in the background, which may be replaced turns later.
        self._provisional: set[int] = set()

    def take(self, change: Change) -> None:
        if type(change) is Event:
            turn_is_over = type(change.body) is TurnStart and change.thread is None and not self._provisional
            if turn_is_over or len(self._held) >= _MOST_HELD_EVENTS:
                self.search_held()
            self._origins[change.offset] = change.origin
            self._hold(change.offset, change.body)
        elif type(change) is Revision:
            earlier = self._held.get(change.offset)
            self._origins.setdefault(change.offset, change.origin)
            self._hold(change.offset, change.body if earlier is None else change.applied_to(earlier))

    def search_held(self) -> None:
        for offset, body in self._held.items():
            if self._missing and (text := searchable_text(body)):
                self._search(offset, text)
        self._held.clear()
        self._origins.clear()
        self._provisional.clear()

    def _hold(self, offset: int, body: Body) -> None:
        self._held[offset] = body
        if type(body) is ToolResult and body.background:
            self._provisional.add(offset)
        else:
            self._provisional.discard(offset)

    def _search(self, offset: int, text: str) -> None:
        if found := phrases_in(text, self._missing):
            self._missing = [phrase for phrase in self._missing if phrase not in found]
            if not self._missing:
                self.passage = Passage(self._event_ids[offset], _snippet(text, max(found)), self._origins[offset])


def _snippet(text: str, phrase: str) -> str:
    text = " ".join(text.split())
    whole = folded(text)
    found = max(whole.find(phrase), 0)
    if len(whole) != len(text):
        # Folding has moved the phrase, so its place in the text as written is looked for.
        found = bisect_right(range(len(text)), found, key=lambda end: len(folded(text[:end]))) - 1
    start = max(found - _SNIPPET_LEAD, 0)
    line = one_line(text[start:], max(_SNIPPET_SIZE, _SNIPPET_LEAD + len(phrase) + 1))
    return f"…{line}" if start else line
