"""Messages, which have one shape in session files, in the stream and inside a subagent's result."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dialects.contract import Reader
from dialects.drafts import Draft, Item, Unrecognized
from dialects.events import (
    COMMAND,
    INJECTED,
    INTERRUPTED,
    MODEL_ERROR,
    SUBAGENT,
    Assistant,
    Body,
    Compaction,
    Json,
    Reasoning,
    System,
    ToolCall,
    ToolResult,
    TurnEnd,
    Usage,
    User,
)
from dialects.tools import ToolTable, describe_call, replacement_diff
from dialects.values import count, integer, iso_from_millis, mapping, objects, string, text_of

_TOOLS: ToolTable = {
    "bash": ("shell", ("command",)),
    "powershell": ("shell", ("command",)),
    "read": ("read", ("path",)),
    "edit": ("edit", ("path",)),
    "write": ("write", ("path",)),
    "grep": ("search", ("pattern",)),
    "find": ("search", ("pattern",)),
    "ls": ("search", ("path",)),
    "subagent": ("agent", ("task", "agent")),
}
_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,9})\Z")
# pi decides by an error's wording whether to try again, and says so only afterwards.
_RETRIED = re.compile(
    r"\b(429|5\d\d)\b|overloaded|rate.?limit|too many requests|unavailable|(server|internal|api|connection|network)"
    r".?error|time(d )?out|fetch failed|terminated",
    re.IGNORECASE,
)
_GOES_ON = ("toolUse", "pending", "deferred")


class Messages:
    """The messages of one thread: the main one, or a subagent that the call `cause` started."""

    def __init__(self, reader: Reader, thread: str | None = None, cause: str | None = None) -> None:
        self._reader = reader
        self._thread = thread
        self._cause = cause
        self._children: dict[str, Messages] = {}
        self._taken = 0
        self._results_at: int | None = None
        self.interrupted = False

    def read(self, message: object, at: str | None = None) -> Iterator[Item]:
        if not (isinstance(message, dict) and isinstance(role := message.get("role"), str)):
            raise self._reader.invalid("a message needs a role")
        at = at or iso_from_millis(message.get("timestamp"))
        if role == "assistant":
            yield from self._assistant(message, at)
        elif role == "toolResult":
            yield from self.result(message, message, at)
        elif role == "user":
            yield self._draft(self._prompt(message), at)
        elif role == "bashExecution":
            yield self._draft(System(_own_command(message), COMMAND), at)
        elif role in ("system", "custom", "hookMessage", "branchSummary", "compactionSummary"):
            if text := text_of(message.get("content")) or string(message.get("summary")):
                yield self._draft(System(text, INJECTED), at)
        else:
            yield Unrecognized(f"{role} message")

    def result(self, record: Json, payload: Json, at: str | None) -> Iterator[Item]:
        """The stream's early copy of a result keeps its `payload` apart from the `record` that names the call."""
        if (call_id := string(record.get("toolCallId"))) is None:
            raise self._reader.invalid("a tool result needs a toolCallId")
        yield from self.subagents(call_id, payload, at)
        text = text_of(payload.get("content"))
        result = ToolResult(call_id, not record.get("isError"), text)
        if result.ok:
            _, marker, hunks = (string(mapping(payload.get("details")).get("patch")) or "").partition("\n@@")
            result.diff = f"@@{hunks}".rstrip("\n") if marker else None
        elif exit_code := _EXIT_CODE.search(text[-60:]):
            result.exit_code = int(exit_code[1])
        elif text.endswith(("Command aborted", "Operation aborted")) or text.startswith("Skipped due to queued user"):
            result.stopped = "aborted"
        elif text == "Tool execution was blocked":
            result.stopped = "denied"
        self.passed(record)
        yield self._draft(result, at)

    def passed(self, result: Json) -> None:
        self._results_at = integer(result.get("timestamp"))

    def subagents(self, call_id: str, payload: Json, at: str | None) -> Iterator[Item]:
        """Each report of a subagent holds all its messages so far."""
        for index, run in enumerate(objects(mapping(payload.get("details")).get("results"))):
            if "agent" not in run or "messages" not in run:
                continue
            name = f"{call_id}/{index}"
            child = self._children.get(name) or self._children.setdefault(name, Messages(self._reader, name, call_id))
            messages = objects(run["messages"])
            if not (messages or child._taken) and (integer(run.get("exitCode")) or 0) > 0:
                child._taken = 1
                yield child._draft(System(text_of(run.get("task")), SUBAGENT), at)
            for message in messages[child._taken :]:
                child._taken += 1
                yield from child.read(message)

    def compaction(self, entry: Json, at: str | None) -> Iterator[Item]:
        yield self._draft(Compaction(summary=string(entry.get("summary"))), at)
        yield from self.usage(entry, at)

    def usage(self, holder: Json, at: str | None) -> Iterator[Item]:
        usage = mapping(holder.get("usage"))
        used, made = count(usage.get("input")), count(usage.get("output"))
        read, written = integer(usage.get("cacheRead")), integer(usage.get("cacheWrite"))
        if used or made or read or written:
            yield self._draft(Usage(used, made, string(holder.get("model")), read, written), at)

    def _prompt(self, message: Json) -> Body:
        if not isinstance(content := message.get("content"), str | list):
            raise self._reader.invalid("a user message needs content")
        if self._thread is not None:
            return System(text_of(content), SUBAGENT)
        # Only its time tells a message typed while tools ran from the first prompt after a crash.
        typed, results_at = integer(message.get("timestamp")), self._results_at
        self.interrupted = False
        return User(text_of(content), steering=typed is not None and results_at is not None and typed < results_at)

    def _assistant(self, message: Json, at: str | None) -> Iterator[Item]:
        if not isinstance(content := message.get("content"), list):
            raise self._reader.invalid("an assistant message needs a list of content")
        self._results_at, calls = None, False
        for block in content:
            kind = block.get("type")
            if kind == "toolCall":
                if signature := string(block.get("thoughtSignature")):
                    yield self._draft(Reasoning(None, signature), at)
                calls = True
                yield self._draft(self._call(block), at)
            elif kind == "text":
                if text := string(block.get("text")):
                    yield self._draft(Assistant(text), at)
            elif kind == "thinking":
                thought = None if block.get("redacted") else string(block.get("thinking"))
                yield self._draft(Reasoning(thought, string(block.get("thinkingSignature"))), at)
            else:
                yield Unrecognized(f"{kind} block")
        if self._thread is None:
            self._reader.facts.model = string(message.get("model")) or self._reader.facts.model
        yield from self.usage(message, at)

        stop, error = message.get("stopReason"), string(message.get("errorMessage"))
        if stop == "error":
            yield self._draft(System(error or "no reason is recorded", MODEL_ERROR), at)
            if _RETRIED.search(error or ""):
                return
        elif stop == "aborted":
            self.interrupted = True
            yield self._draft(System(error or "aborted", INTERRUPTED), at)
        elif calls or stop in _GOES_ON:
            return
        yield self._draft(TurnEnd(), at)

    def _call(self, block: Json) -> ToolCall:
        call_id, name, args = block.get("id"), block.get("name"), block.get("arguments")
        if not (isinstance(call_id, str) and isinstance(name, str)):
            raise self._reader.invalid("a toolCall needs an id and a name")
        call = describe_call(_TOOLS, call_id, name, args)
        if call.action == "edit":
            edits = objects(mapping(args).get("edits")) or [mapping(args)]
            hunks = (replacement_diff(edit.get("oldText"), edit.get("newText")) for edit in edits)
            call.diff = "\n@@\n".join(filter(None, hunks)) or None
        elif call.action == "write":
            call.diff = replacement_diff("", mapping(args).get("content"))
        return call

    def _draft(self, body: Body, at: str | None) -> Draft:
        return Draft(body, at, thread=self._thread, cause=self._cause)


def _own_command(message: Json) -> str:
    code = integer(message.get("exitCode"))
    outcome = "(cancelled)" if message.get("cancelled") else f"(exit code {code})" if code else ""
    lines = (f"!{text_of(message.get('command'))}", text_of(message.get("output")).rstrip("\n"), outcome)
    return "\n".join(filter(None, lines))
