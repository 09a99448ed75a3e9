"""The detector of requests that paid again for what the provider had cached."""

from __future__ import annotations

from dialects.events import Compaction, Event, Usage
from nanotui.cost.tariffs import Prefix, context_of
from nanotui.session.codes import Code
from nanotui.session.detectors.base import Detected, Detector, detector
from nanotui.session.findings import Finding, key_of
from nanotui.session.threads import ThreadState
from nanotui.text import age, one_line, quantity

# Providers cache in blocks, and not always at once, so smaller misses are part of ordinary growth.
_FEWEST_TOKENS = 10_000
# A miss of this size counts whatever its share of the context, and is no routine note.
_MANY_TOKENS = 50_000
_USUAL_LIFETIME = 300
_LONG_LIFETIME = 3600


@detector
class CacheBreak(Detector):
    """Reports a request that read much less from the cache than the one before it had left there."""

    listens_to = (Usage, Compaction)

    def __init__(self) -> None:
        self._previous: Event | None = None
        self._compacted_at = -1
        # The tokens that the previous request left in the cache.
        self._cached = 0

    def on_event(self, event: Event, thread: ThreadState) -> Detected:
        usage = event.body
        if type(usage) is not Usage:
            self._compacted_at = event.offset
            return ()
        read = usage.cache_read_tokens or 0
        if usage.summed or not (read or usage.input_tokens or usage.cache_write_tokens):
            return ()
        previous = self._previous
        expected = self._cached
        self._previous = event
        if usage.cache_write_tokens:
            self._cached = read + usage.cache_write_tokens
        else:
            # A provider that reports no writes caches the whole request, if it caches at all.
            self._cached = read + usage.input_tokens if read else 0
        if expected - read < _FEWEST_TOKENS or previous is None:
            return ()
        # What is no longer sent, as after a rewind, is not paid for again.
        reusable = min(expected, context_of(usage))
        if reusable - read < _FEWEST_TOKENS:
            return ()
        return self._report(event, previous, reusable, thread)

    def _report(self, event: Event, previous: Event, reusable: int, thread: ThreadState) -> Detected:
        usage = event.body
        assert isinstance(usage, Usage)
        missed = reusable - (usage.cache_read_tokens or 0)
        was_compacted = self._compacted_at > previous.offset
        is_much = missed >= _MANY_TOKENS or missed * 2 >= reusable or was_compacted
        if not is_much:
            return
        if was_compacted:
            variant, cause = "compaction", "a compaction replaced the history"
        else:
            variant, cause = _likely_cause(event, previous, thread)
        yield Finding(
            Code.CACHE_BREAK,
            f"{quantity(missed)} tokens missed the cache: {cause}",
            key=key_of(event, Code.CACHE_BREAK),
            position=event.offset,
            event_id=event.id,
            origin=event.origin,
            thread=event.thread,
            topic=variant,
            variant=variant,
            routine=was_compacted or missed < _MANY_TOKENS,
            resent=Prefix(missed, usage, event.time),
        )


def _likely_cause(event: Event, previous: Event, thread: ThreadState) -> tuple[str, str]:
    """Its name, and its wording."""
    usage = event.body
    earlier = previous.body
    assert isinstance(usage, Usage) and isinstance(earlier, Usage)
    if usage.model and earlier.model and usage.model != earlier.model:
        return "model", f"the model changed to {one_line(usage.model, 60)}"
    lifetime = _LONG_LIFETIME if earlier.cache_write_1h_tokens else _USUAL_LIFETIME
    if event.time is not None and previous.time is not None and event.time - previous.time > lifetime:
        return "expiry", f"it had likely expired after {age(event.time - previous.time)}"
    if previous.offset in thread.abandoned:
        return "rewind", "a rewind changed the history"
    return "unknown", "something early in the request changed, or the provider dropped it"
