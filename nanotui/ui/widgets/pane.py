"""What the scrolling panes share."""

from __future__ import annotations

from textual import events

from nanotui.ui.keys import bindings
from nanotui.ui.widgets.canvas import Canvas

_WHEEL_LINES = 3


class Pane(Canvas, can_focus=True, inherit_bindings=False):
    """It shows `length` lines from `top` on."""

    BINDINGS = bindings("Moving")

    def __init__(self, id: str, title: str = "") -> None:
        super().__init__(id, title, "pane")
        self.top = 0
        self.length = 0

    @property
    def overflows(self) -> bool:
        return self.length > self.size.height

    def within_reach(self, top: int, height: int) -> int:
        return max(0, min(top, self.length - height))

    def scroll_top_to(self, top: int) -> None:
        self.top = self.within_reach(top, self.size.height)
        self.repaint()

    def thumb(self, height: int) -> range:
        if self.length <= height:
            return range(0)
        size = max(height * height // self.length, 1)
        first = round(self.top / (self.length - height) * (height - size))
        return range(first, first + size)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.scroll_top_to(self.top + _WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.scroll_top_to(self.top - _WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.x == self.outer_size.width - 1 and self.overflows:
            self.capture_mouse()
            self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self.app.mouse_captured is self:
            share = (event.y - self.gutter.top) / max(self.size.height - 1, 1)
            self.scroll_top_to(round(share * (self.length - self.size.height)))

    def on_mouse_up(self) -> None:
        self.release_mouse()
