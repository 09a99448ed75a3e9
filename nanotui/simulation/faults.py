"""Faults as data, and the only source of chance."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Protocol, get_args

Kind = Literal["drop", "delay", "reorder", "error"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_MASK = 2**32 - 1


@dataclass(frozen=True, slots=True)
class Fault:
    """`detail` is the human reason, shown wherever the fault is. Any text is a `point` until a table is loaded."""

    point: str
    kind: Kind
    probability: float
    delay_ticks: int = 1
    detail: str = ""

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"unknown kind {self.kind!r}; the kinds are {', '.join(KINDS)}")
        if type(self.probability) not in (int, float) or not 0 <= self.probability <= 1:
            raise ValueError(f"probability must be a number from 0 to 1, not {self.probability!r}")
        if type(self.delay_ticks) is not int or self.delay_ticks < 0:
            raise ValueError(f"delay_ticks must be a whole number, 0 or more, not {self.delay_ticks!r}")


@dataclass(frozen=True, slots=True)
class Decision:
    """`index` is the winner's place in the table, and `draw` the value that fell below its probability."""

    fired: bool
    fault: Fault | None = None
    index: int = -1
    draw: float = 1.0


_NOTHING_FIRED = Decision(False)


class Rng(Protocol):
    def next(self) -> float: ...


class _Mulberry32:
    __slots__ = ("_state",)

    def __init__(self, seed: int) -> None:
        self._state = seed & _MASK

    def next(self) -> float:
        mixed = self._state = (self._state + 0x6D2B79F5) & _MASK
        mixed = (mixed ^ mixed >> 15) * (mixed | 1) & _MASK
        mixed ^= (mixed + (mixed ^ mixed >> 7) * (mixed | 61)) & _MASK
        return (mixed ^ mixed >> 14) / 2**32


def seeded_rng(seed: int) -> Rng:
    """mulberry32 on the seed modulo 2**32. `next()` is in [0, 1)."""
    return _Mulberry32(seed)


def consult_fault(table: Iterable[Fault], point: str, rng: Rng) -> Decision:
    """Draws once for each fault declared at `point`, in order. The first whose draw is below its probability wins."""
    decision = _NOTHING_FIRED
    for index, fault in enumerate(table):
        # No early return: the number of draws would then depend on the outcome.
        if fault.point == point and (draw := rng.next()) < fault.probability and not decision.fired:
            decision = Decision(True, fault, index, draw)
    return decision
