"""Actions: what a key can ask for. Help, the palette, the footer and the settings all work from these.

An action is declared in the file of the part that handles it. Only those that several files need are here.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import IntEnum
from inspect import isfunction
from typing import Any, NamedTuple, TypeVar

Method = TypeVar("Method", bound=Callable[..., object])

# The headings of the help, in their order.
GROUPS = ("Moving", "Panes", "Views", "Replay", "Profile", "Files", "Details", "Session", "List", "Simulation", "App")


class Action(NamedTuple):
    """Something that the person can do with a key."""

    # Its name under [keys] in the settings, which never changes once it is released.
    name: str
    # Its default keys, with blanks between them.
    keys: str
    # A word or two for the footer and for help. Actions of a group that have the same label share a row of help.
    label: str
    description: str
    group: str


class Handler(NamedTuple):
    """A method that carries out an action."""

    action: Action
    method: str
    anywhere: bool


_handlers: dict[type[Any], list[Handler]] = {}


def handles(*actions: Action, anywhere: bool = False) -> Callable[[Method], Method]:
    """Marks a method as the handler of `actions`.

    A panel's handler acts while the panel has the focus or, with `anywhere`, wherever the focus is. A handler that
    returns False passes the key on. One that is async keeps later keys waiting: see `InputQueue`.
    """

    def mark(method: Method) -> Method:
        vars(method)["handlers"] = [Handler(action, method.__name__, anywhere) for action in actions]
        return method

    return mark


def handlers_of(owner: type[Any]) -> list[Handler]:
    """The handlers of a class in the order of its source, its own before those that it inherits."""
    if owner not in _handlers:
        members = (member for ancestor in owner.__mro__ for member in vars(ancestor).values())
        methods = filter(isfunction, members)
        _handlers[owner] = [handler for method in methods for handler in getattr(method, "handlers", ())]
    return _handlers[owner]


def actions_of(owners: Iterable[type[Any]]) -> list[Action]:
    return list(dict.fromkeys(handler.action for owner in owners for handler in handlers_of(owner)))


class Rank(IntEnum):
    """How early a hint comes in the footer, which shows as many as fit."""

    FIRST = 0
    EARLY = 1
    USUAL = 2
    LATE = 3
    LAST = 4


class Hint(NamedTuple):
    """An entry of the footer. A click on it runs the first of its actions."""

    actions: tuple[Action, ...]
    label: str
    rank: Rank


def hint(*actions: Action, label: str | None = None, rank: Rank = Rank.USUAL) -> Hint:
    return Hint(actions, label or actions[0].label, rank)


DOWN = Action("down", "j down", "move", "Move down", "Moving")
UP = Action("up", "k up", "move", "Move up", "Moving")
FIRST = Action("first", "g home", "top, end", "Go to the first row", "Moving")
LAST = Action("last", "G end", "top, end", "Go to the last row", "Moving")
PAGE_DOWN = Action("page_down", "pagedown ctrl+f", "page", "Move a page down", "Moving")
PAGE_UP = Action("page_up", "pageup ctrl+b", "page", "Move a page up", "Moving")

FOLD = Action("fold", "h left", "fold", "Fold the row, or go to the one that holds it", "Panes")
UNFOLD = Action("unfold", "l right", "fold", "Unfold the row", "Panes")
NEXT_PANE = Action("next_pane", "tab", "pane", "Go to the next pane", "Panes")
PREVIOUS_PANE = Action("previous_pane", "shift+tab", "pane", "Go to the previous pane", "Panes")
OPEN = Action("open", "enter", "open", "Open what is selected", "Panes")
BACK = Action("back", "escape", "back", "Clear a search or filter, or go back", "Panes")
ZOOM = Action("zoom", "z", "zoom", "Maximise the pane, or restore it", "Panes")
SEARCH = Action("search", "/", "search", "Search this session or, in the list, all sessions", "Panes")
COPY = Action("copy", "y", "copy", "Copy the text, the resume command or the simulation's command", "Details")
COMPARE = Action("compare", "d", "compare", "Compare with its source or a copy, or with the recording", "Session")
SKIPPED = Action("skipped", "i", "skipped", "Show skipped files and records of unknown types", "Session")
SCOPE = Action("scope", "p", "this project", "List only this project's sessions, or all", "List")

HELP = Action("help", "?", "help", "Show all keys", "App")
QUIT = Action("quit", "q ctrl+c", "quit", "Quit", "App")

# The keys of dialogs and of a line that is being typed. The settings do not change them.
ACCEPT = Action("accept", "enter", "accept", "Accept", "App")
CANCEL = Action("cancel", "escape q ctrl+c", "cancel", "Cancel", "App")
