"""The one optional settings file."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from dialects import Normalizer, NormalizerDialectError, normalizer_for
from dialects.events import Json
from nanotui.documents import read_text
from nanotui.errors import UsageError
from nanotui.folders import config_folder


@dataclass(frozen=True, slots=True)
class HarnessSettings:
    """`command` is the program with any leading words, `args` are added to a resume, and `sdk` goes to the SDK."""

    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    sdk: dict[str, object] = field(default_factory=dict)

    def executable(self) -> str | None:
        """Absolute, so that the folder that a transcript names has no say in which program runs."""
        found = shutil.which(self.command[0]) if self.command else None
        return found and os.path.abspath(found)


@dataclass(frozen=True, slots=True)
class Settings:
    """`keys` maps an action's id to its keys, joined by commas. `path` need not exist."""

    path: Path
    theme: str | None = None
    keys: dict[str, str] = field(default_factory=dict)
    folders: list[Path] = field(default_factory=list)
    harnesses: dict[str, HarnessSettings] = field(default_factory=dict)

    def for_harness(self, normalizer: Normalizer) -> HarnessSettings:
        own = self.harnesses.get(normalizer.harness, HarnessSettings())
        return HarnessSettings(own.command or ((normalizer.program,) if normalizer.program else ()), own.args, own.sdk)


def load_settings() -> Settings:
    named = os.environ.get("NANOTUI_SETTINGS")
    path = Path(os.path.abspath(os.path.expanduser(named))) if named else config_folder() / "settings.toml"
    if not os.path.lexists(path):
        if named:
            raise UsageError(f"{path} (NANOTUI_SETTINGS): No such file")
        return Settings(path)
    import tomllib

    try:
        return _settings(path, tomllib.loads(read_text(path, "settings file")))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from error


def _settings(path: Path, document: Json) -> Settings:
    top = _table(document, "", ("theme", "keys", "folders", "harness"))
    theme = top.get("theme")
    if not isinstance(theme, str | None):
        raise ValueError("theme must be text in quotes")
    keys = {}
    for action, value in _flattened(_table(top.get("keys", {}), "keys")).items():
        keys[action] = ",".join("comma" if key == "," else key for key in _texts(value, f"keys.{action}"))
    folders = [path.parent / os.path.expanduser(folder) for folder in _texts(top.get("folders", []), "folders")]
    harnesses = {}
    for name, section in _table(top.get("harness", {}), "harness").items():
        try:
            harnesses[normalizer_for(name).harness] = _harness(section, f"harness.{name}", path.parent)
        except NormalizerDialectError as error:
            raise ValueError(f"harness.{name}: {error.reason}") from error
    return Settings(path, theme, keys, folders, harnesses)


def _harness(section: object, name: str, folder: Path) -> HarnessSettings:
    table = _table(section, name, ("command", "args", "sdk"))
    command = _words(table.get("command", []), f"{name}.command")
    if "command" in table and not command:
        raise ValueError(f"{name}.command names no program")
    if command and os.sep in command[0]:
        command[0] = str(folder / os.path.expanduser(command[0]))
    if not isinstance(sdk := table.get("sdk", {}), dict):
        raise ValueError(f"{name}.sdk must be a table")
    return HarnessSettings(tuple(command), tuple(_words(table.get("args", []), f"{name}.args")), sdk)


def _table(value: object, name: str, choices: Collection[str] | None = None) -> Json:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be a table, such as [{name}]")
    table: Json = {}
    for key, entry in value.items():
        full = f"{name}.{key}".removeprefix(".")
        if choices is not None and key.lower() not in choices:
            raise ValueError(f"{full} is not a setting; choose from {', '.join(choices)}")
        if key.lower() in table:
            raise ValueError(f"{full} is set twice")
        table[key.lower()] = entry
    return table


def _flattened(table: Json) -> Json:
    """TOML reads an id with a dot in it as a nested table."""
    flat: Json = {}
    for key, value in table.items():
        nested = isinstance(value, dict)
        flat |= {f"{key}.{inner}": entry for inner, entry in _flattened(value).items()} if nested else {key: value}
    return flat


def _texts(value: object, name: str) -> list[str]:
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list) or not all(isinstance(text, str) and "\0" not in text for text in texts):
        raise ValueError(f"{name} must be text in quotes, or a list of such")
    return texts


def _words(value: object, name: str) -> list[str]:
    """A list is taken word for word. Text is split as a shell would, unless it is the path of a file."""
    texts = _texts(value, name)
    if not isinstance(value, str) or os.path.isfile(os.path.expanduser(value)):
        return texts
    try:
        return shlex.split(value)
    except ValueError as error:
        raise ValueError(f"{name}: {str(error).lower()}") from error
