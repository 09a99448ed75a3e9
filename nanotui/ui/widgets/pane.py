"""What the scrolling panes share."""

from __future__ import annotations

from textual.content import Content
from textual.scroll_view import ScrollView

from nanotui.text import one_line
from nanotui.ui.keys import bindings


class Pane(ScrollView, can_focus=True, inherit_bindings=False):
    BINDINGS = bindings("Moving")
    ALLOW_SELECT = False

    def __init__(self, id: str, title: str = "") -> None:
        super().__init__(id=id, classes="pane")
        self._title = title
        self._drawn_title = ""

    def set_title(self, title: str) -> None:
        self._title = title
        # Textual pads a title only where the border has corners.
        padded = f" {one_line(title)} " if title and not self.styles.border_left[0] else one_line(title)
        if padded != self._drawn_title:
            self._drawn_title, self.border_title = padded, Content(padded)

    def on_resize(self) -> None:
        self.set_title(self._title)
