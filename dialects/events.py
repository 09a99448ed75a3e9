"""The ten canonical events."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

Json = dict[str, Any]

# What a tool does, so that its row reads the same in every harness.
Action = Literal["shell", "read", "edit", "write", "search", "fetch", "agent", "other"]
# Why a call ended without running its course. "lost" is a harness's own repair after a crash.
Stop = Literal["aborted", "denied", "lost"]

MODEL_ERROR = "model-error"
INTERRUPTED = "interrupted"
INJECTED = "injected"
SUBAGENT = "subagent"
COMMAND = "command"


@dataclass(slots=True)
class User:
    """A prompt that the person typed. One that is `steering` came mid-turn, and starts no turn."""

    type: ClassVar[str] = "user"
    text: str
    steering: bool = False


@dataclass(slots=True)
class Assistant:
    type: ClassVar[str] = "assistant"
    text: str


@dataclass(slots=True)
class System:
    """Text that neither the person typed nor the model said. `notice` tells which kind."""

    type: ClassVar[str] = "system"
    text: str
    notice: str | None = None


@dataclass(slots=True)
class Reasoning:
    type: ClassVar[str] = "reasoning"
    text: str | None = None
    provider_continuation: str | None = None


@dataclass(slots=True)
class ToolCall:
    """`subject` is what the action is applied to: the command, the file, the pattern or the task."""

    type: ClassVar[str] = "tool-call"
    call_id: str
    name: str
    args: Any = None
    action: Action = "other"
    subject: str | None = None
    diff: str | None = None


@dataclass(slots=True)
class ToolResult:
    type: ClassVar[str] = "tool-result"
    call_id: str
    ok: bool
    result: Any = None
    exit_code: int | None = None
    stopped: Stop | None = None
    diff: str | None = None


@dataclass(slots=True)
class Usage:
    """Each token once. `input_tokens` leaves out the cached ones."""

    type: ClassVar[str] = "usage"
    input_tokens: int
    output_tokens: int
    model: str | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None


@dataclass(slots=True)
class Compaction:
    """The linker fills in the offsets."""

    type: ClassVar[str] = "compaction"
    reason: str = "compaction"
    summary: str | None = None
    replaces_from: int = 0
    replaces_to: int = 0


@dataclass(slots=True)
class TurnStart:
    """The linker numbers turns, and starts one by itself at each prompt."""

    type: ClassVar[str] = "turn-start"
    turn: int = 0


@dataclass(slots=True)
class TurnEnd:
    type: ClassVar[str] = "turn-end"
    turn: int = 0


Body = User | Assistant | System | Reasoning | ToolCall | ToolResult | Usage | Compaction | TurnStart | TurnEnd

BODY_TYPES: dict[str, type[Body]] = {
    body.type: body
    for body in (User, Assistant, System, Reasoning, ToolCall, ToolResult, Usage, Compaction, TurnStart, TurnEnd)
}


class Origin(NamedTuple):
    """Where a record lies. `line` counts from 1; `start` is its byte offset, or -1 if that is not stable."""

    path: str
    line: int
    start: int = -1


@dataclass(slots=True)
class Event:
    """A body with its links. `parent` is the offset of `parent_id`, or -1; `time` is `at` in epoch seconds."""

    body: Body
    id: str
    offset: int
    parent_id: str | None
    parent: int
    at: str | None
    time: float | None
    thread: str | None
    abandoned: bool
    origin: Origin

    @property
    def type(self) -> str:
        return self.body.type
