"""The items of a thread's history that a provider might refuse, and which of them a refusal is about."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice

from dialects.changes import Revision
from dialects.events import Assistant, Compaction, Event, Origin, Reasoning, ToolCall, ToolResult, TurnStart, User
from dialects.history import Defect
from dialects.provider_errors import Mention
from dialects.values import text_of
from nanotui.session.labels import call_label
from nanotui.session.threads import ThreadState

# Of each kind. It bounds the memory and the cost of a refusal, and few contexts hold more.
_SUSPECTS_KEPT = 500
# No context holds more calls than this.
_CALLS_KEPT = 2500
_PLACEHOLDERS = ((Defect.IMAGE, "[image]"), (Defect.DOCUMENT, "[document"))
_WELL_FORMED_ID = re.compile(r"[\w|-]+", re.ASCII)


@dataclass(slots=True)
class Suspect:
    """An event that holds something which providers are known to refuse."""

    offset: int
    event_id: str
    origin: Origin
    # The number of its message in a request, where the person's side and the model's take turns.
    message_index: int
    # What it is, to complete "The provider refuses ...".
    description: str
    # The call's id or the reasoning's seal, by which a provider may name it.
    name: str = ""


class Evidence(Enum):
    """Why a suspect is blamed."""

    # The provider's message gives its id.
    NAMED = auto()
    # It is in the message whose number the provider gives. A harness may add messages that it does not store.
    COUNTED = auto()
    # It has entered the history since the last call that was accepted.
    NEW = auto()
    # It is of the kind that is refused, and no more than that.
    KIND = auto()


class Suspects:
    """One thread's suspects, noted as its events are read."""

    def __init__(self) -> None:
        self._suspects: defaultdict[Defect, deque[Suspect]] = defaultdict(lambda: deque(maxlen=_SUSPECTS_KEPT))
        # Most are harmless, so they are blamed only if nothing else is empty.
        self._empty_results: deque[Suspect] = deque(maxlen=_SUSPECTS_KEPT)
        # The latest calls. What is wrong with one is worked out only once there is a refusal.
        self._calls: deque[Suspect] = deque(maxlen=_CALLS_KEPT)
        self._compactions: list[int] = []
        self._message_index = 0
        self._models_turn = False
        # Where the output of the last accepted call begins.
        self._step_began = 0
        # Reasoning that neither text nor a call has followed so far.
        self._bare_reasoning: Suspect | None = None
        self._prompts: deque[Suspect] = deque(maxlen=_SUSPECTS_KEPT)
        self._half_surrogate_at: Origin | None = None

    def note_half_surrogate(self, origin: Origin) -> None:
        """The record whose events come next holds half of a surrogate pair."""
        self._half_surrogate_at = origin

    def note(self, event: Event, thread: ThreadState) -> None:
        body = event.body
        if type(body) is ToolCall:
            self._begin_output(event)
            self._calls.append(self._suspect(event, "a call", body.call_id))
        elif type(body) is ToolResult:
            self._begin_input()
            self.note_result(event, body, thread)
        elif type(body) is Reasoning:
            self._note_reasoning(event, body)
        elif type(body) is Assistant:
            self._begin_output(event)
            self._note_reply(event, body)
        elif type(body) is User:
            self._begin_input()
            self._note_prompt(event, body, thread)
        elif type(body) is TurnStart:
            self._begin_input()
        elif type(body) is Compaction:
            self._compactions.append(event.offset)
            self._message_index = 0
            self._models_turn = False
        if self._half_surrogate_at is not None and self._half_surrogate_at == event.origin:
            self._half_surrogate_at = None
            self._add(Defect.HALF_SURROGATE, event, "half of a surrogate pair in this record")

    def _begin_input(self) -> None:
        if self._models_turn:
            self._models_turn = False
            self._message_index += 1
        if self._bare_reasoning is not None:
            description = "a step that has reasoning, and neither text nor a call"
            self._suspects[Defect.EMPTY].append(replace(self._bare_reasoning, description=description))
            self._bare_reasoning = None

    def _begin_output(self, event: Event) -> None:
        self._bare_reasoning = None
        if not self._models_turn:
            self._models_turn = True
            self._message_index += 1
            self._step_began = event.offset

    def _note_prompt(self, event: Event, prompt: User, thread: ThreadState) -> None:
        # After a rewind it takes the place of the first prompt that was taken back.
        while self._prompts and self._prompts[-1].offset in thread.abandoned:
            self._message_index = self._prompts.pop().message_index
        suspect = self._suspect(event, "an empty prompt")
        self._prompts.append(suspect)
        if _is_blank(prompt.text):
            self._suspects[Defect.EMPTY].append(suspect)
        self._note_attachments(suspect, prompt.text)

    def _note_attachments(self, prompt: Suspect, text: str) -> None:
        for defect in _attachments_in(text):
            self._suspects[defect].append(replace(prompt, description=f"the {defect} in this prompt"))

    def note_revision(self, revision: Revision) -> None:
        """Some harnesses write a prompt's attachment, a reply's text or a seal in a later record."""
        body = revision.body
        if isinstance(body, User | Assistant) and not _is_blank(body.text):
            self._pop_newest(Defect.EMPTY, revision.offset)
        if isinstance(body, User) and self._prompts and self._prompts[-1].offset == revision.offset:
            self._note_attachments(replace(self._prompts[-1], origin=revision.origin), body.text)
        if isinstance(body, Reasoning) and body.provider_continuation:
            suspect = self._pop_newest(Defect.REASONING, revision.offset)
            if suspect is not None:
                sealed = replace(suspect, name=body.provider_continuation, origin=revision.origin)
                self._suspects[Defect.REASONING].append(sealed)

    def _pop_newest(self, defect: Defect, offset: int) -> Suspect | None:
        suspects = self._suspects[defect]
        if suspects and suspects[-1].offset == offset:
            return suspects.pop()
        return None

    def note_result(self, event: Event, result: ToolResult, thread: ThreadState) -> None:
        text = result.result if type(result.result) is str else text_of(result.result)
        call = thread.answered
        if call is None and thread.orphans.get(result.call_id) is event:
            self._add(Defect.ORPHAN_RESULT, event, "a result that has no call", result.call_id)
        if _is_blank(text):
            self._empty_results.append(self._suspect(event, "an empty result"))
        for defect in _attachments_in(text):
            label = "a call" if call is None else call_label(call.body)
            self._add(defect, event, f"the {defect} in the result of {label}")

    def _note_reply(self, event: Event, reply: Assistant) -> None:
        if _is_blank(reply.text):
            self._add(Defect.EMPTY, event, "a reply with no text")

    def _note_reasoning(self, event: Event, reasoning: Reasoning) -> None:
        step_is_bare = not self._models_turn or self._bare_reasoning is not None
        self._begin_output(event)
        suspect = self._add(Defect.REASONING, event, "a reasoning block", reasoning.provider_continuation or "")
        if step_is_bare:
            self._bare_reasoning = suspect

    def _suspect(self, event: Event, description: str, name: str = "") -> Suspect:
        return Suspect(event.offset, event.id, event.origin, self._message_index, description, name)

    def _add(self, defect: Defect, event: Event, description: str, name: str = "") -> Suspect:
        suspect = self._suspect(event, description, name)
        self._suspects[defect].append(suspect)
        return suspect

    def blame(
        self, defect: Defect, mention: Mention, first_refusal: int, thread: ThreadState
    ) -> tuple[list[Suspect], Evidence]:
        """The suspects that a refusal is most likely about, oldest first. There may be none."""
        start = next((offset for offset in reversed(self._compactions) if offset not in thread.abandoned), 0)

        def sent(suspects: list[Suspect]) -> list[Suspect]:
            return [each for each in suspects if each.offset >= start and each.offset not in thread.abandoned]

        suspects = sent(self._of_kind(defect, thread))
        named = [suspect for suspect in suspects if mention.names(suspect.name)]
        if not named and defect is Defect.OPEN_CALL:
            named = sent(self._answered_calls(mention))
        if named:
            return named, Evidence.NAMED
        counted = [suspect for suspect in suspects if suspect.message_index == mention.message_index]
        if counted:
            return counted, Evidence.COUNTED

        if not suspects and defect is Defect.EMPTY:
            suspects = [each for each in sent(list(self._empty_results)) if each.offset >= self._step_began]
        suspects = [suspect for suspect in suspects if suspect.offset < first_refusal]
        new = [suspect for suspect in suspects if suspect.offset >= self._step_began]
        if new and mention.seal_ending is None:
            return new, Evidence.NEW
        return new or suspects, Evidence.KIND

    def _of_kind(self, defect: Defect, thread: ThreadState) -> list[Suspect]:
        if defect is Defect.OPEN_CALL:
            return self._open_calls(thread)
        if defect is Defect.CALL_ID:
            return self._calls_with_bad_ids(thread)
        return list(self._suspects[defect])

    def _calls_with_bad_ids(self, thread: ThreadState) -> list[Suspect]:
        suspects = []
        by_id: dict[str, Suspect] = {}
        for call in self._calls:
            earlier = by_id.get(call.name)
            by_id[call.name] = call
            if not _WELL_FORMED_ID.fullmatch(call.name):
                suspects.append(replace(call, description="a call whose id is empty or ill-formed"))
            elif earlier is not None and earlier.offset not in thread.abandoned:
                suspects.append(replace(call, description=f"a call that reuses the id of line {earlier.origin.line}"))
        return suspects[-_SUSPECTS_KEPT:]

    def _open_calls(self, thread: ThreadState) -> list[Suspect]:
        message_indexes = {call.offset: call.message_index for call in self._calls}
        suspects = []
        for call in islice(reversed(thread.open_calls.values()), _SUSPECTS_KEPT):
            event = call.event
            call_id = call.body.call_id
            message_index = message_indexes.get(event.offset, -1)
            description = f"the call {call_label(call.body)}, which has no result"
            suspects.append(Suspect(event.offset, event.id, event.origin, message_index, description, call_id))
        return suspects[::-1]

    def _answered_calls(self, mention: Mention) -> list[Suspect]:
        """A harness may send a result in the wrong place, or not at all, though it has stored one."""
        description = "a call whose result does not follow it in the request"
        latest = {call.name: call for call in self._calls if call.name in mention.words}
        calls = sorted(latest.values(), key=lambda call: call.offset)
        return [replace(call, description=description) for call in calls]


def _is_blank(text: str) -> bool:
    return not text or text.isspace()


def _attachments_in(text: str) -> list[Defect]:
    """A placeholder starts a line. One elsewhere is most likely quoted, as in a file that was read."""
    if "[" not in text:
        return []
    return [defect for defect, mark in _PLACEHOLDERS if text.startswith(mark) or f"\n{mark}" in text]
