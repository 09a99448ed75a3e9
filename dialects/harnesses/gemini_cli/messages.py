"""One message of a session. It is written again whenever it changes, so only what is new is passed on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dialects.contract import Reader
from dialects.drafts import Draft, Item
from dialects.events import (
    INJECTED,
    MODEL_ERROR,
    SUBAGENT,
    Assistant,
    Body,
    Json,
    Reasoning,
    System,
    ToolResult,
    TurnEnd,
    User,
)
from dialects.harnesses import genai_parts
from dialects.harnesses.gemini_cli.project import Subagents, folder_hashing_to
from dialects.harnesses.genai_parts import parts_of, text_in
from dialects.values import mapping, objects, string

PROJECT_HASH = "projectHash"

_INJECTED = ("<session_context>", "<hook_context>", "[System: ", "System: Please continue", "System: Potential loop")
_MADE_UP_REPLIES = ("[The previous response was interrupted", "Got it. Thanks for the")
_CANCELLED = ("Request cancelled.", "User cancelled the request.")
_ENDED = ("success", "error", "cancelled")


def typed_text(message: Json) -> str:
    """What the person typed, before the harness expanded its `@file` references or added to it."""
    parts = parts_of(message.get("displayContent") or message.get("content"))
    if any("functionResponse" in part for part in parts):
        return ""
    return text_in([part for part in parts if not (string(part.get("text")) or "").startswith(_INJECTED)])


class Messages:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.subagents = Subagents(reader.source)
        self._interrupts = genai_parts.Interrupts()
        self._digests: dict[tuple[str, str], int] = {}
        self._calls: set[str] = set()
        self._answered: set[str] = set()

    def read(self, message: Json, *, from_snapshot: bool) -> Iterator[Item]:
        kind, at = message.get("type"), string(message.get("timestamp"))
        parts = parts_of(message.get("content"))
        if kind == "gemini":
            yield from self._model(message, parts, at, from_snapshot=from_snapshot)
        elif kind == "user":
            yield from self._user(message, parts, at)
        elif text := text_in(parts):
            yield from self._notice(message, text, at)

    def results(self, parts: list[Json], at: str | None, *, orphans_too: bool = False) -> Iterator[Item]:
        """The copies of results that the model is sent. They matter only where the call's own account is missing."""
        for part in parts:
            native = mapping(part.get("functionResponse"))
            call_id = string(native.get("id"))
            if call_id and call_id not in self._answered and (orphans_too or call_id in self._calls):
                result = genai_parts.tool_result(call_id, native.get("name"), mapping(native.get("response")))
                self.subagents.waiting.pop(call_id, None)
                yield from self._result(result, at)

    def patched(self, update: Json) -> Iterator[Item]:
        """A patch says again what is known, except for the signatures and the results that a crash left open."""
        key = f"{update.get('id')}:0"
        signatures = (string(part.get("thoughtSignature")) for part in parts_of(update.get("content")))
        if (Reasoning.type, key) in self._digests and (signature := next(filter(None, signatures), None)):
            yield Draft(Reasoning(None, signature), key=key, extend=True)
        for call in objects(update.get("toolCalls")):
            yield from self.results(parts_of(call.get("result")), None)

    def _user(self, message: Json, parts: list[Json], at: str | None) -> Iterator[Item]:
        yield from self.results(parts, at, orphans_too=True)
        if typed := typed_text(message):
            in_subagent = self._reader.source.thread is not None
            for draft in self._if_new(System(typed, SUBAGENT) if in_subagent else User(typed), message["id"], at):
                self._interrupts.carry_on()
                yield draft
        elif text := text_in(parts):
            if text.startswith("<session_context>"):
                self._look_for_folder([line.strip(" -") for line in text[:4000].splitlines()])
            yield from self._if_new(System(text, INJECTED), message["id"], at)

    def _notice(self, message: Json, text: str, at: str | None) -> Iterator[Item]:
        # The terminal UI also records errors that are not the model's, such as a mistyped command.
        failed = message.get("type") == "error" and text.startswith("[API Error")
        for draft in self._if_new(System(text, MODEL_ERROR if failed else INJECTED), message["id"], at):
            if text in _CANCELLED:
                yield from (Draft(body, at) for body in self._interrupts.stop(text))
            else:
                yield from (draft, Draft(TurnEnd(), at)) if failed else (draft,)

    def _model(self, message: Json, parts: list[Json], at: str | None, *, from_snapshot: bool) -> Iterator[Item]:
        own, text, model = message["id"], text_in(parts), string(message.get("model"))
        tokens, calls = mapping(message.get("tokens")), objects(message.get("toolCalls"))
        if not calls:
            calls = [mapping(part["functionCall"]) for part in parts if "functionCall" in part]
        if isinstance(message.get("content"), list) and not (model or tokens or calls):
            made_up = not from_snapshot or text.startswith(_MADE_UP_REPLIES)
            if made_up and (Assistant.type, own) not in self._digests:
                yield from self._if_new(System(text, INJECTED), own, at) if text else ()
                return
        thoughts = [
            Reasoning(string(thought.get("description")) or string(thought.get("subject")))
            for thought in objects(message.get("thoughts"))
        ] or [
            Reasoning(string(part.get("text")) if part.get("thought") else None, string(part.get("thoughtSignature")))
            for part in parts
            if part.get("thought") or part.get("thoughtSignature")
        ]
        for index, thought in enumerate(thoughts):
            yield from self._if_new(thought, f"{own}:{index}", at)
        if text:
            yield from self._if_new(Assistant(text), own, at)
        self._reader.facts.model = model or self._reader.facts.model
        if tokens:
            prompt, output, cached, thinking = (tokens.get(name) for name in ("input", "output", "cached", "thoughts"))
            for draft in self._if_new(genai_parts.usage_of(prompt, output, cached, model, thinking), own, at):
                self._interrupts.carry_on()
                yield draft
        yield from self._tools(calls, at)

    def _tools(self, natives: list[Json], at: str | None) -> Iterator[Item]:
        calls = [genai_parts.tool_call(self._reader, n.get("id"), n.get("name"), n.get("args")) for n in natives]
        for call in calls:
            if call.call_id not in self._calls:
                self._calls.add(call.call_id)
                self._interrupts.called()
                self._look_for_folder([call.subject] if call.action in ("read", "edit", "write", "search") else [])
                if call.action == "agent":
                    self.subagents.waiting[call.call_id] = call, at or ""
                yield Draft(call, at, f"{call.call_id}#{call.type}")
        for call, native in zip(calls, natives, strict=True):
            if (status := native.get("status")) not in _ENDED:
                continue
            ended = string(native.get("timestamp")) or at
            response = _response(call.call_id, native.get("result"))
            result = genai_parts.tool_result(call.call_id, call.name, response, status, native.get("resultDisplay"))
            agent_id, waited = string(native.get("agentId")), self.subagents.waiting.pop(call.call_id, None)
            # Older releases offer each subagent as a tool of its own name, which only `agentId` gives away.
            unnamed = call.action != "agent" and call.call_id not in self._answered
            if (agent_id and (waited or unnamed)) or (waited and status == "success"):
                yield self.subagents.finished(call, agent_id, self._reader.facts.session_id, ended)
            yield from self._result(result, ended)

    def _result(self, result: ToolResult, at: str | None) -> Iterator[Item]:
        first = result.call_id not in self._answered
        self._answered.add(result.call_id)
        yield from self._if_new(result, result.call_id, at)
        if first and self._reader.source.thread is None:
            yield from (Draft(body, at) for body in self._interrupts.after(result))

    def _if_new(self, body: Body, key: str, at: str | None) -> Iterator[Draft]:
        digest = hash(repr(body))
        if self._digests.get((body.type, key)) != digest:
            self._digests[body.type, key] = digest
            # A document's row is read again in place, so its position cannot name its events.
            yield Draft(body, at, f"{key}#{body.type}", key)

    def _look_for_folder(self, paths: Iterable[str | None]) -> None:
        facts = self._reader.facts
        facts.cwd = facts.cwd or folder_hashing_to(facts.extra.get(PROJECT_HASH), paths)


def _response(call_id: str, result: object) -> Json:
    """A patched result lists the responses of all the parallel calls."""
    parts = parts_of(result)
    natives = [mapping(part["functionResponse"]) for part in parts if "functionResponse" in part]
    own = next((native for native in natives if native.get("id") == call_id or len(natives) == 1), None)
    return {"output": text_in(parts)} if own is None else mapping(own.get("response"))
