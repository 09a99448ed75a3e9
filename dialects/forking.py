"""Pieces that the forks of several dialects share."""

from __future__ import annotations

import json
from collections.abc import Iterable

from dialects.events import Json


def json_lines(records: Iterable[Json]) -> bytes:
    # Not orjson, which refuses nesting that transcripts may hold.
    return "".join(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records).encode()


def rejoined(records: Iterable[Json], id_field: str, parent_field: str) -> list[Json]:
    """`records` without repeats, and with each missing parent replaced by the record written just before."""
    seen: set[str] = set()
    last: str | None = None
    kept = []
    for record in records:
        own, parent = record.get(id_field), record.get(parent_field)
        if not isinstance(own, str) or parent_field not in record:
            kept.append(record)
        elif own not in seen:
            intact = parent is None or (isinstance(parent, str) and parent in seen)
            kept.append(record if intact else record | {parent_field: last})
            seen.add(own)
            last = own
    return kept
