"""Printing: JSON lines, plain text, and tables that suit a terminal or a pipe."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence

from nanotui.text import json_line, one_line, printable

_COLOURS = {
    "error": "red",
    "failed": "red",
    "warning": "yellow",
    "unfinished": "yellow",
    "interrupted": "yellow",
    "waiting": "magenta",
    "running": "cyan",
    "done": "green",
}
_CODES = {"red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}


def print_json(objects: Iterable[object]) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.writelines(map(json_line, objects))


def say(text: str = "") -> None:
    """Print text that may come from a transcript."""
    sys.stdout.buffer.write(f"{printable(text)}\n".encode())


def say_tinted(before: str, word: str, after: str) -> None:
    """The same, with a status or severity in its colour on a terminal."""
    colour = _COLOURS.get(word.strip())
    if colour and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        word = f"\x1b[{_CODES[colour]}m{word}\x1b[0m"
    sys.stdout.buffer.write(f"{printable(before)}{word}{printable(after)}\n".encode())


def warn(text: str) -> None:
    sys.stdout.flush()
    print(f"nanotui: {one_line(text, 2000)}", file=sys.stderr)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str | None]]) -> None:
    """Aligned on a terminal, where the last column is cut to fit. In a pipe, tab-separated with no headings."""
    cells = [["-" if cell is None else one_line(cell, 500) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines("\t".join(row).encode() + b"\n" for row in cells)
        return
    from rich.cells import cell_len, set_cell_size
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False)
    widths = [max(map(cell_len, column)) for column in zip(headings, *cells, strict=True)]
    for number, row in enumerate([list(headings), *cells]):
        padded = [
            (set_cell_size(cell, width + 2), _COLOURS.get(cell, "")) for cell, width in zip(row, widths, strict=True)
        ]
        line = Text.assemble(*padded, style="" if number else "bold")
        line.rstrip()
        console.print(line, no_wrap=True, overflow="ellipsis")
