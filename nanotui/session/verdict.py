"""A session's status: how its file ends, weighed with the evidence that it is alive."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from nanotui.text import age

Status = Literal["running", "waiting", "done", "failed", "interrupted", "unfinished"]
STATUSES: tuple[Status, ...] = ("failed", "waiting", "unfinished", "interrupted", "running", "done")
"""Those that need attention come first."""


@dataclass(frozen=True, slots=True)
class Ending:
    """What the events alone show. `offset` is the event that decides it, and the times are epoch seconds."""

    status: Status
    reason: str
    turn_open: bool = False
    offset: int | None = None
    last_time: float | None = None
    open_call: str | None = None
    open_since: float | None = None
    waiting_for: str | None = None


@dataclass(frozen=True, slots=True)
class Life:
    """Evidence of a live session. Growth shows work in progress, but no `process` that waits once it is over."""

    evidence: str
    process: bool = True
    state: Literal["busy", "idle", "waiting"] | None = None
    waiting_for: str | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    reason: str


def judge(ending: Ending, life: Life | None, now: float) -> Verdict:
    if life is None or not (life.process or ending.turn_open):
        if ending.status == "unfinished" and ending.last_time is not None:
            return Verdict("unfinished", f"{ending.reason}; quiet for {age(now - ending.last_time)}")
        return Verdict(ending.status, ending.reason)
    if life.state == "waiting" or (ending.turn_open and ending.waiting_for):
        return Verdict("waiting", f"waiting for {life.waiting_for or ending.waiting_for or 'an answer'}")
    if life.state == "busy" or (ending.turn_open and life.state != "idle"):
        if ending.open_call is None:
            return Verdict("running", life.evidence)
        since = "" if ending.open_since is None else f" for {age(now - ending.open_since)}"
        return Verdict("running", f"{ending.open_call}{since}")
    if ending.status == "failed":
        return Verdict("failed", ending.reason)
    return Verdict("waiting", f"waiting for the next prompt; {life.evidence}")
