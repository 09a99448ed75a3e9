"""Where a session came from.

nanotui keeps a small file for each session that it writes, since most formats have no place for the source, and none
has one for the reason. Nothing else holds these facts, so they lie in the state folder and not in the cache.
Since each session has its own file, two instances of nanotui never write the same one.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from dialects.events import Json
from dialects.resuming import Facts
from dialects.values import string
from nanotui.documents import parse_json, read_text, write_json
from nanotui.errors import UsageError
from nanotui.folders import state_folder

FORMAT_VERSION = 1


class Lineage(NamedTuple):
    """The session that another was made from, and why."""

    harness: str
    session_id: str
    # A few words for the list, such as "retry from #12".
    label: str
    # The source's last event that the new session holds, and what the app calls it after `#`. None if not known.
    event_id: str | None = None
    number: str | None = None
    # Where the source lay, so that it can be opened without a search. `key` names it within a database.
    path: str | None = None
    key: str = ""

    @property
    def identity(self) -> tuple[str, str]:
        """That of the source."""
        return self.harness, self.session_id

    def to_json(self) -> Json:
        source = {
            "harness": self.harness,
            "sessionId": self.session_id,
            "eventId": self.event_id,
            "number": self.number,
            "path": self.path,
            "key": self.key,
        }
        return {"version": FORMAT_VERSION, "label": self.label, "source": source}


def origin_of(harness: str, facts: Facts, recorded: Lineage | None) -> Lineage | None:
    """Where a session came from, whether nanotui wrote it or its harness forked it."""
    if recorded is None and facts.forked_from is not None:
        return Lineage(harness, facts.forked_from, "fork")
    return recorded


class Lineages:
    """The recorded lineages, for looking up many sessions. Only a session that has one costs a reading."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._read: dict[str, Lineage | None] = {}
        self.refresh()

    def refresh(self) -> None:
        """Take up those that have been recorded since."""
        with suppress(OSError):
            self._names = set(os.listdir(_folder()))

    def of(self, harness: str, session_id: str) -> Lineage | None:
        if not self._names:
            return None
        name = _file_name(harness, session_id)
        if name in self._names and name not in self._read:
            self._read[name] = _read(_folder() / name)
        return self._read.get(name)


@contextmanager
def recorded(harness: str, session_id: str, lineage: Lineage, warn: Callable[[str], None]) -> Iterator[None]:
    """Records the lineage of the session that the block writes, and takes it back if the block fails.

    It comes first, so that a list which sees the new session also sees where it belongs. The session is of use
    without it, so a failure to record it is only told to `warn`.
    """
    path = _folder() / _file_name(harness, session_id)
    with ExitStack() as undo:
        try:
            write_json(path, lineage.to_json() | {"harness": harness, "sessionId": session_id})
            undo.callback(path.unlink, missing_ok=True)
        except OSError as error:
            warn(f"cannot record where the new session came from: {path.parent}: {error.strerror}")
        yield
        undo.pop_all()


def _folder() -> Path:
    return state_folder() / "lineage"


def _file_name(harness: str, session_id: str) -> str:
    return quote(f"{harness}.{session_id}.json", safe="", errors="replace")


def _read(path: Path) -> Lineage | None:
    """None for a file that is damaged or in a later format: its session is then listed like any other."""
    try:
        data = parse_json(read_text(path, "lineage"))
    except (UsageError, ValueError, RecursionError):
        return None
    match data:
        case {
            "version": int(version),
            "label": str(label),
            "source": {"harness": str(harness), "sessionId": str(session_id), **source},
        } if version <= FORMAT_VERSION:
            return Lineage(
                harness,
                session_id,
                label,
                event_id=string(source.get("eventId")),
                number=string(source.get("number")),
                path=string(source.get("path")),
                key=string(source.get("key")) or "",
            )
        case _:
            return None
