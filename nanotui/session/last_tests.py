"""Recognising a run of a project's tests, and telling how it went."""

from __future__ import annotations

import re
from collections.abc import Container
from functools import lru_cache
from typing import Literal, NamedTuple

from dialects.events import Event, ToolCall, ToolResult
from nanotui.session.codes import Code
from nanotui.session.findings import Finding
from nanotui.session.shell import LONGEST_SCRIPT, simple_commands
from nanotui.text import as_text, one_line

Outcome = Literal["passed", "failed", "unknown"]

# A runner's verdict comes last.
_OUTPUT_SEARCHED = 3000
# The shell could not find the program, or could not start it.
_NEVER_RAN = (126, 127)
# Nearly every command is ruled out by these alone.
_MAY_RUN_TESTS = re.compile("test|jest|spec|tox|nox|mocha|phpunit")
# The other patterns are compiled when they are first used, since that would slow every start.
_RUNNER = r"""(?x)
    # What only starts another program.
    (?: (?: \w+=\S* | env | time | sudo | do | then | timeout\ \S+ | npx | bunx | xvfb-run
          | (?:uv|poetry|pipenv|pdm|hatch|coverage)\ run
          | (?:npm|pnpm|yarn|bundle|mise) (?:\ (?:--filter|-F)\ \S+)? \ exec ) (?:\ -\S*)* \ )*
    (?: \S*[/\\] )?
    (?P<command>
        (?: pytest | jest | vitest | mocha | rspec | phpunit | ctest | tox | nox
          | (?:python[\d.]*|py)(?:\.exe)? \ (?: -m\ (?:pytest|unittest|tox|nox) | \S*manage\.py\ test )
          | node\ --test | cargo\ nextest\ run
          | (?:go|cargo|deno|dotnet|swift|mix|dart|flutter|zig\ build|bazel|rails|playwright|stack|cabal)\ test
          # A task runner, its options, and a task that is named for tests.
          | (?:npm|pnpm|yarn|bun|make|just|mise|task|rake|turbo|nx|gradlew?|mvnw?|sbt|composer)
            (?: \ (?: (?:--filter|--prefix|--cwd|workspace|-[CFw])\ \S+ | -\S+ | run | clean ) ){0,8}
            \ (?: tests?(?:[:_-]\S+)? | vitest | jest )
        )
        (?: \ .* )?
    )
"""
_RUNS_NOTHING = frozenset({"--help", "-h", "--version", "--collect-only", "--co", "--list", "--listTests", "--no-run"})
_COLOURS = r"\x1b\[[\d;]{0,20}m"
_SAYS_FAILED = (
    r"(?m)\b[1-9]\d{0,6} (?:failed|failing|failures?|fail)\b|^ {0,8}(?:--- )?FAIL(?:ED)?\b|test result: FAILED"
    r"|\bFail(?:ures|ed): {1,8}[1-9]|^[#ℹ] fail [1-9]"
)
_SAYS_PASSED = r"(?m)\b[1-9]\d{0,6} (?:passed|passing|pass)\b|\b0 failures\b|^OK\b|^PASS$|^ok {1,8}\t"
# These may drop a failure from the output and keep a success.
_FILTERS = frozenset({"head", "grep", "egrep", "rg", "sed", "awk", "findstr", "Select-String", "Select-Object"})


class SuiteRun(NamedTuple):
    """One run of tests. `offset` is that of its result."""

    offset: int
    time: float | None
    command: str
    outcome: Outcome
    # The exit code was, or may have been, another command's, as in `pytest | tail`. Only the output can tell then.
    exit_hidden: bool
    finding: Finding | None


class _Invocation(NamedTuple):
    """The command that runs tests in a command line, and what the line's outcome says about it."""

    command: str
    success_is_its_own: bool
    failure_is_its_own: bool
    output_is_filtered: bool


class SuiteRuns:
    """A session's test runs."""

    def __init__(self) -> None:
        self._by_thread: dict[str | None, dict[int, SuiteRun]] = {}

    def add(self, call: ToolCall, event: Event, result: ToolResult) -> None:
        """Take in a result of any call, or a later version of one."""
        line = call.subject
        if call.action != "shell" or line is None or len(line) > LONGEST_SCRIPT:
            return
        if not _MAY_RUN_TESTS.search(line):
            return
        invocation = _invocation_in(line)
        if invocation is None or result.stopped or result.background or result.exit_code in _NEVER_RAN:
            return
        self._by_thread.setdefault(event.thread, {})[event.offset] = _judged(invocation, event, result)

    def last(self, abandoned: Container[int]) -> SuiteRun | None:
        """The latest of any thread, by the clock, since a subagent may have mended what its parent saw fail."""
        latest = []
        for thread, runs in self._by_thread.items():
            run = next((run for run in reversed(runs.values()) if run.offset not in abandoned), None)
            if run is not None:
                latest.append((run.time or 0, thread is None, thread or "", run))
        return max(latest)[-1] if latest else None


@lru_cache(maxsize=256)
def _invocation_in(line: str) -> _Invocation | None:
    commands = simple_commands(line)
    for index in reversed(range(len(commands))):
        words = commands[index].words
        runner = re.fullmatch(_RUNNER, " ".join(words))
        if runner is None or _RUNS_NOTHING.intersection(words):
            continue
        later = commands[index + 1 :]
        others = commands[:index] + later
        return _Invocation(
            command=one_line(runner["command"], 60),
            success_is_its_own=all(command.joined_by == "&&" for command in later),
            failure_is_its_own=all(command.words[0] in ("cd", "export") for command in others),
            output_is_filtered=any(command.words[0] in _FILTERS for command in later),
        )
    return None


def _judged(invocation: _Invocation, event: Event, result: ToolResult) -> SuiteRun:
    outcome: Outcome
    exit_hidden = not (invocation.success_is_its_own if result.ok else invocation.failure_is_its_own)
    if exit_hidden:
        outcome = _told_by_output(invocation, result)
    elif result.ok:
        outcome = "passed"
    else:
        outcome = "failed"
    finding = None
    if outcome == "failed":
        evidence = ", going by its output" if exit_hidden else ""
        message = f"The last test run, `{invocation.command}`, failed{evidence}"
        finding = Finding.at(event, Code.TESTS_FAILING, message)
    return SuiteRun(event.offset, event.time, invocation.command, outcome, exit_hidden, finding)


def _told_by_output(invocation: _Invocation, result: ToolResult) -> Outcome:
    output = re.sub(_COLOURS, "", as_text(result.result)[-_OUTPUT_SEARCHED:])
    if re.search(_SAYS_FAILED, output):
        return "failed"
    if result.ok and not invocation.output_is_filtered and re.search(_SAYS_PASSED, output):
        return "passed"
    return "unknown"
