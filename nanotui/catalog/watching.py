"""The system's word that something under the roots has changed. It is only a hint, and may never come."""

from __future__ import annotations

import asyncio
import os
import stat
from collections.abc import Callable
from pathlib import Path

_STEP_MILLISECONDS = 10
_DEBOUNCE_MILLISECONDS = 50

# A real folder to watch, its inode, whether at any depth, and the root that it is watched for.
Target = tuple[str, int, bool, str]


def targets_of(roots: list[Path]) -> list[Target]:
    """A watch on a file goes silent once that is replaced, so its folder is watched. A missing root has none."""
    targets = []
    for root in roots:
        try:
            is_folder = stat.S_ISDIR(root.stat().st_mode)
            folder = os.path.realpath(root if is_folder else root.parent)
            targets.append((folder, os.stat(folder).st_ino, is_folder, str(root)))
        except OSError:
            continue
    return targets


class Watcher:
    """`hinted` gets paths spelled as under their root. `failed` means that the system refused, as at its limits."""

    def __init__(self, hinted: Callable[[set[str]], None]) -> None:
        self.failed = False
        self._hinted = hinted
        self._targets: list[Target] | None = None
        self._tasks: list[asyncio.Task[None]] = []

    async def watch(self, targets: list[Target]) -> bool:
        """True if that began a new watch, before which anything may have happened."""
        if targets == self._targets:
            return False
        await self.stop()
        self._targets, self.failed = targets, False
        groups = ([target for target in targets if target[2] is deep] for deep in (True, False))
        self._tasks = [asyncio.create_task(self._listen(group)) for group in groups if group]
        await asyncio.sleep(0)
        return True

    async def stop(self) -> None:
        tasks, self._tasks = self._tasks, []
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _listen(self, targets: list[Target]) -> None:
        from watchfiles import Change, awatch

        folders = {folder for folder, *_ in targets}
        try:
            async for changes in awatch(
                *folders,
                watch_filter=None,
                step=_STEP_MILLISECONDS,
                debounce=_DEBOUNCE_MILLISECONDS,
                recursive=targets[0][2],
                force_polling=False,
                ignore_permission_denied=False,
            ):
                # A folder that is made again may get the same inode.
                if any(change == Change.deleted and path in folders for change, path in changes):
                    self._targets = None
                paths = {spelled for _, path in changes for target in targets if (spelled := _under(target, path))}
                if paths:
                    self._hinted(paths)
        except (OSError, RuntimeError):
            self.failed = True


def _under(target: Target, path: str) -> str | None:
    folder, _, deep, root = target
    if deep:
        inside = os.path.join(folder, "")
        return root if path == folder else os.path.join(root, path[len(inside) :]) if path.startswith(inside) else None
    file = os.path.join(folder, os.path.basename(root))
    return root + path[len(file) :] if path in (file, f"{file}-wal") else None
