"""The adapter for Claude Code."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from dialects.contract import Capabilities, Claim, Normalizer, Reader
from dialects.drafts import Item
from dialects.events import Json
from dialects.forking import json_lines, rejoined
from dialects.harnesses import claude_code
from dialects.harnesses.claude_code.live import LIVE_RULES, kind_of_wait, state_in
from dialects.harnesses.claude_code.moving import moved, project_folder
from dialects.harnesses.claude_code.repair import ClaudeHistory
from dialects.harnesses.claude_code.session_file import SessionFile
from dialects.harnesses.claude_code.stream import Stream
from dialects.resuming import Cut, Facts, Fork, Harm, NewFile, ProcessRecord, ResumeShim
from dialects.store import Sample, Source, Store
from dialects.tools import Wrapping
from dialects.values import integer, mapping, objects, release, string

# From this release on, resume bridges a gap in the chain and finds a session from any folder.
_FORGIVING = (2, 1)


class ClaudeReader(Reader):
    def __init__(self, harness: str, source: Source) -> None:
        super().__init__(harness, source)
        self._file = SessionFile(self)

    @cached_property
    def _stream(self) -> Stream:
        return Stream(self)

    def read(self, record: Json) -> Iterable[Item]:
        # An interactive session's records have `session_id` too.
        if "parentUuid" in record or "sessionId" in record or "session_id" not in record:
            return self._file.read(record)
        return self._stream.read(record)

    def poll(self) -> Iterable[Item]:
        return self._file.poll()


class ClaudeCode(Normalizer):
    harness = "claude-code"
    program = "claude"
    reader_class = ClaudeReader
    history = ClaudeHistory()
    writer_module = "dialects.harnesses.claude_code.writer"
    wrapping = Wrapping(
        before=r"Exit code -?\d+\n|<tool_use_error>",
        closing_tag="</tool_use_error>",
        receipt=r"The file .{1,500} has been updated(?s:.*)|File created successfully at: .*",
    )
    capabilities = Capabilities(streaming=True, resume_by_id=True)
    live_rules = LIVE_RULES
    skimmable = True
    joins_text = False
    landmarks = (b'-title"', b'"summary",', b'"relocated"')
    last_landmarks = (b'"requestSessionId"',)

    def folders(self, home: Path, environment: Mapping[str, str]) -> list[Path]:
        return claude_code.folders(home, environment)

    def recognize(self, sample: Sample) -> Claim | None:
        for record in sample.records:
            message = mapping(record.get("message"))
            if "parentUuid" in record and "sessionId" in record:
                if "parts" in message or "systemPayload" in record:
                    return None
                if "content" in message or "attachment" in record or ("content" in record and "level" in record):
                    return "part" if record.get("isSidechain") and "agentId" in record else "session"
            elif "session_id" in record and "uuid" in record:
                if "qwen_code_version" in record or message.get("id", ()) == record["uuid"]:
                    return None
                if "claude_code_version" in record or "permissionMode" in record or "model" in message:
                    return "session"
        return None

    def signs_of_life(self, facts: Facts, store: Store) -> Iterator[ProcessRecord]:
        if facts.path is None or facts.stream:
            return
        for path in store.children(_notes_folder(os.path.dirname(facts.path))):
            note = store.document(path) if path.suffix == ".json" else None
            if note and note.get("sessionId") == facts.session_id and (pid := integer(note.get("pid"))):
                started = integer(note.get("startedAt"))
                ticks = str(note.get("procStart"))
                yield ProcessRecord(
                    path,
                    pid,
                    started=started / 1000 if started else None,
                    start_ticks=int(ticks) if ticks.isdecimal() else None,
                    state=state_in(note),
                    asks=kind_of_wait(note.get("waitingFor")),
                )

    def shims(self, session_id: str, facts: Facts, prompt: str | None) -> list[ResumeShim]:
        args = ("--resume", session_id) if prompt is None else ("--resume", session_id, "-p")
        return [ResumeShim(session_id, "cli", args, stdin=prompt, needs_cwd=_is_old(facts))]

    def opening_args(self, prompt: str) -> tuple[str, ...]:
        return ("--", prompt)

    def harm(self, code: str, facts: Facts, *, at_end: bool) -> Harm | None:
        if code == "concurrent-writers":
            return Harm("sends the model only the branch that was written last")
        if _is_old(facts) and code == "broken-link":
            return Harm("sends the model only what follows the gap", loses="before")
        if _is_old(facts) and at_end:
            return Harm("glues its next record to the torn line, which breaks the chain there")
        return None

    def fork(self, cut: Cut) -> Fork:
        if cut.source.path is None or cut.facts.stream:
            return super().fork(cut)
        records = [record | {"sessionId": cut.new_id} if "sessionId" in record else record for _, record in cut.records]
        records = _without_later_calls(records)
        if cut.repair:
            records = rejoined(records, "uuid", "parentUuid")
        root = cut.source.path.parent
        folder = root
        if cut.move is not None:
            records = moved(records, cut, cut.move)
            if root.parent.name == "projects":
                root = root.parent
                folder = project_folder(root, cut.move.folder)
        path = folder / f"{cut.new_id}.jsonl"
        facts = replace(cut.facts, session_id=cut.new_id, path=path, cwd=cut.cwd)
        return Fork(facts, root, [NewFile(path, [json_lines(records)])], cut.records[-1][0])


def _without_later_calls(records: list[Json]) -> list[Json]:
    """`call-started` may be written several lines early, and on resume the harness puts its call into the history."""
    blocks = (block for record in records for block in objects(mapping(record.get("message")).get("content")))
    calls = {string(block.get("id")) for block in blocks if block.get("type") == "tool_use"}
    return [
        record for record in records if record.get("type") != "call-started" or string(record.get("toolUseId")) in calls
    ]


@cache
def _notes_folder(project_folder: str) -> Path:
    return Path(project_folder).parent.parent / "sessions"


def _is_old(facts: Facts) -> bool:
    return () < release(facts.version) < _FORGIVING


NORMALIZER = ClaudeCode()
