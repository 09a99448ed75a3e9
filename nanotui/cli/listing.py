"""`nanotui list`."""

from __future__ import annotations

import shutil
import sys
import time
from argparse import Namespace
from contextlib import closing

from nanotui.catalog.catalog import Catalog
from nanotui.catalog.marks import Marks
from nanotui.catalog.project import Project
from nanotui.catalog.query import Query, parse_query
from nanotui.catalog.summary import Listing, Summary
from nanotui.cli.output import Table, print_json, print_table, warn
from nanotui.cli.progress import Progress, count_off
from nanotui.cli.targets import forced_dialect, nothing_found, require_transcripts, roots_of
from nanotui.session.verdict import STATUSES
from nanotui.text import age, folder_name, one_line

_HEADINGS = ["SESSION", "HARNESS", "STATUS", "AGE", "PROJECT"]
_LONGEST_STATUS = max(STATUSES, key=len)
_SHOWN_OF_AN_ID = 18
_PROJECT_SHARE = 0.14
_NARROWEST_PROJECT = 8


def run(args: Namespace) -> int:
    query = None if args.search is None else parse_query(args.search)
    catalog = Catalog(roots_of(args, args.paths), forced_dialect(args))
    count_off("reading", catalog.scan())
    if args.paths:
        require_transcripts(catalog, catalog.roots)
    for path, bug in catalog.bugs.items():
        warn(f"{path}: {bug}")
    marks = Marks.saved()
    for notice in marks.take_notices():
        warn(notice)
    catalog.rename(marks.names())
    summaries = catalog.summaries()
    if args.here:
        summaries = list(filter(Project.here().is_workplace_of, summaries))
    if not summaries and not args.json:
        anywhere = nothing_found(catalog.roots, are_defaults=not args.paths)
        warn("no session has worked in this folder" if args.here else anywhere)
    elif query is None:
        _print_all(summaries, catalog, args)
    else:
        _print_hits(query, summaries, catalog, args)
    return 0


def _print_all(summaries: list[Summary], catalog: Catalog, args: Namespace) -> None:
    listings = list(map(catalog.lister(), summaries))
    _warn_of_problems(listings)
    if args.json:
        print_json(listing.to_json() for listing in listings)
    else:
        rows = (_row(listing.summary, listing.verdict.status, listing.summary.title) for listing in listings)
        print_table([*_HEADINGS, "TITLE"], rows)


def _print_hits(query: Query, summaries: list[Summary], catalog: Catalog, args: Namespace) -> None:
    """Each hit is printed as soon as it is found.

    Signs of life take time to look for, so a session gets its status only once that is needed.
    """
    from nanotui.catalog.search import Search

    listing_of = catalog.lister()
    listings = []
    if query.has_tests:
        listings = list(map(listing_of, summaries))
        summaries = [listing.summary for listing in listings if query.admits(listing)]
    search = Search(query, summaries, catalog.parts(), catalog.roots)
    # Which sessions will match is not known yet, so the columns are made wide enough for any.
    examples = (_row(summary, _LONGEST_STATUS, None) for summary in summaries)
    table = Table([*_HEADINGS, "MATCH" if query.phrases or query.files else "TITLE"], examples)
    with Progress() as progress, closing(search.on_every_core()) as answers:
        for hit in answers:
            if hit is None:
                progress.count("searching", search.progress)
                continue
            progress.clear()
            listing = listing_of(hit.summary)
            listings.append(listing)
            if args.json:
                print_json([listing.to_json() | {"snippet": hit.snippet, "eventId": hit.event_id}])
            else:
                table.print(_row(hit.summary, listing.verdict.status, hit.snippet or hit.summary.title))
            sys.stdout.flush()
    _warn_of_problems(listings)
    for path, reason in search.unreadable.items():
        warn(f"could not search {path}: {reason}")
    if not search.hits and not args.json:
        warn(f"no session matches {args.search}")


def _warn_of_problems(listings: list[Listing]) -> None:
    for problem in dict.fromkeys(listing.verdict.problem for listing in listings if listing.verdict.problem):
        warn(problem)


def _row(summary: Summary, status: str, text: str | None) -> list[str | None]:
    session_id = summary.facts.session_id
    project = summary.facts.cwd and folder_name(summary.facts.cwd)
    if sys.stdout.isatty():
        # One long name would leave no room for any title.
        room = max(int(shutil.get_terminal_size().columns * _PROJECT_SHARE), _NARROWEST_PROJECT)
        project = project and one_line(project, room)
        session_id = session_id and session_id[:_SHOWN_OF_AN_ID]
    return [session_id, summary.harness, status, age(time.time() - summary.recency, short=True), project, text]
