"""What a reader of the channel observed, and its digest. Entries are kept as JSON, so a seed costs one hash."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable

from dialects import event_to_json
from dialects.events import Event
from nanotui.simulation.faults import Fault
from nanotui.text import json_line


def event_entry(tick: int | None, event: Event) -> bytes:
    """`tick` is None for an event that the recording lacks. `content` stands for all of the event but its place."""
    fields = event_to_json(event)
    del fields["offset"]
    content = hashlib.blake2b(json_line(fields), digest_size=8).hexdigest()
    return json_line({"tick": tick, "type": event.type, "eventId": event.id, "content": content})


def fault_entry(tick: int, fault: Fault, effect: str) -> bytes:
    detail = fault.detail or None
    return json_line(
        {"tick": tick, "type": "fault", "point": fault.point, "kind": fault.kind, "detail": detail, "effect": effect}
    )


def digest_of(seed: int, entries: Iterable[bytes]) -> str:
    return hashlib.sha256(b"%d\n" % seed + b"".join(entries)).hexdigest()
