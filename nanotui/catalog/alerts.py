"""Which changes in the list are worth an alert: one for each change, and none for how things stood at the start."""

from __future__ import annotations

import time
from typing import NamedTuple

from dialects.events import Json
from nanotui.catalog.summary import Identity, Listing
from nanotui.settings import AlertKind

# An ending must stand this long. A reply may be followed by a call, and a process may go idle before it has written.
SETTLING_SECONDS = 0.5
_PROMPTS: tuple[AlertKind, ...] = ("permission", "question")


class Alert(NamedTuple):
    """A session has begun to need the person, or has failed or finished."""

    kind: AlertKind
    listing: Listing

    @property
    def blocks(self) -> bool:
        """Whether the agent cannot go on until the person answers."""
        return self.kind in _PROMPTS

    def to_json(self) -> Json:
        return {"alert": self.kind, **self.listing.to_json(), "lastReply": self.listing.summary.last_reply}


class _Occasion(NamedTuple):
    """A state that is worth an alert. `step` tells it from an earlier one of its kind, if that is known."""

    kind: AlertKind
    step: float | None

    def repeats(self, earlier: _Occasion | None) -> bool:
        if earlier is None or earlier.kind != self.kind:
            return False
        # A prompt can show on the screen before its call is in the transcript.
        return self.step == earlier.step or None in (self.step, earlier.step)


class AlertWatch:
    """Compares each list of sessions with the last. Call `update` with each, and `take_due` to collect the alerts."""

    def __init__(self) -> None:
        self._started = time.time()
        self._was_scanned = False
        self._listings: dict[Identity, Listing] = {}
        # The sessions whose open turn had a process when last seen. If that goes, the turn has failed.
        self._at_work: set[Identity] = set()
        # For each session, the latest occasion that the person knows of.
        self._known: dict[Identity, _Occasion] = {}
        # Occasions that are yet to be told, each with the time from which it is due, on the monotonic clock.
        self._pending: dict[Identity, tuple[_Occasion, float]] = {}

    @property
    def is_pending(self) -> bool:
        return bool(self._pending)

    def update(self, listings: list[Listing], *, scanned: bool) -> None:
        """`scanned` says that the first scan is over, so that any later session is a new one."""
        for listing in listings:
            identity = listing.summary.identity
            earlier = self._listings.get(identity)
            if listing is not earlier and not listing.summary.is_draft:
                self._listings[identity] = listing
                self._compare(listing, is_first_sight=earlier is None)
        self._was_scanned = scanned

    def take_due(self) -> list[Alert]:
        now = time.monotonic()
        alerts = []
        for identity, (occasion, due) in list(self._pending.items()):
            if due <= now:
                del self._pending[identity]
                self._known[identity] = occasion
                alerts.append(Alert(occasion.kind, self._listings[identity]))
        return alerts

    def _compare(self, listing: Listing, *, is_first_sight: bool) -> None:
        identity = listing.summary.identity
        occasion = _occasion_of(listing, was_at_work=identity in self._at_work)
        if listing.verdict.status == "running" and listing.verdict.pid is not None:
            self._at_work.add(identity)
        elif listing.verdict.status != "unfinished":
            self._at_work.discard(identity)
        known = self._known.get(identity)
        if occasion is None:
            self._pending.pop(identity, None)
            # Once a prompt has been answered the next one is news, even within the same call.
            if known is not None and known.kind in _PROMPTS:
                del self._known[identity]
        elif occasion.repeats(known) or (is_first_sight and not self._is_new(listing)):
            self._pending.pop(identity, None)
            self._known[identity] = occasion
        elif identity not in self._pending or self._pending[identity][0] != occasion:
            delay = 0 if occasion.kind in _PROMPTS else SETTLING_SECONDS
            self._pending[identity] = (occasion, time.monotonic() + delay)

    def _is_new(self, listing: Listing) -> bool:
        """Whether a session that is seen for the first time has run since the start. An old one may be copied in."""
        return self._was_scanned and listing.summary.last_activity >= self._started


def _occasion_of(listing: Listing, *, was_at_work: bool) -> _Occasion | None:
    verdict = listing.verdict
    ending = listing.summary.ending
    step = listing.summary.decided_at or ending.offset
    if verdict.waiting_for == "permission" or verdict.waiting_for == "question":
        return _Occasion(verdict.waiting_for, ending.open_since)
    if verdict.status == "failed" or (verdict.status == "unfinished" and was_at_work):
        return _Occasion("failed", step)
    # A session in which nothing has been asked has no step. One that was interrupted was stopped by the person.
    if ending.status == "done" and verdict.status != "running" and step is not None:
        return _Occasion("finished", step)
    return None
