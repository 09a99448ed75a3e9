"""The few texts of a session that its title, status and row in the list are made from."""

from __future__ import annotations

from array import array
from dataclasses import replace

from dialects.changes import Revision
from dialects.events import (
    INTERRUPTED,
    PULL_REQUEST,
    STOPPED,
    Assistant,
    Compaction,
    Event,
    System,
    ToolCall,
    Usage,
    User,
)
from nanotui.session.title import is_bare_command, title_from, wants_another
from nanotui.session.verdict import LastWords
from nanotui.text import one_line

_REPLY_KEPT = 500
_WORDS_KEPT = 100
_OF_INTEREST = frozenset({Usage, ToolCall, Assistant, User, System, Compaction})


class Highlights:
    """What is kept of the events' text even where no payloads are."""

    def __init__(self) -> None:
        # The offsets of all prompts on the main thread.
        self.prompts = array("i")
        # Why the harness stopped a turn, by the offset of its notice.
        self.stops: dict[int, str] = {}
        self.pull_requests: list[str] = []
        # The main thread's model, by the offset of the usage event that first shows each change.
        self.models: dict[int, str] = {}
        self._model: str | None = None
        # The main thread's latest usage event that tells the context's size. None after a compaction.
        self.last_request: Event | None = None
        # By offset, the prompts that may give the title.
        self._opening: dict[int, str] = {}
        self._latest = -1
        # The main thread's latest reply.
        self._reply_offset = -1
        self._reply = ""
        self._prompt = ""
        self._call_subject = ""

    @property
    def title(self) -> str | None:
        return title_from(list(self._opening.values()))

    @property
    def title_is_settled(self) -> bool:
        # The next event tells whether a bare command was meant.
        if is_bare_command(self._opening.get(self._latest, "")):
            return False
        return not wants_another(list(self._opening.values()))

    @property
    def last_words(self) -> LastWords:
        return LastWords(self._prompt[:_WORDS_KEPT], self._reply[:_WORDS_KEPT], self._call_subject[:_WORDS_KEPT])

    def reply_at(self, offset: int | None) -> str | None:
        """The start of the main thread's latest reply, if that is the event at `offset`."""
        if offset != self._reply_offset:
            return None
        return self._reply[:_REPLY_KEPT].strip() or None

    def add_all(self, events: list[Event]) -> None:
        self._latest = events[-1].offset
        for event in events:
            body = event.body
            if type(body) not in _OF_INTEREST:
                continue
            if event.thread is not None and type(body) is not System:
                continue
            if type(body) is Usage:
                self._add_request(event, body)
            elif type(body) is ToolCall:
                self._call_subject = body.subject or self._call_subject
            elif type(body) is Assistant:
                self._reply_offset = event.offset
                self._reply = body.text
            elif type(body) is User:
                self._add_prompt(event.offset, body)
            elif type(body) is System:
                self._add_notice(event, body)
            elif type(body) is Compaction:
                self.last_request = None

    def revise(self, revision: Revision) -> None:
        if self.last_request is not None and revision.offset == self.last_request.offset:
            self.last_request = replace(self.last_request, body=revision.body)
        elif revision.offset == self._reply_offset:
            reply = revision.applied_to(Assistant(self._reply[:_REPLY_KEPT]))
            self._reply = reply.text if isinstance(reply, Assistant) else ""
        elif revision.offset in self._opening:
            prompt = revision.applied_to(User(self._opening[revision.offset]))
            assert isinstance(prompt, User)
            self._opening[revision.offset] = prompt.text

    def _add_request(self, event: Event, usage: Usage) -> None:
        if usage.model != self._model and usage.model:
            self._model = self.models[event.offset] = usage.model
        if not usage.summed and (usage.input_tokens or usage.cache_read_tokens or usage.cache_write_tokens):
            self.last_request = event

    def _add_prompt(self, offset: int, prompt: User) -> None:
        # Only as long as every prompt so far is among them.
        if len(self._opening) == len(self.prompts) and wants_another(list(self._opening.values())):
            self._opening[offset] = prompt.text
        self.prompts.append(offset)
        self._prompt = prompt.text

    def _add_notice(self, event: Event, notice: System) -> None:
        if notice.notice == STOPPED:
            self.stops[event.offset] = one_line(notice.text)
        elif notice.notice == INTERRUPTED and is_bare_command(self._opening.get(event.parent, "")):
            # It was stopped before any answer, as a mistyped local command is.
            self._opening[event.parent] = ""
        elif notice.notice == PULL_REQUEST and notice.text not in self.pull_requests:
            self.pull_requests.append(notice.text)
