"""Turning values into text that is safe to show."""

from __future__ import annotations

import json
import re
from collections.abc import Callable

import orjson

# What a terminal would obey or choke on: control characters but for tab and newline, the line and paragraph
# separators, and lone surrogates.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
# What takes no room on screen, and so can hide text or reorder it: Unicode's format characters (but for the few
# visible ones, such as the Arabic number signs) and its other default-ignorable code points.
_INVISIBLES = re.compile(
    r"[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    r"\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    r"\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
# The places where writing needs an invisible character. Each allows too few in a row to carry a hidden message.
_NEEDED_INVISIBLES = re.compile(
    r"""
    # After an emoji or a letter outside ASCII: one variation selector, one joiner or non-joiner, or both.
    (?<=[^\x00-\x7f]) [\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]? [\u200c\u200d]?
    # A keycap emoji.
    | (?<=[0-9\#*]) [\ufe0e\ufe0f]
    # A word break in Thai, Lao, Burmese or Khmer, which use no spaces.
    | (?<=[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]) \u200b
    # The flags of England, Scotland and Wales, which are the only emoji spelled in tag characters.
    | (?<=\U0001f3f4) \U000e0067\U000e0062
      (\U000e0065\U000e006e\U000e0067 | \U000e0073\U000e0063\U000e0074 | \U000e0077\U000e006c\U000e0073) \U000e007f
    """,
    re.VERBOSE,
)
# The tags of a flag. Text is not cut closer than this before it is judged, or a needed run could seem a stray one.
_LONGEST_NEEDED_RUN = 6
# DEL and the C1 controls in UTF-8, which JSON allows unescaped.
_RAW_CONTROL_BYTES = re.compile(rb"\x7f|\xc2[\x80-\x9f]")
_CONTROL_PICTURES = 0x2400
_AGE_UNITS = ((365 * 86400, "y"), (86400, "d"), (3600, "h"), (60, "min"))


def printable(text: str, *, keep_tabs: bool = False) -> str:
    """`text` with a visible mark for each control or invisible character. Newlines stay, and tabs become spaces."""
    if text.isprintable() and (text.isascii() or not _INVISIBLES.search(text)):
        return text
    text = _replace_unsafe(text.replace("\r\n", "\n"), _marks)
    return text if keep_tabs else text.expandtabs(4)


def printable_command(command: str, *, keep_tabs: bool = False) -> str:
    """A command that `shlex` has quoted, spelled so that it is safe to show and still does the same in a shell."""
    command = _replace_unsafe(command, _printf_escape)
    return command if keep_tabs else command.replace("\t", _printf_escape("\t"))


def _replace_unsafe(text: str, replacement: Callable[[str], str]) -> str:
    def unless_needed(run: re.Match[str]) -> str:
        if _NEEDED_INVISIBLES.fullmatch(run.string, run.start(), run.end()):
            return run[0]
        return replacement(run[0])

    if not text.isascii():
        text = _INVISIBLES.sub(unless_needed, text)
    return _CONTROLS.sub(lambda control: replacement(control[0]), text)


def _marks(characters: str) -> str:
    return "".join(chr(_CONTROL_PICTURES + ord(each)) if each < " " else "\ufffd" for each in characters)


def _printf_escape(characters: str) -> str:
    """Closes the single quotes that `shlex` has put around such characters, and opens them again after."""
    octal = "".join(f"\\{byte:03o}" for byte in characters.encode(errors="surrogateescape"))
    return f"'\"$(printf '{octal}')\"'"


def one_line(text: str, limit: int = 200) -> str:
    """The start of `text`, printable and with all white space as single blanks."""
    if len(text) <= limit and text.isprintable() and "  " not in text:
        return printable(text.strip())
    # Only the start is looked at, so that a huge text costs no more than a short one.
    start = text[: limit * 4]
    words = printable(" ".join(start.split())[: limit + _LONGEST_NEEDED_RUN + 1])
    if len(words) <= limit and len(start) == len(text):
        return words
    return words[: limit - 1] + "…"


def json_line(value: object) -> bytes:
    """`value` as one line of JSON, with every control character escaped."""
    try:
        line = orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError:
        # Deep nesting, a huge integer or an undecodable file name.
        return json.dumps(value, separators=(",", ":")).encode() + b"\n"
    # These two searches are much quicker than the pattern, and rule out nearly every line.
    if b"\xc2" in line or b"\x7f" in line:
        return _RAW_CONTROL_BYTES.sub(lambda control: b"\\u%04x" % control[0][-1], line)
    return line


def as_text(value: object, *, indent: bool = True) -> str:
    """A payload for reading: text as it is, anything else as JSON."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    try:
        return orjson.dumps(value, option=orjson.OPT_INDENT_2 if indent else None).decode()
    except orjson.JSONEncodeError:
        return json.dumps(value, ensure_ascii=False)


def duration(seconds: float) -> str:
    """An exact span: `250ms`, `4.2s`, `4m05s` or `1h30m`."""
    if seconds < 1:
        return f"{max(seconds, 0) * 1000:.0f}ms"
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, seconds = divmod(int(seconds), 60)
    if minutes < 60:
        return f"{minutes}m{seconds:02}s"
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02}m"


def folder_name(path: str | None) -> str:
    """The last part of a path, which may have been recorded on Windows."""
    if path is None:
        return ""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2] or path


def age(seconds: float, *, short: bool = False) -> str:
    """A rough span: `4 min`, or with `short`, `4m`."""
    size, unit = next(((size, unit) for size, unit in _AGE_UNITS if seconds >= size), (1, "s"))
    number = max(int(seconds // size), 0)
    return f"{number}{unit[0]}" if short else f"{number} {unit}"


def quantity(number: int) -> str:
    """A count in few characters: `950`, `12.3k` or `1.2M`."""
    if number < 1000:
        return str(number)
    # Anything larger would round to "1000.0k".
    if number < 999_950:
        return f"{number / 1000:.1f}k"
    if number < 999_950_000:
        return f"{number / 1_000_000:.1f}M"
    return f"{number // 10**9}.{number // 10**8 % 10}B"


def bar(size: float, largest: float, cells: int) -> str:
    """A bar that is `cells` long for the `largest`, in eighths of a cell. Anything above 0 shows."""
    if size <= 0 or largest <= 0:
        return ""
    whole, eighths = divmod(max(round(min(size / largest, 1) * cells * 8), 1), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(names: list[str], limit: int) -> str:
    """`a, b and 3 others`."""
    shown = ", ".join(one_line(name, 100) for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {plural(len(names) - limit, 'other')}"
