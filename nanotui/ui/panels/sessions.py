"""The list of sessions."""

from __future__ import annotations

import asyncio
import textwrap
from collections.abc import Iterator, Sequence

from dialects import NormalizerDialectError
from nanotui.errors import UsageError
from nanotui.ui.actions import (
    BACK,
    COMPARE,
    COPY,
    NEXT_PANE,
    OPEN,
    SCOPE,
    SEARCH,
    SKIPPED,
    Action,
    Hint,
    Rank,
    handles,
    hint,
)
from nanotui.ui.controls.marks import HIDE, MARK_READ, PIN, RENAME, SHOW_HIDDEN
from nanotui.ui.controls.panes import ANSWER, JUMP
from nanotui.ui.controls.session import RESUME, RUNS
from nanotui.ui.models.browser import Browser
from nanotui.ui.models.recording import OPENING_PATIENCE
from nanotui.ui.models.session_list import Order
from nanotui.ui.outside import copy
from nanotui.ui.parts import Area, Layout, Panel, Width
from nanotui.ui.present.session_rows import one_line_row, project_heading, row_title, shelf_heading, tall_row
from nanotui.ui.present.spans import StyledLine
from nanotui.ui.widgets.headed import HeadedList

SORT = Action("sort", "a", "sort", "Sort as an inbox, or by age", "List")
COSTS = Action("costs", "$", "cost", "Show the costs and sort by them, or stop", "List")
GROUP = Action("group", "P", "by project", "Group the sessions by project, or stop", "List")

_ORDER_LABELS = {Order.INBOX: "attention first", Order.NEWEST: "newest first"}
_AGE_REFRESH_SECONDS = 5
# From this width, one line holds all that a row says.
_ONE_LINE_COLUMNS = 70
# A lower list has no room for headings, and from the other height on every row has three lines.
_LINES_FOR_HEADINGS = 5
_LINES_FOR_TALL_ROWS = 40


class Sessions(Panel[Browser], HeadedList):
    """The sessions that were found. The selected one is open beside it."""

    name = "sessions"
    area = Area.LEFT

    _age_refreshes = 0

    def start(self) -> None:
        self.frame.jobs.start(self._refresh_ages())

    def lines_wanted(self, layout: Layout) -> int | None:
        sessions = self.model.sessions
        is_needless = self.model.catalog.scanned and len(sessions.shown) < 2 and not (sessions.query or self.has_focus)
        return 0 if is_needless and layout.width == Width.NARROW else None

    def depends_on(self) -> object:
        sessions = self.model.sessions
        rows = (sessions.version, self.model.fork_labels.version, self._age_refreshes)
        return rows, sessions.selected, self.top, self.title(), self.why_empty()

    def title(self) -> str:
        sessions = self.model.sessions
        catalog = self.model.catalog
        parts = [f"Sessions {len(sessions.shown):,}"]
        if sessions.only_project:
            parts[0] += f" in {sessions.project.name}"
        if progress := catalog.progress or catalog.search_progress:
            done, total = progress
            parts.append(f"reading {done / max(total, 1):.0%}")
        elif sessions.shows_costs and sessions.share_costed < 1:
            parts.append(f"pricing {sessions.share_costed:.0%}")
        if sessions.tally:
            parts.append(sessions.tally)
        if sessions.query:
            parts.append(f"/{sessions.query}")
        if sessions.hidden_count:
            parts.append(f"{sessions.hidden_count:,} hidden")
        if catalog.skipped:
            parts.append(f"{len(catalog.skipped):,} skipped")
        if catalog.polling:
            parts.append("polling")
        return " · ".join(parts)

    def count(self) -> int:
        return len(self.model.sessions.shown)

    def cursor(self) -> int:
        return self.model.sessions.index or 0

    def item_height(self) -> int:
        if self.frame.layout_width == Width.NARROW or self.width > _ONE_LINE_COLUMNS:
            return 1
        has_room = self.height >= min(self.count() * 3 + len(self.group_starts()), _LINES_FOR_TALL_ROWS)
        return 3 if has_room or self.model.sessions.query else 2

    def item(self, index: int) -> list[StyledLine]:
        sessions = self.model.sessions
        entry = sessions.shown[index]
        hit = sessions.hit(entry.listing)
        snippet = hit.snippet if hit else None
        with_project = sessions.has_several_projects and not (sessions.by_project and self.group_starts())
        source = sessions.source_of(entry)
        title = row_title(entry, source, self.model.fork_labels.of(entry, source))
        cost = sessions.cost_of(entry)
        height = self.item_height()
        if height == 1:
            return [one_line_row(entry, title, snippet, self.width, with_project=with_project, cost=cost)]
        return tall_row(entry, title, snippet, height, with_project=with_project or height == 3, cost=cost)

    def group_starts(self) -> Sequence[int]:
        return self.model.sessions.group_starts if self.height >= _LINES_FOR_HEADINGS else ()

    def heading(self, index: int) -> StyledLine:
        sessions = self.model.sessions
        entry = sessions.shown[index]
        if sessions.by_project:
            with_path = self.width > _ONE_LINE_COLUMNS
            return project_heading(entry.listing.summary, sessions.group_size(index), with_path=with_path)
        return shelf_heading(sessions.shelf_at(index), sessions.group_size(index))

    def why_empty(self) -> list[str]:
        catalog = self.model.catalog
        sessions = self.model.sessions
        if self.model.complaint:
            return textwrap.wrap(self.model.complaint, max(self.width - 1, 1))
        if sessions.query:
            return ["Searching…" if catalog.search_progress else "No session matches."]
        if sessions.hidden_count:
            return [f"{self.frame.key(SHOW_HIDDEN)} lists the hidden sessions."]
        if sessions.only_project and catalog.listings:
            return ["None in this project.", f"{self.frame.key(SCOPE)} lists those of all projects."]
        return ["No sessions yet." if catalog.scanned else "Looking…"]

    def hints(self) -> Iterator[Hint]:
        sessions = self.model.sessions
        entry = sessions.current
        scope = hint(SCOPE, label="all projects" if sessions.only_project else None)
        if sessions.query:
            yield hint(BACK, label="clear")
        if entry is None:
            yield from (scope, hint(SKIPPED), hint(RUNS))
            return
        verdict = entry.listing.verdict
        yield hint(OPEN, label="see error" if verdict.status == "failed" else None)
        if any(listing.verdict.pane is not None for listing in sessions.asking):
            yield hint(ANSWER)
        if verdict.pane is not None:
            yield hint(JUMP)
        elif not (verdict.status == "running" or verdict.is_asking):
            yield hint(RESUME)
        if sessions.has_relative:
            yield hint(COMPARE)
        yield hint(SEARCH)
        if entry.is_hidden:
            yield hint(HIDE, label="bring back")
        yield scope
        yield hint(COSTS, label="no costs" if sessions.order == Order.DEAREST else None)
        if entry.is_unread or sessions.is_held(entry):
            yield hint(MARK_READ)
        yield hint(SORT, label=_ORDER_LABELS[sessions.order.next])
        yield hint(GROUP, label="no groups" if sessions.by_project else None)
        yield hint(PIN, label="unpin" if entry.mark.pinned else None)
        yield from (hint(HIDE), hint(RENAME), hint(COPY, label="copy command"), hint(NEXT_PANE), hint(SKIPPED))

    def view_hints(self) -> Iterator[Hint]:
        sessions = self.model.sessions
        if sessions.has_relative:
            yield hint(COMPARE, rank=Rank.EARLY)
        if len(sessions.shown) > 1 or sessions.query:
            yield hint(BACK, label="list", rank=Rank.FIRST)
        elif sessions.only_project and len(self.model.catalog.listings) > len(sessions.shown):
            yield hint(SCOPE, label="all projects", rank=Rank.EARLY)

    def select(self, index: int) -> None:
        self.model.select(self.model.sessions.shown[index].listing)

    @handles(OPEN)
    async def enter(self) -> None:
        if self.count():
            self.model.enter(self.model.sessions.shown[self.cursor()].listing)
            self.frame.go_to(self.frame.view)
            self.frame.redraw()
            await self.model.recording.caught_up(OPENING_PATIENCE)

    @handles(BACK, anywhere=True)
    def back(self) -> None:
        if self.has_focus:
            self.model.search("")
        else:
            self.take_focus()

    @handles(SEARCH)
    def search(self) -> None:
        placeholder = "Search all sessions: words -status:done since:2d file: dir: model: harness:"
        self.frame.search_line.begin(placeholder, self.model.sessions.query, self.model.search)

    @handles(SORT, anywhere=True)
    def sort(self) -> None:
        self.model.switch_order()
        self.take_focus()

    @handles(COSTS, anywhere=True)
    def costs(self) -> None:
        self.model.switch_costs()
        self.take_focus()

    @handles(GROUP, anywhere=True)
    def group(self) -> None:
        self.model.switch_grouping()
        self.take_focus()

    @handles(SCOPE, anywhere=True)
    def scope(self) -> None:
        self.model.switch_scope()
        self.take_focus()

    @handles(COPY)
    async def copy_command(self) -> None:
        from nanotui.resume.plan import plan_resume

        recording = self.model.recording
        await recording.caught_up(OPENING_PATIENCE)
        if recording.tail is None:
            return
        try:
            command = plan_resume(recording.tail.session.snapshot(), recording.settings).command
        except (UsageError, NormalizerDialectError) as error:
            self.frame.tell(f"There is no command: {error}", "warning")
        else:
            copy(self.frame.app, command, command)

    async def _refresh_ages(self) -> None:
        while True:
            await asyncio.sleep(_AGE_REFRESH_SECONDS)
            self._age_refreshes += 1
            self.frame.repaint(self)
