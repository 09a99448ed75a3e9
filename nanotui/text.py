"""Turning values into text that is safe to show."""

from __future__ import annotations

import json
import re

import orjson

# Control characters, line and paragraph separators, bidirectional overrides and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_C1 = re.compile(rb"\x7f|\xc2[\x80-\x9f]")


def printable(text: str) -> str:
    """`text` with whatever a terminal would obey shown instead. Newlines stay, and tabs become spaces."""
    if text.isprintable():
        return text
    return _UNSAFE.sub(_picture, text.replace("\r\n", "\n")).expandtabs(4)


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def one_line(text: str, limit: int = 200) -> str:
    """The start of `text`, printable and with all white space as single blanks."""
    if len(text) <= limit and text.isprintable() and "  " not in text:
        return text.strip()
    words = printable(" ".join(text[: limit * 4].split()))
    return words if len(words) <= limit and len(text) <= limit * 4 else words[: limit - 1] + "…"


def json_line(value: object) -> bytes:
    try:
        line = orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)
    except TypeError:
        # Deep nesting, a huge integer or an undecodable file name.
        return json.dumps(value, separators=(",", ":")).encode() + b"\n"
    return _C1.sub(lambda match: b"\\u%04x" % match[0][-1], line) if b"\xc2" in line or b"\x7f" in line else line


def as_text(value: object, *, indent: bool = True) -> str:
    """A payload for reading: text as it is, anything else as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return orjson.dumps(value, option=orjson.OPT_INDENT_2 if indent else None).decode()
    except TypeError:
        return json.dumps(value, ensure_ascii=False)


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{max(seconds, 0) * 1000:.0f}ms"
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def age(seconds: float, *, short: bool = False) -> str:
    """A rough span: `4 min`, or with `short`, `4m`."""
    for size, unit in ((365 * 86400, "y"), (86400, "d"), (3600, "h"), (60, "min"), (1, "s")):
        if seconds >= size or size == 1:
            number = max(int(seconds // size), 0)
            return f"{number}{unit[0]}" if short else f"{number} {unit}"
    raise AssertionError


def quantity(number: int) -> str:
    if number < 1000:
        return str(number)
    return f"{number / 1000:.1f}k" if number < 999_950 else f"{number / 1_000_000:.1f}M"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
