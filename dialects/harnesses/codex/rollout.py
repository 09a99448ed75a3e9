"""The records of `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dialects.contract import Reader
from dialects.drafts import Draft, Item, Unrecognized
from dialects.events import (
    INJECTED,
    INTERRUPTED,
    MODEL_ERROR,
    SUBAGENT,
    Compaction,
    Json,
    System,
    ToolResult,
    TurnEnd,
    TurnStart,
    User,
)
from dialects.harnesses.codex import tools
from dialects.harnesses.codex.calls import Calls
from dialects.harnesses.codex.files import name_of
from dialects.harnesses.codex.lineage import Lineage
from dialects.harnesses.codex.mirrors import Mirrors
from dialects.harnesses.codex.tokens import Meter, usage_of
from dialects.values import count, integer, mapping, objects, parsed_arguments, string, text_of

_SETTINGS = ("world_state", "inter_agent_communication_metadata")
_MAPPED = ("session_meta", "response_item", "event_msg", "token_usage_record", "compacted", "turn_context")
_SILENT_RESPONSES = ("additional_tools", "ghost_snapshot", "compaction", "compaction_summary")
_SILENT_EVENTS = frozenset(
    "thread_settings_applied context_compacted agent_reasoning_raw_content web_search_end view_image_tool_call "  # noqa: SIM905
    "entered_review_mode exited_review_mode undo_completed item_started".split()
)
_SILENT_ITEMS = ("Reasoning", "ContextCompaction", "WebSearch", "ImageView", "Plan")
_INJECTION = re.compile(r"\s*(?:<(?:environment_context|turn_aborted|user_instructions)>|# AGENTS\.md instructions)")


class Rollout:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._facts = reader.facts
        # The files of one thread share its keys.
        scope = f"{reader.source.path.name}:" if reader.source.path else ""
        self.lineage = Lineage(reader)
        self._calls = Calls(scope)
        self._mirrors = Mirrors(scope)
        self._meter = Meter()
        self._has_header = False
        self._own_from = 0
        self._has_tasks = False
        self._prompted = False
        self._failed = False
        # A `user` message is a prompt only if its mirror follows.
        self._held: Draft | None = None
        # A prompt that one copy has told: whether that was the mirror, and its digest.
        self._half_told: tuple[bool, int] | None = None
        self._summary: str | None = None

    def read(self, record: Json) -> Iterator[Item]:
        kind, payload, ordinal = record.get("type"), record.get("payload"), integer(record.get("ordinal"))
        at = string(record.get("timestamp"))
        self._facts.updated_at = at or self._facts.updated_at
        is_header = kind == "session_meta" and not self._has_header
        if ordinal is not None:
            yield self.lineage.link(ordinal, mapping(payload) if is_header else None)
            self._mirrors.eager = False
            if ordinal < self._own_from:
                return
        if kind not in _MAPPED:
            if kind not in _SETTINGS:
                yield Unrecognized(str(kind))
            return
        if not isinstance(payload, dict):
            raise self._reader.invalid(f"a {kind} record needs a payload")
        if is_header:
            yield from self._header(payload)
        elif self._facts.session_id is None:
            name = name_of(self._reader.source.path)
            self._facts.session_id = name.thread if name else string(payload.get("thread_id"))
        if kind == "response_item":
            yield from self._release(reply=payload.get("role") != "assistant")
            yield from self._response(payload, mapping(record.get("metadata")), at)
        elif kind == "event_msg":
            yield from self._event(payload, ordinal, at)
        elif kind == "token_usage_record":
            if not isinstance(figures := payload.get("usage"), dict):
                raise self._reader.invalid("a token_usage_record needs its usage")
            self._meter.recorded(always=ordinal is not None)
            yield Draft(usage_of(figures, string(payload.get("model")) or self._facts.model), at)
        elif kind == "compacted":
            summary, self._summary = self._summary or string(payload.get("message")), None
            yield Draft(Compaction(summary=summary), at)
        elif kind == "turn_context":
            self._facts.model = string(payload.get("model")) or self._facts.model
            self._facts.cwd = self._facts.cwd or string(payload.get("cwd"))
        # Without task records, a reply that the model's history lacks is the one sign of a turn cut short.
        self._facts.marks_turn_ends = self._has_tasks or self._mirrors.reply_unsaved

    def _header(self, header: Json) -> Iterator[Item]:
        if (thread := string(header.get("id"))) is None:
            raise self._reader.invalid("session_meta needs an id")
        facts, self._has_header = self._facts, True
        facts.session_id, facts.cwd, facts.version = (
            thread,
            string(header.get("cwd")),
            string(header.get("cli_version")),
        )
        facts.title = self.lineage.title(thread)
        self._own_from = count(header.get("subagent_history_start_ordinal"))
        # Its first totals would be those of the history before it.
        self._meter.records_only = bool(self._own_from or header.get("history_base"))
        yield from self.lineage.history(header)

    def _response(self, item: Json, metadata: Json, at: str | None) -> Iterator[Item]:
        match item:
            case {"type": "message", "role": str(role), "content": list() | str() as content}:
                yield from self._message(role, text_of(content), metadata, at)
            case {"type": "reasoning"}:
                blocks = objects(item.get("summary")) or objects(item.get("content"))
                sections = _texts([block.get("text") for block in blocks])
                yield from self._mirrors.saved_thought(sections, string(item.get("encrypted_content")), at)
            case {"type": "function_call" | "custom_tool_call", "call_id": str(call_id), "name": str(name)}:
                args = item["input"] if "input" in item else parsed_arguments(item.get("arguments"))
                yield self._calls.called(tools.call_of(call_id, name, args), at)
            case {"type": "local_shell_call" | "tool_search_call" as kind, "call_id": str(call_id)}:
                args = item.get("action") or item.get("arguments")
                yield self._calls.called(tools.call_of(call_id, kind.removesuffix("_call"), args), at)
            case {"type": "function_call_output" | "custom_tool_call_output" | "tool_search_output", "call_id": str()}:
                yield from self._output(item["call_id"], text_of(item.get("output")), at)
            case {"type": "web_search_call"}:
                call_id = string(item.get("id")) or f"web_search_{self._reader.line}"
                yield Draft(tools.call_of(call_id, "web_search", item.get("action")), at)
                yield Draft(ToolResult(call_id, item.get("status") != "failed", string(item.get("status"))), at)
            case {"type": "agent_message"}:
                yield Draft(System(text_of(item.get("content")), SUBAGENT), at)
            case {"type": "message"}:
                raise self._reader.invalid("a message needs a role and content")
            case {"type": "function_call" | "custom_tool_call" as kind}:
                raise self._reader.invalid(f"a {kind} needs a call_id and a name")
            case {"type": "function_call_output" | "custom_tool_call_output" as kind}:
                raise self._reader.invalid(f"a {kind} needs a call_id")
            case _ if item.get("type") not in _SILENT_RESPONSES:
                yield Unrecognized(f"response_item/{item.get('type')}")

    def _message(self, role: str, text: str, metadata: Json, at: str | None) -> Iterator[Item]:
        typed = "user_input_order" in metadata
        if role == "assistant" and metadata.get("compaction_output"):
            self._summary = text
        elif role == "assistant":
            yield from self._mirrors.saved_reply(text, at)
        elif role != "user" or (not typed and _INJECTION.match(text)):
            yield Draft(System(text, INJECTED), at)
        elif self._half_told == (True, hash(text)):
            self._half_told = None
        else:
            self._held = Draft(User(text) if typed else System(text, INJECTED), at)

    def _release(self, *, reply: bool = True) -> Iterator[Item]:
        """What was held for another copy that has not come."""
        held, self._held = self._held, None
        if held is not None and isinstance(held.body, User):
            self._half_told = False, hash(held.body.text)
            yield from self._prompt(held.body.text, held.at)
        elif held is not None:
            yield held
        if reply:
            yield from self._mirrors.release()

    def _prompt(self, text: str, at: str | None) -> Iterator[Item]:
        self._mirrors.forget()
        yield from self.lineage.prompted()
        steering, self._prompted = self._prompted, self._has_tasks
        yield Draft(User(text, steering) if self._reader.source.thread is None else System(text, SUBAGENT), at)

    def _typed(self, text: str, at: str | None) -> Iterator[Item]:
        held, self._held = self._held, None
        told = held is None and self._half_told == (False, hash(text))
        self._half_told = None if held or told else (True, hash(text))
        if not told:
            yield from self._prompt(text, at)

    def _output(self, call_id: str, output: str, at: str | None) -> Iterator[Item]:
        call = self._calls.pending(call_id)
        if call is not None and call.action == "agent":
            yield from self._spawned([mapping(parsed_arguments(output)).get("agent_id")], call_id, at)
        yield self._calls.answered(call_id, output, at)

    def _spawned(self, children: object, call_id: str, at: str | None) -> Iterator[Item]:
        call = self._calls.pending(call_id)
        for child in _texts(children):
            yield from self.lineage.spawned(child, call_id, call.subject if call else None, at)

    def _event(self, event: Json, ordinal: int | None, at: str | None) -> Iterator[Item]:
        match event:
            case {"type": "item_completed", "item": dict(item)}:
                yield from self._item(item, at)
            case {"type": "token_count", "info": dict(info)}:
                if figures := self._meter.new_figures(info):
                    yield Draft(usage_of(figures, self._facts.model), at)
            case {"type": "token_count"}:
                if not self._has_tasks:
                    self._meter.restart()
            case {"type": "task_started" | "turn_started"}:
                yield from self._release()
                self._has_tasks, self._prompted, self._failed = True, False, False
                self._calls.turn_over()
                self._mirrors.forget()
                self._mirrors.eager = False
                yield self.lineage.turn_started(ordinal)
                yield Draft(TurnStart(), at)
            case {"type": "task_complete" | "turn_complete" | "turn_aborted"}:
                yield from self._turn_end(event, at)
            case {"type": "user_message", "message": str(text)}:
                yield from self._typed(text, at)
            case {"type": "agent_message", "message": str(text)}:
                yield from self._mirrors.shown_reply(text, at)
            case {"type": "agent_reasoning", "text": str(text)}:
                yield from self._mirrors.shown_thought(text, at)
            case {"type": "exec_command_end" | "patch_apply_end" | "mcp_tool_call_end", "call_id": str(call_id)}:
                yield from self._calls.finished(call_id, event, at)
            case {"type": "thread_rolled_back", "num_turns": int(turns)}:
                yield from self.lineage.rolled_back(turns)
            case {"type": "error", "message": str(text)}:
                self._failed = True
                yield Draft(System(text, MODEL_ERROR), at)
            case {"type": "thread_name_updated"}:
                self._facts.title = string(event.get("thread_name"))
            case {"type": "item_completed" | "user_message" | "agent_message" | "thread_rolled_back" as kind}:
                raise self._reader.invalid(f"the {kind} event lacks its content")
            case _ if (kind := str(event.get("type"))) not in _SILENT_EVENTS and not kind.startswith("collab_"):
                yield Unrecognized(f"event_msg/{kind}")

    def _turn_end(self, event: Json, at: str | None) -> Iterator[Item]:
        yield from self._release()
        if event["type"] == "turn_aborted" and event.get("reason") in (None, "interrupted"):
            yield Draft(System("Turn interrupted", INTERRUPTED), at)
        elif (error := event.get("error")) and not self._failed:
            yield Draft(System(error_text(error), MODEL_ERROR), at)
        self._prompted, self._half_told = False, None
        self._calls.turn_over()
        yield Draft(TurnEnd(), at)

    def _item(self, item: Json, at: str | None) -> Iterator[Item]:
        match item:
            case {"type": "UserMessage", "content": list(content)}:
                yield from self._typed(text_of(content), at)
            case {"type": "AgentMessage"}:
                yield from self._mirrors.shown_reply(text_of(item.get("content")), at)
            case {"type": "SubAgentActivity", "id": str(call_id)}:
                yield from self._spawned([item.get("agent_thread_id")], call_id, at)
            case {"type": "CollabAgentToolCall", "id": str(call_id)}:
                if item.get("tool") == "spawn_agent":
                    yield from self._spawned(item.get("receiver_thread_ids"), call_id, at)
                yield from self._calls.finished(call_id, item, at)
            case {"type": "CommandExecution" | "FileChange" | "McpToolCall" | "DynamicToolCall", "id": str(call_id)}:
                yield from self._calls.finished(call_id, item, at)
            case {"type": "UserMessage" | "CommandExecution" | "FileChange" as kind}:
                raise self._reader.invalid(f"a {kind} item lacks its content or id")
            case _ if item.get("type") not in _SILENT_ITEMS:
                yield Unrecognized(f"item/{item.get('type')}")


def error_text(error: object) -> str:
    """Codex passes on the API's answer whole, and that is often JSON with the message inside."""
    text = string(error) or string(mapping(error).get("message")) or "no reason is recorded"
    inner = mapping(mapping(parsed_arguments(text)).get("error"))
    message, code = string(inner.get("message")), inner.get("code")
    return text if message is None else f"{message} ({code})" if code else message


def _texts(value: object) -> list[str]:
    return [text for text in value if string(text)] if isinstance(value, list) else []
