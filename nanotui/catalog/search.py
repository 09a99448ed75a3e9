"""Finding text across sessions: a sieve over each one's bytes, and then a reading of those that get through."""

from __future__ import annotations

from collections.abc import Collection, Generator, Iterator
from dataclasses import dataclass
from os.path import basename
from pathlib import Path
from typing import NamedTuple

from dialects import Normalizer
from nanotui.catalog.parts import Parts
from nanotui.catalog.passages import Passage, find_passage
from nanotui.catalog.query import Query
from nanotui.catalog.sieve import may_hold, words_to_look_for
from nanotui.catalog.summary import Summary
from nanotui.parallel import ordered_map
from nanotui.session.searching import folded
from nanotui.sources.bugs import DialectBug
from nanotui.sources.chunks import Replaced
from nanotui.sources.scanning import Unscannable, blocks_of_files, blocks_of_rows
from nanotui.text import one_line

_SESSIONS_A_WORKER = 4
# Any shorter word of hexadecimal letters starts some id.
_SHORTEST_ID_PREFIX = 6


class Hit(NamedTuple):
    """A session that a search has found."""

    summary: Summary
    # One printable line. None for a search by filters alone.
    snippet: str | None
    # None also where the title or the id is what matches.
    event_id: str | None
    # Where that event's record starts, if it lies in the session's own file.
    byte: int | None = None


class _Unreadable(NamedTuple):
    """Why a session's text could not be searched."""

    reason: str


@dataclass(frozen=True, slots=True)
class _RuledOut:
    """A session that fails a `file:` filter, whatever its text and title hold."""


_Answer = Passage | _Unreadable | _RuledOut | None


class Search:
    """One query over the sessions that it admits, in their order.

    Run either `steps` or `on_every_core`, and `hits` grows.
    """

    def __init__(self, query: Query, summaries: list[Summary], parts: Parts, roots: Collection[Path]) -> None:
        self.hits: list[Hit] = []
        # The sessions that could not be searched, by path, and why.
        self.unreadable: dict[Path, str] = {}
        self._query = query
        self._summaries = summaries
        self._parts = parts
        self._roots = {str(root) for root in roots}
        self._done = 0
        self._words: dict[tuple[Normalizer, tuple[str, ...]], list[str]] = {}
        if not query.needs_reading:
            self.hits = [Hit(summary, None, None) for summary in summaries]
            self._summaries = []

    @property
    def progress(self) -> tuple[int, int] | None:
        """The sessions that have been searched and their total, while any are left."""
        return (self._done, len(self._summaries)) if self._done < len(self._summaries) else None

    def steps(self) -> Iterator[None]:
        """Search in this thread, with a pause after each millisecond or so."""
        for summary in self._summaries:
            self._note(summary, (yield from self._search(summary)))
            yield

    def on_every_core(self) -> Generator[Hit | None, None, None]:
        """Yields each session's hit, or None, as soon as that and the earlier ones are known."""
        yield from self.hits
        answers = ordered_map(self._search_at_once, self._summaries, _SESSIONS_A_WORKER)
        for summary, answer in zip(self._summaries, answers, strict=True):
            yield self._note(summary, answer)

    def _search_at_once(self, summary: Summary) -> _Answer:
        steps = self._search(summary)
        try:
            while True:
                next(steps)
        except StopIteration as end:
            answer: _Answer = end.value
            return answer

    def _search(self, summary: Summary) -> Generator[None, None, _Answer]:
        try:
            return (yield from self._read(summary))
        except Replaced:
            return _Unreadable("it changed while it was read")
        except OSError as error:
            return _Unreadable(error.strerror or str(error))
        except DialectBug as bug:
            return _Unreadable(str(bug))

    def _read(self, summary: Summary) -> Generator[None, None, _Answer]:
        query = self._query
        use = None
        for name in query.files:
            use = yield from self._file_use(summary, name)
            if use is None:
                return _RuledOut()
        for name in query.negated_files:
            if (yield from self._file_use(summary, name)):
                return _RuledOut()
        if not query.phrases:
            return use
        if not (yield from self._may_match(summary, query.phrases)):
            return None
        return (yield from find_passage(summary.address, query.phrases))

    def _file_use(self, summary: Summary, name: str) -> Generator[None, None, Passage | None]:
        # Most searches name no file, and are spared this import.
        from nanotui.catalog.file_uses import find_file_use

        # A call may give the path from the session's folder on, so only its last part is sure to be written.
        if not (yield from self._may_match(summary, [basename(name.rstrip("/"))])):
            return None
        return (yield from find_file_use(summary.address, name))

    def _may_match(self, summary: Summary, phrases: list[str]) -> Generator[None, None, bool]:
        normalizer = summary.address.normalizer
        key = (normalizer, tuple(phrases))
        if key not in self._words:
            self._words[key] = words_to_look_for(phrases, normalizer)
        words = self._words[key]
        if not words:
            return True
        address = summary.address
        if address.rewritten:
            blocks = blocks_of_rows(address)
        elif str(address.path) in self._roots:
            # The subagents of a file that was named by itself have not been looked for.
            return True
        else:
            blocks = blocks_of_files(address.path, self._parts.other_files_of(summary))
        try:
            return (yield from may_hold(blocks, words, in_pieces=normalizer.joins_text or summary.facts.stream))
        except Unscannable:
            return True

    def _note(self, summary: Summary, answer: _Answer) -> Hit | None:
        self._done += 1
        if isinstance(answer, _Unreadable):
            self.unreadable[summary.address.path] = answer.reason
        if isinstance(answer, Passage):
            in_own_file = answer.origin.path == str(summary.address.path) and answer.origin.start >= 0
            hit = Hit(summary, answer.snippet, answer.event_id, answer.origin.start if in_own_file else None)
        elif isinstance(answer, _RuledOut) or (isinstance(answer, _Unreadable) and self._query.files):
            return None
        elif not self._query.phrases:
            hit = Hit(summary, None, None)
        elif _names_hold(summary, self._query.phrases):
            hit = Hit(summary, summary.title and one_line(summary.title), None)
        else:
            return None
        self.hits.append(hit)
        return hit


def _names_hold(summary: Summary, phrases: list[str]) -> bool:
    """Whether each phrase is in the session's title, or is the start of its id."""
    title = folded(summary.title or "")
    session_id = (summary.facts.session_id or "").lower()
    return all(
        phrase in title or (len(phrase) >= _SHORTEST_ID_PREFIX and session_id.startswith(phrase)) for phrase in phrases
    )
