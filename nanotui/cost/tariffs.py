"""A model's prices as plain data, and the arithmetic for one request."""

from __future__ import annotations

import time
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from dialects.events import Event, Usage

# The service tier of a request that names none, or one that has no prices of its own.
STANDARD = "standard"
DAY_SECONDS = 86400
_MILLION = 1_000_000


class Charges(NamedTuple):
    """What a request cost, in dollars, by what was charged for."""

    input: float
    cache_read: float
    cache_write: float
    output: float
    fees: float


class Prefix(NamedTuple):
    """So many tokens of context, with the request that held them and its time."""

    tokens: int
    request: Usage
    time: float | None


class Rates(NamedTuple):
    """Dollars for a million tokens of each kind, for one web search and for one request."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    web_search: float = 0.0
    request: float = 0.0

    def price(self, usage: Usage, requests: int = 1) -> float | None:
        """None for a damaged count of hundreds of digits."""
        try:
            return sum(self.charges(usage)) + (requests - 1) * self.request
        except OverflowError:
            return None

    def charges(self, usage: Usage) -> Charges:
        written = usage.cache_write_tokens or 0
        for_an_hour = min(usage.cache_write_1h_tokens or 0, written)
        return Charges(
            usage.input_tokens * self.input / _MILLION,
            (usage.cache_read_tokens or 0) * self.cache_read / _MILLION,
            ((written - for_an_hour) * self.cache_write + for_an_hour * self.cache_write_1h) / _MILLION,
            usage.output_tokens * self.output / _MILLION,
            (usage.web_searches or 0) * self.web_search + self.request,
        )


class Tariff(NamedTuple):
    """All the rates of one model. Which apply depends on a request's service tier, date, time of day and size."""

    # The three sorted lists hold the points at which the rates change: in epoch seconds, in seconds since midnight
    # UTC, and in tokens of context.
    dates: list[float]
    times_of_day: list[int]
    sizes: list[int]
    # By service tier, and then by how many of each list's points a request is past.
    rates: dict[tuple[str, int, int, int], Rates]
    context_window: int | None = None

    @classmethod
    def flat(cls, rates: Rates, context_window: int | None = None) -> Tariff:
        return cls([], [], [], {(STANDARD, 0, 0, 0): rates}, context_window)

    def rates_for(self, usage: Usage, when: float | None) -> Rates:
        """The rates of a request made at `when`, in epoch seconds. One with no time gets today's."""
        # A sum of requests says nothing about the size of each.
        return self.rates_at(usage.service_tier, when, 0 if usage.summed else context_of(usage))

    def rates_at(self, service_tier: str | None, when: float | None, context: int) -> Rates:
        place = self._place(when, context)
        return self.rates.get((service_tier or STANDARD, *place)) or self.rates[STANDARD, *place]

    def is_steady(self, earliest: float | None, latest: float | None, smallest: int, largest: int) -> bool:
        """Whether all requests within these times and sizes have the same rates."""
        if self.times_of_day and (earliest or 0) // DAY_SECONDS != (latest or 0) // DAY_SECONDS:
            return False
        return self._place(earliest, smallest) == self._place(latest, largest)

    def _place(self, when: float | None, context: int) -> tuple[int, int, int]:
        if when is None:
            when = time.time()
        period = bisect_right(self.dates, when)
        part_of_day = bisect_right(self.times_of_day, when % DAY_SECONDS)
        return period, part_of_day, bisect_left(self.sizes, context)


# By model. None stands for one that has no known price.
Tariffs = dict[str, Tariff | None]


def context_of(usage: Usage) -> int:
    """All the tokens that a request sent, cached or not."""
    return usage.input_tokens + (usage.cache_read_tokens or 0) + (usage.cache_write_tokens or 0)


def context_after(event: Event) -> Prefix | None:
    """A request's context with its answer. None for any other event."""
    usage = event.body
    if not isinstance(usage, Usage):
        return None
    return Prefix(context_of(usage) + usage.output_tokens, usage, event.time)
