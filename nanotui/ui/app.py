"""The app around the screens: themes, keys, help, signals and crashes."""

from __future__ import annotations

import asyncio
import signal
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from textual.app import App, SystemCommand
from textual.screen import Screen
from textual.worker import WorkerFailed

from nanotui.errors import UsageError
from nanotui.settings import Settings
from nanotui.ui.keys import ACTIONS, GROUPS, bindings, checked_keymap, key_labels
from nanotui.ui.palette import DARK, LIGHT
from nanotui.ui.present.spans import Section
from nanotui.ui.screens.dialogs import Page, aligned
from nanotui.ui.screens.panes import PanedScreen

_GLYPHS = [
    ("● ◆ ✓", "running, waiting for you, done"),
    ("✗ ■ ◌", "failed, interrupted, unfinished"),
    ("✗ ▲ •", "in the gutter and on the timeline: a finding of severity error, warning, note"),
    ("❯ ● ∴", "prompt, reply, reasoning"),
    ("└ ◇ ≡ ↶", "result, subagent's task, compaction, taken back"),
    ("┃ ┄┄", "the path of causes, a gap"),
]


class Nanotui(App[int], inherit_bindings=False):
    TITLE = "nanotui"
    CSS_PATH = "app.tcss"
    BINDINGS = bindings("App")

    def __init__(self, settings: Settings, first_screen: Callable[[], PanedScreen]) -> None:
        super().__init__()
        self._first_screen = first_screen
        self.keymap = checked_keymap(settings.keys, str(settings.path))
        for name in list(self.available_themes):
            self.unregister_theme(name)
        for theme in (DARK, LIGHT):
            self.register_theme(theme)
        wanted = (settings.theme or DARK.name).lower()
        if wanted not in self.available_themes:
            raise UsageError(f"{settings.path}: theme '{settings.theme}' is unknown; choose from dark, light")
        self.theme = wanted
        self.animation_level = "none"

    def get_default_screen(self) -> PanedScreen:
        return self._first_screen()

    def on_load(self) -> None:
        self.set_keymap(self.keymap)
        loop = asyncio.get_running_loop()
        for name in ("SIGTERM", "SIGHUP") if not self.is_headless else ():
            with suppress(AttributeError, NotImplementedError):
                number = getattr(signal, name)
                loop.add_signal_handler(number, self.exit, 128 + number)

    def _actions_of(self, screen: Screen[Any]) -> set[str]:
        return {name for name in ACTIONS if hasattr(screen, f"action_{name}")}

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for name, action in ACTIONS.items():
            owner = next((o for o in (screen, screen.focused, self) if hasattr(o, f"action_{name}")), None)
            if owner is not None and name != "command_palette" and (owner is not self or name in GROUPS["App"]):
                keys = " or ".join(key_labels(name, self.keymap))
                yield SystemCommand(action.description, keys, partial(self.call_later, owner.run_action, name))

    def action_help(self) -> None:
        here = self._actions_of(self.screen) | GROUPS["Moving"].keys() | GROUPS["App"].keys()
        sections = []
        for title, group in GROUPS.items():
            if pairs := [
                (" ".join(key_labels(name, self.keymap)), group[name].description) for name in group if name in here
            ]:
                sections.append(Section(title, aligned(pairs), role="prompt bold"))
        self.push_screen(Page("Keys", [*sections, Section("Glyphs", aligned(_GLYPHS), role="prompt bold")]))

    def action_switch_theme(self) -> None:
        self.theme = LIGHT.name if self.theme == DARK.name else DARK.name

    def _print_error_renderables(self) -> None:
        """Textual's own report shows local variables and the error's message, and both may hold transcript text."""
        self._exit_renderables.clear()
        if (error := self._exception) is not None:
            cause = error.error if isinstance(error, WorkerFailed) else error
            frames = traceback.extract_tb(cause.__traceback__)[-6:]
            places = "".join(f"\n  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames)
            request = "Please report this, which holds no transcript text:"
            print(f"nanotui: crashed with {type(cause).__name__}. {request}{places}", file=sys.stderr)
