"""How `resume` and `check` word a warning about resuming."""

from __future__ import annotations

from nanotui.resume.checks import ResumeWarning
from nanotui.resume.plan import Plan

_OPTIONS = {
    "prompt": "Give one with --prompt TEXT.",
    "cwd": "Name a folder with --cwd FOLDER.",
    "repair": "Resume a repaired copy with --repair.",
    "at": "Name one with --at EVENT.",
}


def worded(warning: ResumeWarning, plan: Plan) -> str:
    """A warning with the option that answers it."""
    if warning.choice == "transport":
        other = next(transport for transport in plan.transports if transport != plan.shim.transport)
        return f"{warning.message} (--transport {other} is the other way.)"
    if warning.choice is not None:
        return f"{warning.message} {_OPTIONS[warning.choice]}"
    return warning.message
