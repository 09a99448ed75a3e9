"""One marker: its fields, its file, and what it says became of its run."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from dialects.events import Json
from dialects.values import epoch_seconds
from nanotui.folders import state_folder
from nanotui.text import json_line, plural

FORMAT_VERSION = 1
_SIZE_LIMIT = 1 << 20
# A process's start time is derived from the boot time, which is only known to about a second.
_CLOCK_SLACK = 2.0


class Resumed(NamedTuple):
    """The session that a run resumes. `path` and `key` are its address, to open it again."""

    harness: str
    session_id: str
    path: str | None
    key: str = ""


class Residue(NamedTuple):
    path: str
    reason: str


class UnreadableMarker(Exception):
    """`newer` means that a later release wrote it, so that it is not ours to touch."""

    def __init__(self, reason: str, *, newer: bool = False) -> None:
        super().__init__(reason)
        self.newer = newer


@dataclass(slots=True)
class Marker:
    """`process_start` is in seconds after boot, which tells the process from a later one with the same pid."""

    run: str
    pid: int
    started_at: str
    teardown_wired: bool
    state: Literal["open", "partial", "held"] = "open"
    residue: list[Residue] = field(default_factory=list)
    reported_at: str | None = None
    command: str | None = None
    session: Resumed | None = None
    process_start: float | None = None

    @property
    def path(self) -> Path:
        return markers_folder() / f"{self.run}.json"

    @property
    def scratch(self) -> Path:
        return state_folder() / "scratch" / self.run

    def alive(self) -> bool:
        import psutil

        try:
            process = psutil.Process(self.pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return False
            if self.process_start is not None:
                return abs(process_start(self.pid) - self.process_start) < 0.005
            return process.create_time() <= (epoch_seconds(self.started_at) or 0) + _CLOCK_SLACK
        except (psutil.Error, ValueError, OverflowError):
            return False

    def outcome(self, *, alive: bool) -> str:
        """Names a cause only where the marker is evidence of one."""
        if self.state == "held":
            return f"kept its scratch files on purpose, in {self.scratch}"
        if self.residue:
            path, reason = self.residue[0]
            return f"finished its teardown but could not remove {plural(len(self.residue), 'path')}: {path} ({reason})"
        if alive:
            return "is running" if self.state == "open" else "is tearing down"
        if not self.teardown_wired:
            return "handed its process over for good, so no teardown was arranged"
        return "ended before its teardown began" if self.state == "open" else "began its teardown but did not finish it"

    def to_json(self) -> Json:
        session = self.session
        return {
            "version": FORMAT_VERSION,
            "run": self.run,
            "pid": self.pid,
            "processStart": self.process_start,
            "startedAt": self.started_at,
            "state": self.state,
            "residue": [left._asdict() for left in self.residue],
            "reportedAt": self.reported_at,
            "teardownWired": self.teardown_wired,
            "command": self.command,
            "session": session and dict(zip(("harness", "sessionId", "path", "key"), session, strict=True)),
        }

    def write(self) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self.path.with_suffix(".tmp")
        try:
            with draft.open("wb") as file:
                file.write(json_line(self.to_json()))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)


def markers_folder() -> Path:
    return state_folder() / "runs"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def process_start(pid: int) -> float:
    import psutil

    return float(round(psutil.Process(pid).create_time() - psutil.boot_time(), 2))


def read_marker(path: Path) -> Marker:
    """The file's name is the run's id, so nothing inside a marker chooses a path to write or remove."""
    if path.stem.startswith(".") or (path.exists() and not path.is_file()):
        raise UnreadableMarker("it is not a marker file")
    with path.open("rb") as file:
        try:
            data = json.loads(file.read(_SIZE_LIMIT))
        except (ValueError, RecursionError):
            raise UnreadableMarker("it is not JSON") from None
    match data:
        case {"version": int(version)} if version > FORMAT_VERSION:
            raise UnreadableMarker(f"a later release wrote it, in format {version}", newer=True)
        case {
            "pid": int(pid),
            "startedAt": str(started),
            "state": "open" | "partial" | "held",
            "teardownWired": bool(wired),
        } if epoch_seconds(started) is not None:
            marker = Marker(path.stem, pid, started, wired, data["state"])
        case _:
            raise UnreadableMarker("it lacks a valid pid, startedAt, state or teardownWired")
    for name, value in data.items():
        match name, value:
            case "reportedAt", str():
                marker.reported_at = value
            case "command", str():
                marker.command = value
            case "processStart", float():
                marker.process_start = value
            case "session", {"harness": str(harness), "sessionId": str(id_), "path": str() | None, "key": str(key)}:
                marker.session = Resumed(harness, id_, value["path"], key)
            case "residue", list():
                entries = (left for left in value if isinstance(left, dict))
                marker.residue = [Residue(str(left.get("path")), str(left.get("reason"))) for left in entries]
    return marker
