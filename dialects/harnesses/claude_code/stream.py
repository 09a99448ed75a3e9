"""The lines of `claude -p --output-format stream-json --verbose`."""

from __future__ import annotations

from collections.abc import Iterator

from dialects.contract import Reader
from dialects.drafts import Draft, Item, Link, Unrecognized
from dialects.events import (
    INJECTED,
    INTERRUPTED,
    MODEL_ERROR,
    SUBAGENT,
    Body,
    Compaction,
    Json,
    System,
    TurnEnd,
    TurnStart,
    Usage,
    User,
)
from dialects.harnesses.claude_code import blocks
from dialects.values import mapping, string, text_of

_PROGRESS = ("status", "thinking_tokens", "task_started", "task_progress", "task_updated", "task_notification")


class Stream:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._run_usage: dict[str, Usage] = {}
        self._ending_shown = False
        self._compaction: str | None = None

    def read(self, record: Json) -> Iterator[Item]:
        facts = self._reader.facts
        facts.stream = True
        facts.session_id = facts.session_id or string(record.get("session_id"))
        if uuid := string(record.get("uuid")):
            yield Link(uuid)
        match record:
            case {"type": "assistant"}:
                yield from self._assistant(record)
            case {"type": "user"}:
                yield from self._user(record)
            case {"type": "result"}:
                yield from self._result(record)
            case {"type": "system", "subtype": "init"}:
                facts.cwd, facts.model = string(record.get("cwd")), string(record.get("model"))
                facts.version = string(record.get("claude_code_version"))
                self._run_usage, self._ending_shown = {}, False
                yield _draft(TurnStart(), record)
            case {"type": "system", "subtype": "api_retry"}:
                text = f"API Error: {record.get('error_status') or 'no response'} {record.get('error')}"
                yield _draft(System(text, MODEL_ERROR), record)
            case {"type": "system", "subtype": "compact_boundary"}:
                self._compaction = uuid
                yield _draft(Compaction(), record, uuid)
            case {"type": "system", "subtype": subtype}:
                if subtype not in _PROGRESS:
                    yield Unrecognized(f"system/{subtype}")
            case {"type": "stream_event" | "rate_limit_event" | "tool_progress"}:
                pass
            case _:
                yield Unrecognized(str(record.get("type")))

    def _assistant(self, record: Json) -> Iterator[Item]:
        content = blocks.content_blocks(self._reader, record.get("message"))
        message = record["message"]
        on_main = record.get("parent_tool_use_id") is None
        if message.get("model") == blocks.SYNTHETIC_MODEL:
            text = text_of(content)
            failed = bool(record.get("is_api_error_message") or record.get("error")) or text.startswith("API Error")
            self._ending_shown |= failed and on_main
            yield _draft(System(text, MODEL_ERROR if failed else INJECTED), record)
            return
        for block in content:
            body = blocks.model_block(self._reader, block)
            yield Unrecognized(f"{block.get('type')} block") if body is None else _draft(body, record)
        if (recorded := mapping(message.get("usage"))) and (response := string(message.get("id"))):
            usage = blocks.usage_of(recorded, string(message.get("model")))
            if on_main:
                self._run_usage[response] = usage
            yield _draft(usage, record, response)

    def _user(self, record: Json) -> Iterator[Item]:
        content = blocks.content_blocks(self._reader, record.get("message"))
        for block in content:
            if block.get("type") == "tool_result":
                yield _draft(blocks.tool_result(self._reader, block, record, record.get("tool_use_result")), record)
        if not (text := text_of(content)):
            return
        if record.get("parent_tool_use_id") is not None:
            yield _draft(blocks.harness_text(text) or System(text, SUBAGENT), record)
        elif (said := blocks.harness_text(text)) is not None:
            self._ending_shown |= said.notice == INTERRUPTED
            yield _draft(said, record)
        elif self._compaction is not None:
            yield _draft(Compaction(summary=text), record, self._compaction)
            self._compaction = None
        else:
            yield _draft(User(text) if record.get("isReplay") else System(text, INJECTED), record)

    def _result(self, record: Json) -> Iterator[Item]:
        # Output counts on the earlier lines are placeholders, and only this total has the rest.
        total = blocks.usage_of(mapping(record.get("usage")), self._reader.facts.model)
        unseen_input = total.input_tokens - sum(usage.input_tokens for usage in self._run_usage.values())
        unseen_output = total.output_tokens - sum(usage.output_tokens for usage in self._run_usage.values())
        if unseen_input > 0 or unseen_output > 0:
            yield _draft(Usage(max(unseen_input, 0), max(unseen_output, 0), total.model), record)
        reason = string(record.get("terminal_reason")) or ""
        if not self._ending_shown:
            if reason.startswith("aborted"):
                yield _draft(System(reason, INTERRUPTED), record)
            elif record.get("is_error"):
                text = string(record.get("result")) or reason or str(record.get("subtype"))
                yield _draft(System(text, MODEL_ERROR), record)
        self._run_usage, self._ending_shown = {}, False
        yield _draft(TurnEnd(), record)


def _draft(body: Body, record: Json, key: str | None = None) -> Draft:
    call_id = string(record.get("parent_tool_use_id"))
    thread = call_id and (string(record.get("agent_id")) or call_id)
    return Draft(body, record.get("timestamp") or record.get("written_at"), key=key, thread=thread, cause=call_id)
