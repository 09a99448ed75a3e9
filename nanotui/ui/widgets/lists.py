"""A list of any length with a cursor, drawn with the Line API."""

from __future__ import annotations

from collections.abc import Callable

from textual import events
from textual.geometry import Size
from textual.strip import Strip

from nanotui.ui.palette import palette_of
from nanotui.ui.present.spans import Row
from nanotui.ui.widgets.pane import Pane

_SCROLL_MARGIN = 2


class RowList(Pane):
    """It owns no data: `show` gives it a length and a way to get an item's lines, and moves are reported."""

    def __init__(self, id: str, title: str, moved: Callable[[int], object], activated: Callable[[], object]) -> None:
        """`activated` is for a click on the item that is already selected."""
        super().__init__(id, title)
        self._moved, self._activated = moved, activated
        self.count = 0
        self.cursor = 0
        self._item_height = 1
        self._lines_of: Callable[[int], list[Row]] = lambda _: []
        self._empty: list[Row] = []

    def show(
        self,
        count: int,
        lines_of: Callable[[int], list[Row]],
        cursor: int,
        *,
        item_height: int = 1,
        empty: list[Row] | None = None,
    ) -> None:
        moved = (cursor, item_height) != (self.cursor, self._item_height) or count < self.count
        self.count, self.cursor, self._lines_of, self._item_height = count, cursor, lines_of, item_height
        self._empty = empty or []
        self.virtual_size = Size(0, count * item_height)
        if moved:
            self._reveal_cursor()
        self.refresh()

    def on_resize(self) -> None:
        self._reveal_cursor()

    def _reveal_cursor(self) -> None:
        height, top = self.scrollable_content_region.height, self.cursor * self._item_height
        margin = min(_SCROLL_MARGIN, max(height - self._item_height, 0) // 2)
        y = max(min(self.scroll_offset.y, top - margin), top + self._item_height + margin - height)
        y = max(0, min(y, self.virtual_size.height - height))
        if height > 0 and y != self.scroll_offset.y:
            self.scroll_to(y=y, animate=False, force=True, immediate=True)

    def render_line(self, y: int) -> Strip:
        palette, width, base = palette_of(self.app), self.scrollable_content_region.width, self.rich_style
        index, line = divmod(y + self.scroll_offset.y, self._item_height)
        if index >= self.count:
            return palette.paint(self._empty[y] if y < len(self._empty) and not self.count else Row([]), width, base)
        row = self._lines_of(index)[line]
        selected = index == self.cursor
        row.head.insert(0, ("▌", "prompt" if self.has_focus else "muted") if selected else (" ", ""))
        if selected:
            base += palette.cursor if self.has_focus else palette.idle_cursor
            row.faded = False
        return palette.paint(row, width, base)

    def on_click(self, event: events.Click) -> None:
        if (place := event.get_content_offset(self)) is not None:
            index = (place.y + self.scroll_offset.y) // self._item_height
            if index == self.cursor < self.count:
                self._activated()
            elif index < self.count:
                self._move_to(index)

    def _move_to(self, index: int) -> None:
        if self.count:
            self.cursor = max(0, min(index, self.count - 1))
            self._reveal_cursor()
            self.refresh()
            self._moved(self.cursor)

    def _page(self) -> int:
        return max(self.scrollable_content_region.height // self._item_height - 1, 1)

    def action_down(self) -> None:
        self._move_to(self.cursor + 1)

    def action_up(self) -> None:
        self._move_to(self.cursor - 1)

    def action_first(self) -> None:
        self._move_to(0)

    def action_last(self) -> None:
        self._move_to(self.count)

    def action_page_down(self) -> None:
        self._move_to(self.cursor + self._page())

    def action_page_up(self) -> None:
        self._move_to(self.cursor - self._page())
