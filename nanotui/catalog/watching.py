"""The system's word that something under the roots has changed. It is only a hint, and may never come."""

from __future__ import annotations

import asyncio
import os
import stat
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

_STEP_MILLISECONDS = 10
_DEBOUNCE_MILLISECONDS = 50


class Target(NamedTuple):
    """A real folder that is watched for the sake of a root."""

    folder: str
    # Tells a folder from one that has taken its place.
    inode: int
    # False where the root is one file in the folder.
    recursive: bool
    root: str

    def spelled(self, path: str) -> str | None:
        """A real `path` as it is spelled under the root, or None if it is no concern of the root's."""
        if not self.recursive:
            file = os.path.join(self.folder, os.path.basename(self.root))
            return self.root + path.removeprefix(file) if path in (file, f"{file}-wal") else None
        if path == self.folder:
            return self.root
        inside = os.path.join(self.folder, "")
        return os.path.join(self.root, path.removeprefix(inside)) if path.startswith(inside) else None


def targets_of(roots: list[Path]) -> list[Target]:
    """A watch on a file goes silent once that is replaced, so its folder is watched. A missing root has none."""
    targets = []
    for root in roots:
        try:
            is_folder = stat.S_ISDIR(root.stat().st_mode)
            folder = os.path.realpath(root if is_folder else root.parent)
            targets.append(Target(folder, os.stat(folder).st_ino, is_folder, str(root)))
        except OSError:
            continue
    return targets


class Watcher:
    """Listens to the system, and calls `hinted` with the changed paths, spelled as under their root."""

    def __init__(self, hinted: Callable[[set[str]], None]) -> None:
        # True if the system refused, as at its limits.
        self.failed = False
        self._hinted = hinted
        self._targets: list[Target] | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self._stopping = threading.Event()

    async def watch(self, targets: list[Target]) -> bool:
        """True if that began a new watch, before which anything may have happened."""
        for task in self._tasks:
            if task.done():
                # Raises what ended it, which would be a bug.
                task.result()
        if targets == self._targets:
            return False
        await self.stop()
        self._targets = targets
        self.failed = False
        groups = ([target for target in targets if target.recursive is deep] for deep in (True, False))
        self._stopping = threading.Event()
        self._tasks = [asyncio.create_task(self._listen(group, self._stopping)) for group in groups if group]
        await asyncio.sleep(0)
        return True

    async def stop(self) -> None:
        tasks = self._tasks
        self._tasks = []
        # Cancelling alone waits for the thread that listens, which would look up only after five seconds.
        self._stopping.set()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _listen(self, targets: list[Target], stopping: threading.Event) -> None:
        from watchfiles import Change, awatch

        folders = {target.folder for target in targets}
        try:
            async for changes in awatch(
                *folders,
                watch_filter=None,
                step=_STEP_MILLISECONDS,
                debounce=_DEBOUNCE_MILLISECONDS,
                stop_event=stopping,
                recursive=targets[0].recursive,
                force_polling=False,
                ignore_permission_denied=False,
            ):
                # A folder that is made again may get the same inode.
                if any(change == Change.deleted and path in folders for change, path in changes):
                    self._targets = None
                spellings = (target.spelled(path) for _, path in changes for target in targets)
                if paths := set(filter(None, spellings)):
                    self._hinted(paths)
        except (OSError, RuntimeError):
            self.failed = True
