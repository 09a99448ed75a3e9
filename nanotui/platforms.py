"""Refusing work that this operating system cannot do."""

import signal

from nanotui.errors import UsageError


def is_posix() -> bool:
    return hasattr(signal, "SIGHUP")


def require_posix(what: str, advice: str) -> None:
    """Raise `UsageError` on Windows, which lacks the signals and terminal modes that control another program."""
    if not is_posix():
        raise UsageError(f"{what} needs Linux, macOS or WSL; {advice}")
