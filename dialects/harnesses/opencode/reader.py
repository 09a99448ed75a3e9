"""A session's rows, and the lines of `opencode run --format json`. A row may be read again, so drafts have keys."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from dialects.contract import Reader
from dialects.drafts import Draft, Include, Item, Mark, Rewind, Unrecognized
from dialects.events import (
    COMMAND,
    INJECTED,
    SUBAGENT,
    Assistant,
    Body,
    Compaction,
    Json,
    System,
    ToolCall,
    TurnEnd,
    TurnStart,
    User,
)
from dialects.harnesses.opencode import parts, storage
from dialects.store import Source
from dialects.values import integer, iso_from_millis, mapping, string

STREAM_PARTS = ("step_start", "step_finish", "text", "reasoning", "tool_use")
_UNTITLED = ("New session - ", "Child session - ")
# A row that is written this much later than its message ended is a copy, made by a fork or an import.
_COPY_MILLIS = 5000


@dataclass(slots=True)
class _Message:
    role: str = "assistant"
    created: int | None = None
    completed: int | None = None
    model: str | None = None
    is_summary: bool = False
    parent: str | None = None
    prompt_part: str | None = None
    stepped: bool = False
    called: bool = False
    metered: bool = False
    refused: bool = False
    ended: bool = False


class OpenCodeReader(Reader):
    def __init__(self, harness: str, source: Source) -> None:
        super().__init__(harness, source)
        self._messages: dict[str, _Message] = {}
        self._furthest = 0
        self._in_turn = False

    def read(self, record: Json) -> Iterator[Item]:
        kind, row_id = record.get(storage.ROW), string(record.get("id"))
        if kind is None or row_id is None:
            yield from self._printed(record)
            return
        if self.line > self._furthest and kind in (storage.MESSAGE, storage.PART):
            self._furthest = self.line
            yield Mark(row_id)
        if kind == storage.SESSION:
            self._session(record)
        elif kind == storage.MESSAGE:
            self._message(row_id, record)
        elif kind == storage.PART:
            yield from self._part(record)
        elif kind == storage.END:
            yield from self._end(row_id, record)
        elif kind == storage.REVERT:
            yield Rewind(row_id)

    def _session(self, info: Json) -> None:
        facts, title = self.facts, string(info.get("title"))
        facts.session_id, facts.cwd, facts.version = (
            info["id"],
            string(info.get("directory")),
            string(info.get("version")),
        )
        facts.title = None if title is None or title.startswith(_UNTITLED) else title
        facts.updated_at = iso_from_millis(mapping(info.get("time")).get("updated"))
        facts.stream = bool(info.get("exported"))

    def _message(self, message_id: str, info: Json) -> None:
        if info.get("role") not in ("user", "assistant"):
            raise self.invalid("a message needs the role user or assistant")
        message, time = self._messages.setdefault(message_id, _Message()), mapping(info.get("time"))
        message.role, message.parent = info["role"], string(info.get("parentID"))
        message.created, message.completed = integer(time.get("created")), integer(time.get("completed"))
        message.model, message.is_summary = string(info.get("modelID")), info.get("summary") is True
        self.facts.model = message.model or self.facts.model

    def _end(self, message_id: str, info: Json) -> Iterator[Item]:
        message = self._messages.setdefault(message_id, _Message())
        at = iso_from_millis(message.completed)
        if not message.metered and (usage := parts.usage_of(info.get("tokens"), message.model)):
            yield Draft(usage, at, f"{message_id}#usage", message_id)
        if error := info.get("error"):
            yield Draft(parts.notice_of(error), at, f"{message_id}#error", message_id)
        # A command that the person ran is a call with no model step around it.
        stopped = message.refused or (message.called and not message.stepped and "finish" not in info)
        if not message.ended and (error or stopped or (parts.ends_turn(info.get("finish")) and not message.is_summary)):
            message.ended = True
            yield Draft(TurnEnd(), at, f"{message_id}#end")

    def _printed(self, record: Json) -> Iterator[Item]:
        kind, at = record.get("type"), iso_from_millis(record.get("timestamp"))
        if kind != "error" and kind not in STREAM_PARTS:
            yield Unrecognized(str(kind))
            return
        self.facts.stream = True
        self.facts.session_id = self.facts.session_id or string(record.get("sessionID"))
        part = mapping(record.get("part"))
        if kind == "error":
            yield Draft(parts.notice_of(record.get("error")), at)
        else:
            if kind == "step_start" and not self._in_turn:
                self._in_turn = True
                yield Draft(TurnStart(), at)
            yield from self._part(part, at)
        message = self._messages.get(str(part.get("messageID")), _Message())
        if kind == "error" or (kind == "step_finish" and (parts.ends_turn(part.get("reason")) or message.refused)):
            self._in_turn = False
            yield Draft(TurnEnd(), at)

    def _part(self, part: Json, printed_at: str | None = None) -> Iterator[Item]:
        part_id, kind, message_id = string(part.get("id")), string(part.get("type")), str(part.get("messageID"))
        if part_id is None or kind is None:
            raise self.invalid("a part needs an id and a type")
        if (message := self._messages.get(message_id)) is None:
            # Its message cannot be read, or this is the stream. Of all text, only a prompt has no times.
            typed = kind == "text" and "time" not in part and not self.facts.stream
            message = self._messages[message_id] = _Message("user" if typed else "assistant")
        at = iso_from_millis(_began(part, message)) or printed_at
        body: Body | None = None
        if kind == "tool":
            yield from self._tool(part, part_id, message, at)
        elif kind in ("text", "reasoning"):
            if not isinstance(text := part.get("text"), str):
                raise self.invalid(f"a {kind} part needs its text")
            if (
                self.facts.stream
                and storage.ROW not in part
                and mapping(part.get("metadata")).get("compaction_continue")
            ):
                yield Draft(Compaction(), at, f"{part_id}#compaction", part_id)
            if not message.is_summary:
                body = self._said(text, part, message) if kind == "text" else parts.reasoning_of(text, part)
            elif kind == "text" and text.strip():
                yield Draft(Compaction(summary=text), at, part_id, message.parent or message_id)
        elif kind == "compaction":
            yield Draft(Compaction(), at, part_id, message_id)
        elif kind == "step-start":
            message.stepped = True
        elif kind == "step-finish":
            body = parts.usage_of(part.get("tokens"), message.model)
            message.metered |= body is not None
        elif kind == "retry":
            body = parts.notice_of(part.get("error"))
        elif kind == "subtask":
            body = System(string(part.get("prompt")) or "", COMMAND)
        elif kind == "file":
            body = System(f"[file] {string(part.get('filename')) or string(part.get('mime')) or ''}", INJECTED)
        elif kind not in ("patch", "snapshot", "agent"):
            yield Unrecognized(f"{kind} part")
        if body is not None:
            yield Draft(body, at, part_id, part_id)

    def _said(self, text: str, part: Json, message: _Message) -> Body | None:
        if not text.strip():
            return None
        if part.get("synthetic") or part.get("ignored"):
            return System(text, INJECTED)
        if message.role == "assistant":
            return Assistant(text)
        # Older releases put a newline before a prompt from stdin.
        text = text.removeprefix("\n")
        message.prompt_part = message.prompt_part or part["id"]
        return User(text, message.prompt_part != part["id"]) if self.source.thread is None else System(text, SUBAGENT)

    def _tool(self, part: Json, part_id: str, message: _Message, at: str | None) -> Iterator[Item]:
        call_id, name, state = string(part.get("callID")), string(part.get("tool")), part.get("state")
        if call_id is None or name is None or not isinstance(state, dict):
            raise self.invalid("a tool part needs a callID, a tool and a state")
        call, message.called = parts.call_of(call_id, name, state), True
        yield Draft(call, at, part_id, part_id)
        child = string(mapping(state.get("metadata")).get("sessionId"))
        if call.action == "agent" and child not in (None, self.facts.session_id):
            yield self._subagent(str(child), call, at)
        if (result := parts.result_of(call, state)) is not None:
            message.refused |= parts.stops_turn(result)
            yield Draft(
                result, iso_from_millis(mapping(state.get("time")).get("end")) or at, f"{part_id}#result", part_id
            )

    def _subagent(self, child: str, call: ToolCall, at: str | None) -> Item:
        if self.source.path is not None and not self.facts.stream:
            return Include(self.source.path, thread=child, cause=call.call_id, key=child)
        task = string(mapping(call.args).get("prompt")) or call.name
        return Draft(System(task, SUBAGENT), at, key=call.call_id, thread=child, cause=call.call_id)


def _began(part: Json, message: _Message) -> int | None:
    """When the row was written, if that is known: a part's own start is missing or moves while it runs."""
    written = integer(part.get(storage.WRITTEN))
    if message.role == "user":
        return message.created or written
    if written is not None and (message.completed is None or written <= message.completed + _COPY_MILLIS):
        return written
    start = integer(mapping(mapping(part.get("state")).get("time") or part.get("time")).get("start"))
    return start or (message.completed if part["type"] == "step-finish" else None) or message.created
