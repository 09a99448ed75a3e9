"""Styled text as data. A role is one or more palette names, so nothing here is ever parsed as markup."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Span = tuple[str, str]

STATUS_LOOKS: dict[str, Span] = {
    "running": ("●", "live"),
    "waiting": ("◆", "accent"),
    "done": ("✓", "ok"),
    "failed": ("✗", "error"),
    "interrupted": ("■", "warning"),
    "unfinished": ("◌", "warning"),
}
SEVERITY_LOOKS: dict[str, Span] = {"error": ("✗", "error bold"), "warning": ("▲", "warning"), "note": ("•", "warning")}


@dataclass(slots=True)
class StyledLine:
    """One line. `head` is cut to leave room for `tail`, which follows it or, if `justified`, ends the line.

    `ground` is the role of the whole line, and `fill` takes up what is left of it.
    """

    head: list[Span]
    tail: list[Span] = field(default_factory=list)
    justified: bool = False
    faded: bool = False
    ground: str = ""
    fill: Span = (" ", "")

    @property
    def key(self) -> Hashable:
        return tuple(self.head), tuple(self.tail), self.justified, self.faded, self.ground, self.fill


class Section(NamedTuple):
    """A block of running text. `text` is whole; the pane that draws it clips it."""

    title: str
    text: str
    kind: Literal["plain", "markdown", "diff", "match"] = "plain"
    role: str = ""


def status_span(status: str) -> Span:
    glyph, role = STATUS_LOOKS[status]
    return f"{glyph} {status}", role
