"""What Codex's tools do, and how their outputs tell an outcome."""

from __future__ import annotations

import re
import shlex
from typing import Any

from dialects.events import Json, Stop, ToolCall, ToolResult
from dialects.tools import ToolTable, describe_call, replacement_diff
from dialects.values import integer, mapping, parsed_arguments, string

SCRIPT = "exec"
_SHELLS = ("exec_command", "shell_command", "shell", "local_shell", "container.exec", "command_execution")
_TOOLS: ToolTable = {
    "write_stdin": ("other", ("chars",)),
    "read_file": ("read", ("file_path", "path")),
    "view_image": ("read", ("path",)),
    "list_dir": ("search", ("dir_path",)),
    "grep_files": ("search", ("pattern",)),
    "web_search": ("fetch", ("query", "url")),
    "spawn_agent": ("agent", ("task_name", "message")),
}
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_PATCH_FRAME = re.compile(r"^\*\*\* (?:Begin Patch|End Patch|End of File).*\n?", re.MULTILINE)
_WRAPPER = re.compile(r"\S*sh -l?c (?=\S)")
# Splitting shell words is quadratic in their length.
_LONGEST_UNWRAPPED = 20_000

# These match the harness's own heading, never what a command printed below it.
_HEADING = r"(?:(?:Chunk ID|Wall time|Command):.*\n)*"
_EXIT = re.compile(rf"{_HEADING}(?:Process exited with code|Exit code:) (-?\d{{1,10}})")
_RUNNING = re.compile(rf"{_HEADING}Process running with session ID (\d+)")
_ABORTED = re.compile(rf"{_HEADING}aborted by user")
_DENIED = re.compile(r"(?:exec command |patch )?rejected by user|patch rejected|\w+ failed.{0,300}rejected by user")
_FAILED = re.compile(
    r"Script failed|apply_patch verification failed|unsupported (?:custom tool )?call|failed to parse function"
    r"|(?:exec_command|write_stdin|collab spawn|collab tool|tool call) failed|execution error|failed in sandbox"
)


def call_of(call_id: str, name: str, args: Any) -> ToolCall:
    fields = mapping(args)
    if name in _SHELLS:
        return ToolCall(call_id, name, args, "shell", command_line(fields.get("cmd") or fields.get("command")))
    if name == SCRIPT:
        return ToolCall(call_id, name, args, subject=string(args))
    if name == "apply_patch":
        patch = string(args) or string(fields.get("input")) or ""
        first = _PATCHED_FILE.search(patch)
        subject, added = (first[2].strip(), first[1] == "Add") if first else (None, False)
        return ToolCall(call_id, name, args, "write" if added else "edit", subject, _PATCH_FRAME.sub("", patch) or None)
    return describe_call(_TOOLS, call_id, name, args)


def command_line(command: object) -> str | None:
    """The command as the model wrote it, without the shell that Codex wraps around it."""
    if isinstance(command, str) and len(command) <= _LONGEST_UNWRAPPED and _WRAPPER.match(command):
        try:
            words = shlex.split(command)
        except ValueError:
            return command
        return words[2] if len(words) == 3 else command
    if not isinstance(command, list):
        return string(command)
    words = [str(word) for word in command]
    return words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else shlex.join(words)


def result_of(call_id: str, output: str) -> ToolResult:
    exit_code = None
    if output.startswith('{"output"') and "metadata" in (wrapped := mapping(parsed_arguments(output))):
        output, exit_code = string(wrapped.get("output")) or "", integer(mapping(wrapped["metadata"]).get("exit_code"))
    elif found := _EXIT.match(output):
        exit_code = int(found[1])
    if exit_code is not None:
        return ToolResult(call_id, exit_code == 0, output, exit_code or None)
    stopped = _stop_of(output)
    return ToolResult(call_id, stopped is None and not _FAILED.match(output), output, stopped=stopped)


def _stop_of(output: str) -> Stop | None:
    if output == "aborted":
        return "lost"
    return "aborted" if _ABORTED.match(output) else "denied" if _DENIED.match(output) else None


def running_process(output: str) -> str | None:
    """The id of a command that goes on after its call has been answered."""
    found = _RUNNING.match(output)
    return found[1] if found else None


def outcome_of(call_id: str, item: Json) -> ToolResult:
    """What an item, or the `_end` event of an older release, says of its call."""
    status, exit_code = item.get("status"), integer(item.get("exit_code")) or None
    result = mapping(item.get("result"))
    refused = item.get("success") is False or "Err" in result or mapping(result.get("Ok")).get("isError")
    ok = not (status in ("failed", "declined") or exit_code or refused)
    stopped: Stop | None = "denied" if status == "declined" else None
    return ToolResult(call_id, ok, string(item.get("aggregated_output")) or "", exit_code, stopped, _diff_of(item))


def _diff_of(item: Json) -> str | None:
    diffs = []
    for path, listed in mapping(item.get("changes")).items():
        change = mapping(listed)
        old, new = (change.get("content"), "") if change.get("type") == "delete" else ("", change.get("content"))
        if hunks := string(change.get("unified_diff")) or replacement_diff(old, new):
            diffs.append(f"--- {path}\n+++ {string(change.get('move_path')) or path}\n{hunks.removesuffix(chr(10))}")
    return "\n".join(diffs) or None
