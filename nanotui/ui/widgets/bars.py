"""Fixed lines: the header, the timeline, the state panel and the footer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from rich.cells import cell_len
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from nanotui.ui.palette import palette_of
from nanotui.ui.present.spans import Row, Span


class Bar(Widget):
    """`rows_for` is given the width."""

    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        bar: Bar
        x: int

        @property
        def control(self) -> Bar:
            return self.bar

    def __init__(self, id: str, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._rows_for: Callable[[int], list[Row]] = lambda _: []
        self._rows: list[Row] = []

    def show(self, rows_for: Callable[[int], list[Row]]) -> None:
        self._rows_for = rows_for
        self.on_resize()

    def on_resize(self) -> None:
        if (rows := self._rows_for(self.size.width)) != self._rows:
            self._rows = rows
            self.refresh()

    def render_line(self, y: int) -> Strip:
        row = self._rows[y] if y < len(self._rows) else Row([])
        return palette_of(self.app).paint(row, self.size.width, self.rich_style)

    def on_click(self, event: events.Click) -> None:
        if (place := event.get_content_offset(self)) is not None:
            self.post_message(self.Clicked(self, place.x))


@dataclass(frozen=True, slots=True)
class Hint:
    keys: str
    label: str
    action: str

    @property
    def spans(self) -> list[Span]:
        return [(f" {self.keys}", "prompt bold"), (f" {self.label} ", "muted")]

    @property
    def width(self) -> int:
        return cell_len(self.keys + self.label) + 3


class KeyBar(Bar):
    """The keys that apply now, most useful first, as many as fit. A click on one runs it."""

    def __init__(self) -> None:
        super().__init__("keys")
        self._places: list[tuple[range, str]] = []

    def offer(self, hints: list[Hint], always: list[Hint]) -> None:
        self.show(lambda width: [self._row(hints, always, width)])

    def _row(self, hints: list[Hint], always: list[Hint], width: int) -> Row:
        row, right = Row([], justified=True), width - sum(hint.width for hint in always)
        self._places = []
        for group, spans, x, end in ((hints, row.head, 0, right), (always, row.tail, right, width)):
            for hint in group:
                if x + hint.width <= end:
                    spans += hint.spans
                    self._places.append((range(x, x + hint.width), hint.action))
                    x += hint.width
        return row

    async def on_bar_clicked(self, event: Bar.Clicked) -> None:
        event.stop()
        for place, action in self._places:
            if event.x in place:
                owner = self.screen if hasattr(self.screen, f"action_{action}") else self.app
                owner.call_later(owner.run_action, action)
