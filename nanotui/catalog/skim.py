"""Reading as little of a transcript as its row in the list needs."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from dataclasses import replace

from dialects import Event
from dialects.changes import Change, Revision
from dialects.events import Origin
from dialects.values import epoch_seconds
from nanotui.catalog.summary import Summary
from nanotui.session.codes import Code
from nanotui.session.session import Session
from nanotui.sources.chunks import Replaced
from nanotui.sources.lines import line_start
from nanotui.sources.recognition import Address
from nanotui.sources.scanning import entries_holding, unnumbered_origin
from nanotui.sources.transcript import Feed, Transcript

# About two milliseconds of reading.
STEP_RECORDS = 150
WINDOW = 4096
_GROWTH = 4
# A smaller file is read whole, since the records that name a session may lie anywhere in it.
_SMALL_WINDOWS = 8
_FIRST_RECORDS = 10
_HEAD_RECORDS = 200
_STEPS_OF_WORK = frozenset({"user", "assistant", "reasoning", "tool-call"})


class Skim:
    """One session, read from its two ends where its dialect allows that, and from then on as it grows."""

    def __init__(self, address: Address, window: int = WINDOW, feed: Feed | None = None) -> None:
        self.address = address
        # Whether the file has turned out to be another than was recognised.
        self.replaced = False
        self._window = window
        self._small_size = window * _SMALL_WINDOWS
        self._feed = feed
        self._start()

    def _start(self) -> None:
        address = self.address
        self.transcript = Transcript(address, self._feed)
        self._session = Session(address, payloads=None, source=self.transcript)
        self._digest = 0 if address.rewritten else None
        self._opened = address.rewritten or not address.normalizer.skimmable
        # The first line after the part that was left out, and the offset of the first event from there on.
        self._tail: Origin | None = None
        self._seam: int | None = None

    def catch_up(self) -> Iterator[None]:
        """Yields after each short step. Raises `OSError`."""
        while True:
            try:
                if not self._opened:
                    yield from self._skip_middle()
                # The first few records are enough for a row to show meanwhile.
                begun = self.transcript.records_read or self.address.normalizer.skimmable
                self._note(self._session.read(STEP_RECORDS if begun else _FIRST_RECORDS))
                while not self.transcript.caught_up:
                    yield
                    self._note(self._session.read(STEP_RECORDS))
                if self._decisive():
                    return
                self._window *= _GROWTH
            except Replaced:
                self.replaced = True
            self._start()

    def summary(self, modified: float) -> Summary:
        log = self._session.log
        facts = self._session.facts
        times = [time for time in (log.last_time, epoch_seconds(facts.updated_at)) if time is not None]
        own_path = str(self.address.path)
        ending = self._session.ending()
        return Summary(
            address=self.address,
            facts=replace(facts),
            title=self._session.own_title,
            ending=ending,
            updated=max(times, default=None),
            modified=modified,
            has_events=len(log) > 0,
            digest=self._digest,
            size=self.transcript.size,
            side_files=[path for path, seen in self.transcript.stamps.items() if seen and path != own_path],
            decided_at=None if ending.offset is None else log.time_of(ending.offset),
            last_reply=log.highlights.reply_at(ending.offset) if ending.status == "done" else None,
        )

    def reader_bug(self) -> str | None:
        """The first failure of the dialect's reader on the records that were read."""
        findings = self._session.log.findings.ordered
        return next((finding.message for finding in findings if finding.code is Code.READER_FAILED), None)

    def _skip_middle(self) -> Iterator[None]:
        self._opened = True
        size = os.stat(self.address.path).st_size
        # A window that has grown to much of the file would save little, and may fail again.
        if size <= max(self._small_size, self._window * _GROWTH):
            return
        self._note(self._session.read(1))
        while not self._has_read_opening():
            self._note(self._session.read(1))
            if self.transcript.records_read % STEP_RECORDS == 0:
                yield
        place = self.transcript.place
        if self.transcript.caught_up or place is None or place.start < 0:
            return
        facts = self.transcript.facts
        # The prompt that gives the title may still lie anywhere. Printed streams seldom hold one.
        if not (self._session.log.highlights.prompts or facts.title or facts.stream):
            return
        if (start := line_start(self.address.path, size - self._window)) > place.start:
            path = self.address.path
            normalizer = self.address.normalizer
            kept = entries_holding(path, normalizer.landmarks, place.start, start, normalizer.last_landmarks)
            self._tail = unnumbered_origin(path, start)
            self.transcript.skip_to(start, self._tail.line, kept)

    def _has_read_opening(self) -> bool:
        """Whether the reader knows its session and title by now, or is unlikely to learn them soon."""
        transcript = self.transcript
        if transcript.caught_up:
            return True
        if transcript.place is None:
            return False
        highlights = self._session.log.highlights
        if highlights.prompts and not highlights.title_is_settled:
            return False
        introduced = highlights.prompts and transcript.facts.session_id and transcript.facts.cwd
        return bool(introduced) or transcript.records_read >= _HEAD_RECORDS

    def _note(self, changes: list[Change]) -> None:
        if self._tail is not None and self._seam is None:
            self._seam = _first_offset_from(self._tail, changes)
        if self._digest is not None:
            bodies = [change.body for change in changes if isinstance(change, Event | Revision)]
            self._digest = zlib.crc32("".join(map(repr, bodies)).encode(), self._digest)

    def _decisive(self) -> bool:
        """Whether the part that was left out can have no bearing on how the session ends."""
        if self._tail is None:
            return True
        if self._seam is None:
            return False
        log = self._session.log
        # What hangs from an unknown record may be a repeat, or have taken back what came before it.
        trusted = range(len(log) - 1, max(self._seam, self.transcript.linker.last_gap_at), -1)
        kinds = (log.kinds[at] for at in trusted if log.threads[at] is None and at not in log.abandoned)
        closed = False
        for kind in kinds:
            if kind == "turn-end":
                closed = not self._session.ending().turn_open
            # Any call of an open turn may still await its result, so such a turn is read from its prompt.
            elif kind == "user" or (closed and kind in _STEPS_OF_WORK):
                return closed or log.main.turn_began >= self._seam
        return False


def _first_offset_from(place: Origin, changes: list[Change]) -> int | None:
    """The offset of the first new event that comes from `place` or from a later line of its file."""
    for change in changes:
        if type(change) is Event and change.origin.path == place.path and change.origin.start >= place.start:
            return change.offset
    return None
