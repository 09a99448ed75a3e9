"""One session: its input, its events, and what follows from them. Every way of reading goes through here."""

from __future__ import annotations

import time
from bisect import insort
from collections.abc import Callable, Hashable
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from dialects import Facts, Normalizer
from dialects.changes import Change
from dialects.effects import Backup, SavedTree
from dialects.events import Origin
from nanotui.cost.prices import PRICES
from nanotui.cost.tariffs import Prefix
from nanotui.errors import UsageError
from nanotui.session.codes import Code
from nanotui.session.detectors.damage import HEADLINES
from nanotui.session.ending import ending_of
from nanotui.session.finding_list import index_of, position_of
from nanotui.session.findings import TORN_END, Finding
from nanotui.session.harms import Harms, harms_version
from nanotui.session.inputs import Input, PreparedInput
from nanotui.session.life import LifeProbe
from nanotui.session.log import EventLog
from nanotui.session.payloads import Payloads, PayloadsOnDisk
from nanotui.session.verdict import Ending, Life, Verdict, judge
from nanotui.sources.bugs import DialectBug, dialect_code
from nanotui.sources.chunks import Replaced
from nanotui.sources.recognition import Address
from nanotui.sources.titles import SharedTitles
from nanotui.sources.transcript import Transcript

# Told how much of the work is done, from 0 to 1.
ProgressCallback = Callable[[float], None]

STEP_RECORDS = 250
# What one record shows by itself. Other findings may depend on the part that an excerpt leaves out.
_CERTAIN_IN_AN_EXCERPT = (Code.TOOL_FAILED, Code.MODEL_ERROR, Code.INTERRUPTED, Code.UNREADABLE_RECORD)


class Snapshot(NamedTuple):
    """A session at one moment. Later reading changes nothing in it, so it is what another thread is given."""

    address: Address
    facts: Facts
    title: str | None
    life: Life | None
    verdict: Verdict
    findings: tuple[Finding, ...]
    # The offsets of the prompts that were not taken back.
    prompts: tuple[int, ...]
    # The models that the main thread used, one after another.
    models: tuple[str, ...]
    pull_requests: tuple[str, ...]
    # Each unknown type of record with its count, commonest first.
    unknown_records: tuple[tuple[str, int], ...]
    # What the next request would send again, where that is known.
    context: Prefix | None = None

    @property
    def normalizer(self) -> Normalizer:
        return self.address.normalizer


class Session:
    """A session that is read a step at a time, and goes on being read as it grows. It belongs to one thread.

    It reads the files at `address`, unless it is handed another `source`. With `payloads=None` it keeps no whole
    events: its title, status and findings are the same, and come sooner.
    """

    def __init__(
        self,
        address: Address,
        payloads: Callable[[], Payloads] | None = PayloadsOnDisk,
        *,
        source: Input | None = None,
    ) -> None:
        self.address = address
        self.life: Life | None = None
        # When it was last seen to grow, on the monotonic clock.
        self.grew_at: float | None = None
        # Why the transcript cannot be read at present. What was read before stays.
        self.trouble: str | None = None
        self._bug: str | None = None
        self._make_payloads = payloads
        self._start(source or Transcript(address))

    def _start(self, source: Input) -> None:
        self._source = source
        # A new object whenever the transcript has been replaced.
        self.log = EventLog(self._make_payloads() if self._make_payloads else None, is_excerpt=source.is_excerpt)
        # Whether it has caught up with its input at least once.
        self.loaded = False

    @cached_property
    def _titles(self) -> SharedTitles:
        return SharedTitles()

    def close(self) -> None:
        self._close_reading()
        self._titles.close()

    def _close_reading(self) -> None:
        self.log.close()
        if isinstance(self._source, Transcript):
            self._source.close()

    @property
    def normalizer(self) -> Normalizer:
        return self.address.normalizer

    @property
    def facts(self) -> Facts:
        return self._source.facts

    @property
    def title(self) -> str | None:
        return self._titles.title_of(self.normalizer, self.facts) or self.own_title

    @property
    def own_title(self) -> str | None:
        """The title that the session's own files give, apart from any in a file that sessions share."""
        return self.facts.title or self.log.highlights.title

    @property
    def backups(self) -> list[Backup | SavedTree]:
        """The copies of the project's files that the harness has saved. A simulated history has none."""
        return self._source.backups if isinstance(self._source, Transcript) else []

    @property
    def hooked_calls(self) -> set[str]:
        """The ids of the calls after which a hook may have changed their files."""
        return self._source.hooked_calls if isinstance(self._source, Transcript) else set()

    @property
    def share_read(self) -> float:
        return self._source.share_read

    @property
    def extent(self) -> Hashable:
        """Differs once more has been read."""
        return self.log, len(self.log), self._source.extent

    def raw(self, origin: Origin, thread: str | None = None) -> bytes:
        """A record as it is stored. Empty if it is no longer there."""
        try:
            return self._source.raw(origin, thread)
        except (OSError, Replaced):
            return b""

    def read(self, budget: int) -> list[Change]:
        """The changes from up to `budget` more records. Raises `Replaced`, `OSError` or `DialectBug`."""
        # The linker and the log take a dialect's items on trust, so a plugin's mistake may show only there.
        with dialect_code(self.normalizer):
            changes = self._source.read(budget)
            self.log.apply(changes)
        return changes

    def advance(self, budget: int = STEP_RECORDS) -> bool:
        """Like `read`, but it starts afresh on a replaced transcript. True if there may be more to read at once."""
        before = self._source.extent
        try:
            self.read(budget)
        except Replaced:
            self._close_reading()
            self._start(Transcript(self.address))
            return True
        except OSError as error:
            self.trouble = error.strerror or str(error)
            return False
        except DialectBug as bug:
            # What has been read is in no known state, so nothing is added to it.
            self._source = PreparedInput([], self._source)
            self._bug = self.trouble = str(bug)
            return False
        self.trouble = self._bug
        if self.loaded and self._source.extent != before:
            self.grew_at = time.monotonic()
        if self._source.caught_up:
            self.loaded = True
        return not self._source.caught_up

    def catch_up(self, report: ProgressCallback = lambda share: None) -> Session:
        """Read all that is there now. Raises `UsageError` if it cannot be read."""
        while self.advance():
            report(self.share_read)
        if self.trouble is not None:
            raise UsageError(f"{self.address.path}: {self.trouble}")
        return self

    def load(self, report: ProgressCallback = lambda share: None) -> Session:
        """Read all that is there now, and look for signs of life and for the prices that findings need."""
        self.catch_up(report)
        breaks = self.log.findings.cache_breaks.values()
        PRICES.try_look_up({finding.resent.request.model for finding in breaks if finding.resent})
        self.probe()
        return self

    def probe(self, probe: LifeProbe | None = None) -> None:
        """Look again for signs of life."""
        self.life = (probe or LifeProbe()).life(self.normalizer, self.facts, self.grew_at, self.ending(), self.title)
        if self.life and self.life.process:
            # That process explains the growth, which must not outlast it as evidence.
            self.grew_at = None

    def ending(self) -> Ending:
        return ending_of(self.log, self.facts)

    def verdict(self) -> Verdict:
        return judge(self.ending(), self.life, time.time())

    def snapshot(self) -> Snapshot:
        return Snapshot(
            address=self.address,
            facts=deepcopy(self.facts),
            title=self.title,
            life=self.life,
            verdict=self.verdict(),
            findings=self.findings(),
            prompts=tuple(self.log.live_prompts()),
            models=tuple(self.log.highlights.models.values()),
            pull_requests=tuple(self.log.highlights.pull_requests),
            unknown_records=tuple(self.log.skipped_counts.most_common()),
            context=self.log.context(),
        )

    @property
    def findings_version(self) -> Hashable:
        """Differs whenever `findings` would give something else."""
        ending = self.ending()
        at_end = tuple(self._findings_at_end(ending))
        version = (self.log.findings.version, PRICES.version if self.log.findings.cache_breaks else None)
        return self.log, version, self._final_error(ending), at_end, harms_version(self.log)

    def findings(self) -> tuple[Finding, ...]:
        """Every finding, in order of appearance."""
        ending = self.ending()
        harms = Harms(self.log, self.normalizer, self.facts)
        findings = list(self.log.findings.ordered)
        if self.log.is_excerpt:
            return tuple(finding for finding in findings if finding.code in _CERTAIN_IN_AN_EXCERPT)
        for damage in self.log.findings.damage.values():
            findings[index_of(damage, findings)] = harms.added_to(damage)
        for cache_break in self.log.findings.cache_breaks.values():
            findings[index_of(cache_break, findings)] = _priced(cache_break)
        if error := self._final_error(ending):
            findings[index_of(error, findings)] = replace(harms.added_to(error), ends_session=True)
        for finding in self._findings_at_end(ending):
            insort(findings, harms.added_to(finding), key=position_of)
        return tuple(findings)

    def _is_live(self, ending: Ending) -> bool:
        return judge(ending, self.life, time.time()).status in ("running", "waiting")

    def _final_error(self, ending: Ending) -> Finding | None:
        """The model error that the session ends on. A live harness may still retry within an open turn."""
        if ending.status != "failed" or ending.offset is None:
            return None
        if ending.turn_open and self._is_live(ending):
            return None
        return self.log.findings.find(ending.offset, Code.MODEL_ERROR)

    def _findings_at_end(self, ending: Ending) -> list[Finding]:
        # Until the reading has caught up, what seems to be missing may be just ahead.
        reading_on = not self._source.caught_up
        findings = self.log.findings_at_end(live=reading_on or self._is_live(ending))
        # A torn last line is merely pending while its file grows.
        if reading_on or judge(ending, self.life, time.time()).status == "running":
            return findings
        return findings + [self._torn_end(*end) for end in self._source.torn_ends()]

    def _torn_end(self, origin: Origin, thread: str | None) -> Finding:
        return Finding(
            Code.UNREADABLE_RECORD,
            f"{HEADLINES[Code.UNREADABLE_RECORD]}: the file ends in the middle of it",
            key=(TORN_END, origin),
            position=len(self.log),
            event_id=None,
            origin=origin,
            thread=thread,
            variant=TORN_END,
        )


def _priced(cache_break: Finding) -> Finding:
    # Most sessions have no cache break, and should not wait for this import.
    from nanotui.cost.prefixes import with_price_of_miss

    assert cache_break.resent is not None
    return replace(cache_break, message=with_price_of_miss(cache_break.message, cache_break.resent))
