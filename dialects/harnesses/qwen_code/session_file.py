"""The records of `~/.qwen/projects/<cwd>/chats/<session id>.jsonl`, and of its subagents' files."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from dialects.contract import Reader
from dialects.drafts import Draft, Item, Link, Mark, Unrecognized
from dialects.events import (
    COMMAND,
    INJECTED,
    MODEL_ERROR,
    SUBAGENT,
    Assistant,
    Body,
    Compaction,
    Json,
    Reasoning,
    System,
    TurnEnd,
    Usage,
    User,
)
from dialects.harnesses import genai_parts
from dialects.harnesses.qwen_code.subagents import QwenSubagents, chats_folder
from dialects.values import count, mapping, objects, string

# These hang off the chain, and the conversation never goes on from them.
_OFF_CHAIN = ("session_artifact_", "session_sources_snapshot", "managed_session_")
_BOOKKEEPING = frozenset(
    "attribution_snapshot file_history_snapshot rewind at_command parent_session session_source session_model "  # noqa: SIM905
    "omni_recall branch_checkpoint goal_state goal_turn_end background_task_completed user_text_elements "
    "agent_bootstrap agent_launch_prompt agent_retry agent_session_ready".split()
)
_NOT_TYPED = ("notification", "cron", "goal_runtime")
_SUBAGENT_PROMPT = re.compile(r"[^#]+#([^#]+)#\d+")


class SessionFile:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.subagents = QwenSubagents(reader)
        self._interrupts = genai_parts.Interrupts()
        self._messages: set[str] = set()
        self._pieces: set[int] = set()
        # The cost of the latest model call, until an assistant record accounts for it.
        self._unclaimed: Usage | None = None

    def read(self, record: Json) -> Iterator[Item]:
        kind, subtype, at = record.get("type"), string(record.get("subtype")) or "", string(record.get("timestamp"))
        self._note_facts(record)
        is_message = kind in ("user", "assistant", "tool_result")
        link = self._link(record, subtype) if is_message or "parentUuid" in record else None
        is_piece = is_message and self._is_later_piece(record)
        if link is not None and not is_piece:
            yield link
        if kind == "assistant":
            yield from self._assistant(record, at)
        elif kind == "tool_result":
            yield from self._results(record, at)
        elif kind == "user":
            yield Draft(self._prompt(record, subtype), at, key=record["uuid"], extend=True)
        elif kind == "system":
            yield from self._system(subtype, mapping(record.get("systemPayload")), at)
        else:
            yield Unrecognized(str(kind))
        if is_piece:
            yield Mark(record["uuid"])

    def _note_facts(self, record: Json) -> None:
        facts, path = self._reader.facts, self._reader.source.path
        facts.version = string(record.get("version")) or facts.version
        facts.cwd = facts.cwd or string(record.get("cwd"))
        if facts.session_id is None and (session_id := string(record.get("sessionId"))):
            # The harness goes by the file's name, and a copy's records may still name their source.
            in_place = path is not None and chats_folder(path).name == "chats" and len(path.stem) == len(session_id)
            facts.session_id = path.stem if path is not None and in_place else session_id

    def _link(self, record: Json, subtype: str) -> Link:
        uuid, parent = record.get("uuid"), record.get("parentUuid")
        if not (isinstance(uuid, str) and (parent is None or isinstance(parent, str))):
            raise self._reader.invalid(f"a {record.get('type')} record needs a uuid, and a parentUuid or null")
        # A subagent is never rewound, and its thread also takes errors from its parent's file.
        branches = self._reader.source.thread is None and "parentUuid" in record and not subtype.startswith(_OFF_CHAIN)
        return Link(uuid, parent, branches)

    def _is_later_piece(self, record: Json) -> bool:
        """Lines that share a uuid are one message, unless a line is merely written twice."""
        uuid = record["uuid"]
        piece = hash((uuid, repr([record.get(field) for field in ("timestamp", "message", "usageMetadata")])))
        is_piece = uuid in self._messages and piece not in self._pieces
        self._messages.add(uuid)
        self._pieces.add(piece)
        return is_piece

    def _parts(self, record: Json) -> list[Json]:
        parts = mapping(record.get("message")).get("parts")
        if not (isinstance(parts, list) or "usageMetadata" in record):
            raise self._reader.invalid("a message needs parts")
        return genai_parts.parts_of(parts)

    def _prompt(self, record: Json, subtype: str) -> Body:
        text = genai_parts.text_in(self._parts(record))
        if self._reader.source.thread is not None or record.get("isSidechain"):
            return System(text, SUBAGENT)
        if subtype in _NOT_TYPED or record.get("provenance") not in (None, "real_user"):
            return System(text, INJECTED)
        self._interrupts.carry_on()
        typed = string(mapping(record.get("systemPayload")).get("displayText"))
        return User(typed or text, steering=subtype == "mid_turn_user_message")

    def _assistant(self, record: Json, at: str | None) -> Iterator[Item]:
        uuid, replied, called = record["uuid"], False, False
        self._interrupts.carry_on()
        self._unclaimed = None
        for part in self._parts(record):
            text, signature = string(part.get("text")), string(part.get("thoughtSignature"))
            thought = text if part.get("thought") else None
            if thought or signature:
                yield Draft(Reasoning(thought, signature), at, key=uuid, extend=True)
            if "functionCall" in part:
                native, called = mapping(part["functionCall"]), True
                call = genai_parts.tool_call(self._reader, native.get("id"), native.get("name"), native.get("args"))
                self._interrupts.called()
                yield Draft(call, at)
                if call.action == "agent":
                    yield from self.subagents.called(call, record)
            elif text := genai_parts.text_in([part]):
                replied = True
                yield Draft(Assistant(text), at, key=uuid, extend=True)
            elif not ("text" in part or signature):
                yield Unrecognized(f"{next(iter(part), 'empty')} part")
        model = self._reader.facts.model = string(record.get("model")) or self._reader.facts.model
        if tokens := mapping(record.get("usageMetadata")):
            prompt, output, thoughts = (
                count(tokens.get(f"{n}TokenCount")) for n in ("prompt", "candidates", "thoughts")
            )
            # Only some providers count thoughts on top of the output, and the total shows which.
            on_top = thoughts if count(tokens.get("totalTokenCount")) >= prompt + output + thoughts else 0
            usage = genai_parts.usage_of(prompt, output, tokens.get("cachedContentTokenCount"), model, on_top)
            yield Draft(usage, at, key=uuid)
        if replied and not called:
            yield Draft(TurnEnd(), at)

    def _results(self, record: Json, at: str | None) -> Iterator[Item]:
        account = mapping(record.get("toolCallResult"))
        for part in self._parts(record):
            if "functionResponse" not in part:
                continue
            native = mapping(part["functionResponse"])
            if (call_id := string(native.get("id")) or string(account.get("callId"))) is None:
                raise self._reader.invalid("a functionResponse needs an id")
            own = account if account.get("callId", call_id) == call_id else {}
            display, response = own.get("resultDisplay"), mapping(native.get("response"))
            result = genai_parts.tool_result(call_id, native.get("name"), response, own.get("status"), display)
            if call_id in self.subagents.waiting:
                yield from self.subagents.finished(call_id, mapping(display), at)
            yield Draft(result, at)
            yield from _drafts(self._interrupts.after(result), at)

    def _system(self, subtype: str, payload: Json, at: str | None) -> Iterator[Item]:
        if subtype == "ui_telemetry":
            yield from self._telemetry(mapping(payload.get("uiEvent")), at)
        elif subtype == "chat_compression":
            history = objects(payload.get("compressedHistory"))
            summary = genai_parts.text_in(genai_parts.parts_of(history[0].get("parts"))) if history else ""
            yield Draft(Compaction(summary=summary or None), at)
            if self._unclaimed is not None:
                yield Draft(self._unclaimed, at)
                self._unclaimed = None
        elif subtype == "slash_command":
            if payload.get("phase") != "result" and (command := string(payload.get("rawCommand"))):
                yield Draft(System(command, COMMAND), at)
        elif subtype == "custom_title":
            self._reader.facts.title = string(payload.get("customTitle"))
        elif subtype == "turn_result":
            if payload.get("state") == "cancelled":
                yield from _drafts(self._interrupts.stop("The turn was cancelled."), at)
            yield Draft(TurnEnd(), at)
        elif subtype not in _BOOKKEEPING and not subtype.startswith(_OFF_CHAIN):
            yield Unrecognized(f"system/{subtype}")

    def _telemetry(self, event: Json, at: str | None) -> Iterator[Item]:
        """Telemetry repeats other records, except for model errors and the calls that leave no record."""
        name, prompt_id = event.get("event.name"), string(event.get("prompt_id")) or ""
        body: Usage | System
        if name == "qwen-code.api_response":
            counts = (event.get(f"{side}_token_count") for side in ("input", "output", "cached_content"))
            prompt, output, cached = counts
            body = genai_parts.usage_of(prompt, output, cached, event.get("model"))
        elif name == "qwen-code.api_error":
            text = string(event.get("error_message") or event.get("error")) or f"status {event.get('status_code')}"
            body = System(text, MODEL_ERROR)
        else:
            return
        subagent = _SUBAGENT_PROMPT.fullmatch(prompt_id)
        if isinstance(body, System) and "Abort" in str(event.get("error_type")):
            yield from _drafts(() if subagent else self._interrupts.stop(body.text), at)
        elif subagent:
            yield from self._of_subagent(subagent[1], body, at)
        elif prompt_id.startswith("compress-"):
            self._unclaimed = None
            yield Draft(body, at)
        elif isinstance(body, Usage):
            self._unclaimed = body
        else:
            yield from _drafts((body, TurnEnd()), at)

    def _of_subagent(self, agent: str, body: Usage | System, at: str | None) -> Iterator[Item]:
        subagents = self.subagents
        yield from subagents.begun()
        if subagents.has_file(agent):
            if isinstance(body, System):
                yield Draft(body, at, thread=agent)
        elif subagents.waiting:
            # Nothing ties an agent without a file to its call, but such agents run one after the other.
            yield from subagents.without_file(next(iter(subagents.waiting.values())), [body], at)
        elif isinstance(body, System):
            # The harness's own background agents can fail without harm to the turn.
            yield Draft(System(f"{agent}: {body.text}", INJECTED), at)


def _drafts(bodies: Iterable[Body], at: str | None) -> Iterator[Draft]:
    return (Draft(body, at) for body in bodies)
