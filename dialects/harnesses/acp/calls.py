"""A tool call, which arrives as a first description and then as patches on it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dialects.events import Action, Json, Stop, ToolCall, ToolResult
from dialects.harnesses.copilot.calls import printed_exit_code
from dialects.tools import replacement_diff
from dialects.values import integer, mapping, objects, string, text_of

_ACTIONS: dict[str | None, Action] = {
    "execute": "shell",
    "read": "read",
    "edit": "edit",
    "delete": "edit",
    "move": "edit",
    "search": "search",
    "fetch": "fetch",
}
_PATHS = ("path", "filePath", "file_path")
_SUBJECT_KEYS = {"shell": ("command",), "search": ("pattern", "query"), "fetch": ("url",)}
_DESCRIPTION = ("name", "kind", "title", "rawInput", "locations")
_OUTCOME = ("status", "content", "rawOutput")
ENDED = ("completed", "failed")
_SILENT_EXIT = re.compile(r"Command exited with code: (-?[0-9]{1,10})")


class Call:
    """`key` names its events. `stop` is set from outside, when the person refuses it."""

    def __init__(self, call_id: str, key: str) -> None:
        self.key = key
        self.stop: Stop | None = None
        self.label = "use a tool"
        self._id = call_id
        self._fields: Json = {}
        self._shown: ToolCall | None = None
        self._exit_code: int | None = None
        self._runs_command = True
        self.has_ended = False

    def patch(self, update: Json, *, cancelled: bool, orphaned: bool = False) -> Iterator[ToolCall | ToolResult]:
        fields = self._fields
        fields.update({name: update[name] for name in (*_DESCRIPTION, *_OUTCOME) if update.get(name) is not None})
        if not (self.has_ended or orphaned) and (call := self._described()) != self._shown:
            self._shown = call
            # Copilot reads a background command's output, and its exit code, with a call of the kind `read`.
            self._runs_command = call.action == "shell" or "shellId" in mapping(call.args)
            self.label = " ".join(f"{'run' if call.action == 'shell' else call.name} {call.subject or ''}"[:80].split())
            yield call
        if fields.get("status") in ENDED:
            if not self.has_ended or "content" in fields or "rawOutput" in fields:
                yield self._result(cancelled=cancelled)
            self._fields, self._shown, self.has_ended = {"status": fields["status"]}, None, True

    def _described(self) -> ToolCall:
        fields = self._fields
        kind, title, args = string(fields.get("kind")), string(fields.get("title")), fields.get("rawInput")
        action, given = _ACTIONS.get(kind, "other"), mapping(args)
        changes = [block for block in objects(fields.get("content")) if block.get("type") == "diff"]
        edits = [(change.get("oldText") or "", change.get("newText")) for change in changes]
        if action == "edit" and not edits:
            edits = [(given.get("oldString", ""), given.get("newString", given.get("content")))]
        diff = "\n@@\n".join(filter(None, (replacement_diff(old, new) for old, new in edits)))
        if kind == "edit" and diff and not any(old for old, _ in edits):
            action = "write"
        if not diff and self._shown is not None:
            diff, action = self._shown.diff or "", self._shown.action if self._shown.diff else action
        subjects = [given.get(key) for key in _SUBJECT_KEYS.get(action, _PATHS)]
        if action not in _SUBJECT_KEYS:
            subjects += [place.get("path") for place in (*objects(fields.get("locations")), *changes)]
        subject = next(filter(None, map(string, subjects)), title)
        # Without arguments, the title is all that tells a retry from another call of the same kind.
        args = {"title": title} if args is None and title else args
        return ToolCall(self._id, string(fields.get("name")) or kind or "other", args, action, subject, diff or None)

    def _result(self, *, cancelled: bool) -> ToolResult:
        fields = self._fields
        output = fields.get("rawOutput")
        raw = mapping(output)
        failed = fields["status"] == "failed"
        shown = text_of([block.get("content") for block in objects(fields.get("content"))])
        said = next(filter(None, map(string, (raw.get("content"), raw.get("output"), raw.get("message"), output))), "")
        text = (said or shown) if failed else (shown or said)
        codes = [mapping(raw.get("metadata")).get("exit"), *(c.get("exitCode") for c in objects(raw.get("contents")))]
        if self._runs_command:
            silent = _SILENT_EXIT.fullmatch(text)
            codes += [printed_exit_code(text), int(silent[1]) if silent else None]
        self._exit_code = next((code for code in map(integer, codes) if code is not None), self._exit_code)
        if self._runs_command and self._exit_code is None and _says_aborted(text):
            self.stop, failed = self.stop or "aborted", True
        elif failed and self.stop is None:
            self.stop = "denied" if raw.get("code") in ("rejected", "denied") else "aborted" if cancelled else None
        ok = not (failed or self._exit_code or self.stop)
        return ToolResult(self._id, ok, text or output or "", self._exit_code, self.stop)


def _says_aborted(text: str) -> bool:
    """OpenCode and Gemini call a command that was cut short `completed`."""
    return "User aborted the command" in text[-300:] or text.startswith("Command cancelled by user")
