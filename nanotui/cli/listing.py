"""`nanotui list`."""

from __future__ import annotations

import sys
import time
from argparse import Namespace
from pathlib import PurePath

from nanotui.catalog.catalog import Catalog
from nanotui.catalog.query import Query, parse_query
from nanotui.catalog.summary import Listing
from nanotui.cli.output import print_json, print_table, warn
from nanotui.cli.progress import count_off
from nanotui.cli.targets import forced_dialect, roots_of
from nanotui.errors import UsageError
from nanotui.text import age

_HEADINGS = ["SESSION", "HARNESS", "STATUS", "AGE", "PROJECT"]


def run(args: Namespace) -> int:
    query = None if args.search is None else parse_query(args.search)
    catalog = Catalog(roots_of(args, args.paths), forced_dialect(args))
    count_off("reading", catalog.scan())
    for root in catalog.roots if args.paths else ():
        if reason := catalog.skipped.get(str(root)):
            raise UsageError(f"{root} is not a transcript: {reason}")
    listings = catalog.listings()
    if not listings and not args.json:
        warn(f"no sessions in {', '.join(map(str, catalog.roots))}")
    elif query is not None:
        _print_hits(query, listings, args)
    elif args.json:
        print_json(listing.summary.to_json(listing.verdict) for listing in listings)
    else:
        print_table([*_HEADINGS, "TITLE"], ([*_row(listing), listing.summary.title] for listing in listings))
    return 0


def _print_hits(query: Query, listings: list[Listing], args: Namespace) -> None:
    from nanotui.catalog.index import TextIndex
    from nanotui.catalog.search import Search

    index = TextIndex()
    args.cleanup.callback(index.database.close)
    search = Search(query, listings, index)
    count_off("searching", (search.progress for _ in search.steps()))
    if args.json:
        print_json(hit.to_json() for hit in search.hits)
    elif search.hits:
        rows = ([*_row(hit.listing), hit.snippet or hit.listing.summary.title] for hit in search.hits)
        print_table([*_HEADINGS, "MATCH" if query.phrases else "TITLE"], rows)
    else:
        warn(f"no session matches {args.search}")


def _row(listing: Listing) -> list[str | None]:
    summary = listing.summary
    session_id, cwd = summary.facts.session_id, summary.facts.cwd
    return [
        session_id[:18] if session_id and sys.stdout.isatty() else session_id,
        summary.harness,
        listing.verdict.status,
        age(time.time() - summary.recency, short=True),
        cwd and PurePath(cwd).name,
    ]
