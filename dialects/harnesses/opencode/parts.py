"""What the parts of a message mean, in storage and in the stream alike."""

from __future__ import annotations

from dialects.events import INTERRUPTED, MODEL_ERROR, Json, Reasoning, Stop, System, ToolCall, ToolResult, Usage
from dialects.tools import ToolTable, describe_call, replacement_diff
from dialects.values import count, integer, mapping, string

_TOOLS: ToolTable = {
    "bash": ("shell", ("command",)),
    "read": ("read", ("filePath",)),
    "edit": ("edit", ("filePath",)),
    "multiedit": ("edit", ("filePath",)),
    "apply_patch": ("edit", ()),
    "patch": ("edit", ()),
    "write": ("write", ("filePath",)),
    "grep": ("search", ("pattern",)),
    "glob": ("search", ("pattern",)),
    "list": ("search", ("path",)),
    "codesearch": ("search", ("query",)),
    "webfetch": ("fetch", ("url",)),
    "websearch": ("fetch", ("query",)),
    "task": ("agent", ("description", "prompt")),
    "skill": ("other", ("name",)),
}
_FILE_HEADINGS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ")
_REFUSALS = ("The user rejected permission", "The user dismissed", "The user has specified a rule")
_SEALS = ("signature", "reasoningEncryptedContent", "thoughtSignature", "redactedData", "reasoningOpaque")
# The reasons for a model call's end after which the turn goes on.
_GOES_ON = (None, "tool-calls", "unknown")


def call_of(call_id: str, name: str, state: Json) -> ToolCall:
    call = describe_call(_TOOLS, call_id, name, state.get("input"))
    args = mapping(call.args)
    if call.action == "write":
        call.diff = replacement_diff("", args.get("content"))
    elif call.action == "edit" and (patch := string(args.get("patchText"))):
        heading = next((line for line in patch.splitlines() if line.startswith(_FILE_HEADINGS)), "")
        call.subject = heading.partition(": ")[2] or None
    elif call.action == "edit":
        call.diff = replacement_diff(args.get("oldString"), args.get("newString"))
    return call


def result_of(call: ToolCall, state: Json) -> ToolResult | None:
    metadata = mapping(state.get("metadata"))
    if state.get("status") == "error":
        error = string(state.get("error")) or ""
        aborted = metadata.get("interrupted") or error.startswith("Tool execution aborted")
        stopped: Stop | None = "aborted" if aborted else "denied" if _is_refusal(error) else None
        return ToolResult(call.call_id, False, error, stopped=stopped)
    if state.get("status") != "completed":
        return None
    output = string(state.get("output")) or ""
    if call.action != "shell" or "exit" not in metadata:
        # `invalid` stands in for a call that OpenCode could not make.
        return ToolResult(call.call_id, call.name != "invalid", output, diff=_hunks(metadata.get("diff")))
    code = integer(metadata["exit"])
    stopped = "aborted" if code is None and "User aborted the command" in output else None
    return ToolResult(call.call_id, code == 0, output, code or None, stopped)


def stops_turn(result: ToolResult) -> bool:
    """A refusal does, unless it comes with feedback or from a rule."""
    text = str(result.result)
    return result.stopped == "denied" and "following feedback" not in text and "specified a rule" not in text


def ends_turn(reason: object) -> bool:
    return reason not in _GOES_ON


def _is_refusal(error: str) -> bool:
    return error.removeprefix("Error: ").startswith(_REFUSALS)


def _hunks(diff: object) -> str | None:
    text = string(diff) or ""
    return (text[text.find("\n--- ") + 1 :] if text.startswith("Index: ") else text) or None


def reasoning_of(text: str, part: Json) -> Reasoning | None:
    providers = [mapping(fields) for fields in mapping(part.get("metadata")).values()]
    seal = next((seal for fields in providers for name in _SEALS if (seal := string(fields.get(name)))), None)
    return Reasoning(text or None, seal) if text.strip() or seal else None


def usage_of(tokens: object, model: str | None) -> Usage | None:
    """None for the zeros that a step keeps if it never finishes."""
    figures = mapping(tokens)
    cache = mapping(figures.get("cache"))
    fresh, output, reasoning, read, written = map(
        count,
        (figures.get("input"), figures.get("output"), figures.get("reasoning"), cache.get("read"), cache.get("write")),
    )
    # Releases differ on whether `output` holds the reasoning. The total tells.
    if figures.get("total") == fresh + output + reasoning + read + written:
        output += reasoning
    return Usage(fresh, output, model, read or None, written or None) if fresh or output or read or written else None


def notice_of(error: object) -> System:
    """Only the message and status: the rest can hold the response's headers."""
    name, data = string(mapping(error).get("name")), mapping(mapping(error).get("data"))
    text = string(data.get("message")) or name or string(error) or "no reason is recorded"
    status = integer(data.get("statusCode"))
    return System(
        f"{text} ({status})" if status else text, INTERRUPTED if name == "MessageAbortedError" else MODEL_ERROR
    )
