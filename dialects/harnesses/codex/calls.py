"""Joining each call of a rollout to its output, and to the items that tell how it went."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from dialects.drafts import Draft, Item
from dialects.events import Json, ToolCall, ToolResult
from dialects.harnesses.codex import tools
from dialects.values import mapping, string

# `wait` goes on with a script that has yielded.
_RUN_SCRIPTS = (tools.SCRIPT, "wait")
_COMMANDS_NAMED = 5


@dataclass(slots=True)
class _Open:
    call: ToolCall
    key: str
    outcome: ToolResult | None = None
    commands: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    diffs: list[str] = field(default_factory=list)


class Calls:
    def __init__(self, scope: str) -> None:
        self._scope = scope
        # Some providers use a call id again, so keys count the calls as well.
        self._count = 0
        self._open: dict[str, _Open] = {}
        self._script: _Open | None = None
        # Each process that outlives its call and that no later call reports on, to that call's id and key.
        self._background: dict[str, tuple[str, str]] = {}

    def pending(self, call_id: str) -> ToolCall | None:
        entry = self._open.get(call_id)
        return entry.call if entry else None

    def turn_over(self) -> None:
        self._open, self._script, self._background = {}, None, {}

    def called(self, call: ToolCall, at: str | None) -> Draft:
        self._count += 1
        entry = self._open[call.call_id] = _Open(call, f"{self._scope}{call.call_id}:{self._count}")
        if call.name in _RUN_SCRIPTS:
            self._script = entry
        elif call.name == "write_stdin":
            self._background.pop(str(mapping(call.args).get("session_id")), None)
        return Draft(call, at, key=entry.key)

    def answered(self, call_id: str, output: str, at: str | None) -> Draft:
        result, entry = tools.result_of(call_id, output), self._open.pop(call_id, None)
        if entry is None:
            return Draft(result, at)
        if entry is self._script:
            self._script = None
        if (outcome := entry.outcome) is not None:
            result.diff = outcome.diff
            if result.stopped is None and not outcome.ok:
                result.ok, result.stopped = False, outcome.stopped
                result.exit_code = outcome.exit_code or result.exit_code
        elif entry.call.action == "shell" and (process := tools.running_process(output)):
            self._background[process] = call_id, entry.key
        if entry.steps:
            result.result = "\n".join([output.removesuffix("\n"), "", *entry.steps])
            result.diff = "\n".join(entry.diffs) or None
        return Draft(result, at, key=entry.key)

    def finished(self, call_id: str, item: Json, at: str | None) -> Iterator[Item]:
        outcome = tools.outcome_of(call_id, item)
        if (entry := self._open.get(call_id)) is not None:
            entry.outcome = outcome
        elif (started := self._background.pop(str(item.get("process_id")), None)) and started[0] == call_id:
            # A negative code is Codex ending the process itself.
            if (outcome.exit_code or 0) > 0:
                yield Draft(outcome, at, key=started[1])
        elif self._script is not None and call_id.startswith("exec-"):
            yield from _nested(self._script, item, outcome, at)


def _nested(script: _Open, item: Json, outcome: ToolResult, at: str | None) -> Iterator[Item]:
    """What a script does is a detail of its result, and tells what its row should say."""
    command, files = tools.command_line(item.get("command")), list(mapping(item.get("changes")))
    what = f"$ {command}" if command else f"patch {', '.join(files)}" if files else string(item.get("tool"))
    if what is None:
        return
    ending = f"exit {outcome.exit_code}" if outcome.exit_code else "ok" if outcome.ok else "failed"
    script.steps.append(f"{what} [{ending}]")
    if outcome.ok and outcome.diff:
        script.diffs.append(outcome.diff)
    if script.call.action == "edit":
        return
    if files and outcome.ok:
        script.call = replace(script.call, action="edit", subject=files[0])
    elif command and len(script.commands) < _COMMANDS_NAMED:
        script.commands.append(command)
        script.call = replace(script.call, action="shell", subject="; ".join(script.commands))
    else:
        return
    yield Draft(script.call, at, key=script.key)
