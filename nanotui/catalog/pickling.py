"""Pickles that are quick to load, since every run loads one for each session."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from importlib import import_module
from io import BytesIO
from operator import attrgetter
from pathlib import Path
from typing import Any

from dialects.events import Usage
from dialects.resuming import Facts
from nanotui.catalog.summary import FileSummary, Summary
from nanotui.session.verdict import Ending

# A class, and the arguments that make the same object again.
_Reducer = Callable[[Any], tuple[type, tuple[Any, ...]]]


def _by_position(kind: type) -> _Reducer:
    """Stores a dataclass as the arguments of its constructor, without the name of each field."""
    values = attrgetter(*(field.name for field in fields(kind)))
    return lambda instance: (kind, values(instance))


def _as_one_string(path: Path) -> tuple[type, tuple[str]]:
    """That loads three times as quickly as its parts do."""
    return Path, (str(path),)


class _Pickler(pickle.Pickler):
    dispatch_table = {
        type(Path()): _as_one_string,
        **{kind: _by_position(kind) for kind in (FileSummary, Summary, Ending, Facts, Usage)},
    }


class _Unpickler(pickle.Unpickler):
    """Looks each class up once. Pickle's own way, an import for each mention, takes a third of the loading."""

    @staticmethod
    @cache
    def find_class(module: str, name: str) -> Any:
        return attrgetter(name)(import_module(module))


def pickled(value: object) -> bytes:
    """It can be loaded only by the same version of the code."""
    buffer = BytesIO()
    _Pickler(buffer, pickle.HIGHEST_PROTOCOL).dump(value)
    return buffer.getvalue()


def unpickled(data: bytes) -> Any:
    return _Unpickler(BytesIO(data)).load()
