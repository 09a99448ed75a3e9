"""What a person first asks of a session, apart from its status."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from dialects.events import Assistant, User
from nanotui.cost.spend import Spend, cost_text
from nanotui.session.last_tests import SuiteRun
from nanotui.session.log import EventLog
from nanotui.session.turns import closing_reply, offsets_of_turn, seconds_of
from nanotui.text import duration, plural


class SessionSummary(NamedTuple):
    """A whole session in a few facts. None is unknown, or did not happen."""

    first_prompt: str | None
    # The reply that it ends with, and the last one whatever came after it.
    conclusion: str | None
    last_reply: str | None
    turns: int
    # The seconds from its first event to its last, and those of them that lay within a turn.
    elapsed: float | None
    in_turns: float | None
    # Its own cost, and that of the history which a fork inherited. None while a price is being looked up.
    spend: Spend | None
    inherited: Spend | None
    files: list[str]
    tests: SuiteRun | None
    edited_since_tests: bool
    pull_requests: list[str]

    @property
    def time_text(self) -> str:
        if self.elapsed is None:
            return "unknown"
        turns = plural(self.turns, "turn")
        # A difference of a few seconds is not worth the words.
        if self.in_turns is None or self.in_turns > self.elapsed * 0.9:
            return f"{duration(self.elapsed)} in {turns}" if self.turns else duration(self.elapsed)
        return f"{duration(self.elapsed)}, {duration(self.in_turns)} of it in {turns}"

    @property
    def cost_text(self) -> str:
        """Such as `~$4.20`, or for a fork `$1.10, and $42.60 inherited`. Empty if no request is recorded."""
        own = cost_text(self.spend) if self.spend else ""
        inherited = cost_text(self.inherited) if self.inherited else ""
        if not inherited or own == inherited == "unpriced":
            return own
        return f"{own}, and {inherited} inherited" if own else f"{inherited} inherited"

    @property
    def cost_is_estimate(self) -> bool:
        return any(spend.is_estimate for spend in (self.spend, self.inherited) if spend)

    @property
    def tests_text(self) -> str:
        """How the last test run went, and how far that can be relied on."""
        if self.tests is None:
            return "no run seen"
        text: str = self.tests.outcome
        if self.tests.outcome == "unknown":
            text = "ran, outcome hidden"
        elif self.tests.exit_hidden:
            text += " by its output"
        return f"{text}, edits since" if self.edited_since_tests else text


class Summarizer:
    """Keeps a log's summary up to date, at a cost that depends little on how long the session is."""

    def __init__(self, log: EventLog) -> None:
        self.log = log
        self._summary: SessionSummary | None = None
        self._made_for: object = None
        self._turns_timed = 0
        self._seconds_in_turns = 0.0

    def time_closed_turns(self) -> None:
        """Do the slow part of the work for what has been read so far."""
        while self._turns_timed < len(self.log.tally.turn_starts) - 1:
            self._seconds_in_turns += self._seconds_of(self._turns_timed)
            self._turns_timed += 1

    def summary(self) -> SessionSummary:
        log = self.log
        if self._summary is None or log.version != self._made_for:
            self._made_for = log.version
            self._summary = self._summarize()
        # A price may come while the log stays the same.
        cost = log.ledger.cost()
        if cost.is_pending:
            return self._summary
        return self._summary._replace(spend=cost.total, inherited=cost.inherited)

    def _summarize(self) -> SessionSummary:
        log = self.log
        self.time_closed_turns()
        turns = len(log.tally.turn_starts)
        in_turns = self._seconds_in_turns + self._seconds_of(turns - 1) if turns else 0
        tests = log.suite_runs.last(log.abandoned)
        return SessionSummary(
            first_prompt=self._first_text("user", log.main.offsets),
            conclusion=closing_reply(log, log.main.offsets),
            last_reply=self._first_text("assistant", reversed(log.main.offsets)),
            turns=turns,
            elapsed=log.tally.elapsed_at(log.last_time),
            in_turns=in_turns or None,
            spend=None,
            inherited=None,
            files=log.files_changed(0, len(log)),
            tests=tests,
            edited_since_tests=tests is not None and self._has_edit_after(tests),
            pull_requests=list(log.highlights.pull_requests),
        )

    def _first_text(self, kind: str, offsets: Iterable[int]) -> str | None:
        """That of the first prompt or reply among `offsets` which was not taken back."""
        log = self.log
        found = (offset for offset in offsets if log.kinds[offset] == kind and offset not in log.abandoned)
        offset = next(found, None)
        body = None if offset is None else log[offset].body
        return body.text if isinstance(body, User | Assistant) else None

    def _seconds_of(self, turn: int) -> float:
        return seconds_of(self.log, offsets_of_turn(self.log, turn)) or 0

    def _has_edit_after(self, tests: SuiteRun) -> bool:
        log = self.log
        for call in reversed(log.tally.edits):
            # The offsets of different threads say nothing of their order.
            if log.threads[call] == log.threads[tests.offset]:
                is_later = call > tests.offset
            else:
                is_later = tests.time is not None and (log.time_of(call) or 0) > tests.time
            result = log.result_of(call) if is_later else None
            if result is not None and not log.failed(result):
                return True
        return False
