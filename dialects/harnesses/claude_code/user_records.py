"""The `user` records of a session file: results, prompts, and the harness's own messages."""

from __future__ import annotations

from collections.abc import Iterator

from dialects.contract import Reader
from dialects.drafts import Draft, Item, Link
from dialects.events import (
    INJECTED,
    INTERRUPTED,
    STOPPED,
    SUBAGENT,
    Compaction,
    Json,
    System,
    ToolResult,
    User,
)
from dialects.harnesses.claude_code import blocks, user_text
from dialects.harnesses.claude_code.background import TASK_FIELDS, BackgroundTasks
from dialects.harnesses.claude_code.chain import Chain
from dialects.harnesses.claude_code.notices import STRUCTURED_OUTPUT, Notices
from dialects.harnesses.claude_code.prompt_queue import PromptQueue
from dialects.harnesses.claude_code.responses import Responses
from dialects.harnesses.claude_code.subagents import Subagents
from dialects.values import mapping, objects, string, text_of


class UserRecords:
    def __init__(
        self, reader: Reader, chain: Chain, responses: Responses, subagents: Subagents, queue: PromptQueue
    ) -> None:
        self._reader = reader
        self._chain = chain
        self._responses = responses
        self._subagents = subagents
        self._queue = queue
        self.tasks = BackgroundTasks()
        self.notices = Notices()
        # The boundary of a compaction whose summary has not come yet.
        self._boundary: Json | None = None
        # The call whose result will end the run.
        self._last_call: str | None = None
        self._command_is_open = False

    def read(self, record: Json) -> Iterator[Item]:
        message = record.get("message")
        content = message.get("content") if type(message) is dict else None
        results = [block for block in content if block.get("type") == "tool_result"] if type(content) is list else []
        at = record.get("timestamp")
        if not results:
            yield from self._message(record, content, at)
            return
        if not self._chain.ids and _closes_plan(results):
            yield Link(self._chain.link(record, False).id)
            yield Draft(System(text_of(results[0].get("content")), INJECTED), at)
            return
        yield self._chain.link(record, False, True)
        details = record.get("toolUseResult")
        for block in results:
            result = blocks.tool_result(self._reader, block, record, details)
            if result.call_id in self._subagents.waiting:
                yield from self._subagents.answered(result.call_id, mapping(details), at)
                yield from self._result_with_details(result, mapping(details), at)
            elif type(details) is dict and not TASK_FIELDS.isdisjoint(details):
                yield from self._result_with_details(result, details, at)
            else:
                yield Draft(result, at)
        if type(content) is list and len(content) > len(results):
            yield from self._beside_results(record, content, at)

    def boundary(self, record: Json, link: Link) -> Draft:
        self._boundary = record
        return Draft(_compaction(record), record.get("timestamp"), key=link.id)

    def structured_output(self, call_id: str | None, at: str | None) -> Iterator[Item]:
        if call_id in self._subagents.waiting:
            self._last_call = call_id
        else:
            yield Draft(System(STRUCTURED_OUTPUT, STOPPED), at)

    def queued_command(self, attachment: Json, at: str | None) -> Iterator[Item]:
        prompt = attachment.get("prompt")
        said = user_text.part_context([{"text": prompt}] if isinstance(prompt, str) else objects(prompt))
        is_typed = attachment.get("commandMode") in (None, "prompt") and not user_text.is_from_harness(attachment)
        yield from self._said(said, at, is_typed=is_typed, steering=True)

    def _result_with_details(self, result: ToolResult, details: Json, at: str | None) -> Iterator[Item]:
        yield Draft(result, at, key=self.tasks.launch(result, details))
        yield from self.tasks.looked_up(details)
        if result.call_id == self._last_call:
            yield Draft(System(STRUCTURED_OUTPUT, STOPPED), at)

    def _beside_results(self, record: Json, content: list[Json], at: str | None) -> Iterator[Item]:
        """The person may add some words when they allow a call."""
        said = user_text.part_context(content)
        has_words = any("text" in block for block in content)
        yield from self._said(said, at, is_typed=has_words and not user_text.is_from_harness(record), steering=True)

    def _message(self, record: Json, content: object, at: str | None) -> Iterator[Item]:
        is_summary = record.get("isCompactSummary") or (
            record.get("parentUuid") is None and text_of(content).startswith(user_text.SUMMARY_OPENING)
        )
        link = self._chain.link(record, not is_summary)
        yield link
        if self._chain.rewritten_until is not None:
            return
        if type(content) is str and "<" not in content:
            said = user_text.UserText(content, [])
        else:
            said = user_text.part_context(blocks.content_blocks(self._reader, record.get("message")))
        yield from self._chain.begin_prompt(link)
        if is_summary:
            yield from self._summary(said.text, at)
            return
        is_typed = not user_text.is_from_harness(record)
        command = user_text.custom_command(said.text)
        # The same text is written when the model itself runs a skill.
        if command is not None and is_typed and not self._responses.has_called_skill:
            yield from self._said(said._replace(text=command), at, is_typed=True)
            self._command_is_open = True
        else:
            yield from self._said(said, at, is_typed=is_typed)

    def _summary(self, text: str, at: str | None) -> Iterator[Item]:
        boundary = self._boundary or {}
        self._boundary = None
        compaction = _compaction(boundary)
        compaction.summary = text
        yield Draft(compaction, at, key=boundary.get("uuid"))
        yield from self._chain.keep_segment(boundary)

    def _said(
        self, said: user_text.UserText, at: str | None, *, is_typed: bool, steering: bool = False
    ) -> Iterator[Item]:
        text = said.text
        notice = user_text.harness_text(text)
        is_prompt = is_typed and notice is None and bool(text or not (said.context or steering))
        self._queue.delivered(text, is_prompt=is_prompt and not steering)
        if notice is not None:
            yield from self.notice(notice, at)
        elif is_prompt and self._reader.source.thread is not None:
            yield Draft(System(text, SUBAGENT), at)
        elif is_prompt:
            yield Draft(User(text, steering), at)
            if not steering:
                self._responses.note_prompt()
                self._command_is_open = False
                # A summary whose own boundary is lost must not replace that of an earlier compaction.
                self._boundary = None
        elif text:
            yield Draft(System(text, INJECTED), at)
        for context in said.context:
            yield Draft(System(context, INJECTED), at)
            yield from self.tasks.notified(context.removeprefix("<system-reminder>").lstrip())

    def notice(self, notice: System, at: str | None) -> Iterator[Item]:
        text = notice.text
        yield Draft(notice, at)
        yield from self.tasks.notified(text)
        if text.startswith(user_text.STOP_FEEDBACK):
            self.notices.note_feedback(text)
        # A command that runs in a subagent, or cannot run at all, gets output in place of a response.
        unanswered = self._command_is_open and self._responses.current is None
        if notice.notice in (INTERRUPTED, STOPPED) or (unanswered and text.startswith(user_text.COMMAND_OUTPUT)):
            yield from self._responses.end_turn(at)


def _closes_plan(results: list[Json]) -> bool:
    """A plan that is accepted with a clear context starts a new file, which opens with the old one's last result."""
    return len(results) == 1 and text_of(results[0].get("content")).startswith(blocks.REJECTED)


def _compaction(boundary: Json) -> Compaction:
    return Compaction(trigger=string(mapping(boundary.get("compactMetadata")).get("trigger")))
