"""What the harness asks the person, and which of it is still open."""

from __future__ import annotations

from dialects.events import Json
from dialects.resuming import Facts
from dialects.values import string

_SUBJECT_LENGTH = 80


class Questions:
    """Keeps `facts.waiting_for` at the latest open question."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._open: dict[str, str] = {}

    def ask(self, key: str, question: str) -> None:
        self._facts.waiting_for = self._open[key] = question

    def answer(self, key: str) -> str | None:
        question = self._open.pop(key, None)
        self._facts.waiting_for = next(reversed(self._open.values()), None)
        return question

    def drop(self) -> None:
        self._open.clear()
        self._facts.waiting_for = None


def permission_asked(request: Json) -> str:
    """What a permission request is for, in full: `run rm -r build`."""
    match request:
        case {"fullCommandText": str(command)}:
            return f"run {command}"
        case {"fileName": str(path)}:
            return f"write {path}"
        case {"kind": "read", "path": str(path)}:
            return f"read {path}"
        case {"url": str(url)}:
            return f"fetch {url}"
        case {"toolName": str(tool)}:
            return f"use {tool}"
        case _:
            return f"use {string(request.get('kind')) or 'a tool'}"


def permission_label(request: Json) -> str:
    return " ".join(f"permission to {permission_asked(request)[:_SUBJECT_LENGTH]}".split())
