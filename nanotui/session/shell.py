"""Taking shell commands apart, and telling the calls that only look at things from those that may change something."""

from __future__ import annotations

import re
from typing import NamedTuple

from dialects.events import ToolCall

# A longer command is a script, which is not worth taking apart.
LONGEST_COMMAND = 240
# A longer one is not searched for a run of tests either. It nearly always writes a file.
LONGEST_SCRIPT = 2000

_LOOKING_PROGRAMS = frozenset(
    {"[", "cat", "cd", "cut", "diff", "echo", "egrep", "fd", "file", "find", "grep", "head", "jq", "ls", "nl"}
    | {"pgrep", "printf", "pwd", "rg", "sort", "stat", "tail", "test", "tree", "true", "uniq", "wc", "which"}
)
_LOOKING_SUBCOMMANDS = {
    "git": {"blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status"},
    "sed": {"-n"},
    "command": {"-v"},
}
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.""")
_HARMLESS_REDIRECTION = re.compile(r"\d?>\s*/dev/null|\d>&\d")
_MAY_WRITE = re.compile(r">|\$\(|`|\s-(?:delete|exec)")
_SEPARATOR = re.compile(r"[|&;\n]+")
_HERE_DOCUMENT = re.compile(r"""(?ms)<<-? ?['"]?(\w+)['"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)""")
_TOKEN = re.compile(rf"""\#[^\n]*|&&|\|\||[|&;\n()]|(?:{_QUOTED.pattern}|[^\s|&;()])+""")
_OPERATORS = ("&&", "||", "|", "&", ";", "\n")


class SimpleCommand(NamedTuple):
    """A program with its arguments, as they are written, and the operator before it."""

    joined_by: str
    words: list[str]


def simple_commands(line: str) -> list[SimpleCommand]:
    """The commands of a command line, as far as they can be told without being a shell."""
    line = _HERE_DOCUMENT.sub(r"\2", line).replace("\\\n", " ")
    commands = [SimpleCommand("", [])]
    for token in _TOKEN.findall(_HARMLESS_REDIRECTION.sub("", line)):
        if token in _OPERATORS:
            if commands[-1].words:
                commands.append(SimpleCommand(token, []))
        elif token[0] not in "#()":
            commands[-1].words.append(token)
    return [command for command in commands if command.words]


def only_looks(call: ToolCall) -> bool:
    """Whether a call reads, searches or waits. In doubt it does not."""
    if call.action == "shell":
        return call.subject is not None and _command_only_looks(call.subject)
    return call.action in ("read", "search", "wait")


def _command_only_looks(command: str) -> bool:
    if len(command) > LONGEST_COMMAND:
        return False
    # Most commands are ruled out by their first word alone.
    match command.split(maxsplit=1):
        case [first, *_] if first.isalpha() and first not in _LOOKING_PROGRAMS and first not in _LOOKING_SUBCOMMANDS:
            return False
    bare = _HARMLESS_REDIRECTION.sub("", _QUOTED.sub("TEXT", command))
    if _MAY_WRITE.search(bare):
        return False
    parts = [part.split() for part in _SEPARATOR.split(bare)]
    return all(_program_only_looks(words) for words in parts if words)


def _program_only_looks(words: list[str]) -> bool:
    program, *arguments = words
    if program in _LOOKING_SUBCOMMANDS:
        return bool(arguments) and arguments[0] in _LOOKING_SUBCOMMANDS[program]
    return program in _LOOKING_PROGRAMS
