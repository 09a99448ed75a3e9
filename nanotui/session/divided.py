"""Judging one large transcript on several cores.

The file is cut between turns, and each stretch is read in the usual way. The stretches are joined only if none bears
on another. Otherwise the file is read in one piece, so the findings are the same either way.
"""

from __future__ import annotations

import os
from array import array
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from dialects import Event, Facts, System, ToolResult, User
from dialects.events import MODEL_ERROR
from nanotui.forked import in_forks, usable_cores
from nanotui.session.recording import STEP_RECORDS, Recording, Report
from nanotui.session.session import Session
from nanotui.sources.chunks import PlainChunks, Replaced, open_chunks
from nanotui.sources.lines import LineFeed, line_number, line_start
from nanotui.sources.recognition import Address
from nanotui.sources.transcript import TornEnd, Transcript

STRETCH_BYTES = 16 * 2**20
_SEAM_REACH = STRETCH_BYTES // 2


class Seam(NamedTuple):
    """The byte at which a prompt's line starts, and the id of the record before it."""

    start: int
    tip: str


class Stretch(NamedTuple):
    """None stands for the file's own start or end."""

    address: Address
    since: Seam | None
    until: Seam | None


@dataclass(slots=True)
class Outcome:
    """`names` are hashes, which forks share. Two that agree by chance only cost a reading in one piece."""

    start: int
    session: Session
    facts: Facts
    torn_ends: list[TornEnd]
    names: array[int]


def judged(address: Address, report: Report) -> Recording:
    """A recording that is good only for its facts, findings and verdict."""
    try:
        stretches = divide(address, min(usable_cores(), os.stat(address.path).st_size // STRETCH_BYTES))
    except (OSError, Replaced):
        stretches = []
    with closing(in_forks(partial(read_stretch, report=report), stretches)) as outcomes:
        joined = join(stretches, outcomes)
    return joined or Recording(address, payloads=None).load(report)


def divide(address: Address, count: int) -> list[Stretch]:
    """Up to `count` stretches of about one size, or none if the file cannot be cut."""
    if count < 2 or not address.normalizer.divisible:
        return []
    if address.rewritten or not isinstance(open_chunks(address.path), PlainChunks):
        return []
    size = os.stat(address.path).st_size
    seams = sorted(set(filter(None, (_seam_after(address, size * part // count) for part in range(1, count)))))
    return [Stretch(address, *ends) for ends in pairwise([None, *seams, None])] if seams else []


def _seam_after(address: Address, position: int) -> Seam | None:
    """The first prompt that follows a success, since a run of failures goes on from one turn to the next."""
    transcript, calm = Transcript(address, LineFeed(address.path, position + _SEAM_REACH)), False
    transcript.skip_to(position, line=1)
    while not (transcript.caught_up or transcript.facts.stream):
        tip = transcript.linker.tip
        for change in transcript.read(1):
            match change:
                case Event(ToolResult(ok=ok), thread=None):
                    calm = ok
                case Event(System(notice=notice), thread=None) if notice == MODEL_ERROR:
                    calm = False
                # The first line is only the end of one.
                case Event(User(steering=False), thread=None, origin=origin) if calm and tip and origin.line > 1:
                    return Seam(origin.start, tip)
    return None


def read_stretch(stretch: Stretch, report: Report = lambda share: None) -> Outcome | None:
    """None if it cannot be judged by itself. The first stretch reports for all, since they go at about one pace."""
    address, since, until = stretch
    transcript, session = Transcript(address, LineFeed(address.path, until and until.start)), Session()
    if since:
        if line_start(address.path, since.start) != since.start:
            return None
        transcript.skip_to(since.start, line_number(address.path, since.start))
        transcript.linker.start_below(since.tip)
    session.apply(transcript.read(STEP_RECORDS))
    while not transcript.caught_up:
        session.apply(transcript.read(STEP_RECORDS))
        if until and not since:
            report(transcript.position / until.start)
    names = transcript.linker.names()
    # A return to the very start would take back the earlier stretches too.
    if None in names or transcript.facts.stream or (since and not _starts_afresh(session)):
        return None
    if until and not (transcript.linker.tip == until.tip and session.detectors.at_rest):
        return None
    if since:
        names.discard(since.tip)
    hashes = array("q", map(hash, names))
    return Outcome(since.start if since else 0, session, transcript.facts, transcript.torn_ends(), hashes)


def _starts_afresh(session: Session) -> bool:
    detectors = session.detectors
    findings = detectors.found() + detectors.unanswered(running=False)
    return (
        session.kinds[:2] == ["turn-start", "user"]
        and 0 not in session.abandoned
        # Damage before the prompt may be why a call of the turn before has no result.
        and all(finding.position > 0 for finding in findings)
        # An id that is taken gets `~` and its offset, which is not known here.
        and not any("~" in (finding.event_id or "") for finding in findings)
    )


def join(stretches: list[Stretch], outcomes: Iterable[Outcome | None]) -> Recording | None:
    """None unless every stretch has an outcome, and they are independent. `outcomes` may come in any order."""
    parts: list[Outcome] = []
    names: set[int] = set()
    for outcome in outcomes:
        if outcome is None or not names.isdisjoint(outcome.names):
            return None
        parts.append(outcome)
        if len(parts) < len(stretches):
            names.update(outcome.names)
    if not parts or len(parts) < len(stretches):
        return None
    whole, *later = sorted(parts, key=lambda part: part.start)
    for part in later:
        # A stall is measured from the latest time so far, so that must not lie in an earlier stretch.
        latest, begins = whole.session.last_time, part.session.time_of(0)
        if latest is not None and (begins is None or begins < latest):
            return None
        whole.session.extend(part.session)
        whole.facts = _followed_by(whole.facts, part.facts)
        whole.torn_ends += part.torn_ends
    return _Joined(stretches[0].address, whole)


def _followed_by(earlier: Facts, later: Facts) -> Facts:
    """A session keeps the id and the folder that it began with. For the rest, the latest word counts."""
    return replace(
        later,
        session_id=earlier.session_id or later.session_id,
        cwd=earlier.cwd or later.cwd,
        title=earlier.title if earlier.renamed and not later.renamed else later.title or earlier.title,
        renamed=earlier.renamed or later.renamed,
        model=later.model or earlier.model,
        version=later.version or earlier.version,
    )


class _Joined(Recording):
    def __init__(self, address: Address, whole: Outcome) -> None:
        super().__init__(address, payloads=None)
        self.session, self._whole = whole.session, whole
        self.probe()

    @property
    def facts(self) -> Facts:
        return self._whole.facts

    def torn_ends(self) -> list[TornEnd]:
        """The session's own file comes first, as when it is read in one piece."""
        return sorted(self._whole.torn_ends, key=lambda end: end[1] is not None)
