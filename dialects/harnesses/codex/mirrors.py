"""Codex writes each reply and thought twice: for its own screen, and for the model."""

from __future__ import annotations

from collections.abc import Iterator

from dialects.drafts import Draft, Item
from dialects.events import Assistant, Reasoning

_BETWEEN_SECTIONS = "\n\n"


class Mirrors:
    """The first copy makes the event, since the second may never come. The model's copy then takes its place."""

    def __init__(self, scope: str) -> None:
        self._scope = scope
        self._count = 0
        # The keys of events with one copy so far: by their type, whether that is the screen's, and their opening.
        self._single: dict[tuple[str, bool, int], list[str]] = {}
        self._thought: str | None = None
        self.reply_unsaved = False

    def forget(self) -> None:
        self._single, self._thought, self.reply_unsaved = {}, None, False

    def reply(self, text: str, at: str | None, *, shown: bool) -> Iterator[Item]:
        self._thought = None
        if text and (key := self._key(Assistant.type, text, shown)):
            self.reply_unsaved = shown
            yield Draft(Assistant(text), at, key=key)

    def thought(self, sections: list[str], at: str | None, *, shown: bool, sealed: str | None = None) -> Iterator[Item]:
        self._thought = None
        if not sections:
            if sealed:
                yield Draft(Reasoning(None, sealed), at)
        elif key := self._key(Reasoning.type, sections[0], shown):
            self._thought = key if shown else None
            yield Draft(Reasoning(_BETWEEN_SECTIONS.join(sections), sealed), at, key=key)

    def section(self, text: str, at: str | None) -> Iterator[Item]:
        """Older releases show a thought one section at a time."""
        if self._thought is None:
            yield from self.thought([text], at, shown=True)
        else:
            yield Draft(Reasoning(_BETWEEN_SECTIONS + text), at, key=self._thought, extend=True)

    def _key(self, kind: str, opening: str, shown: bool) -> str | None:
        """None for the screen's copy of what the model's has already told."""
        digest = hash("".join(opening[:400].split())[:100])
        if twins := self._single.get((kind, not shown, digest)):
            key = twins.pop(0)
            return None if shown else key
        self._count += 1
        key = f"{self._scope}{self._count}"
        self._single.setdefault((kind, shown, digest), []).append(key)
        return key
