"""The timeline strip and the state panel."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from operator import itemgetter

from dialects.events import ToolCall
from nanotui.session.view import View
from nanotui.text import duration, folder_name, one_line, quantity
from nanotui.ui.present.spans import Span, StyledLine

_UNKNOWN = "unknown"
_TAG_CELLS = 6
_MODE_CELLS = 18


def view_title(name: str, view: View, *, filtered: bool = False) -> str:
    """`filtered` says whether the view obeys the filter."""
    parts = [name]
    if view.log.is_excerpt:
        parts.append("an excerpt, while the rest loads")
    if filtered and view.filter != "everything":
        parts.append(f"only {view.filter if isinstance(view.filter, str) else view.filter[1]}")
    if view.query:
        parts.append(f"/{view.query}: {len(view.matches):,} found")
    return " · ".join(parts)


def timeline_row(view: View, width: int, mark: Callable[[int], Span]) -> StyledLine:
    """The whole session as a strip, and then where the playhead is. `mark` gives the glyph of a finding's node."""
    return StyledLine([(" ", ""), *_strip(view, _strip_width(view, width), mark)], _position(view), justified=True)


def _strip_width(view: View, width: int) -> int:
    """It leaves room for the longest position, so that the strip keeps still as the playhead moves."""
    digits = len(str(len(view.log)))
    has_subagents = len(view.log.main.offsets) < len(view.log)
    return width - digits - max(digits, _TAG_CELLS if has_subagents else 0) - _MODE_CELLS


def _strip(view: View, width: int, mark: Callable[[int], Span]) -> list[Span]:
    outline = view.outline
    total = len(outline)
    if not total or width < 1:
        return [("─" * width, "faint")]
    compactions = [outline.node_of[offset] for offset in view.log.tally.compactions if offset < len(outline.node_of)]
    here = _cell_of(view.playhead.node, total, width)
    # Ticks on every cell would say nothing.
    turns = outline.turns if len(outline.turns) * 2 <= width else ()
    edges = [_first_node(edge, total, width) for edge in range(width + 1)]
    spans = []
    for cell, (first, end) in enumerate(pairwise(edges)):
        role = "prompt" if cell < here else "faint"
        if cell == here:
            spans.append(("◉", "bold"))
        elif found := _finding_within(view, first, end):
            spans.append(mark(found[0]))
        elif _within(compactions, first, end):
            spans.append(("≡", "accent"))
        elif _within(turns, first, end):
            spans.append(("╋" if cell < here else "┼", role))
        else:
            spans.append(("━" if cell < here else "─", role))
    return [("".join(glyph for glyph, _ in run), role) for role, run in groupby(spans, itemgetter(1))]


def node_at_cell(view: View, x: int, bar_width: int) -> int:
    """What a click on the timeline means: the finding or turn that is drawn there, or else the nearest step."""
    total = len(view.outline)
    width = _strip_width(view, bar_width)
    cell = max(x - 1, 0)
    first = _first_node(cell, total, width)
    end = _first_node(cell + 1, total, width)
    drawn = _finding_within(view, first, end) or _within(view.outline.turns, first, end)
    return drawn[0] if drawn else min(first, total - 1)


def _cell_of(node: int, total: int, width: int) -> int:
    return max(node, 0) * (width - 1) // max(total - 1, 1)


def _first_node(cell: int, total: int, width: int) -> int:
    return -(-cell * max(total - 1, 1) // max(width - 1, 1))


def _finding_within(view: View, first: int, end: int) -> Sequence[int]:
    return _within(view.errors, first, end) or _within(view.stops, first, end)


def _within(nodes: Sequence[int], first: int, end: int) -> Sequence[int]:
    """The first of the sorted `nodes` in that range, or none."""
    start = bisect_left(nodes, first)
    return nodes[start : start + 1] if start < len(nodes) and nodes[start] < end else ()


def state_rows(view: View, *, compact: bool) -> list[StyledLine]:
    log = view.log
    now = view.playhead.now
    if now < 0 or log.is_excerpt:
        return []
    state = log.state_at(now)
    turn = _UNKNOWN if state.turn is None else f"{state.turn + 1}/{len(log.tally.turn_starts)}"
    elapsed = _UNKNOWN if state.elapsed is None else duration(state.elapsed)
    context = _UNKNOWN if state.context is None else quantity(state.context)
    tokens = _UNKNOWN
    short_tokens = _UNKNOWN
    if state.input_tokens is not None and state.output_tokens is not None:
        tokens = f"{quantity(state.input_tokens)} in, {quantity(state.output_tokens)} out"
        if state.cached_tokens > 0 and state.input_tokens > 0:
            tokens += f", {state.cached_tokens * 100 // state.input_tokens}% cached"
        short_tokens = f"{quantity(state.input_tokens)}↑ {quantity(state.output_tokens)}↓"
    if compact:
        pairs = [("turn", turn), ("time", elapsed), ("tok", short_tokens), ("ctx", context)]
        pairs += [("in flight", str(len(state.in_flight))), ("files", str(len(state.files_changed)))]
        return [StyledLine([span for name, value in pairs for span in ((f" {name} ", "muted"), (f"{value} ", ""))])]
    calls = (log[offset].body for offset in state.in_flight[:10])
    names = [one_line(call.name, 30) for call in calls if isinstance(call, ToolCall)]
    files = [one_line(folder_name(path), 40) for path in state.files_changed[:-11:-1]]
    facts = [
        ("turn", turn),
        ("elapsed", elapsed),
        ("tokens", tokens),
        ("context", context),
        ("in flight", _counted(len(state.in_flight), names)),
        ("changed", _counted(len(state.files_changed), files)),
    ]
    return [
        StyledLine([(f" {name:<11}", "muted"), (value, "muted italic" if value == _UNKNOWN else "")])
        for name, value in facts
    ]


def _counted(count: int, names: list[str]) -> str:
    return f"{count}: {', '.join(names)}" if count else "none"


def _position(view: View) -> list[Span]:
    playhead = view.playhead
    if playhead.following:
        mode = ("↓ following", "live")
    elif playhead.playing:
        mode = (f"▶ {playhead.speed:g}×", "live")
    else:
        mode = ("‖ paused" if playhead.speed == 1 else f"‖ {playhead.speed:g}×", "muted")
    return [(f" #{_place(view)} ", "muted"), mode, (" ", "")]


def _place(view: View) -> str:
    """The selected event's number and, on the main thread, that of the last."""
    offset = view.playhead.offset
    if offset is None:
        offset = view.playhead.now
    if offset < 0:
        return f"0/{view.log.number(last_main_event(view))}" if len(view.log) else "0/0"
    number = view.log.number(offset)
    if view.log.threads[offset] is not None or view.log.is_excerpt:
        return number
    return f"{number}/{view.log.number(max(offset, last_main_event(view)))}"


def last_main_event(view: View) -> int:
    """The offset of the main thread's last event that has a row to step to, or 0."""
    log = view.log
    with_rows = (offset for offset in reversed(log.main.offsets) if log.kinds[offset] not in ("usage", "turn-end"))
    return next(with_rows, 0)
