"""The events of one session, as its log holds them and the SDK's stream repeats them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dialects.contract import Reader
from dialects.drafts import Link, Unrecognized
from dialects.events import (
    COMMAND,
    INJECTED,
    SUBAGENT,
    Assistant,
    Body,
    Compaction,
    Json,
    Reasoning,
    System,
    TurnStart,
    User,
)
from dialects.harnesses.deepseek import messages
from dialects.resuming import Facts
from dialects.values import integer, mapping, objects, parsed_arguments, string, text_of

HEADER = "header"
# The first log format that the harness's CLI and SDK can resume.
RESUMABLE_FORMAT = 4

_BOOKKEEPING = frozenset(
    "agent/inbox/spliced approval/policy assistant/chunk command/done compaction/end compaction/prune "  # noqa: SIM905
    "compaction/start deliverables/presented developer/message goal/change image/offload llm/retry-started "
    "model/selection permission/preset plan/mode sandbox/mode schedule/change session/end-seed "
    "session/title-llm-request step/end step/start subagent/descriptor subagent/model-selection-policy "
    "system/message todo/write tool/call tool/code-dispatch tool/code-dispatch-start tool/ptc-dispatch "
    "tool/ptc-dispatch-start web/deepseek-search-llm-request working-directory/change workspace/changes "
    "text-chunks reasoning-chunks tool-call-chunks".split()
)
_BOOKKEEPING_FAMILIES = (
    "agent-preset/",
    "feedback/",
    "hook/",
    "job/",
    "request/",
    "session-log-deepseek/",
    "team/",
    "tool-workflow/",
)
_STARTED = re.compile(r"started subagent (\S+)")


class Conversation:
    """`thread` is a subagent's name. `spawned` collects each new subagent's id and call, for the owner to take."""

    def __init__(self, reader: Reader, facts: Facts, thread: str | None) -> None:
        self.spawned: list[tuple[str, str | None]] = []
        self._reader = reader
        self._facts = facts
        self._thread = thread
        self._shell_calls: set[str] = set()
        self._delegations: dict[str, str | None] = {}
        self._children: set[str] = set()
        self._mid_turn = False
        self._failure_shown = False

    def link(self, event: Json, *, opens: bool = False) -> Link | None:
        """Sequence numbers as a chain. An event that `opens` a stream may have any number."""
        first = last = integer(event.get("seq"))
        if first is None and (first := integer(event.get("seq0"))) is not None:
            packed = mapping(event.get("data"))
            last = first + len(packed.get("texts") or packed.get("args") or ()) - 1
        if first is None:
            return None
        prefix = "seq-" if self._thread is None else f"{self._thread}:seq-"
        return Link(f"{prefix}{last}", None if opens else f"{prefix}{first - 1}" if first else HEADER)

    def adopt(self, child: str, label: object = None) -> None:
        """No record names a subagent's call, so it is the open one with that label, or else the oldest."""
        if child not in self._children:
            labelled = (call for call, subject in self._delegations.items() if subject == label)
            self._spawn(child, next(labelled, None) or next(iter(self._delegations), None))

    def _spawn(self, child: str, call_id: str | None) -> None:
        self._children.add(child)
        self._delegations.pop(call_id or "", None)
        self.spawned.append((child, call_id))

    def read(self, event: Json) -> Iterator[Body | Unrecognized]:
        kind, data = str(event.get("type")), mapping(event.get("data"))
        if mapping(event.get("surfaceOp")).get("op") == "replace":
            return  # It shortens what the model is sent, and the original has been shown.
        match kind:
            case "user/message":
                yield self._user(data)
            case "assistant/message":
                yield from self._assistant(data)
            case "tool/result":
                yield self._result(data)
            case "turn/start":
                self._mid_turn = self._failure_shown = False
                self._facts.waiting_for = None
                yield TurnStart()
            case "turn/end":
                if not isinstance(reason := data.get("reason"), dict):
                    raise self._reader.invalid("turn/end needs a reason")
                self._mid_turn, self._facts.waiting_for = False, None
                yield from messages.turn_ending(reason, failure_shown=self._failure_shown)
            case "assistant/attempt":
                yield from self._attempt(data)
            case "llm/retry":
                if not self._failure_shown:
                    yield messages.model_error(data.get("failure"))
                self._failure_shown = False
            case "compaction/summary":
                yield Compaction(summary=text_of(data.get("summary")) or None)
                if usage := mapping(data.get("usage")):
                    yield messages.usage_of(usage, string(data.get("model")))
            case "command/run":
                yield System(f"/{data.get('name')} {string(data.get('args')) or ''}".strip(), COMMAND)
            case _:
                if not self._note(kind, data):
                    yield Unrecognized(kind)

    def _note(self, kind: str, data: Json) -> bool:
        """False for an unknown type."""
        facts = self._facts
        match kind:
            case "session/title":
                facts.title = string(data.get("title")) or facts.title
            case "request/context":
                facts.model = string(data.get("model")) or facts.model
                facts.extra["provider"] = string(data.get("provider"))
            case "approval/asked":
                facts.waiting_for = f"permission to use {string(data.get('toolName')) or 'a tool'}"
            case "approval/decided":
                facts.waiting_for = None
            case "subagent/catalog":
                if (child := string(data.get("childId"))) is None:
                    raise self._reader.invalid("subagent/catalog needs a childId")
                self.adopt(child, data.get("label"))
            case _:
                return kind in _BOOKKEEPING or kind.startswith(_BOOKKEEPING_FAMILIES)
        return True

    def _user(self, data: Json) -> Body:
        if not isinstance(data.get("content"), list):
            raise self._reader.invalid("user/message needs content")
        text = text_of(data["content"])
        if mapping(data.get("source")).get("kind") != "user":
            return System(text, INJECTED)
        steering, self._mid_turn = self._mid_turn, True
        return User(text, steering) if self._thread is None else System(text, SUBAGENT)

    def _assistant(self, data: Json) -> Iterator[Body | Unrecognized]:
        message = mapping(data.get("message"))
        if not isinstance(content := message.get("content"), list):
            raise self._reader.invalid("assistant/message needs a message with content")
        self._mid_turn, self._failure_shown = True, False
        source = mapping(message.get("source"))
        replay = objects(mapping(source.get("replayState")).get("blocks"))
        for index, block in enumerate(content):
            match block:
                case {"type": "text", "text": str(text)}:
                    if text:
                        yield Assistant(text)
                case {"type": "reasoning"}:
                    signature = replay[index].get("signature") if index < len(replay) else None
                    yield Reasoning(string(block.get("text")), string(signature))
                case {"type": "tool-call", "id": str(call_id), "name": str(name)}:
                    call = messages.tool_call(call_id, name, parsed_arguments(block.get("arguments")))
                    if call.action == "shell":
                        self._shell_calls.add(call_id)
                    elif call.action == "agent":
                        self._delegations[call_id] = call.subject
                    yield call
                case {"type": "text" | "tool-call" as kind}:
                    raise self._reader.invalid(f"a {kind} block is incomplete")
                case _:
                    yield Unrecognized(f"{block.get('type')} block")
        self._facts.model = string(source.get("model")) or self._facts.model
        if usage := mapping(data.get("usage")) or _last_chunk(data, "usage").get("usage"):
            yield messages.usage_of(mapping(usage), self._facts.model)

    def _attempt(self, data: Json) -> Iterator[Body]:
        """A call that gave no message. It failed only if its stream says so: the person may have stopped it."""
        if usage := mapping(_last_chunk(data, "usage").get("usage")):
            yield messages.usage_of(usage, self._facts.model)
        reason = mapping(_last_chunk(data, "finish").get("reason"))
        self._failure_shown = reason.get("kind") == "error"
        if self._failure_shown:
            yield messages.model_error(reason.get("failure"))

    def _result(self, data: Json) -> Body:
        result = mapping(data.get("message"))
        if "toolCallId" not in result and (wrapped := objects(result.get("content"))):
            result = wrapped[0]
            # A stream has no header, and shows its age by this shape alone.
            self._facts.extra.setdefault("format", RESUMABLE_FORMAT - 1)
        if not isinstance(call_id := result.get("toolCallId"), str):
            raise self._reader.invalid("tool/result needs a toolCallId")
        text, is_shell = text_of(result.get("content")), call_id in self._shell_calls
        if call_id in self._delegations and (started := _STARTED.match(text)) and started[1] not in self._children:
            self._spawn(started[1], call_id)
        self._shell_calls.discard(call_id)
        self._delegations.pop(call_id, None)
        code = string(mapping(data.get("error")).get("code"))
        return messages.tool_result(call_id, text, is_error=bool(result.get("isError")), is_shell=is_shell, code=code)


def _last_chunk(data: Json, kind: str) -> Json:
    chunks = (mapping(entry.get("chunk")) for entry in reversed(objects(data.get("stream"))))
    return next((chunk for chunk in chunks if chunk.get("type") == kind), {})
