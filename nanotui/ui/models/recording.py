"""A real transcript on screen, which is tailed."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress
from typing import Protocol

from dialects.events import Origin
from dialects.resuming import Facts
from dialects.tools import Wrapping
from nanotui.catalog.summary import Listing
from nanotui.runs.marker import Resumed
from nanotui.session.log import EventLog
from nanotui.session.pacing import Pacer
from nanotui.session.session import Session
from nanotui.session.tail import Tail
from nanotui.session.view import View
from nanotui.settings import Settings
from nanotui.sources.recognition import Address
from nanotui.ui.models.host import Host
from nanotui.ui.models.replay import Replay
from nanotui.ui.present.events import EventRows
from nanotui.ui.present.sessions import BRAND, session_header
from nanotui.ui.present.spans import StyledLine

_READING = "reading"
# How long keys wait for a session that has just been opened, since they are meant for all of it.
OPENING_PATIENCE = 0.3


class Surroundings(Protocol):
    """The list that a recording was chosen from."""

    def why_empty(self) -> list[str]:
        """What to say while no session is open."""

    def skipped_files(self) -> dict[str, str]:
        """The files that are not listed, each with its reason."""

    def given_name(self) -> str | None:
        """What the person has called the open session."""

    def listings(self) -> list[Listing]:
        """Every session that is known, shown or not."""

    def adopt(self, session: Session) -> None:
        """Select a session that was opened from elsewhere."""


class Recording(Replay):
    """The session that is open, if one is."""

    def __init__(self, host: Host, settings: Settings) -> None:
        super().__init__(host)
        self.settings = settings
        self.tail: Tail | None = None
        self.surroundings: Surroundings | None = None
        self._pacer: Pacer | None = None
        self._opened_at = 0.0
        self._rows = EventRows(View(EventLog(), following=True), Facts(), Wrapping())
        host.jobs.cleanup.callback(self.close)

    @property
    def rows(self) -> EventRows:
        tail = self.tail
        if tail is not None and self._rows.view is not tail.view:
            query = self._rows.view.query if self._rows.view.log.is_excerpt else ""
            self._rows = EventRows(tail.view, tail.session.facts, tail.session.normalizer.wrapping)
            # A search of an excerpt goes on in the whole session.
            self.search(query)
        self._rows.is_asking = tail is not None and tail.verdict.is_asking
        return self._rows

    @property
    def is_loaded(self) -> bool:
        return self.tail is None or self.tail.session.loaded

    @property
    def session(self) -> Session | None:
        return None if self.tail is None else self.tail.session

    def open(self, address: Address, *, following: bool) -> Tail:
        shows_routine = self.view.shows_routine
        self.close()
        self.tail = Tail(Session(address), following=following)
        self.view.show_routine(shows_routine)
        self._pacer = Pacer(self.tail, self.host.redraw)
        self._opened_at = time.monotonic()
        self.host.jobs.start(self._pacer.run(), _READING)
        return self.tail

    def reopen(self, resumed: Resumed) -> None:
        """Open the session that a run worked on."""
        from nanotui.catalog.lookup import session_at

        address = session_at(resumed.path, resumed.harness, resumed.key)
        if address is None:
            self.host.tell(f"Session {resumed.session_id} is no longer at {resumed.path}.", "warning")
            return
        tail = self.open(address, following=True)
        if self.surroundings is not None:
            # Its first records give its id.
            tail.advance()
            self.surroundings.adopt(tail.session)

    def close(self) -> None:
        self.host.jobs.cancel(_READING)
        if self.tail is not None:
            self.tail.session.close()

    def wake(self) -> None:
        """A file may have changed."""
        if self._pacer is not None:
            self._pacer.wake()

    async def caught_up(self, patience: float | None = None) -> bool:
        """Wait until the open session has been read, for at most `patience` seconds. False if it has not."""
        if self._pacer is None:
            return True
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await self._pacer.caught_up.wait()
                return True
        return False

    async def opened(self) -> None:
        """Wait until a session that has just been opened is read, unless it is too large for that to be soon."""
        left = self._opened_at + OPENING_PATIENCE - time.monotonic()
        if left > 0 and self.tail is not None and not self.tail.is_large:
            await self.caught_up(left)

    def drawn(self) -> None:
        if self._pacer is not None and self.view.outline.rows:
            self._pacer.drawn()

    def header(self, width: int) -> StyledLine:
        if self.tail is None:
            return StyledLine([BRAND])
        name = None if self.surroundings is None else self.surroundings.given_name()
        return session_header(self.tail.session, self.tail.verdict, name, width)

    def raw_record(self, origin: Origin, thread: str | None) -> bytes:
        return self.tail.session.raw(origin, thread) if self.tail else b""

    def why_empty(self) -> list[str]:
        if self.tail is None and self.surroundings is not None:
            return self.surroundings.why_empty()
        if self.tail is not None and not (self.tail.session.loaded or self.tail.session.trouble):
            return []
        return super().why_empty()

    def follow(self) -> None:
        if self.tail is not None:
            self.tail.show_end()

    def go_to_start(self) -> None:
        if self.tail is not None:
            self.tail.leave_excerpt()
        super().go_to_start()

    def go_to_end(self) -> None:
        if self.tail is not None and not self.tail.session.loaded:
            self.tail.show_end()
        else:
            super().go_to_end()

    def go_to_number(self, number: str) -> str:
        tail = self.tail
        if tail is None or tail.session.loaded or not number[-1:].isdecimal():
            return super().go_to_number(number)
        tail.seek(lambda session: session.log.offset_of_number(number))
        return number
