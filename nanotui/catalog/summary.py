"""What the list shows of one session."""

from __future__ import annotations

from dataclasses import dataclass

from dialects import Facts
from dialects.events import Json
from dialects.values import epoch_seconds, iso_from_millis
from nanotui.session.recording import Recording
from nanotui.session.verdict import Ending, Verdict
from nanotui.sources.recognition import Address

# A harness and a session id, or for a transcript that names none, its path.
Identity = tuple[str, str]


@dataclass(slots=True)
class Summary:
    """`updated` is by content, in epoch seconds. `modified` is the file's time, which stands in for sorting alone."""

    address: Address
    facts: Facts
    title: str | None
    ending: Ending
    updated: float | None
    modified: float
    has_events: bool

    @property
    def harness(self) -> str:
        return self.address.normalizer.harness

    @property
    def identity(self) -> Identity:
        return self.harness, self.facts.session_id or str(self.address.path)

    @property
    def recency(self) -> float:
        return self.modified if self.updated is None else self.updated

    def to_json(self, verdict: Verdict) -> Json:
        return {
            "harness": self.harness,
            "sessionId": self.facts.session_id,
            "cwd": self.facts.cwd,
            "path": str(self.address.path),
            "title": self.title,
            "updatedAt": None if self.updated is None else iso_from_millis(round(self.updated * 1000)),
            "status": verdict.status,
            "reason": verdict.reason,
        }


def summarize(address: Address, modified: float) -> Summary:
    recording = Recording(address, payloads=None)
    while recording.advance():
        pass
    return summary_of(recording, modified)


def summary_of(recording: Recording, modified: float) -> Summary:
    session, facts = recording.session, recording.facts
    times = [time for time in (session.last_time, epoch_seconds(facts.updated_at)) if time is not None]
    updated = max(times, default=None)
    return Summary(
        recording.address, facts, recording.title, session.ending(facts), updated, modified, len(session) > 0
    )
