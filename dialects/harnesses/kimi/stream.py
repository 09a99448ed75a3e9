"""The lines of `kimi --output-format stream-json`, from Kimi Code and from `kimi-cli`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dialects.contract import Reader
from dialects.drafts import Draft, Item, Unrecognized
from dialects.events import MODEL_ERROR, SUBAGENT, Json, System, ToolResult, TurnEnd, TurnStart
from dialects.harnesses.kimi import messages
from dialects.values import objects, string, text_of

_FAILED_COMMAND = re.compile(
    r"(Command failed with exit code: -?\d+\.|Command killed by timeout \(\w+\)|Interrupted by user)\s*\Z"
)


class Stream:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._shell_calls: set[str] = set()
        self._delegations: dict[str, str] = {}
        self._begun = False
        reader.facts.stream = True
        # `kimi-cli` prints nothing after its last reply.
        reader.facts.marks_turn_ends = False

    def read(self, record: Json) -> Iterator[Item]:
        facts = self._reader.facts
        if not self._begun and record.get("role") in ("assistant", "tool", "meta"):
            self._begun = True
            yield Draft(TurnStart())
        match record:
            case {"role": "assistant"}:
                yield from self._assistant(record)
            case {"role": "tool", "tool_call_id": str(call_id)}:
                yield from self._result(call_id, text_of(record.get("content")))
            case {"role": "tool"}:
                raise self._reader.invalid("a tool message needs a tool_call_id")
            case {"role": "meta", "type": "system.version"}:
                facts.version, facts.marks_turn_ends = string(record.get("version")), True
            case {"role": "meta", "type": "turn.step.retrying"}:
                text = string(record.get("error_message")) or f"status {record.get('status_code')}"
                yield Draft(System(text, MODEL_ERROR))
            case {"role": "meta", "type": "session.resume_hint"}:
                facts.session_id, self._begun = string(record.get("session_id")), False
                yield Draft(TurnEnd())
            case _:
                yield Unrecognized(str(record.get("type") or record.get("role")))

    def _assistant(self, record: Json) -> Iterator[Item]:
        content = record.get("content") or []
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            body = messages.model_part(self._reader, part)
            yield body if isinstance(body, Unrecognized) else Draft(body)
        for entry in objects(record.get("tool_calls")):
            call = messages.function_call(self._reader, entry)
            if call.action == "shell":
                self._shell_calls.add(call.call_id)
            elif call.action == "agent":
                self._delegations[call.call_id] = call.subject or call.name
            yield Draft(call)

    def _result(self, call_id: str, text: str) -> Iterator[Item]:
        if (task := self._delegations.pop(call_id, None)) and (agent_id := messages.agent_named_in(text)):
            yield Draft(System(task, SUBAGENT), thread=agent_id, cause=call_id)
        # No flag marks a failure, and a file that is read may hold the same words as a failed command.
        command_failed = call_id in self._shell_calls and _FAILED_COMMAND.search(text[-messages.REMARK_REACH :])
        self._shell_calls.discard(call_id)
        failed = command_failed or text.startswith("<system>ERROR:")
        yield Draft(messages.failed_result(call_id, text) if failed else ToolResult(call_id, True, text))
