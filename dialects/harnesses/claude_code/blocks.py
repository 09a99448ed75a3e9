"""Content blocks, which session files and the stream share."""

from __future__ import annotations

import re

from dialects.contract import Reader
from dialects.events import (
    COMMAND,
    INJECTED,
    INTERRUPTED,
    Assistant,
    Body,
    Json,
    Reasoning,
    Stop,
    System,
    ToolCall,
    ToolResult,
    Usage,
)
from dialects.tools import ToolTable, describe_call, replacement_diff
from dialects.values import count, integer, mapping, objects, string, text_of

SYNTHETIC_MODEL = "<synthetic>"

_TOOLS: ToolTable = {
    "Bash": ("shell", ("command",)),
    "PowerShell": ("shell", ("command",)),
    "Read": ("read", ("file_path",)),
    "Edit": ("edit", ("file_path",)),
    "MultiEdit": ("edit", ("file_path",)),
    "NotebookEdit": ("edit", ("notebook_path",)),
    "Write": ("write", ("file_path",)),
    "Grep": ("search", ("pattern",)),
    "Glob": ("search", ("pattern",)),
    "WebSearch": ("search", ("query",)),
    "WebFetch": ("fetch", ("url",)),
    "Agent": ("agent", ("description", "prompt")),
    "Task": ("agent", ("description", "prompt")),
}
_EXIT_CODE = re.compile(r"Exit code (-?\d{1,9})")
_COMMAND_TAGS = ("<command-name>", "<command-message>", "<local-command-", "<bash-input>", "<bash-stdout>")


def model_block(reader: Reader, block: Json) -> Body | None:
    """None for a block of an unknown type."""
    kind = block.get("type")
    if kind == "tool_use":
        return _call(reader, block)
    if kind == "thinking":
        return Reasoning(string(block.get("thinking")), string(block.get("signature")))
    if kind == "text":
        if not isinstance(text := block.get("text"), str):
            raise reader.invalid("a text block needs its text")
        return Assistant(text)
    if kind == "redacted_thinking":
        return Reasoning(None, string(block.get("data")))
    return None


def _call(reader: Reader, block: Json) -> ToolCall:
    call_id, name, args = block.get("id"), block.get("name"), block.get("input")
    if not (isinstance(call_id, str) and isinstance(name, str)):
        raise reader.invalid("tool_use needs an id and a name")
    call = describe_call(_TOOLS, call_id, name, args)
    if call.action == "edit":
        edits = objects(mapping(args).get("edits")) or [mapping(args)]
        hunks = (replacement_diff(edit.get("old_string"), edit.get("new_string")) for edit in edits)
        call.diff = "\n@@\n".join(filter(None, hunks)) or None
    elif call.action == "write":
        call.diff = replacement_diff("", mapping(args).get("content"))
    return call


def tool_result(reader: Reader, block: Json, record: Json, details: object) -> ToolResult:
    if not isinstance(call_id := block.get("tool_use_id"), str):
        raise reader.invalid("tool_result needs a tool_use_id")
    text = text_of(block.get("content"))
    if block.get("is_error"):
        exit_code = _EXIT_CODE.match(text)
        return ToolResult(call_id, False, text, int(exit_code[1]) if exit_code else None, _stop(record, text))
    if isinstance(details, dict):
        if details.get("interrupted") is True:
            return ToolResult(call_id, False, text, stopped="aborted")
        if patch := details.get("structuredPatch"):
            return ToolResult(call_id, True, text, diff=_unified(objects(patch)))
    return ToolResult(call_id, True, text)


def _stop(record: Json, text: str) -> Stop | None:
    denial = record.get("toolDenialKind")
    if denial == "interrupted":
        return "lost"
    if "toolCallEnded" in record or text.startswith("[Request interrupted by user"):
        return "aborted"
    return "denied" if denial or text.startswith("The user doesn't want to proceed") else None


def _unified(hunks: list[Json]) -> str:
    lines = []
    for hunk in hunks:
        old, new = (f"{hunk.get(side + 'Start')},{hunk.get(side + 'Lines')}" for side in ("old", "new"))
        lines += [f"@@ -{old} +{new} @@", *map(str, hunk.get("lines") or ())]
    return "\n".join(lines)


def harness_text(text: str) -> System | None:
    """User-role text that shows by its wording that nobody typed it as a prompt."""
    if text.startswith("[Request interrupted by user"):
        return System(text, INTERRUPTED)
    if text.startswith(_COMMAND_TAGS):
        return System(text, COMMAND)
    return System(text, INJECTED) if text.startswith("<task-notification>") else None


def usage_of(usage: Json, model: str | None) -> Usage:
    return Usage(
        count(usage.get("input_tokens")),
        count(usage.get("output_tokens")),
        model,
        integer(usage.get("cache_read_input_tokens")),
        integer(usage.get("cache_creation_input_tokens")),
    )


def content_blocks(reader: Reader, message: object) -> list[Json]:
    content = message.get("content") if isinstance(message, dict) else None
    if isinstance(content, list):
        return content
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    raise reader.invalid("a message needs content")
