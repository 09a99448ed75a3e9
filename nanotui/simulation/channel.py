"""The order in which things arrive, be they lines or events."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Mapping
from itertools import accumulate

from nanotui.simulation.injections import Injection
from nanotui.text import plural


class Arrivals:
    """Items are numbered as they were sent. `order` lists those that arrive, and `places` gives each one's, or -1.

    It fills in the `effect`, `position` and `belonged` of each drop, delay and reorder.
    """

    def __init__(self, count: int, hits: Mapping[int, Injection], sibling_of: Callable[[int], int | None]) -> None:
        # Even keys are the ticks. A late item takes an odd one, after the item whose tick it is.
        keys = list(range(0, 2 * count, 2))
        dropped = {item for item, hit in hits.items() if hit.kind == "drop"}
        # Each item that is lost or out of its place, with the injection that did it.
        self.disturbed = {item: hits[item] for item in dropped}
        for item, hit in hits.items():
            if hit.kind == "reorder" and (sibling := sibling_of(item)) is not None and sibling not in dropped:
                keys[item], keys[sibling] = keys[sibling], keys[item]
                self.disturbed[item] = self.disturbed[sibling] = hit
                hit.effect = "swaps with the next line" if hit.line else f"swaps with the event at tick {sibling}"
        for item, hit in hits.items():
            if hit.kind == "delay":
                keys[item] += 2 * hit.fault.delay_ticks + 1
        self.order = sorted([item for item in range(count) if item not in dropped], key=keys.__getitem__)
        self._keys = [keys[item] for item in self.order]
        self.places = [-1] * count
        for place, item in enumerate(self.order):
            self.places[item] = place
        self._describe(hits)

    def _describe(self, hits: Mapping[int, Injection]) -> None:
        newest = list(accumulate(self.order, max))
        for item, hit in hits.items():
            hit.position = self.place_of(item)
            if hit.kind == "drop":
                hit.effect = "never arrives"
            elif hit.kind == "delay" and hit.fault.delay_ticks and newest[hit.position] > item:
                hit.effect = f"arrives {plural(hit.fault.delay_ticks, 'tick')} late"
                self.disturbed[item] = hit
            if hit.took_effect and hit.kind in ("delay", "reorder"):
                hit.belonged = self.due(item)

    def due(self, item: int) -> int:
        """The place of whatever arrives first from this item's tick on."""
        return bisect_left(self._keys, 2 * item) if item < len(self.places) else len(self.order)

    def place_of(self, item: int) -> int:
        """Where an item arrives or, if it does not, the next one."""
        return self.places[item] if item < len(self.places) and self.places[item] >= 0 else self.due(item)

    def culprit(self, cause: int, effect: int) -> Injection | None:
        """The injection for which `effect` arrives without `cause` before it."""
        held_back = self.places[cause] < 0 or self._keys[self.places[cause]] > 2 * cause
        first, second = (cause, effect) if held_back else (effect, cause)
        return self.disturbed.get(first) or self.disturbed.get(second)
