"""Picking values out of native records, whose shape nothing guarantees."""

from __future__ import annotations

from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import orjson

from dialects.events import Json


def string(value: object) -> str | None:
    """`value` if it is text and not empty."""
    return value if isinstance(value, str) and value else None


def integer(value: object) -> int | None:
    if type(value) is int:
        return value
    return int(value) if type(value) is float and value.is_integer() and abs(value) < 2**53 else None


def count(value: object) -> int:
    """A number that is 0 if it is missing. Raises `ValueError` for text or NaN, where a 0 would hide a loss."""
    if type(value) is int:
        return value
    if type(value) is str or (type(value) is float and not abs(value) < 2**53):
        raise ValueError("a count is no number")
    return round(value) if type(value) is float else 0


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Json]:
    """The objects in `value`, if it is a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text_of(content: object) -> str:
    """The text of a string or of a list of content blocks. An image shows as a placeholder."""
    if isinstance(content, str):
        return content
    texts = (string(block.get("text")) or _placeholder(block) for block in objects(content))
    return "\n".join(text for text in texts if text)


def _placeholder(block: Json) -> str | None:
    return "[image]" if block.get("type") in ("image", "input_image", "image_url") else None


def parsed_arguments(arguments: object) -> Any:
    """Arguments that a harness wrote as a JSON string. Text that is no JSON stays as it is."""
    if not isinstance(arguments, str):
        return arguments
    try:
        return orjson.loads(arguments)
    except orjson.JSONDecodeError:
        return arguments


def iso_from_millis(millis: object) -> str | None:
    if isinstance(millis, bool) or not isinstance(millis, int | float):
        return None
    try:
        moment = datetime.fromtimestamp(millis / 1000, UTC)
    except (OverflowError, ValueError, OSError):
        return None
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def epoch_seconds(at: str | None) -> float | None:
    """None unless `at` is an ISO 8601 time. One without a zone is taken as UTC, so no reading depends on the host."""
    if at is None:
        return None
    try:
        moment = datetime.fromisoformat(at)
    except (TypeError, ValueError):
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


@lru_cache(maxsize=16)
def release(version: str | None) -> tuple[int, ...]:
    """The leading numbers of a version, for comparing: `2.1.0-rc.2` is (2, 1, 0)."""
    parts = (version or "").partition("-")[0].split(".")
    return tuple(int(part) for part in parts if part.isdecimal() and len(part) < 10)
