"""Finding the file of the subagent that a call started."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from dialects.drafts import Draft, Include, Item
from dialects.events import SUBAGENT, System, ToolCall
from dialects.store import Source
from dialects.values import string


class Subagents:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.waiting: dict[str, ToolCall] = {}
        self._files_by_call: dict[str, Path] = {}
        self._metas_read: set[Path] = set()

    def begun(self) -> Iterator[Item]:
        """A subagent's meta file names its call, so its work shows while the call is still open."""
        if not self.waiting or (folder := self._folder()) is None:
            return
        store = self._source.store
        for meta in store.children(folder):
            if meta.name.endswith(".meta.json") and meta not in self._metas_read and (note := store.document(meta)):
                self._metas_read.add(meta)
                if call_id := string(note.get("toolUseId")):
                    self._files_by_call[call_id] = meta.with_name(meta.name.removesuffix(".meta.json") + ".jsonl")
        for call_id in [call_id for call_id in self.waiting if call_id in self._files_by_call]:
            del self.waiting[call_id]
            path = self._files_by_call[call_id]
            yield Include(path, thread=path.stem.removeprefix("agent-"), cause=call_id)

    def answered(self, call_id: str, agent_id: str | None, at: str | None) -> Iterator[Item]:
        """Without a meta file, only the result names the subagent."""
        yield from self.begun()
        call = self.waiting.pop(call_id, None)
        if call is None or agent_id is None:
            return
        if (path := self._file_of(agent_id)) is not None:
            yield Include(path, thread=agent_id, cause=call_id)
        else:
            yield Draft(System(call.subject or call.name, SUBAGENT), at, thread=agent_id, cause=call_id)

    def _folder(self) -> Path | None:
        path = self._source.path
        if path is None:
            return None
        return path.parent if self._source.thread else path.with_suffix("") / "subagents"

    def _file_of(self, agent_id: str) -> Path | None:
        folder, path = self._folder(), self._source.path
        if folder is None or path is None:
            return None
        # Matched against a listing, so that an id never steers the path. Older releases write beside the session.
        listed = (child for place in (folder, path.parent) for child in self._source.store.children(place))
        return next((child for child in listed if child.name == f"agent-{agent_id}.jsonl"), None)
