"""What the list shows of one session."""

from __future__ import annotations

from dataclasses import dataclass, field

from dialects import Facts
from dialects.events import Json
from dialects.values import iso_from_millis
from nanotui.session.verdict import Ending, Verdict
from nanotui.sources.recognition import Address
from nanotui.sources.store import Stamp, stamp

# A harness and a session id, or for a transcript that names none, its path.
Identity = tuple[str, str]


@dataclass(slots=True)
class Summary:
    """`updated` is by content, in epoch seconds. `modified` is the file's time, which stands in for sorting alone.

    `digest` tells the versions of a session that is rewritten in place, whose file may change while it does not.
    `size` counts the bytes that its own file and its subagents' had.
    """

    address: Address
    facts: Facts
    title: str | None
    ending: Ending
    updated: float | None
    modified: float
    has_events: bool
    digest: int | None = None
    size: int = 0

    @property
    def harness(self) -> str:
        return self.address.normalizer.harness

    @property
    def identity(self) -> Identity:
        return self.harness, self.facts.session_id or str(self.address.path)

    @property
    def recency(self) -> float:
        return self.modified if self.updated is None else self.updated

    def follows(self, earlier: Summary) -> bool:
        return self.size > earlier.size if self.digest is None else self.digest != earlier.digest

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


@dataclass(frozen=True, slots=True)
class Listing:
    summary: Summary
    verdict: Verdict


@dataclass(slots=True)
class FileSummary:
    """The sessions in one file. They hold for as long as `stamps` do: the file's own, and those of its side files.

    A file with no sessions may have a `problem`, which is `notable` if someone may have expected to see it listed.
    """

    stamps: dict[str, Stamp]
    summaries: list[Summary]
    problem: str | None = None
    notable: bool = False
    # For each session of a database, a checksum of its rows.
    checksums: dict[str, int] = field(default_factory=dict)

    @property
    def latest_change(self) -> int:
        return max((seen[2] for seen in self.stamps.values() if seen), default=0)

    def holds(self, path: str, own: Stamp) -> bool:
        """`own` is the present stamp of `path`, which is the file's own."""
        if self.stamps.get(path) != own:
            return False
        return len(self.stamps) == 1 or all(stamp(side) == seen for side, seen in self.stamps.items() if side != path)

    def grown_since(self, earlier: FileSummary) -> list[Identity]:
        """A touch, a new title in a side file or a truncation is no growth."""
        before = {summary.identity: summary for summary in earlier.summaries}
        return [s.identity for s in self.summaries if s.identity not in before or s.follows(before[s.identity])]
