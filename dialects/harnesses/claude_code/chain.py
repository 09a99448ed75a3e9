"""The `uuid` and `parentUuid` of a session file's records, and which of them really take something back."""

from __future__ import annotations

from collections.abc import Iterator

from dialects.contract import Reader
from dialects.drafts import Kept, Link, Mark
from dialects.events import Json
from dialects.values import mapping, string


class Chain:
    """Records fall into steps: a prompt or a response, with all that follows it up to the next one.

    Parallel calls make dead ends within a step, so going on from any of its records takes nothing back.
    """

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        # The ids of the records so far.
        self.ids: list[str] = []
        self._indexed: set[str] = set()
        self._indexed_count = 0
        # The ids of those in the present step.
        self._step: set[str] = set()
        self._latest: Json = {}
        self._roots: dict[str, object] = {}
        # While a resume writes the history again: the time at which that history ends.
        self.rewritten_until: str | None = None

    def __contains__(self, uuid: object) -> bool:
        """Whether a record with this id has been read. Few sessions ask, so the ids are indexed only then."""
        self._indexed.update(self.ids[self._indexed_count :])
        self._indexed_count = len(self.ids)
        return uuid in self._indexed

    def link(self, record: Json, may_branch: bool, may_be_early: bool = False) -> Link:
        uuid = record.get("uuid")
        parent = record.get("parentUuid")
        if type(uuid) is not str or (type(parent) is not str and parent is not None):
            raise self._reader.invalid(f"a {record.get('type')} record needs a uuid, and a parentUuid or null")
        if parent is None:
            branches = may_branch and "parentUuid" in record and not self._begins_rewriting(record)
        else:
            branches = may_branch and parent not in self._step
        self.ids.append(uuid)
        self._step.add(uuid)
        self._latest = record
        return Link(uuid, parent, branches, True, may_be_early)

    @property
    def latest_time(self) -> str:
        return string(self._latest.get("timestamp")) or ""

    def begin_step(self, link: Link) -> None:
        self._step = {link.id}

    def begin_prompt(self, link: Link) -> Iterator[Mark]:
        if link.parent is not None and link.parent in self._step:
            # A later rewind to this parent must keep the parallel results that were written after it.
            yield Mark(link.parent)
        self.begin_step(link)

    def keep_segment(self, boundary: Json) -> Iterator[Kept | Mark]:
        """After a compaction that keeps the latest messages, the chain may go on from them and not from the summary."""
        segment = mapping(mapping(boundary.get("compactMetadata")).get("preservedSegment"))
        if head := string(segment.get("headUuid")):
            yield Kept(head)
        tail = string(segment.get("tailUuid"))
        if tail is not None and tail in self:
            self._step.add(tail)
            yield Mark(tail)

    def is_rewritten(self, record: Json) -> bool:
        """Whether a record is part of a history that is being written again under new ids."""
        at = string(record.get("timestamp"))
        if "uuid" not in record or at is None or self.rewritten_until is None:
            return False
        if at > self.rewritten_until:
            self.rewritten_until = None
        return self.rewritten_until is not None

    def _begins_rewriting(self, root: Json) -> bool:
        """A rewind to the very start gives a root too, but that one has a new time."""
        at = string(root.get("timestamp"))
        if at is None or "message" not in root:
            return False
        if at < self.latest_time and self._roots.get(at) == root["message"]:
            self.rewritten_until = self.latest_time
            return True
        self._roots[at] = root["message"]
        return False
