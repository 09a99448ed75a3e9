"""What all dialogs share, and the three plain ones: a choice, a question and a page."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget

from nanotui.errors import UsageError
from nanotui.text import one_line
from nanotui.ui.actions import ACCEPT, BACK, CANCEL, DOWN, HELP, OPEN, UP, Action, Hint, actions_of, handles, hint
from nanotui.ui.keys import Keymap, typed_character
from nanotui.ui.present.spans import Section, StyledLine
from nanotui.ui.widgets.canvas import Canvas
from nanotui.ui.widgets.field import Field
from nanotui.ui.widgets.footer import Footer
from nanotui.ui.widgets.lists import RowList
from nanotui.ui.widgets.text import TextPane

if TYPE_CHECKING:
    from nanotui.ui.app import Nanotui

T = TypeVar("T")

READ_ON = Action("read_on", "space pagedown", "read on", "Read on", "App")

# The lines that a dialog's border, margins and footer take.
_FRAME_LINES = 5
_OPTIONS_SHOWN = 10


class Dialog(ModalScreen[None], Generic[T]):
    """A box with some text, above whatever a subclass adds. Show it with `ask`, which gives None if it is cancelled.

    A subclass marks its keys with `handles`, and gives its answer to `close`.
    """

    AUTO_FOCUS = ""
    app: Nanotui

    def __init__(self, title: str, sections: Sequence[Section] = ()) -> None:
        super().__init__()
        self.answered: Callable[[T | None], None] = lambda answer: None
        self.field: Field | None = None
        self.heading = title
        self.sections = sections
        self.about = TextPane()
        self.about.show(sections)
        self._footer = Footer()

    def inputs(self) -> ComposeResult:
        """The widgets between the text and the footer."""
        return ()

    def input_lines(self) -> int:
        return 1

    def hints(self) -> list[Hint]:
        raise NotImplementedError

    def owners(self) -> Iterable[tuple[object, bool]]:
        return [(self, True)]

    def shortcuts(self) -> Mapping[Action, Callable[[], None]]:
        return {}

    def other_key(self, event: events.Key) -> None:
        pass

    def pressed(self, widget: Widget) -> None:
        pass

    async def ready(self) -> None:
        pass

    @cached_property
    def keymap(self) -> Keymap:
        return Keymap(actions_of(type(owner) for owner, _ in self.owners()), self.app.own_keys)

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = Content(one_line(self.heading))
            if self.sections:
                yield Canvas(self.about, "about", "pane")
            yield from self.inputs()
            yield Canvas(self._footer, "keys")

    def on_mount(self) -> None:
        # How many lines the text takes is known only once it has a width.
        self.screen_layout_refresh_signal.subscribe(self, lambda _: self.redraw())
        self.redraw()

    def redraw(self) -> None:
        self._footer.offer(self.keymap, self.hints())
        for canvas in self.query(Canvas):
            canvas.repaint()
            if canvas.id == "about":
                room = self.size.height - self.input_lines() - _FRAME_LINES
                canvas.styles.height = max(min(self.about.length(), room), 1)

    def close(self, answer: T | None) -> None:
        self.app.close_screen()
        self.answered(answer)

    @handles(CANCEL, BACK)
    def cancel(self) -> None:
        self.close(None)


class Option(NamedTuple):
    """One answer of a choice. `key` chooses it at once, and may be empty."""

    key: str
    label: str


class OptionList(RowList):
    """The options of a dialog."""

    def __init__(self, options: Sequence[Option]) -> None:
        super().__init__()
        self.has_focus = True
        self.options = options
        self.selected = 0

    def count(self) -> int:
        return len(self.options)

    def cursor(self) -> int:
        return self.selected

    def select(self, index: int) -> None:
        self.selected = index

    def item(self, index: int) -> list[StyledLine]:
        key, label = self.options[index]
        return [StyledLine([(f"{key or ' '}  ", "prompt bold"), (label, "")])]

    def canvas(self, lines: int) -> Canvas:
        canvas = Canvas(self, "options", "pane")
        canvas.styles.height = lines
        return canvas


class Choice(Dialog[T]):
    """A choice among values, each offered as an option."""

    def __init__(self, title: str, sections: Sequence[Section], options: Iterable[tuple[T, Option]]) -> None:
        super().__init__(title, sections)
        self._choices = list(options)
        self._list = OptionList([option for _, option in self._choices])

    def inputs(self) -> ComposeResult:
        yield self._list.canvas(self.input_lines())

    def input_lines(self) -> int:
        return min(len(self._choices), _OPTIONS_SHOWN)

    def owners(self) -> Iterable[tuple[object, bool]]:
        return [(self, True), (self._list, True)]

    def hints(self) -> list[Hint]:
        hints = [hint(OPEN, label="choose"), hint(BACK, label="close")]
        if self.about.overflows:
            hints.append(hint(READ_ON))
        return hints

    def other_key(self, event: events.Key) -> None:
        for value, option in self._choices:
            if option.key == typed_character(event):
                self.close(value)
                return

    @handles(ACCEPT, OPEN)
    def choose(self) -> None:
        self.close(self._choices[self._list.selected][0] if self._choices else None)

    @handles(READ_ON)
    def read_on(self) -> None:
        self.about.page_round()


class Question(Dialog[T]):
    """A line to type. The answer is what `parse` makes of it; a `UsageError` is shown, and the question stays."""

    field: Field

    def __init__(self, title: str, about: str, parse: Callable[[str], T], value: str = "") -> None:
        super().__init__(title, [Section("", about)])
        self.field = Field()
        self._parse = parse
        self._value = one_line(value, 4000)

    def inputs(self) -> ComposeResult:
        yield self.field

    def on_mount(self) -> None:
        self.field.begin(self._value)

    def hints(self) -> list[Hint]:
        return [hint(ACCEPT), hint(CANCEL)]

    @handles(ACCEPT, OPEN)
    def accept(self) -> None:
        try:
            answer = self._parse(self.field.value.strip())
        except UsageError as error:
            self.about.show([*self.sections, Section("✗ That will not do", str(error), role="error bold")])
        else:
            self.close(answer)


class Page(Dialog[None]):
    """Text of any length on the whole screen."""

    def compose(self) -> ComposeResult:
        self.about.has_focus = True
        self.about.show(self.sections, self.heading)
        yield Canvas(self.about, "page", "pane")
        yield Canvas(self._footer, "keys")

    def owners(self) -> Iterable[tuple[object, bool]]:
        return [(self, True), (self.about, True)]

    def hints(self) -> list[Hint]:
        return [hint(BACK), hint(DOWN, UP, label="scroll")]

    @handles(ACCEPT, OPEN, HELP)
    def leave(self) -> None:
        self.close(None)
