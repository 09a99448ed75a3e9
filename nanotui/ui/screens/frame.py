"""The base of every main screen."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen
from textual.widget import Widget

from nanotui.ui import outside
from nanotui.ui.actions import HELP, QUIT, Action, actions_of, hint
from nanotui.ui.controls.general import AppKeys, PaneKeys, SearchLine
from nanotui.ui.dialogs.dialog import Dialog
from nanotui.ui.jobs import Jobs
from nanotui.ui.keys import Keymap
from nanotui.ui.models.host import Severity
from nanotui.ui.parts import Panel, Part, Parts, ViewPanel, Width
from nanotui.ui.screens.arrangement import Arrangement, arrange, width_of
from nanotui.ui.widgets.canvas import Canvas
from nanotui.ui.widgets.field import Field
from nanotui.ui.widgets.footer import Footer

if TYPE_CHECKING:
    from nanotui.ui.app import Nanotui

T = TypeVar("T")


class Frame(Screen[None]):
    """Lays out a screen's parts, keeps track of the focus, and offers each key to them in turn.

    A subclass lists the classes of its parts in `PARTS`, and gives each its model with `add`.
    """

    AUTO_FOCUS = ""
    PARTS: ClassVar[Parts] = ()
    app: Nanotui

    # The view that is shown in the middle, and the panel that has the focus.
    view: Panel[Any]
    current: Panel[Any]

    def __init__(self) -> None:
        super().__init__()
        self.jobs = Jobs(lambda error: self.app.crash(error))
        self.zoomed = False
        self.panels: list[Panel[Any]] = []
        self.views: list[Panel[Any]] = []
        self.search_line = SearchLine(self, Field("search"))
        self._controls: list[Part[Any]] = []
        self._pane_keys = PaneKeys(self, None)
        self._app_keys = AppKeys(self, None)
        self._canvases: dict[Panel[Any], Canvas] = {}
        self._areas = {name: Container(id=name) for name in ("left", "session", "middle", "side")}
        self._arrangement: Arrangement | None = None
        self._footer = Footer()
        self._footer_canvas = Canvas(self._footer, "keys")

    @classmethod
    def all_actions(cls) -> list[Action]:
        shortcuts = [part.shortcut for part in cls.PARTS if issubclass(part, Panel) and part.shortcut]
        return [*actions_of([PaneKeys, *cls.PARTS, AppKeys]), *shortcuts]

    def add(self, parts: Parts, model: object) -> None:
        for part_class in parts:
            part = part_class(self, model)
            if not isinstance(part, Panel):
                self._controls.append(part)
                continue
            self.panels.append(part)
            self._canvases[part] = Canvas(part, part.name)
            if isinstance(part, ViewPanel):
                self.views.append(part)

    def compose(self) -> ComposeResult:
        self.view = self.views[0]
        self.current = self.view
        self.current.has_focus = True
        # A change of class styles every widget again, so the first ones are set before there are any.
        self._arrange()
        yield from self._canvases_in("top")
        with Container(id="body"):
            with self._areas["left"]:
                yield from self._canvases_in("left")
            with self._areas["session"]:
                for area in ("middle", "side"):
                    with self._areas[area]:
                        yield from self._canvases_in(area)
        yield self.search_line.model
        yield self._footer_canvas

    def on_mount(self) -> None:
        for part in (*self.panels, *self._controls):
            part.start()

    async def on_unmount(self) -> None:
        await self.jobs.stop()

    def on_resize(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self.redraw()

    # What parts and models may ask for.

    @property
    def layout_width(self) -> Width:
        return width_of(self.app.size.width)

    def go_to(self, panel: Panel[Any]) -> None:
        """Give a panel the focus."""
        self.search_line.end()
        self.current.has_focus = False
        self.current = panel
        panel.has_focus = True
        if panel in self.views:
            self.view = panel

    def key(self, action: Action) -> str:
        """An action's key, for use in a sentence."""
        return next(iter(self.full_keymap.labels(action)), f"'{action.name}'")

    def tell(self, message: str, severity: Severity = "information") -> None:
        outside.tell(self.app, message, severity)

    async def ask(self, dialog: Dialog[T]) -> T | None:
        return await self.app.inputs.ask(dialog)

    def repaint(self, panel: Panel[Any]) -> None:
        """Draw one panel again, after a change that no other shows."""
        self._canvases[panel].repaint()

    def redraw(self) -> None:
        if self._arrangement is None or not (self.is_running and self.is_current):
            return
        for panel in self._arrange().heights:
            panel.update()
            self.repaint(panel)
        self._offer_hints()
        self._footer_canvas.repaint()

    # What the input queue asks for.

    @cached_property
    def full_keymap(self) -> Keymap:
        return Keymap(self.all_actions(), self.app.own_keys)

    @property
    def keymap(self) -> Keymap:
        return self.full_keymap if self.field is None else self.search_line.keymap

    @property
    def field(self) -> Field | None:
        return self.search_line.model if self.search_line.is_open else None

    async def ready(self) -> None:
        pass

    def owners(self) -> Iterable[tuple[object, bool]]:
        if self.field is not None:
            return [(self.search_line, True)]
        # The keys of a hidden view would act out of sight, so it is left out.
        panels = [panel for panel in self.panels if panel not in self.views]
        parts = dict.fromkeys([self._pane_keys, self.current, self.view, *self._controls, *panels, self._app_keys])
        return [(part, part is self.current or not isinstance(part, Panel)) for part in parts]

    def shortcuts(self) -> Mapping[Action, Callable[[], None]]:
        return {panel.shortcut: panel.take_focus for panel in self.panels if panel.shortcut}

    def other_key(self, event: events.Key) -> None:
        pass

    def pressed(self, widget: Widget) -> None:
        for panel, canvas in self._canvases.items():
            if canvas is widget and panel.focusable:
                self.go_to(panel)

    def _canvases_in(self, area: str) -> list[Canvas]:
        return [canvas for panel, canvas in self._canvases.items() if panel.area == area]

    def _offer_hints(self) -> None:
        if self.field is not None:
            self._footer.offer(self.keymap, self.search_line.hints())
            return
        hints = [*self._pane_keys.hints(), *self.current.hints()]
        if self.current is self.view:
            for part in (self._pane_keys, *self._controls, *self.panels):
                hints += part.view_hints()
        self._footer.offer(self.keymap, hints, [hint(HELP), hint(QUIT)])

    def _arrange(self) -> Arrangement:
        wanted = arrange(self.panels, self.current, self.view, self.app.size.width, zoomed=self.zoomed)
        if wanted == self._arrangement:
            return wanted
        earlier = self._arrangement
        self._arrangement = wanted
        if earlier is None or earlier.classes != wanted.classes:
            self.set_classes(wanted.classes)
        for name, container in self._areas.items():
            container.display = name in wanted.areas
        for panel, canvas in self._canvases.items():
            canvas.display = panel in wanted.heights
            if canvas.display:
                lines = wanted.heights[panel]
                canvas.styles.height = "1fr" if lines is None else lines
                canvas.set_class(lines == 1, "bar", update=canvas.is_mounted)
                canvas.set_class(lines != 1, "pane", update=canvas.is_mounted)
        self.refresh(layout=True)
        self.app.inputs.await_layout()
        return wanted
