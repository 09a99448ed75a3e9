"""The findings of one session so far."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Hashable, Iterable
from dataclasses import replace
from operator import attrgetter

from nanotui.session.codes import Code
from nanotui.session.findings import Finding

position_of = attrgetter("position")


class FindingList:
    """Findings in order of position, which later records can replace or withdraw."""

    def __init__(self) -> None:
        self.ordered: list[Finding] = []
        # Those that are about the stored transcript, by key.
        self.damage: dict[Hashable, Finding] = {}
        self.cache_breaks: dict[Hashable, Finding] = {}
        # The keys of those that lie between events and so need a row of their own, in order of arrival.
        # One that has been withdrawn stays in here.
        self.between_events: list[Hashable] = []
        # Changes whenever the findings do.
        self.version = 0
        self._by_key: dict[Hashable, Finding] = {}
        self._keys_at: dict[int, list[Hashable]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._by_key

    def __getitem__(self, key: Hashable) -> Finding:
        return self._by_key[key]

    def at(self, position: int) -> list[Finding]:
        return [self._by_key[key] for key in self._keys_at.get(position, ())]

    def find(self, position: int, code: Code) -> Finding | None:
        for key in self._keys_at.get(position, ()):
            if self._by_key[key].code is code:
                return self._by_key[key]
        return None

    def put(self, finding: Finding) -> None:
        """Add a finding, or replace the one that has its key and position."""
        earlier = self._by_key.get(finding.key)
        if earlier is None:
            insort(self.ordered, finding, key=position_of)
            self._keys_at.setdefault(finding.position, []).append(finding.key)
            if finding.event_id is None:
                self.between_events.append(finding.key)
        else:
            self.ordered[index_of(earlier, self.ordered)] = finding
        self._by_key[finding.key] = finding
        if finding.code.is_damage:
            self.damage[finding.key] = finding
        elif finding.resent is not None:
            self.cache_breaks[finding.key] = finding
        self.version += 1

    def withdraw(self, key: Hashable) -> None:
        """Take back a finding, if there is one with that key."""
        finding = self._by_key.pop(key, None)
        if finding is None:
            return
        del self.ordered[index_of(finding, self.ordered)]
        self._keys_at[finding.position].remove(key)
        self.damage.pop(key, None)
        self.cache_breaks.pop(key, None)
        self.version += 1

    def set_abandoned(self, positions: Iterable[int], abandoned: bool) -> None:
        for position in self._keys_at.keys() & positions:
            for finding in self.at(position):
                self.put(replace(finding, abandoned=abandoned))


def index_of(finding: Finding, ordered: list[Finding]) -> int:
    """Where `finding` is in a list that is in order of position."""
    return ordered.index(finding, bisect_left(ordered, finding.position, key=position_of))
