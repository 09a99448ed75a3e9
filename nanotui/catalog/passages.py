"""A session's searchable text, cut into segments that can be read again one at a time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from dialects.changes import Change, Revision
from dialects.events import COMMAND, MODEL_ERROR, SUBAGENT, Assistant, Body, Event, System, ToolCall, ToolResult, User
from nanotui.catalog.skim import STEP_RECORDS, opening
from nanotui.sources.recognition import Address
from nanotui.sources.transcript import Transcript

# Records to a segment, which ends at the next prompt after that, or in a very long turn at once.
_SEGMENT_RECORDS = 250
_LONGEST_SEGMENT = 5000
_PASSAGE_SIZE = 32_000
# A phrase of up to this length is found even where a long text is cut.
_OVERLAP = 500
# What a harness injects into every session would make them all match.
_SEARCHED_NOTICES = (COMMAND, SUBAGENT, MODEL_ERROR)

# A byte offset in a session's own file and its line, from which a reader that has had the opening can go on.
Checkpoint = tuple[int, int]


@dataclass(slots=True)
class Segment:
    """Each passage is an event's id and some of its text. Without a `checkpoint`, it goes with the segment before."""

    checkpoint: Checkpoint | None
    bodies: dict[int, Body] = field(default_factory=dict)
    passages: list[tuple[str, str]] = field(default_factory=list)
    # The other files that were first read for it.
    parts: list[str] = field(default_factory=list)


class Segmenter:
    def __init__(self, address: Address) -> None:
        self.transcript = Transcript(address)
        self._resumable = address.normalizer.skimmable and not address.rewritten
        self._segment = Segment((0, 1))
        self._began = 0
        self._parts = {str(address.path)}

    def segments(self, checkpoint: Checkpoint) -> Iterator[Segment | None]:
        """Those from `checkpoint` on, with None after each short step. Raises `Replaced` or `OSError`."""
        transcript = self.transcript
        if checkpoint[0]:
            for _ in opening(transcript):
                yield None
            self._parts.update(map(str, transcript.paths))
            transcript.skip_to(*checkpoint)
            self._segment = Segment(checkpoint)
        while True:
            for change in transcript.read(STEP_RECORDS):
                if full := self._ends_before(change):
                    yield full
                self._take(change)
            self._note_parts()
            if transcript.caught_up:
                yield self._cut(None)
                return
            yield self._cut(None) if transcript.records_read - self._began > _LONGEST_SEGMENT else None

    def _ends_before(self, change: Change) -> Segment | None:
        if type(change) is not Event or change.body.type != "turn-start" or not self._segment.bodies:
            return None
        if self.transcript.records_read - self._began < _SEGMENT_RECORDS:
            return None
        origin = change.origin
        resumable = self._resumable and origin.start > 0 and origin.path == str(self.transcript.address.path)
        self._note_parts()
        return self._cut((origin.start, origin.line) if resumable else None)

    def _take(self, change: Change) -> None:
        bodies = self._segment.bodies
        if type(change) is Event:
            bodies[change.offset] = change.body
        elif type(change) is Revision:
            earlier = bodies.get(change.offset)
            bodies[change.offset] = change.body if earlier is None else change.applied_to(earlier)

    def _note_parts(self) -> None:
        paths = self.transcript.paths
        if len(paths) > len(self._parts):
            new = [path for path in map(str, paths) if path not in self._parts]
            self._parts.update(new)
            self._segment.parts += new

    def _cut(self, next_checkpoint: Checkpoint | None) -> Segment:
        segment, self._segment = self._segment, Segment(next_checkpoint)
        self._began = self.transcript.records_read
        ids = self.transcript.linker.ids
        for offset, body in segment.bodies.items():
            text = searchable_text(body)
            starts = range(0, len(text), _PASSAGE_SIZE)
            segment.passages += [(ids[offset], text[start : start + _PASSAGE_SIZE + _OVERLAP]) for start in starts]
        return segment


def searchable_text(body: Body) -> str:
    """Prompts, replies, and the arguments and output of tools."""
    if isinstance(body, User | Assistant):
        return body.text
    if isinstance(body, ToolCall):
        return _values_in(body.args)
    if isinstance(body, ToolResult):
        return _values_in(body.result)
    return body.text if isinstance(body, System) and body.notice in _SEARCHED_NOTICES else ""


def _values_in(payload: object) -> str:
    """As JSON, quotes and line breaks would be escaped, and the names of the fields would match everywhere."""
    values, pending = [], [payload]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += reversed(value.values() if isinstance(value, dict) else value)
        elif value is not None and not isinstance(value, bool):
            values.append(str(value))
    return "\n".join(values)
