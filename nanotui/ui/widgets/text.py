"""Running text, wrapped and scrolled with the Line API."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from textual.geometry import Size
from textual.strip import Strip

from nanotui.text import plural, printable
from nanotui.ui.palette import palette_of
from nanotui.ui.present.spans import Row, Section
from nanotui.ui.widgets.pane import Pane

_CLIP_CHARACTERS = 12_000
_MARKDOWN_CHARACTERS = 5_000
# Past this, lines are cut at a fixed length, which is quick, and not at words.
_WORD_WRAP_CHARACTERS = 200_000
_DIFF_ROLES = {"+": "ok", "-": "error", "@": "accent"}

Line = tuple[str, str] | Strip


class TextPane(Pane):
    """With `clip_hint`, long sections are clipped and end in that hint."""

    def __init__(self, id: str, clip_hint: str | None = None, *, fits_content: bool = False) -> None:
        super().__init__(id)
        self.clip_hint = clip_hint
        self._fits_content = fits_content
        self._sections: list[Section] = []
        self._lines: list[Line] = []
        self._laid_out_for: object = None

    def show(self, sections: list[Section], *, keep_place: bool = False) -> None:
        if sections != self._sections:
            self._sections, self._laid_out_for = sections, None
            self._lay_out()
            if not keep_place:
                self.scroll_to(y=0, animate=False, immediate=True)

    def restyle(self) -> None:
        self._laid_out_for = None
        self._lay_out()

    def on_resize(self) -> None:
        self._lay_out()

    def _lay_out(self) -> None:
        # Room for the scrollbar is always left, so that its coming does not wrap the text again.
        width = self.content_region.width - 2
        if width < 1 or self._laid_out_for == width:
            return
        self._laid_out_for = width
        self._lines = [line for section in self._sections for line in self._section_lines(section, width)][:-1]
        self.virtual_size = Size(0, len(self._lines))
        if self._fits_content:
            self.styles.height = len(self._lines)
        self.refresh()

    def _section_lines(self, section: Section, width: int) -> Iterator[Line]:
        if section.title:
            yield section.title, section.role or "muted bold"
        text = section.text
        left_out = len(text) - _CLIP_CHARACTERS if self.clip_hint else 0
        if section.kind == "markdown" and self.clip_hint and len(text) <= _MARKDOWN_CHARACTERS:
            from nanotui.ui.widgets.markdown import markdown_lines

            yield from markdown_lines(text, width, self.app)
        else:
            if left_out > 0:
                yield f"… clipped by {plural(left_out, 'character')}; {self.clip_hint}", "accent"
            yield from _wrapped(text[:_CLIP_CHARACTERS] if left_out > 0 else text, width, diff=section.kind == "diff")
        yield "", ""

    def render_line(self, y: int) -> Strip:
        index, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        line = self._lines[index] if index < len(self._lines) else ("", "")
        if isinstance(line, Strip):
            return Strip([Segment(" "), *line]).adjust_cell_length(width).apply_style(self.rich_style)
        return palette_of(self.app).paint(Row([(" ", ""), line]), width, self.rich_style)

    def action_down(self) -> None:
        self.scroll_down(animate=False, immediate=True)

    def action_up(self) -> None:
        self.scroll_up(animate=False, immediate=True)

    def action_first(self) -> None:
        self.scroll_home(animate=False, immediate=True)

    def action_last(self) -> None:
        self.scroll_end(animate=False, immediate=True)

    def action_page_down(self) -> None:
        self.scroll_page_down(animate=False)

    def action_page_up(self) -> None:
        self.scroll_page_up(animate=False)


def _wrapped(text: str, width: int, *, diff: bool) -> Iterator[Line]:
    if len(text) > _WORD_WRAP_CHARACTERS:
        size = max(width if text.isascii() else width // 2, 1)
        text = text.replace("\r\n", "\n").replace("\t", "    ")
        yield from ((piece, "") for piece in re.findall(f"(?m).{{1,{size}}}|^$", text))
        return
    for line in printable(text).rstrip("\n").split("\n"):
        role = _DIFF_ROLES.get(line[:1], "") if diff else ""
        yield from ((piece, role) for piece in ([line] if cell_len(line) <= width else _at_words(line, width)))


def _at_words(line: str, width: int) -> Iterator[str]:
    row, used = "", 0
    for word in re.findall(r"\S+ *| +", line):
        if row and used + cell_len(word.rstrip()) > width:
            yield row.rstrip()
            row, used = "", 0
        if cell_len(word.rstrip()) > width:
            *whole, word = chop_cells(word, width)
            yield from whole
        row, used = row + word, used + cell_len(word)
    yield row.rstrip()
