"""Looking at the panes of tmux. Nothing here changes one."""

from __future__ import annotations

import os
import time
from typing import NamedTuple

_TIMEOUT_SECONDS = 1.0
# A server that does not answer is left alone for this long, so that it does not hold up every look.
_REST_SECONDS = 15.0
_ANSWERS_KEPT = 200
_PANE_FORMAT = "#{pane_id} #{pane_pid} #{pane_tty} #{alternate_on} #{history_size} #{history_limit} #{pane_title}"
_SCROLLBACK_LINES = 2000

# By socket and command: when it was asked, in epoch seconds, and the answer. Each question costs a process.
_answers: dict[tuple[str, ...], tuple[float, str]] = {}
_resting_until: dict[str, float] = {}


class Pane(NamedTuple):
    """A pane's id, such as `%3`, and the socket of the server that has it."""

    id: str
    socket: str


class PaneView(NamedTuple):
    """A pane as it was at one look. `pid` is that of the program that it was opened with."""

    pane: Pane
    pid: int
    terminal: str
    title: str
    # Whether `screen_and_scrollback` holds all that has been printed since the pane was last cleared.
    has_lost_nothing: bool

    def is_drawn_on(self) -> bool:
        """Whether a program has taken the terminal over, as one with a screen of its own does."""
        # Imported here because Windows lacks it.
        import termios

        try:
            descriptor = os.open(self.terminal, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        except OSError:
            return False
        try:
            local_modes = termios.tcgetattr(descriptor)[3]
        except termios.error:
            return False
        finally:
            os.close(descriptor)
        return not local_modes & termios.ICANON

    def screen(self, not_before: float) -> str:
        return _ask(self.pane.socket, ("capture-pane", "-p", "-t", self.pane.id), not_before)

    def screen_and_scrollback(self, not_before: float) -> str:
        command = ("capture-pane", "-p", "-t", self.pane.id, "-S", f"-{_SCROLLBACK_LINES}")
        return _ask(self.pane.socket, command, not_before)


def socket_in(variable: str | None) -> str | None:
    """The socket that a value of `TMUX` names. The server's pid and a number follow it."""
    socket = (variable or "").rsplit(",", 2)[0]
    return socket if os.path.isabs(socket) else None


def view_of(pane: Pane, not_before: float) -> PaneView | None:
    """An answer that the server gave since `not_before`, in epoch seconds, is used again."""
    for line in _ask(pane.socket, ("list-panes", "-a", "-F", _PANE_FORMAT), not_before).split("\n"):
        match line.split(" ", 6):
            case [pane.id, pid, terminal, alternate, lines, limit, title] if f"{pid}{lines}{limit}".isdecimal():
                # A full scrollback loses a tenth of its lines at a time.
                has_room = int(lines) < 0.9 * min(int(limit), _SCROLLBACK_LINES)
                return PaneView(pane, int(pid), terminal, title, has_lost_nothing=alternate == "0" and has_room)
    return None


def _ask(socket: str, command: tuple[str, ...], not_before: float) -> str:
    """What a command prints. Nothing if there is no tmux, or its server does not answer."""
    key = (socket, *command)
    now = time.time()
    asked_at, answer = _answers.get(key, (0.0, ""))
    if not_before <= asked_at <= now or now < _resting_until.get(socket, 0):
        return answer
    # Imported here because it is slow, and most lists have no pane to ask about.
    import subprocess

    try:
        # Without -u, a title's symbols turn into underscores where the locale is not UTF-8.
        done = subprocess.run(
            ["tmux", "-u", "-S", socket, *command],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        # On a busy machine, the last answer is nearer the truth than none.
        _resting_until[socket] = now + _REST_SECONDS
        return answer
    except OSError:
        return ""
    answer = done.stdout.decode(errors="replace")
    if len(_answers) > _ANSWERS_KEPT:
        _answers.clear()
    _answers[key] = (now, answer)
    return answer
