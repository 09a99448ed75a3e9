"""Putting a new session on disk."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from dialects.resuming import Fork, NewFile
from nanotui.errors import UsageError
from nanotui.sources.chunks import zstd


def write_fork(fork: Fork, original: Path, scratch: Path, homes: Sequence[Path] = ()) -> None:
    """Each file appears whole, with the original's permissions. If one cannot be written, none stays.

    The fork's root must be above the original, or be one of the harness's `homes`.
    """
    root, scratch = fork.root.resolve(), scratch.resolve()
    beside = any(root == folder.resolve() for folder in (*original.parents, *homes))
    for file in fork.files:
        path = file.path.resolve()
        if not (path.is_relative_to(scratch) or (beside and path.is_relative_to(root))):
            raise UsageError(f"{file.path} is outside the folder of the harness's sessions, so it is not written")
    file_mode, folder_mode = (stat.S_IMODE(path.stat().st_mode) for path in (original, original.parent))
    with ExitStack() as undo:
        for file in fork.files:
            for folder in reversed([parent for parent in file.path.parents if not parent.exists()]):
                folder.mkdir(mode=0o700)
                undo.callback(_remove_folder, folder)
                folder.chmod(folder_mode)
            with _draft(file, file_mode) as draft:
                if os.path.lexists(file.path):
                    raise UsageError(f"{file.path} exists already, and is left as it is")
                draft.rename(file.path)
            undo.callback(file.path.unlink, missing_ok=True)
        undo.pop_all()


@contextmanager
def _draft(file: NewFile, mode: int) -> Iterator[Path]:
    draft = file.path.with_name(f".nanotui-{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as output:
            output.writelines(zstd.compress(part) if file.zstd else part for part in file.parts)
            output.flush()
            os.fchmod(output.fileno(), mode)
            os.fsync(output.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _remove_folder(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
