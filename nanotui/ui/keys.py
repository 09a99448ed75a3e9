"""Which keys each action has, once the person's settings are taken into account."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from textual import events
from textual.keys import Keys, format_key

from nanotui.errors import UsageError
from nanotui.ui.actions import Action

# The person's own keys, by the name of their action.
OwnKeys = Mapping[str, Sequence[str]]

_MODIFIERS = ("ctrl", "shift", "alt", "super", "meta")
_KEY_NAMES = {key.value for key in Keys} | {"space"}
_SYNONYMS = {"esc": "escape", "comma": ",", " ": "space"}


class Keymap:
    """The keys of one screen's actions. A default key yields to the person's own use of it on that screen."""

    def __init__(self, actions: Sequence[Action], own: OwnKeys) -> None:
        self.actions = actions
        self._own = own
        self._taken = {key for action in actions for key in own.get(action.name, ())}

    def keys(self, action: Action) -> Sequence[str]:
        if action.name in self._own:
            return self._own[action.name]
        return [key for key in action.keys.split() if key not in self._taken]

    def actions_for(self, event: events.Key) -> list[Action]:
        names = {typed_character(event), *event.aliases}
        # An Enter that is typed before the app has taken the terminal arrives as a line feed.
        if event.key == "ctrl+j" and event.key not in self._taken:
            names.add("enter")
        return [action for action in self.actions if not names.isdisjoint(self.keys(action))]

    def labels(self, action: Action) -> list[str]:
        """The action's keys, as they are shown."""
        return [key if len(key) == 1 or key in ("enter", "tab") else format_key(key) for key in self.keys(action)]


def typed_character(event: events.Key) -> str | None:
    """The character that a key stands for, unless it is held with Alt or the like."""
    modified = "+" in event.key.removeprefix("shift+")
    return event.character if event.is_printable and not modified else None


def checked_keys(wanted: Mapping[str, str], screens: Sequence[Sequence[Action]], where: str) -> OwnKeys:
    """The [keys] of the settings, checked against the actions of each screen."""
    names = dict.fromkeys(action.name for actions in screens for action in actions)
    own = {}
    for typed_name, keys in wanted.items():
        name = typed_name.lower().replace("-", "_")
        if name not in names:
            raise UsageError(f"{where}: keys.{typed_name} is no action; choose from {', '.join(names)}")
        own[name] = [_checked_key(key.strip() or key, f"{where}: keys.{typed_name}") for key in keys.split(",")]
    for actions in screens:
        _refuse_clashes(own, actions, where)
    return own


def _refuse_clashes(own: OwnKeys, actions: Iterable[Action], where: str) -> None:
    on_screen = {action.name for action in actions}
    owners: dict[str, str] = {}
    for name in filter(on_screen.__contains__, own):
        for key in own[name]:
            other = owners.setdefault(key, name)
            if other != name:
                raise UsageError(f"{where}: keys.{name}: '{key}' is also your key of {other}; give one another key")


def _checked_key(typed: str, where: str) -> str:
    if len(typed) == 1:
        return _SYNONYMS.get(typed, typed)
    *modifiers, key = typed.lower().split("+")
    key = _SYNONYMS.get(key, key)
    is_key = len(key) == 1 or key in _KEY_NAMES
    if not is_key or any(modifier not in _MODIFIERS for modifier in modifiers):
        raise UsageError(f"{where}: '{typed}' is no key; write a character, or a name such as enter, f5 or ctrl+r")
    if modifiers and key == ",":
        key = "comma"
    return "+".join([*modifiers, key])
