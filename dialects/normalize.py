"""Whole lists of events, for callers that hold a session's records in memory."""

from __future__ import annotations

from collections.abc import Iterable

from dialects.changes import Change, Rebranch, Revision
from dialects.contract import Normalizer
from dialects.drafts import Item
from dialects.events import Event, Json, Origin
from dialects.linker import Linker


def link_drafts(drafts: Iterable[Item]) -> list[Event]:
    """Fill in ids and parents. Each draft counts as a record of its own."""
    return _link_records([draft] for draft in drafts)


def normalize_session(normalizer: Normalizer, records: Iterable[Json]) -> list[Event]:
    """The events of one transcript. Raises `NormalizerDialectError` at the first invalid record."""
    reader = normalizer.reader()
    return _link_records(reader.to_drafts(record, line) for line, record in enumerate(records, 1))


def _link_records(records: Iterable[Iterable[Item]]) -> list[Event]:
    linker = Linker()
    channel = linker.channel()
    for line, record in enumerate(records, 1):
        items, origin = iter(record), Origin("", line)
        while linker.feed(channel, items, origin) is not None:
            pass  # Other files are out of reach here.
    return _settle(linker.drain())


def _settle(changes: list[Change]) -> list[Event]:
    events: list[Event] = []
    for change in changes:
        if isinstance(change, Event):
            events.append(change)
        elif isinstance(change, Revision):
            events[change.offset].body = change.applied_to(events[change.offset].body)
        elif isinstance(change, Rebranch):
            for offset in change.offsets:
                events[offset].abandoned = change.abandoned
    return events
