"""The ten canonical events."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

from dialects.effects import FileEffect

Json = dict[str, Any]

# What a tool does, so that its row reads the same in every harness.
# "ask" waits for the person's answer, and "wait" for a subagent or a background command.
Action = Literal["shell", "read", "edit", "write", "search", "fetch", "agent", "other", "ask", "wait"]
# Why a call ended without running its course. "lost" is a harness's own repair after a crash.
Stop = Literal["aborted", "denied", "lost"]
# Why a model call failed.
ErrorReason = Literal[
    "rate-limit",
    "usage-limit",
    "auth",
    "overloaded",
    "network",
    "context-overflow",
    "rejected-history",
    "refusal",
    "truncated",
    "empty",
    "other",
]

# The values of `System.notice`.
MODEL_ERROR = "model-error"
INTERRUPTED = "interrupted"
# Context that the harness or an editor added to the conversation.
INJECTED = "injected"
# The task that a subagent was given.
SUBAGENT = "subagent"
# A local command or a shell command that the person ran, or its output.
COMMAND = "command"
# The harness ended the turn in good order before a reply. The text says why, as in "the turn limit was reached".
STOPPED = "stopped"
# The text of these two starts with the name of the hook or the server.
HOOK_FAILED = "hook-failed"
MCP_FAILED = "mcp-failed"
COMPACTION_FAILED = "compaction-failed"
# The text is a queued prompt that never reached the model.
LOST_PROMPT = "lost-prompt"
# The text is the address of a pull request that the session opened.
PULL_REQUEST = "pull-request"

# How a hand-off begins the text of a failed result, since several harnesses send their model no flag for it.
FAILURE_OPENING = "[The call failed"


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
    # For a model error whose record states its reason. Otherwise the reason is worked out from the text.
    reason: ErrorReason | None = None


@dataclass(slots=True)
class Reasoning:
    type: ClassVar[str] = "reasoning"
    text: str | None = None
    provider_continuation: str | None = None
    # Its response is the turn's last, so the turn is over unless more of that response follows.
    ends_turn: bool = False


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
    # The work goes on after this result. When it reports back, the reader revises the result by its key.
    background: bool = False
    # All that the call did to files, in order. None if that is not known, as for most shell commands.
    files: list[FileEffect] | None = field(default=None, repr=False)


@dataclass(slots=True)
class Usage:
    """Each token once. `input_tokens` leaves out the cached ones."""

    type: ClassVar[str] = "usage"
    input_tokens: int
    output_tokens: int
    model: str | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    # True where a fork repeats the usage of its source, so that a sum over sessions can count it once.
    inherited: bool = False
    # In dollars, where the harness records it.
    cost: float | None = None
    # Those of `cache_write_tokens` that are kept for an hour, which costs more than the usual few minutes.
    cache_write_1h_tokens: int | None = None
    # The vendor's word for a speed that has prices of its own, such as "fast", "priority" or "flex".
    service_tier: str | None = None
    # Searches that the vendor ran, and charges for apart from tokens.
    web_searches: int | None = None
    # The vendor's id of the response, by which one that two sessions hold is counted once.
    response_id: str | None = None
    # The most tokens that the harness lets a request hold, where it records that.
    context_window: int | None = None
    # True for a sum over several requests, which says nothing of the context's size.
    summed: bool = False


@dataclass(slots=True)
class Compaction:
    """History that the model no longer sees. The linker fills in the offsets.

    The events from `replaces_to` up to the compaction itself are those that the harness keeps beside the summary.
    """

    type: ClassVar[str] = "compaction"
    # "compaction" if a summary takes its place, or "truncation" if it is dropped.
    reason: str = "compaction"
    summary: str | None = None
    replaces_from: int = 0
    replaces_to: int = 0
    # What set it off, in the harness's own word, such as "manual" or "auto".
    trigger: str | None = None
    # True if the model still gets the person's prompts from the replaced range.
    keeps_prompts: bool = False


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
    # The time of the thread's latest `Activity`, in epoch seconds.
    active_at: float | None = None
    # A later record may change its body. This is known only while it is being read.
    revisable: bool = field(default=False, repr=False, compare=False)

    @property
    def type(self) -> str:
        return self.body.type
