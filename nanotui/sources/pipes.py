"""Piped input, copied to a private file so that it can be read like any other."""

from __future__ import annotations

import os
import tempfile
import threading
from pathlib import Path

from nanotui.folders import cache_folder


class PipeSpool:
    def __init__(self, descriptor: int) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="pipe-", dir=cache_folder(), ignore_cleanup_errors=True)
        self.path = Path(self._folder.name, "stdin")
        self.path.touch()
        self._copier = threading.Thread(target=self._copy, args=(descriptor,), daemon=True)
        self._copier.start()

    def wait(self) -> None:
        self._copier.join()

    def close(self) -> None:
        self._folder.cleanup()

    def _copy(self, descriptor: int) -> None:
        with self.path.open("ab") as spool:
            while chunk := os.read(descriptor, 1 << 16):
                spool.write(chunk)
                spool.flush()
