"""The app around the screens: themes, input, signals and crashes."""

from __future__ import annotations

import asyncio
import sys
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import App
from textual.reactive import Reactive
from textual.screen import Screen
from textual.theme import Theme

from nanotui.errors import UsageError
from nanotui.platforms import is_posix
from nanotui.settings import Settings
from nanotui.ui.actions import Action
from nanotui.ui.inputs import InputQueue
from nanotui.ui.jobs import Jobs
from nanotui.ui.keys import OwnKeys, checked_keys
from nanotui.ui.palette import DARK, LIGHT
from nanotui.ui.signals import continue_only_after_a_stop, exit_on_signals

if TYPE_CHECKING:
    from nanotui.ui.screens.frame import Frame


def actions_by_screen() -> list[list[Action]]:
    """The key table: the actions of each main screen."""
    from nanotui.ui.screens.recorded import RecordedScreen
    from nanotui.ui.screens.simulation import SimulationScreen
    from nanotui.ui.screens.watch import WatchScreen

    return [screen.all_actions() for screen in (WatchScreen, RecordedScreen, SimulationScreen)]


class Nanotui(App[int], inherit_bindings=False):
    TITLE = "nanotui"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False

    # Any change of theme parses every style again, so the usual one is there from the start.
    theme = Reactive(DARK.name)

    def __init__(self, settings: Settings, first_screen: Callable[[], Frame]) -> None:
        super().__init__()
        self.settings = settings
        self._first_screen = first_screen
        self.jobs = Jobs(self.crash)
        self.inputs = InputQueue(self)
        self.own_keys: OwnKeys = {}
        # The check loads every screen, so a start without it is quicker.
        if settings.keys:
            self.own_keys = checked_keys(settings.keys, actions_by_screen(), str(settings.path))
        self._choose_theme(settings)
        self.animation_level = "none"

    @property
    def available_themes(self) -> dict[str, Theme]:
        return {theme.name: theme for theme in (DARK, LIGHT)}

    def _choose_theme(self, settings: Settings) -> None:
        wanted = (settings.theme or DARK.name).lower()
        if wanted not in self.available_themes:
            raise UsageError(f"{settings.path}: theme '{settings.theme}' is unknown; choose from dark, light")
        self.theme = wanted

    def get_default_screen(self) -> Frame:
        return self._first_screen()

    @property
    def _takes_signals(self) -> bool:
        return is_posix() and not self.is_headless

    def on_load(self) -> None:
        if self._takes_signals:
            exit_on_signals(self)

    def on_mount(self) -> None:
        if self._takes_signals:
            continue_only_after_a_stop(self)
        self.jobs.start(self.inputs.run())

    async def on_exit_app(self) -> None:
        await self.jobs.stop()

    async def on_unmount(self) -> None:
        await self.jobs.stop()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.InputEvent | events.Paste):
            await super().on_event(event)
        elif not event.is_forwarded:
            self.inputs.put(event)

    async def leave_to_textual(self, event: events.MouseEvent) -> None:
        """For the mouse on one of Textual's own widgets, such as a toast."""
        await super().on_event(event)

    def open_screen(self, screen: Screen[Any]) -> None:
        self.push_screen(screen)
        self.inputs.await_layout()

    def close_screen(self) -> None:
        self.pop_screen()
        self.inputs.await_layout()

    async def laid_out(self) -> None:
        """Wait until the screen on top has its widgets, each at its place."""
        done = asyncio.Event()
        self.screen.call_after_refresh(done.set)
        await done.wait()

    def write_to_terminal(self, escapes: str) -> None:
        """Through Textual's own writer, so that they never land in the middle of a frame."""
        if self._driver is not None:
            self._driver.write(escapes)

    def crash(self, error: BaseException) -> None:
        """End the app over a bug in a job, as Textual does over one in a message handler."""

        def fail() -> None:
            raise error

        self.call_later(fail)

    def _print_error_renderables(self) -> None:
        """Textual's own report shows local variables and the error's message, and both may hold transcript text."""
        self._exit_renderables.clear()
        if (error := self._exception) is not None:
            frames = traceback.extract_tb(error.__traceback__)[-6:]
            places = "".join(f"\n  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames)
            request = "Please report this, which holds no transcript text:"
            print(f"nanotui: crashed with {type(error).__name__}. {request}{places}", file=sys.stderr)
