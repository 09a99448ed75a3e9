"""nanotui's own folders."""

from __future__ import annotations

from pathlib import Path

import platformdirs


def cache_folder() -> Path | None:
    """Private, since it holds transcript text. None if it cannot be made: nothing depends on a cache."""
    folder = platformdirs.user_cache_path("nanotui")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError:
        return None
    return folder


def state_folder() -> Path:
    return platformdirs.user_state_path("nanotui")


def config_folder() -> Path:
    return platformdirs.user_config_path("nanotui")
