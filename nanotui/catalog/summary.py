"""What the list knows of one session, and of one file."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dialects import Facts
from dialects.events import Json
from dialects.values import iso_from_millis
from nanotui.catalog.lineage import Lineage, origin_of
from nanotui.session.verdict import Ending, Verdict
from nanotui.sources.recognition import Address
from nanotui.sources.store import Stamp, stamp

# A harness and a session id, or for a transcript that names none, its path.
Identity = tuple[str, str]


@dataclass(slots=True)
class Summary:
    """What a session's own files say about it. It is cached whole, so it holds nothing that changes while they do not.

    A new field is filled in by `Skim.summary`, and must be known from the two ends of a file.
    """

    address: Address
    facts: Facts
    title: str | None
    ending: Ending
    # The time of its latest record, in epoch seconds.
    updated: float | None
    # The time of its file, which stands in for sorting alone.
    modified: float
    has_events: bool
    # Tells apart the versions of a session that is rewritten in place, whose file may change while it does not.
    digest: int | None = None
    # The bytes that its own file and its subagents' had.
    size: int = 0
    # The other files and folders that were consulted for it.
    side_files: list[str] = field(default_factory=list)
    # The time of the event that decides its ending, in epoch seconds.
    decided_at: float | None = None
    # The start of the reply that it ends on, if it ends on one.
    last_reply: str | None = None
    # True while only the start of the file has been read, so that its ending is not known.
    is_draft: bool = False
    # The other files that hold this session. The catalog fills it in, and it is not cached.
    copies: tuple[Path, ...] = ()
    # What the harness still calls a session that the person has renamed in nanotui. The same goes for this.
    former_title: str | None = None

    @property
    def harness(self) -> str:
        return self.address.normalizer.harness

    @property
    def identity(self) -> Identity:
        return self.harness, self.facts.session_id or str(self.address.path)

    @property
    def recency(self) -> float:
        return self.modified if self.updated is None else self.updated

    @property
    def last_activity(self) -> float:
        """Like `recency`, but what a harness writes as it opens or closes a session does not count."""
        return self.decided_at or self.recency

    def has_grown_since(self, earlier: Summary) -> bool:
        if self.digest is None:
            return self.size > earlier.size
        return self.digest != earlier.digest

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
            "pid": verdict.pid,
            "pane": verdict.pane.id if verdict.pane else None,
            "waitingFor": verdict.waiting_for,
            "model": self.facts.model,
            "forkedFrom": self.facts.forked_from,
        }


class Listing(NamedTuple):
    """A row of the list: a summary, and what is worked out afresh because it changes while the files do not."""

    summary: Summary
    verdict: Verdict
    lineage: Lineage | None = None

    @property
    def origin(self) -> Lineage | None:
        """Unlike `lineage`, it is there for a fork that the harness made too."""
        return origin_of(self.summary.harness, self.summary.facts, self.lineage)

    def to_json(self) -> Json:
        row = self.summary.to_json(self.verdict)
        if self.lineage is None:
            return row | {"forkLabel": None}
        return row | {"forkedFrom": self.lineage.session_id, "forkLabel": self.lineage.label}


class FileVersion(NamedTuple):
    """What differs once a file has been written to, even by a program that puts its modification time back."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> FileVersion:
        return cls(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@dataclass(slots=True)
class FileSummary:
    """The sessions in one file, and what shows whether they are still current."""

    # None for a file that is still being read.
    version: FileVersion | None
    # The options that decided how it was read, since others may give other sessions.
    read_mode: str = ""
    summaries: list[Summary] = field(default_factory=list)
    # The side files of its sessions, as they were when they were read.
    stamps: dict[str, Stamp] = field(default_factory=dict)
    # Why it has no sessions. That is `notable` if someone may have expected to see it listed.
    problem: str | None = None
    notable: bool = False
    # False if the next run should read it again even though it has not changed.
    lasting: bool = True
    # For a file that is part of another's session, such as a subagent's: the ids in its path and its first record.
    ids: frozenset[str] = frozenset()
    # For each session of a database, the version that its dialect gave.
    versions: dict[str, int] = field(default_factory=dict)
    # A bug in a dialect that was met while the file was read.
    bug: str | None = None

    @property
    def is_visible(self) -> bool:
        """Whether the list has anything to say about the file."""
        return bool(self.summaries or self.problem)

    @property
    def latest_change_ns(self) -> int:
        own = self.version.modified_ns if self.version else 0
        return max([own, *(seen[2] for seen in self.stamps.values() if seen)])

    def is_current(self, version: FileVersion) -> bool:
        """`version` is that of the file at present."""
        return self.version == version and all(stamp(side) == seen for side, seen in self.stamps.items())

    def grown_since(self, earlier: FileSummary) -> list[Identity]:
        """The sessions that are new or longer. A touch, a new title in a side file or a truncation is no growth."""
        before = {summary.identity: summary for summary in earlier.summaries}
        return [
            summary.identity
            for summary in self.summaries
            if summary.identity not in before or summary.has_grown_since(before[summary.identity])
        ]
