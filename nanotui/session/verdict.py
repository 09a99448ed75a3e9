"""A session's status: how its file ends, weighed with the evidence that it is alive."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from dialects.events import Action
from dialects.resuming import LiveState, Request
from nanotui.text import age, plural

if TYPE_CHECKING:
    from nanotui.sources.tmux import Pane

Status = Literal["running", "waiting", "done", "failed", "interrupted", "unfinished"]
STATUSES: tuple[Status, ...] = ("failed", "waiting", "unfinished", "interrupted", "running", "done")
"""Those that need attention come first."""

# What a live session wants from the person. "prompt" means that it is idle.
Wait = Literal["permission", "question", "prompt"]

# How long growth counts as evidence: a model or a tool can be silent for a while.
GROWTH_SECONDS = 60.0
# A shorter silence is not worth a word.
_QUIET_SECONDS = 60


class LastWords(NamedTuple):
    """The starts of the latest texts of a session, by which its screen can be known."""

    prompt: str = ""
    reply: str = ""
    call: str = ""


@dataclass(slots=True)
class Ending:
    """What the events alone show. `offset` is the event that decides it, and the times are epoch seconds."""

    status: Status
    reason: str
    turn_open: bool = False
    offset: int | None = None
    last_time: float | None = None
    # The label of a call that has no result yet, when it was made, and how many such calls there are.
    open_call: str | None = None
    open_since: float | None = None
    open_count: int = 0
    open_action: Action | None = None
    open_subject: str | None = None
    waiting_for: str | None = None
    # The list reads only the ends of a file, so it may know other words than a full reading.
    words: LastWords = field(default=LastWords(), compare=False)


class Life(NamedTuple):
    """Evidence of a live session.

    Without a `process`, it shows work on an open turn, but nothing that waits once the turn is over.
    """

    evidence: str
    process: bool = True
    # What the harness itself shows. Without that, the transcript decides.
    state: LiveState | None = None
    # What it is waiting for: in its own words, and which kind of thing that is.
    waiting_for: str | None = None
    asks: Request | None = None
    pid: int | None = None
    pane: Pane | None = None
    # True if some process may have the session open, but which one, if any, is not known.
    is_guess: bool = False
    # True if nothing shows the state outright.
    is_inferred: bool = False
    # A bug in the dialect that has cut the search short.
    problem: str | None = None


class Verdict(NamedTuple):
    """How a session stands. `pid` and `pane` are given only where the tie to a live process is sure."""

    status: Status
    reason: str
    # Always set when the status is "waiting". A session that has failed and is still open waits for a "prompt".
    waiting_for: Wait | None = None
    pid: int | None = None
    pane: Pane | None = None
    # A bug in the dialect's live rules. The reason tells of it too.
    problem: str | None = None

    @property
    def is_asking(self) -> bool:
        """Whether the agent cannot go on until the person answers."""
        return self.waiting_for in ("permission", "question")


def judge(ending: Ending, life: Life | None, now: float) -> Verdict:
    if life is None:
        return _without_life(ending, now)
    if life.process or (ending.turn_open and life.state != "idle"):
        verdict = _with_life(ending, life, now)._replace(pid=life.pid, pane=life.pane)
    else:
        verdict = _without_life(ending, now)
    if life.problem is None:
        return verdict
    return verdict._replace(reason=f"{verdict.reason}; {life.problem}", problem=life.problem)


def _without_life(ending: Ending, now: float) -> Verdict:
    if ending.status == "unfinished" and ending.last_time is not None:
        return Verdict("unfinished", f"{ending.reason}; quiet for {age(now - ending.last_time)}")
    return Verdict(ending.status, ending.reason)


def _with_life(ending: Ending, life: Life, now: float) -> Verdict:
    is_in_turn = ending.turn_open and life.state != "idle"
    has_open_question = life.state is None and ending.open_action == "ask"
    if life.state == "waiting" or (is_in_turn and (ending.waiting_for or has_open_question)):
        asks = life.asks or ("question" if ending.open_action == "ask" else "permission")
        reason = _question(ending) if asks == "question" else _permission(ending, life)
        return Verdict("waiting", reason, asks)
    if life.state == "busy" or is_in_turn:
        return Verdict("running", _work(ending, life, now))
    if ending.status == "failed":
        return Verdict("failed", ending.reason, "prompt")
    return Verdict("waiting", f"waiting for the next prompt; {life.evidence}", "prompt")


def _question(ending: Ending) -> str:
    if ending.open_action == "ask" and ending.open_subject:
        return f"waiting for an answer: {ending.open_subject}"
    return "waiting for an answer"


def _permission(ending: Ending, life: Life) -> str:
    wanted = life.waiting_for or ending.waiting_for or "permission"
    reason = f"probably waiting for {wanted}" if life.is_inferred else f"waiting for {wanted}"
    if ending.open_call is None or (ending.open_subject and ending.open_subject.removesuffix("…") in wanted):
        return reason
    if ending.open_count > 1:
        # The transcript's own account of what is asked is surer than a choice among the calls.
        if ending.waiting_for:
            return reason
        return f"{reason}: {ending.open_call} or {plural(ending.open_count - 1, 'other call')}"
    return f"{reason}: {ending.open_call}"


def _work(ending: Ending, life: Life, now: float) -> str:
    quiet = 0 if ending.last_time is None else now - ending.last_time
    if ending.open_call is not None and ending.open_since is not None:
        work = f"{ending.open_call} for {age(now - ending.open_since)}"
    elif ending.open_call is not None:
        work = ending.open_call
    elif quiet >= _QUIET_SECONDS:
        work = f"quiet for {age(quiet)}"
    else:
        return life.evidence
    return f"{work}; {life.evidence}" if life.is_guess else work
