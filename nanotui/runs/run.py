"""One run, from its marker to its teardown."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from nanotui.runs.marker import Marker, Residue, Resumed, markers_folder, now, process_start

_RESIDUE_RECORDED = 100


class Run:
    """A context manager. Trouble with the state folder goes to `warn`, as does word of kept files, and stops nothing.

    `teardown_wired` is false for a run that means to replace its process. `NANOTUI_KEEP` also sets `keep`.
    """

    def __init__(
        self,
        command: str,
        *,
        teardown_wired: bool,
        warn: Callable[[str], None],
        keep: bool = False,
        session: Resumed | None = None,
    ) -> None:
        self.id = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"
        self.keep = keep or os.environ.get("NANOTUI_KEEP", "").lower() not in ("", "0", "false", "no", "off")
        self._warn = warn
        self._unwritable = False
        self._marker = Marker(self.id, os.getpid(), now(), teardown_wired, command=command, session=session)
        self._marker.process_start = process_start(os.getpid())

    def __enter__(self) -> Run:
        self._record()
        return self

    @cached_property
    def scratch(self) -> Path:
        """A private folder, made on first use."""
        try:
            self._marker.scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            return Path(tempfile.mkdtemp(prefix=f"nanotui-{self.id}-"))
        return self._marker.scratch

    def resumes(self, session: Resumed) -> None:
        """Name the session, for a run that has first had to make it."""
        self._marker.session = session
        self._record()

    def __exit__(self, *_: object) -> None:
        marker = self._marker
        marker.state = "partial"
        self._record()
        if self.keep:
            marker.state = "held"
            self._record()
            self._warn(f"run {self.id} kept its scratch files in {self.scratch}")
        elif "scratch" in vars(self) and (residue := remove_tree(self.scratch)):
            marker.residue = residue[:_RESIDUE_RECORDED]
            self._record()
        else:
            try:
                marker.path.unlink(missing_ok=True)
            except OSError as error:
                self._complain(error)

    def _record(self) -> None:
        try:
            self._marker.write()
        except OSError as error:
            self._complain(error)

    def _complain(self, error: OSError) -> None:
        if not self._unwritable:
            self._warn(f"cannot write a run marker in {markers_folder()}: {error.strerror}; going on without one")
        self._unwritable = True


def remove_tree(folder: Path) -> list[Residue]:
    """What stays, without the folders that stay only because of it. Links are removed, never followed."""
    residue: list[Residue] = []

    def note(_: object, path: str, raised: tuple[object, BaseException, object]) -> None:
        error = raised[1]
        explained = residue and Path(residue[-1].path).is_relative_to(path)
        if not isinstance(error, FileNotFoundError) and not explained:
            residue.append(Residue(os.fspath(path), getattr(error, "strerror", None) or str(error)))

    shutil.rmtree(folder, onerror=note)
    return residue
