"""The records of `~/.claude/projects/<cwd>/<session id>.jsonl`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dialects.contract import Reader
from dialects.drafts import Draft, Item, Link, Mark, Unrecognized
from dialects.events import (
    COMMAND,
    INJECTED,
    INTERRUPTED,
    MODEL_ERROR,
    SUBAGENT,
    Assistant,
    Compaction,
    Json,
    System,
    ToolCall,
    TurnEnd,
    User,
)
from dialects.harnesses.claude_code import blocks
from dialects.harnesses.claude_code.subagents import Subagents
from dialects.values import mapping, string, text_of

_BOOKKEEPING = frozenset(
    "queue-operation last-prompt mode permission-mode agent-name file-history-snapshot call-started tools-used "  # noqa: SIM905
    "atis-latch cost-state api-request api-request-route api-request-shape api-request-blob progress".split()
)
_TITLE_FIELDS = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
_LAST_RESPONSE = ("end_turn", "stop_sequence", "refusal")


class SessionFile:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._facts = reader.facts
        self.subagents = Subagents(reader.source)
        self._response: str | None = None
        self._usage: object = None
        # Parallel calls make dead ends among these records, and going on from any of them takes nothing back.
        self._since_response: set[str] = set()
        self._compaction: str | None = None
        self._version: object = None

    def read(self, record: Json) -> Iterable[Item]:
        kind = record.get("type")
        if record.get("version") != self._version or self._facts.cwd is None:
            self._note_facts(record)
        if kind == "assistant":
            return self._assistant(record)
        if kind == "user":
            return self._user(record)
        return self._other(record, kind)

    def _note_facts(self, record: Json) -> None:
        facts, path = self._facts, self._reader.source.path
        if "version" in record:
            self._version = record["version"]
            facts.version = string(self._version)
        facts.cwd = facts.cwd or string(record.get("cwd"))
        if facts.session_id is None and (session_id := string(record.get("sessionId"))):
            # The harness goes by the file's name, and a fork's records may still name their source.
            in_place = path is not None and path.parent.parent.name == "projects" and len(path.stem) == len(session_id)
            facts.session_id = path.stem if path is not None and in_place else session_id

    def _link(self, record: Json, may_branch: bool) -> Link:
        uuid, parent = record.get("uuid"), record.get("parentUuid")
        if type(uuid) is not str or (type(parent) is not str and parent is not None):
            raise self._reader.invalid(f"a {record.get('type')} record needs a uuid, and a parentUuid or null")
        link = Link(uuid, parent, may_branch and parent not in self._since_response and "parentUuid" in record)
        self._since_response.add(uuid)
        return link

    def _assistant(self, record: Json) -> Iterator[Item]:
        yield (link := self._link(record, True))
        content = blocks.content_blocks(self._reader, record.get("message"))
        message = record["message"]
        at, model, response = record.get("timestamp"), message.get("model"), message.get("id") or link.id
        if response != self._response:
            self._response, self._usage, self._since_response = response, None, {link.id}
        if model == blocks.SYNTHETIC_MODEL or "isApiErrorMessage" in record:
            if record.get("isApiErrorMessage"):
                yield Draft(System(text_of(content), MODEL_ERROR), at)
                yield Draft(TurnEnd(), at)
                return
            if model == blocks.SYNTHETIC_MODEL:
                yield Draft(System(text_of(content), INJECTED), at)
                return

        body = None
        for block in content:
            body = blocks.model_block(self._reader, block)
            if body is None:
                yield Unrecognized(f"{block.get('type')} block")
                continue
            yield Draft(body, at)
            if type(body) is ToolCall and body.action == "agent":
                self.subagents.waiting[body.call_id] = body
                yield from self.subagents.begun()
        usage = message.get("usage")
        if usage != self._usage and usage:
            self._usage = usage
            self._facts.model = model = string(model)
            yield Draft(blocks.usage_of(usage, model), at, None, response)
        if type(body) is Assistant:
            stop = message.get("stop_reason")
            self._facts.marks_turn_ends = stop is not None
            if stop in _LAST_RESPONSE:
                yield Draft(TurnEnd(), at)

    def _user(self, record: Json) -> Iterator[Item]:
        message = record.get("message")
        content = message.get("content") if type(message) is dict else None
        results = [block for block in content if block.get("type") == "tool_result"] if type(content) is list else []
        yield (link := self._link(record, not results))
        at = record.get("timestamp")
        for block in results:
            details = record.get("toolUseResult")
            result = blocks.tool_result(self._reader, block, record, details)
            if result.call_id in self.subagents.waiting:
                yield from self.subagents.answered(result.call_id, string(mapping(details).get("agentId")), at)
            yield Draft(result, at)
        if not results:
            if link.parent in self._since_response and len(self._since_response) > 2:
                # A later rewind to this parent must keep the parallel results written after it.
                yield Mark(link.parent)
            self._since_response = {link.id}
            text = content if type(content) is str else text_of(blocks.content_blocks(self._reader, message))
            yield from self._text(record, text, at)
        elif type(content) is list and len(content) > len(results) and (text := text_of(content)):
            yield Draft(blocks.harness_text(text) or System(text, INJECTED), at)

    def _text(self, record: Json, text: str, at: str | None) -> Iterator[Item]:
        if record.get("isCompactSummary") and self._compaction is not None:
            yield Draft(Compaction(summary=text), at, key=self._compaction)
        elif (said := blocks.harness_text(text)) is not None:
            yield Draft(said, at)
            if said.notice == INTERRUPTED:
                yield Draft(TurnEnd(), at)
        elif (
            record.get("isMeta")
            or record.get("isCompactSummary")
            or record.get("rowSource") == "harness"
            or mapping(record.get("origin")).get("kind") == "task-notification"
        ):
            yield Draft(System(text, INJECTED), at)
        elif self._reader.source.thread is not None:
            yield Draft(System(text, SUBAGENT), at)
        else:
            # A summary whose own boundary is lost must not replace that of an earlier compaction.
            self._compaction = None
            yield Draft(User(text), at)

    def _other(self, record: Json, kind: object) -> Iterator[Item]:
        at = record.get("timestamp")
        if kind == "system" and record.get("subtype") == "compact_boundary":
            link = self._link(record, False)
            yield link
            self._compaction = link.id
            yield Draft(Compaction(), at, key=link.id)
            return
        if "uuid" in record and "parentUuid" in record:
            yield self._link(record, kind in ("attachment", "system"))
        if kind == "attachment":
            attachment = mapping(record.get("attachment"))
            if attachment.get("type") == "queued_command":
                text = text_of(attachment.get("prompt"))
                yield Draft(blocks.harness_text(text) or User(text, steering=True), at)
        elif kind == "system":
            yield from self._system(record, at)
        elif isinstance(kind, str) and kind in _TITLE_FIELDS:
            if kind == "custom-title" or not self._facts.renamed:
                self._facts.title = string(record.get(_TITLE_FIELDS[kind])) or self._facts.title
                self._facts.renamed = kind == "custom-title"
        elif kind not in _BOOKKEEPING:
            yield Unrecognized(str(kind))

    def _system(self, record: Json, at: str | None) -> Iterator[Item]:
        match record:
            case {"subtype": "api_error"}:
                error = mapping(record.get("error"))
                text = string(error.get("formatted")) or string(error.get("message")) or f"status {error.get('status')}"
                yield Draft(System(f"API Error: {text}", MODEL_ERROR), at)
            case {"subtype": "turn_duration"}:
                yield Draft(TurnEnd(), at)
            case {"subtype": "local_command", "content": str(text)}:
                yield Draft(System(text, COMMAND), at)
            case {"content": str(text)}:
                yield Draft(System(text, INJECTED), at)
            case _:
                yield Unrecognized(f"system/{record.get('subtype')}")
