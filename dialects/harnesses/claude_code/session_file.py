"""The records of `~/.claude/projects/<cwd>/<session id>.jsonl`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from dialects.contract import Reader
from dialects.drafts import Activity, Draft, Item, Link, Unrecognized
from dialects.events import PULL_REQUEST, Body, Json, System, TurnEnd
from dialects.harnesses.claude_code.chain import Chain
from dialects.harnesses.claude_code.edits import Backups, note_hook
from dialects.harnesses.claude_code.prompt_queue import PromptQueue, queued_text
from dialects.harnesses.claude_code.responses import Responses, source_session
from dialects.harnesses.claude_code.subagents import Subagents
from dialects.harnesses.claude_code.titles import TITLE_RECORDS, Titles
from dialects.harnesses.claude_code.user_records import UserRecords
from dialects.store import Source
from dialects.values import mapping, string, text_of

_BOOKKEEPING = frozenset(
    """
    agent-color agent-name agent-setting api-request api-request-blob api-request-route api-request-shape atis-latch
    attribution-snapshot bridge-session call-started content-replacement cost-state file-history-delta
    file-history-snapshot fork-context-ref frame-link isolation-latch last-prompt marble-origami-commit
    marble-origami-snapshot mode permission-mode saved_hook_context speculation-accept tag task-summary tools-used
    worktree-state
    """.split()  # noqa: SIM905
)


class SessionFile:
    """Hands each record to the part that reads its type, and keeps the facts."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._facts = reader.facts
        self._chain = Chain(reader)
        self._queue = PromptQueue()
        self._backups = Backups(reader)
        self._subagents = Subagents(reader)
        self._responses = Responses(reader, self._chain, self._subagents, self._queue)
        self._users = UserRecords(reader, self._chain, self._responses, self._subagents, self._queue)
        self._titles = Titles(reader, self._chain)
        # The facts are read from each record that has another version. None has this one, until the folder is known.
        self._version: object = object()
        self._is_named_by_file = False
        self._pull_requests: set[str] = set()
        # Releases before 2.0 write subagents into the session's own file. These are by the ids of their records.
        self._sidechains: dict[object, _Sidechain] = {}
        self._is_sidechain = False

    def read(self, record: Json) -> Iterable[Item]:
        kind = record.get("type")
        if record.get("version") != self._version:
            self._note_facts(record)
        if self._responses.ending or self._chain.rewritten_until or record.get("isSidechain"):
            return self._read_with_care(record, kind)
        if kind == "assistant":
            return self._responses.read(record)
        if kind == "user":
            return self._users.read(record)
        return self._other(record, kind)

    def poll(self) -> Iterable[Item]:
        self._titles.settle()
        return self._subagents.begun(self._chain.latest_time, turn_is_over=self._responses.turn_is_over)

    def _read_with_care(self, record: Json, kind: object) -> Iterable[Item]:
        """Read a record that may be a copy, a subagent's, or the first after a response that ended without text."""
        if self._chain.is_rewritten(record):
            return [self._chain.link(record, False)]
        if record.get("isSidechain") and not self._is_sidechain:
            if self._chain.ids:
                return self._sidechain_of(record).read(record)
            self._is_sidechain = True
        if kind == "assistant":
            items = self._responses.read(record)
            if mapping(record.get("message")).get("id") == self._responses.current:
                self._responses.ending = None
        elif kind == "user":
            items = self._users.read(record)
        else:
            items = self._other(record, kind)
        if "uuid" not in record or not self._responses.ending:
            return items
        return chain(self._responses.finish(), items)

    def _sidechain_of(self, record: Json) -> _Sidechain:
        sidechain = self._sidechains.get(record.get("parentUuid"))
        if sidechain is None:
            task = text_of(mapping(record.get("message")).get("content"))
            name = string(record.get("agentId")) or str(record.get("uuid"))
            reader = type(self._reader)(self._reader.harness, Source(thread=name))
            sidechain = _Sidechain(reader, name, self._subagents.call_for(task))
        if "uuid" in record:
            self._sidechains[record["uuid"]] = sidechain
        return sidechain

    def _note_facts(self, record: Json) -> None:
        facts = self._facts
        path = self._reader.source.path
        facts.cwd = facts.cwd or string(record.get("cwd"))
        if "version" in record:
            facts.version = string(record["version"])
            if facts.cwd is not None:
                self._version = record["version"]
        if facts.session_id is None and (session_id := string(record.get("sessionId"))):
            facts.session_id = session_id
            # The harness goes by the file's name, and a fork's records may still name their source.
            if path is not None and path.parent.parent.name == "projects" and len(path.stem) == len(session_id):
                facts.session_id = path.stem
                self._is_named_by_file = True
        if self._is_named_by_file and not self._chain.ids and record.get("sessionId") != facts.session_id:
            self._responses.begins_with_copy = "uuid" in record
        if "forkedFrom" in record or self._responses.begins_with_copy:
            facts.forked_from = facts.forked_from or source_session(record)

    def _other(self, record: Json, kind: object) -> Iterator[Item]:
        if "uuid" not in record or "parentUuid" not in record:
            yield from self._unchained(record, kind)
            return
        is_boundary = record.get("subtype") == "compact_boundary"
        link = self._chain.link(record, kind in ("attachment", "system") and not is_boundary, kind == "attachment")
        # Hooks give one id to several records.
        link.fingerprint = string(record.get("timestamp"))
        yield link
        if is_boundary:
            yield self._users.boundary(record, link)
        elif kind == "progress":
            yield from self._progress(record)
        else:
            yield from self._unchained(record, kind)

    def _unchained(self, record: Json, kind: object) -> Iterator[Item]:
        """What a record says, apart from its place in the chain."""
        at = record.get("timestamp")
        if kind == "attachment":
            yield from self._attachment(mapping(record.get("attachment")), at)
        elif kind == "system":
            yield from self._system(record, at)
        elif kind == "queue-operation":
            text = queued_text(record)
            # Older releases record a notification nowhere else.
            yield from self._users.tasks.notified(text)
            yield from self._queue.read(record, text, self._reader.line)
        elif kind in TITLE_RECORDS:
            self._titles.read(record)
        elif kind in ("file-history-delta", "file-history-snapshot"):
            self._backups.read(record)
        elif kind == "relocated":
            self._facts.cwd = string(record.get("relocatedCwd")) or self._facts.cwd
        elif kind == "pr-link":
            address = string(record.get("prUrl"))
            if address is not None and address not in self._pull_requests:
                self._pull_requests.add(address)
                yield Draft(System(address, PULL_REQUEST), at)
        elif kind != "progress" and str(kind) not in _BOOKKEEPING:
            yield Unrecognized(str(kind))

    def _progress(self, record: Json) -> Iterator[Item]:
        at = record.get("timestamp")
        yield Activity(at)
        match record:
            case {"data": {"type": "agent_progress" | "skill_progress", "agentId": str(agent_id)}}:
                call_id = record.get("parentToolUseID")
                if call_id in self._subagents.waiting:
                    yield from self._subagents.named(call_id, agent_id)
            case {"data": {"type": "hook_progress", "hookEvent": "PostToolUse", "command": str(command)}}:
                # A callback is Claude Code's own.
                if command != "callback":
                    self._reader.hooked_calls.add(str(record.get("parentToolUseID") or record.get("toolUseID")))
            case {"data": {"type": "hook_progress", "hookEvent": "Stop"}}:
                yield from self._drafts([TurnEnd()], at)

    def _attachment(self, attachment: Json, at: str | None) -> Iterator[Item]:
        kind = attachment.get("type")
        if kind == "hook_additional_context":
            note_hook(self._reader, attachment)
        if kind == "queued_command":
            yield from self._users.queued_command(attachment, at)
        elif kind == "structured_output":
            yield from self._users.structured_output(string(attachment.get("toolUseID")), at)
        elif kind == "task_status":
            yield from self._users.tasks.settle(string(attachment.get("taskId")), string(attachment.get("status")))
        else:
            yield from self._drafts(self._users.notices.attachment(attachment), at)

    def _system(self, record: Json, at: str | None) -> Iterator[Item]:
        bodies = self._users.notices.system(record)
        if bodies is None:
            yield Unrecognized(f"system/{record.get('subtype')}")
        elif record.get("subtype") == "local_command" and bodies and isinstance(bodies[0], System):
            yield from self._users.notice(bodies[0], at)
        else:
            yield from self._drafts(bodies, at)
        if record.get("preventContinuation"):
            # A hook has turned the prompt away, and says so.
            self._queue.clear()

    def _drafts(self, bodies: Iterable[Body], at: str | None) -> Iterator[Item]:
        for body in bodies:
            if type(body) is TurnEnd:
                yield from self._responses.end_turn(at)
            else:
                yield Draft(body, at)


class _Sidechain(NamedTuple):
    """A subagent whose records lie among those of its parent."""

    reader: Reader
    name: str
    call_id: str | None

    def read(self, record: Json) -> Iterator[Item]:
        for item in self.reader.read(record):
            if type(item) is Link:
                yield Link(item.id, item.parent)
            elif type(item) is Draft:
                yield replace(item, thread=self.name, cause=self.call_id)
            elif type(item) is Unrecognized:
                yield item
