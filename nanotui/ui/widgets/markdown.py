"""Markdown as lines. A module of its own, since its libraries take a while to load."""

from __future__ import annotations

from markdown_it import MarkdownIt
from rich.console import Console
from rich.markdown import Markdown
from rich.segment import Segment
from rich.theme import Theme
from textual.app import App
from textual.strip import Strip

from nanotui.text import printable
from nanotui.ui.palette import palette_of

# With HTML on, `list<int>` would vanish from a reply.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_ROLES = {
    "code": "tool",
    "item.bullet": "muted",
    "item.number": "muted",
    "block_quote": "muted",
    "link": "prompt",
    "link_url": "prompt",
    "table.header": "bold",
    "table.border": "faint",
    **{f"h{level}": "prompt bold" for level in range(1, 7)},
}


def markdown_lines(text: str, width: int, app: App[int]) -> list[Strip]:
    palette = palette_of(app)
    markdown = Markdown("", code_theme="ansi_dark" if app.current_theme.dark else "ansi_light", hyperlinks=False)
    markdown.parsed = _PARSER.parse(printable(text))
    theme = Theme({f"markdown.{name}": palette.style(role) for name, role in _ROLES.items()})
    console = Console(width=width, height=1000, theme=theme)
    lines = console.render_lines(markdown, console.options.update(height=None), pad=False)
    # Entities such as `&#x202e;` are decoded after the first cleaning.
    return [Strip([Segment(printable(segment.text), segment.style) for segment in line]) for line in lines]
