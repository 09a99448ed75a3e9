"""Working out what an undo takes back, for reading a wire and for copying one."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from dialects.events import Json
from dialects.values import count, integer, mapping, string


def is_typed(message: Json) -> bool:
    origin = mapping(message.get("origin"))
    return message.get("role") == "user" and (
        origin.get("kind", "user") == "user" or origin.get("trigger") == "user-slash"
    )


class UndoHistory:
    """Takes every record of a wire in order."""

    def __init__(self) -> None:
        # Whether the latest record is an undo that shows lines to have been lost or added since the one before.
        self.slipped = False
        self._messages: list[int] = []
        self._live_prompts: list[int] = []
        self._branches: set[str | None] = set()
        # Where the message of the latest typed turn belongs, until it is seen.
        self._awaited: int | None = None
        self._previous: object = None
        self._records = 0
        self._drift = 0

    def takes_back(self, line: int, record: Json) -> int | None:
        """If the record is an undo, the line of the first message that it drops."""
        kind, previous = record.get("type"), self._previous
        self._previous, self.slipped = kind, False
        self._records += 1
        if kind == "context.append_message":
            message = mapping(record.get("message"))
            self._messages.append(line)
            if is_typed(message) and not mapping(message.get("origin")).get("inTurn"):
                self._live_prompts.append(line)
                self._awaited = None
        elif kind == "turn.prompt":
            self._messages.append(line + 1)
            self._awaited = line + 1 if mapping(record.get("origin")).get("kind") == "user" else None
        elif kind == "context.append_loop_event" and self._awaited is not None:
            # The prompt's message is lost. Its turn must still count, or an undo would take the one before.
            self._live_prompts.append(self._awaited)
            self._awaited = None
        elif kind == "context.clear":
            self._live_prompts.clear()
        elif kind == "context.undo" and previous != "agent.switched":
            return self._drop_prompts(count(record.get("count")))
        elif kind == "agent.switched":
            return self._switch(line, record, already_applied=previous == "context.undo")
        return None

    def _switch(self, line: int, record: Json, *, already_applied: bool) -> int | None:
        base, paired = integer(mapping(record.get("base")).get("line")), integer(record.get("legacyUndoLine"))
        repeated = string(record.get("branch")) in self._branches
        self._branches.add(string(record.get("branch")))
        # Its partner is written on the very next line, so that number shows whether the others still hold.
        if base is not None and paired in (None, line + 1):
            index = bisect_right(self._messages, base)
            return self._drop_from(self._messages[index]) if index < len(self._messages) else None
        drift = 0 if paired is None else self._records + 1 - paired
        self.slipped, self._drift = drift not in (0, self._drift), drift
        return None if repeated or already_applied else self._drop_prompts(count(record.get("turns")))

    def _drop_prompts(self, how_many: int) -> int | None:
        dropped = self._live_prompts[-how_many:] if how_many > 0 else []
        return self._drop_from(dropped[0]) if dropped else None

    def _drop_from(self, line: int) -> int:
        del self._live_prompts[bisect_left(self._live_prompts, line) :]
        return line
