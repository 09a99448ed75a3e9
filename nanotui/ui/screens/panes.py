"""The frame of every main screen: its panes, their focus, the search line and the footer."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input

from nanotui.ui.keys import ACTIONS, key_labels
from nanotui.ui.widgets.bars import Bar, Hint, KeyBar

_MEDIUM, _WIDE = 100, 150
_SWITCHES = {"-zoomed", "-alone"}


class PanedScreen(Screen[None]):
    """The style sheet lays panes out by the width class, and by `on-<id>` for the pane that is current.

    A change of class styles every widget again, so the first ones are set before there are any.
    """

    AUTO_FOCUS = ""

    def __init__(self) -> None:
        super().__init__()
        self.header = Bar("header")
        self.search_line = Input(id="search", compact=True)
        self.key_bar = KeyBar()
        self.pane: Widget = self.header

    def compose(self) -> ComposeResult:
        self.pane = self.first_pane()
        self._set_classes()
        yield self.header
        with Container(id="body"):
            yield from self.compose_panes()
        yield self.search_line
        yield self.key_bar

    def compose_panes(self) -> ComposeResult:
        raise NotImplementedError

    def first_pane(self) -> Widget:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.go_to_pane(self.pane)

    def on_resize(self) -> None:
        self._set_classes()

    def _set_classes(self) -> None:
        width = self.app.size.width
        layout = "-wide" if width >= _WIDE else "-medium" if width >= _MEDIUM else "-narrow"
        if (wanted := {layout, f"on-{self.pane.id}", *self.classes & _SWITCHES}) != self.classes:
            self.set_classes(wanted)

    def panes(self) -> list[Widget]:
        """In the order that tab visits them."""
        raise NotImplementedError

    def hints(self) -> list[Hint]:
        """What the footer offers, most useful first."""
        raise NotImplementedError

    def hint(self, *actions: str, label: str | None = None) -> Hint:
        keymap = getattr(self.app, "keymap", {})
        keys = " ".join(key_labels(action, keymap)[0] for action in actions)
        return Hint(keys, label or ACTIONS[actions[0]].short, actions[0])

    def key(self, action: str) -> str:
        return self.hint(action).keys

    @property
    def typing(self) -> bool:
        return self.focused is self.search_line

    def show_keys(self) -> None:
        if self.typing:
            self.key_bar.offer([Hint("enter", "keep", "open"), Hint("esc", "clear", "back")], [])
        else:
            self.key_bar.offer(self.hints(), [self.hint("help"), self.hint("quit")])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self.typing or action in ("open", "back")

    def go_to_pane(self, pane: Widget) -> None:
        self.pane = pane
        self._set_classes()
        self.search_line.display = False
        self.set_focus(pane)
        self.show_keys()

    def on_descendant_focus(self) -> None:
        """For a click on another pane."""
        if (
            self.focused in self.panes()
            and self.focused is not None
            and (self.focused is not self.pane or self.search_line.display)
        ):
            self.go_to_pane(self.focused)

    def begin_typing(self, placeholder: str, value: str) -> None:
        with self.prevent(Input.Changed):
            self.search_line.placeholder, self.search_line.value = placeholder, value
        self.search_line.display = True
        self.set_focus(self.search_line)
        self.show_keys()

    def action_next_pane(self, direction: int = 1) -> None:
        panes = self.panes()
        self.go_to_pane(panes[(panes.index(self.pane) + direction) % len(panes)])

    def action_previous_pane(self) -> None:
        self.action_next_pane(-1)

    def action_zoom(self) -> None:
        self.toggle_class("-zoomed")
        self.show_keys()
