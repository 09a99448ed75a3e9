"""Every action and its keys: the one table behind bindings, the footer, the help and the palette."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.keys import Keys, format_key

from nanotui.errors import UsageError


class Action(NamedTuple):
    keys: str
    short: str
    description: str


GROUPS: dict[str, dict[str, Action]] = {
    "Moving": {
        "down": Action("j,down", "down", "Move down"),
        "up": Action("k,up", "up", "Move up"),
        "first": Action("g,home", "first", "Go to the first row"),
        "last": Action("G,end", "last", "Go to the last row"),
        "page_down": Action("pagedown,ctrl+f", "page", "Move a page down"),
        "page_up": Action("pageup,ctrl+b", "page", "Move a page up"),
    },
    "Panes": {
        "fold": Action("h,left", "fold", "Fold the row, or go to the one that holds it"),
        "unfold": Action("l,right", "unfold", "Unfold the row"),
        "next_pane": Action("tab", "pane", "Go to the next pane"),
        "previous_pane": Action("shift+tab", "pane", "Go to the previous pane"),
        "open": Action("enter", "open", "Open what is selected"),
        "back": Action("escape", "back", "Clear a search or filter, or go back"),
        "zoom": Action("z", "zoom", "Maximise the pane, or restore it"),
        "search": Action("/", "search", "Search this session or, in the list, all sessions"),
        "filter": Action("F", "filter", "Show only faults, the conversation or one tool"),
    },
    "Replay": {
        "step_forward": Action(".", "step", "Step forward"),
        "step_back": Action("comma", "step", "Step back"),
        "next_fault": Action("n", "fault", "Go to the next fault, or match"),
        "previous_fault": Action("N", "fault", "Go to the previous fault, or match"),
        "next_turn": Action("]", "turn", "Go to the next turn"),
        "previous_turn": Action("[", "turn", "Go to the previous turn"),
        "cause": Action("c", "cause", "Go to the cause, and light the path to it"),
        "go_to": Action(":", "go to", "Go to an event by its number"),
        "play": Action("space", "play", "Play or pause"),
        "faster": Action("+,=", "speed", "Play faster"),
        "slower": Action("-", "speed", "Play slower"),
        "follow": Action("f", "follow", "Follow the live end"),
    },
    "Payloads": {
        "raw": Action("v", "raw", "Show the raw record, or the details again"),
        "pager": Action("o", "pager", "Open the details or raw record in $PAGER"),
        "editor": Action("e", "editor", "Open the details or raw record in $EDITOR"),
        "copy": Action("y", "copy", "Copy the text, the resume command or the simulation's command"),
    },
    "Session": {
        "resume": Action("r", "resume", "Resume the session in its harness"),
        "resume_here": Action("R", "resume here", "Resume a copy that ends at the selected event"),
        "simulate": Action("s", "simulate", "Simulate faults in this session"),
        "skipped": Action("i", "skipped", "Show skipped files and records of unknown types"),
        "runs": Action("u", "runs", "Show run markers"),
    },
    "List": {
        "sort": Action("a", "attention first", "Sort by need of attention, or by age"),
        "bell": Action("b", "bell", "Ring the bell when a session fails or starts waiting, or stop"),
    },
    "Simulation": {
        "next_seed": Action(">", "seed", "Try the next seed"),
        "previous_seed": Action("<", "seed", "Try the previous seed"),
        "type_seed": Action("#", "type seed", "Type a seed"),
        "add_fault": Action("a", "add fault", "Add a fault to the table"),
        "probability": Action("p", "probability", "Change the selected fault's probability"),
        "switch": Action("x", "on/off", "Switch the selected fault or injection off, or on"),
        "compare": Action("d", "compare", "Compare with the recording, at the first difference"),
        "save": Action("w", "save", "Save the scenario"),
    },
    "App": {
        "help": Action("?", "help", "Show all keys"),
        "command_palette": Action("ctrl+p", "commands", "Find an action by name"),
        "switch_theme": Action("T", "theme", "Switch between the dark and light themes"),
        "suspend_process": Action("ctrl+z", "suspend", "Suspend to the shell"),
        "quit": Action("q,ctrl+c", "quit", "Quit"),
    },
}
ACTIONS = {name: action for group in GROUPS.values() for name, action in group.items()}

_MODIFIERS = ("ctrl", "shift", "alt", "super", "meta")
_KEY_NAMES = {key.value for key in Keys} | {"comma", "space"}


def bindings(*groups: str) -> list[BindingType]:
    """Each binding's id is its action's name, which is what the settings remap.

    Priority makes keys act in the order they are typed, even when one of them moves the focus.
    """
    return [
        Binding(action.keys, name, action.description, id=name, priority=group != "App")
        for group in groups
        for name, action in GROUPS[group].items()
    ]


def checked_keymap(wanted: Mapping[str, str], where: str) -> dict[str, str]:
    keymap = {}
    for typed_name, keys in wanted.items():
        name = typed_name.lower().replace("-", "_")
        if name not in ACTIONS:
            raise UsageError(f"{where}: keys.{typed_name} is no action; choose from {', '.join(ACTIONS)}")
        parts = ["comma"] if keys == "," else [key.strip() for key in keys.split(",")]
        keymap[name] = ",".join(_checked_key(key, f"{where}: keys.{typed_name}") for key in parts)
    for name, keys in keymap.items():
        for other, action in ACTIONS.items():
            shared = set(keys.split(",")) & set(keymap.get(other, action.keys).split(","))
            if shared and other != name and _on_one_screen(name, other):
                raise UsageError(f"{where}: keys.{name}: '{min(shared)}' is the key of {other}; give that another")
    return keymap


def _on_one_screen(*names: str) -> bool:
    simulated = any(name in GROUPS["Simulation"] for name in names)
    return not (simulated and any(name in GROUPS["Session"] | GROUPS["List"] for name in names))


def _checked_key(typed: str, where: str) -> str:
    if len(typed) == 1:
        return typed
    *modifiers, key = typed.lower().split("+")
    key = "escape" if key == "esc" else key
    if not (all(modifier in _MODIFIERS for modifier in modifiers) and (len(key) == 1 or key in _KEY_NAMES)):
        raise UsageError(f"{where}: '{typed}' is no key; write a character, or a name such as enter, f5 or ctrl+r")
    return "+".join([*modifiers, key])


def key_labels(name: str, keymap: Mapping[str, str]) -> list[str]:
    keys = keymap.get(name, ACTIONS[name].keys).split(",")
    return [key if len(key) == 1 or key in ("enter", "tab") else format_key(key) for key in keys]
