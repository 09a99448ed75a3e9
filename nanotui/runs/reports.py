"""Reading the markers that other runs left."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dialects.values import epoch_seconds
from nanotui.folders import state_folder
from nanotui.runs.marker import Marker, Resumed, UnreadableMarker, markers_folder, now, read_marker
from nanotui.runs.run import remove_tree
from nanotui.text import one_line

_RETENTION_SECONDS = 7 * 86400
_LOCK_WAIT_SECONDS = 2


class RunReport(NamedTuple):
    """A line that tells the person what became of a run. One about a corrupt file or a folder has no `marker`."""

    message: str
    marker: Marker | None = None
    alive: bool = False

    @property
    def session(self) -> Resumed | None:
        return self.marker.session if self.marker else None


def list_runs() -> list[RunReport]:
    """A report on every marker, oldest first. It changes nothing."""
    markers, unreadable = _read_all()
    reports = [_report(marker) for marker in markers]
    reports += [_report_unreadable(path, problem) for path, problem in unreadable.items()]
    return reports


def live_sessions() -> dict[tuple[str, str], Marker]:
    """The markers of the runs that are resuming a session now, by that session's harness and id."""
    markers, _ = _read_all()
    live = {}
    for marker in markers:
        if marker.session and marker.state == "open" and marker.reported_at is None and marker.alive():
            live[marker.session.harness, marker.session.session_id] = marker
    return live


def report_unclean_exits() -> list[RunReport]:
    """Report each run that died and has not been reported yet, and mark it as reported. Old files are removed too."""
    markers, unreadable = _read_all()
    _remove_expired(markers)
    if not unreadable and not any(map(_needs_report, markers)):
        return []
    # Imported here because it is slow, and there is seldom anything to report.
    from filelock import FileLock, Timeout

    # The lock keeps two instances that start together from both reporting a run.
    lock = FileLock(state_folder() / "runs.lock", timeout=_LOCK_WAIT_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        return []
    except OSError:
        # Where no lock can be made, a report that may be repeated is better than none.
        return _report_and_mark()
    try:
        return _report_and_mark()
    finally:
        lock.release()


def _report_and_mark() -> list[RunReport]:
    markers, unreadable = _read_all()
    reports = []
    write_error = None
    for marker in markers:
        # A run may have removed its marker and ended since the marker was read.
        if _needs_report(marker) and marker.path.exists():
            reports.append(_report(marker))
            marker.reported_at = now()
            try:
                marker.write()
            except OSError as error:
                write_error = error
    for path, problem in unreadable.items():
        if isinstance(problem, UnreadableMarker):
            if problem.newer:
                continue
            # If it cannot be renamed, it is merely reported again.
            with suppress(OSError):
                path.rename(path.with_suffix(".corrupt"))
        reports.append(_report_unreadable(path, problem))
    if write_error:
        message = f"cannot write in {markers_folder()}: {write_error.strerror}; this will be reported again"
        reports.append(RunReport(message))
    return reports


def _needs_report(marker: Marker) -> bool:
    return marker.state != "held" and marker.reported_at is None and not marker.alive()


def _remove_expired(markers: list[Marker]) -> None:
    """Remove what was kept or reported long ago. What cannot be removed now is tried again at the next start."""
    cutoff = time.time() - _RETENTION_SECONDS
    for marker in markers:
        since = epoch_seconds(marker.started_at if marker.state == "held" else marker.reported_at)
        if since is not None and since < cutoff:
            with suppress(OSError):
                _remove_run(marker)
    with suppress(OSError):
        for path in markers_folder().iterdir():
            if path.suffix in (".corrupt", ".tmp") and path.lstat().st_mtime < cutoff:
                path.unlink()


def _remove_run(marker: Marker) -> None:
    if marker.scratch.is_symlink():
        marker.scratch.unlink()
    residue = remove_tree(marker.scratch)
    # The marker stays for as long as it is the only record of something left behind.
    if not residue:
        marker.path.unlink()


def _read_all() -> tuple[list[Marker], dict[Path, UnreadableMarker | OSError]]:
    """The markers, oldest first, and what is wrong with each file that could not be read."""
    markers: list[Marker] = []
    unreadable: dict[Path, UnreadableMarker | OSError] = {}
    try:
        paths = sorted(path for path in markers_folder().iterdir() if path.suffix == ".json")
    except (FileNotFoundError, NotADirectoryError):
        return [], {}
    except OSError as error:
        return [], {markers_folder(): error}
    for path in paths:
        try:
            markers.append(read_marker(path))
        except FileNotFoundError:
            # Its run has just ended.
            continue
        except (UnreadableMarker, OSError) as error:
            unreadable[path] = error
    return sorted(markers, key=lambda marker: marker.started_at), unreadable


def _report(marker: Marker) -> RunReport:
    alive = marker.alive()
    what = marker.command or "a run"
    if marker.session:
        what += f" of {marker.session.harness} session {marker.session.session_id}"
    return RunReport(one_line(f"run {marker.run} ({what}) {marker.outcome(alive=alive)}", 1000), marker, alive)


def _report_unreadable(path: Path, problem: UnreadableMarker | OSError) -> RunReport:
    reason = problem.strerror if isinstance(problem, OSError) else problem
    return RunReport(one_line(f"cannot read the run marker {path}: {reason}", 1000))
