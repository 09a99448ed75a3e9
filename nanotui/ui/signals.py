"""How the app answers signals. Windows has none of these, nor such handlers."""

from __future__ import annotations

import asyncio
import signal
from types import FrameType

from textual.app import App


def exit_on_signals(app: App[int]) -> None:
    """End in good order when asked to, and when the terminal closes."""
    loop = asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, app.exit, 128 + number)


def continue_only_after_a_stop(app: App[int]) -> None:
    """Keep SIGCONT from Textual unless Ctrl-Z has stopped the app. Call it once the app has taken the terminal.

    Textual starts a reader of the keys at each SIGCONT, and a terminal that closes sends one too. A second reader
    is never ended, so the process would stay, and spin on the closed terminal.
    """
    stop = signal.getsignal(signal.SIGTSTP)
    go_on = signal.signal(signal.SIGCONT, signal.SIG_DFL)

    def on_stop(number: int, frame: FrameType | None) -> None:
        assert callable(stop)
        signal.signal(signal.SIGCONT, go_on)
        stop(number, frame)

    signal.signal(signal.SIGTSTP, on_stop)
    app.app_resume_signal.subscribe(app, lambda _: signal.signal(signal.SIGCONT, signal.SIG_DFL), immediate=True)
