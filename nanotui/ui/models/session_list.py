"""Which sessions the list shows, in what order, and which one is selected."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING

from nanotui.catalog.families import Family, ancestry, families_in
from nanotui.catalog.inbox import Entry, Shelf, shelf_of
from nanotui.catalog.marks import Marks
from nanotui.catalog.project import Project
from nanotui.catalog.summary import Identity, Listing
from nanotui.ui.present.session_rows import tally

if TYPE_CHECKING:
    from nanotui.catalog.search import Hit
    from nanotui.catalog.usage import UsageRow


class Order(StrEnum):
    """The ways to sort the list. The values are stored."""

    INBOX = "inbox"
    NEWEST = "newest"
    DEAREST = "dearest"

    @property
    def next(self) -> Order:
        """Where the key for sorting leads. Sorting by cost reads every session whole, so it has a key of its own."""
        return Order.NEWEST if self == Order.INBOX else Order.INBOX


class SessionList:
    """The rows of the list. Call `arrange` after a change to how they are chosen or sorted."""

    def __init__(self, marks: Marks, project: Project, *, only_project: bool) -> None:
        self.marks = marks
        self.project = project
        self.only_project = only_project
        self.order = next((order for order in Order if order == marks.recall("order")), Order.INBOX)
        self.by_project = marks.recall("byProject") is True
        self.shows_costs = marks.recall("costs") is True
        self.costs: Mapping[Identity, UsageRow] = {}
        # How much of the first reading of the costs is done, from 0 to 1.
        self.share_costed = 0.0
        self.shows_hidden = False
        self.query = ""
        self.selected: Identity | None = None
        # Whether the person has picked the selected session. Until then the app picks one.
        self.chosen = False
        self.shown: list[Entry] = []
        # The index at which each shelf or project begins.
        self.group_starts: list[int] = []
        self._shelves: dict[int, Shelf] = {}
        self.has_several_projects = False
        # How many of the shown sessions are still of interest, by status and in words.
        self.tally = ""
        self.hidden_count = 0
        # The sessions that wait for an answer, whatever is searched for.
        self.asking: list[Listing] = []
        # Changes whenever the rows do.
        self.version = 0
        self._entries: dict[Identity, Entry] = {}
        # Sessions that have just been read. They keep their shelf, or the rows would jump about under the cursor.
        self._held: set[Identity] = set()
        self._hits: dict[Identity, Hit] | None = None
        self._places: dict[Identity, int] = {}

    @property
    def index(self) -> int | None:
        return None if self.selected is None else self._places.get(self.selected)

    @property
    def current(self) -> Entry | None:
        return None if (index := self.index) is None else self.shown[index]

    @property
    def has_relative(self) -> bool:
        """Whether the selected session is a copy, or has one listed under it."""
        index = self.index
        if index is None:
            return False
        is_source = any(below.source == self.selected for below in self.shown[index + 1 : index + 2])
        return is_source or self.shown[index].source is not None

    def group_size(self, start: int) -> int:
        end = next((later for later in self.group_starts if later > start), len(self.shown))
        if self.by_project:
            return end - start
        # The others are there only as the source or a copy of one of these.
        return sum(self._shelf(entry) == self._shelves[start] for entry in self.shown[start:end])

    def shelf_at(self, start: int) -> Shelf:
        return self._shelves[start]

    def source_of(self, entry: Entry) -> Entry | None:
        return None if entry.source is None else self._entries.get(entry.source)

    def is_listed(self, listing: Listing) -> bool:
        """Whether a session would be shown but for a search."""
        entry = self._entry_of(listing)
        return self._is_in_scope(entry) and not entry.is_hidden

    def hit(self, listing: Listing) -> Hit | None:
        return self._hits.get(listing.summary.identity) if self._hits else None

    def cost_of(self, entry: Entry) -> str | None:
        """In words, or None while costs are not shown."""
        if not self.shows_costs:
            return None
        row = self.costs.get(entry.identity)
        return "" if row is None else row.cost_text

    def update(self, listings: list[Listing]) -> None:
        known = self._entries
        self._entries = {}
        for listing in listings:
            entry = known.get(listing.summary.identity)
            if entry is None or entry.listing is not listing:
                entry = self._entry_of(listing)
            self._entries[entry.identity] = entry
        self.arrange()

    def narrow(self, query: str, hits: list[Hit] | None) -> None:
        self.query = query
        self._hits = None if hits is None else {hit.summary.identity: hit for hit in hits}
        self.arrange()

    def mark_seen(self, entry: Entry) -> None:
        """Mark a session read, but leave it on its shelf until `put_away_seen`."""
        if entry.is_unread:
            self.marks.mark_read(entry.listing)
            self._held.add(entry.identity)
            self.marks_changed([entry.identity])

    def is_held(self, entry: Entry) -> bool:
        return entry.identity in self._held

    def put_away_seen(self, *, selected_too: bool = False) -> None:
        released = [identity for identity in self._held if selected_too or identity != self.selected]
        if released:
            self._held.difference_update(released)
            self.marks_changed(released)

    def marks_changed(self, identities: list[Identity] | None = None) -> None:
        """Take up the marks of some sessions, or of all."""
        for identity in identities or list(self._entries):
            if entry := self._entries.get(identity):
                self._entries[identity] = self._entry_of(entry.listing)
        self.arrange()

    def arrange(self) -> None:
        entries = list(filter(self._is_in_scope, self._entries.values()))
        self.asking = [entry.listing for entry in entries if entry.listing.verdict.is_asking]
        self.hidden_count = 0
        if self._hits is not None:
            entries = [entry for entry in entries if entry.identity in self._hits]
        elif not self.shows_hidden:
            self.hidden_count = sum(entry.is_hidden for entry in entries)
            entries = [entry for entry in entries if not entry.is_hidden]
        groups = self._grouped(self._families(self._sorted(entries)))
        self.shown = [entry for family in chain.from_iterable(groups) for entry in family.members]
        self._places = {entry.identity: place for place, entry in enumerate(self.shown)}
        self.group_starts = [self._places[group[0].members[0].identity] for group in groups]
        self._shelves = {
            start: self._shelf(group[0].leader) for start, group in zip(self.group_starts, groups, strict=True)
        }
        if not self.by_project and all(shelf == Shelf.EARLIER for shelf in self._shelves.values()):
            self.group_starts = []
        self.has_several_projects = not self.only_project or len({_folder(entry) for entry in entries}) > 1
        self.tally = tally(entry.listing for entry in entries if entry.shelf != Shelf.EARLIER)
        self.version += 1

    def _is_in_scope(self, entry: Entry) -> bool:
        if entry.in_project or not self.only_project:
            return True
        # A retry in a worktree works outside the project.
        return entry.source is not None and any(each.in_project for each in ancestry(entry, self._entries))

    def _entry_of(self, listing: Listing) -> Entry:
        identity = listing.summary.identity
        mark = self.marks.of(identity)
        is_unread = self.marks.is_unread(listing, mark)
        shelf = shelf_of(listing, mark, is_unread=is_unread or identity in self._held)
        origin = listing.origin
        source = None if origin is None else origin.identity
        return Entry(listing, identity, mark, is_unread, shelf, self.project.holds(listing.summary), source)

    def _sorted(self, newest_first: list[Entry]) -> list[Entry]:
        if self.order == Order.INBOX:
            return sorted(newest_first, key=attrgetter("urgency"))
        if self.order == Order.DEAREST:
            return sorted(newest_first, key=self._expense, reverse=True)
        return sorted(newest_first, key=lambda entry: not entry.mark.pinned)

    def _expense(self, entry: Entry) -> tuple[float, int]:
        row = self.costs.get(entry.identity)
        return (0, 0) if row is None else (row.spend.dollars, row.spend.tokens)

    def _families(self, entries: list[Entry]) -> list[Family]:
        """A ranking by cost is of single sessions."""
        return [Family([entry], entry) for entry in entries] if self.order == Order.DEAREST else families_in(entries)

    def _grouped(self, families: list[Family]) -> list[list[Family]]:
        """A group comes where its first session would."""
        groups: dict[object, list[Family]] = {}
        for family in families:
            key = _folder(family.members[0]) if self.by_project else self._shelf(family.leader)
            groups.setdefault(key, []).append(family)
        return list(groups.values())

    def _shelf(self, entry: Entry) -> Shelf:
        """Only the inbox has shelves."""
        return entry.shelf if self.order == Order.INBOX else Shelf.EARLIER


def _folder(entry: Entry) -> str | None:
    return entry.listing.summary.facts.cwd
