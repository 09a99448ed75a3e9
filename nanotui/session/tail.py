"""What is on screen of a recording as it loads, grows or is replaced."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import partial

from nanotui.session.excerpt import LARGE_FILE, Excerpt
from nanotui.session.follower import SLICE_SECONDS, Follower
from nanotui.session.payloads import PayloadsInMemory
from nanotui.session.session import Session
from nanotui.session.verdict import Verdict
from nanotui.session.view import View
from nanotui.sources.bugs import DialectBug, dialect_code
from nanotui.sources.chunks import Replaced
from nanotui.sources.store import stamp

# Gives the offset of an event that is wanted, once it has been read.
Target = Callable[[Session], int | None]

# While an excerpt is shown, this is how often it is read on, so that the rest gets nearly all the time.
_EXCERPT_SECONDS = 0.02


class Tail:
    """A session, and the view to show of it.

    While a large one loads, that may be the view of an excerpt: of its end, or of the place that is wanted. `view` is
    another object after each such change, and keeps the person's place.
    """

    def __init__(self, session: Session, *, following: bool) -> None:
        self.session = session
        self._whole = Follower(session, following=following)
        self.view: View = self._whole.view
        self._target: Target | None = None
        self._excerpt: Follower | None = None
        self._excerpt_read_at = 0.0
        # Whether the excerpt that is shown or on its way is that of the end.
        self._wants_end = False
        self._preparing: Iterator[None] | None = None
        self._view_is_new = False
        if following:
            self._prepare_excerpt(None)

    @property
    def verdict(self) -> Verdict:
        return self._whole.verdict

    @property
    def is_large(self) -> bool:
        """A database's size says nothing of one session in it."""
        return not self.session.address.key and self._size() >= LARGE_FILE

    @property
    def is_urgent(self) -> bool:
        """Whether there is something to show that should not wait for the usual pace of a loading session."""
        return self._view_is_new or (self._excerpt is not None and self._excerpt.has_news)

    def advance(self) -> bool:
        """Read for a few milliseconds. True if there may be more to read at once."""
        if self._preparing is not None:
            self._go_on_preparing(self._preparing)
            return True
        if self._excerpt is not None and time.monotonic() - self._excerpt_read_at > _EXCERPT_SECONDS:
            self._excerpt_read_at = time.monotonic()
            self._excerpt.advance()
            if not self._excerpt.view.log.is_excerpt or self._excerpt.session.trouble:
                self._drop_excerpt()
        more = self._whole.advance()
        if not more:
            self._drop_excerpt()
        if self._excerpt is None:
            self._show(self._whole.view)
        return more

    def publish(self) -> bool:
        """Bring the verdict, findings and playhead up to date. True if there is anything new to draw."""
        has_news = self._whole.publish() or self._view_is_new
        self._view_is_new = False
        if self._excerpt is not None and self._excerpt.publish():
            has_news = True
        self._go_to_target()
        return has_news

    def growing_paths(self) -> set[str]:
        """The files that the next record is likely to be written to."""
        path = str(self.session.address.path)
        # A database grows in its write-ahead log.
        paths = {path, f"{path}-wal"} if self.session.address.key else {path}
        if log := self.session.log:
            paths.add(log[len(log) - 1].origin.path)
        return paths

    def seen_running(self) -> None:
        """The list may have seen the growth that came before this session was opened."""
        if self.session.grew_at is None:
            self.session.grew_at = time.monotonic()

    def seek(self, target: Target) -> None:
        """Go to an event as soon as it has been read, or to the end if it never is."""
        self._target = target
        self._go_to_target()

    def seek_event(self, event_id: str, byte: int | None = None) -> None:
        """`byte` is where its record starts in the session's own file, if that is known."""
        self.seek(partial(_offset_of, event_id))
        if self._target is not None and byte is not None:
            self._prepare_excerpt(byte)

    def seek_ending(self) -> None:
        """Go to the event that decides the verdict."""
        self._prepare_excerpt(None)
        self.seek(lambda session: session.ending().offset if session.loaded else None)

    def leave_excerpt(self) -> None:
        """Show the session from its start, as far as that has been read."""
        self._drop_excerpt()
        self._adopt(self._whole.view)
        self._target = None

    def show_end(self) -> None:
        """Follow the end, even if the reading has not got there."""
        self._target = None
        self.view.playhead.follow()
        self._prepare_excerpt(None)

    def _size(self) -> int:
        _, size, _ = stamp(self.session.address.path) or (0, 0, 0)
        return size

    def _prepare_excerpt(self, around: int | None) -> None:
        """That of the end, unless it is to be `around` a byte. It does nothing for a small or a loaded session."""
        if around is None and self._wants_end:
            return
        self._drop_excerpt()
        self._wants_end = around is None
        address = self.session.address
        size = self._size()
        if size >= LARGE_FILE and address.normalizer.skimmable and not (address.rewritten or self.session.loaded):
            self._preparing = self._excerpt_steps(Excerpt(address, size, around))

    def _excerpt_steps(self, excerpt: Excerpt) -> Iterator[None]:
        try:
            with dialect_code(self.session.normalizer):
                yield from excerpt.prepare()
        except (OSError, Replaced, DialectBug):
            return  # The whole reading meets the same trouble, and reports it.
        session = Session(self.session.address, PayloadsInMemory, source=excerpt)
        follower = Follower(session, following=False)
        follower.advance()
        if len(session.log):
            self._excerpt = follower
            self._show(follower.view)

    def _go_on_preparing(self, steps: Iterator[None]) -> None:
        deadline = time.monotonic() + SLICE_SECONDS
        for _ in steps:
            if time.monotonic() > deadline:
                return
        self._preparing = None

    def _drop_excerpt(self) -> None:
        self._preparing = None
        self._excerpt = None
        self._wants_end = False

    def _show(self, view: View) -> None:
        """Put another view on screen, at the same event if it has that."""
        earlier = self.view
        if view is earlier:
            return
        self._adopt(view)
        offset = earlier.playhead.offset
        if self._target is None and offset is not None and not earlier.playhead.following:
            self._target = partial(_offset_of, earlier.log.ids[offset])
        self._go_to_target()

    def _adopt(self, view: View) -> None:
        earlier = self.view
        if view is earlier:
            return
        self.view = view
        self._view_is_new = True
        view.playhead.following = earlier.playhead.following
        view.show_routine(earlier.shows_routine)
        view.set_filter(earlier.filter)

    def _go_to_target(self) -> None:
        if self._target is None:
            return
        for follower in filter(None, (self._excerpt, self._whole)):
            offset = self._target(follower.session)
            if offset is not None:
                if follower is self._whole:
                    self.leave_excerpt()
                self._target = None
                follower.view.playhead.go_to_event(offset)
                return
        if self.session.loaded:
            self._target = None
            self.view.playhead.follow()


def _offset_of(event_id: str, session: Session) -> int | None:
    return session.log.offset_of(event_id)
