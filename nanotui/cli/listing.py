"""`nanotui list`."""

from __future__ import annotations

import sys
import time
from argparse import Namespace
from pathlib import PurePath

from nanotui.catalog.catalog import Listing, scanned
from nanotui.cli.output import print_json, print_table, warn
from nanotui.cli.targets import forced_dialect, roots_of
from nanotui.errors import UsageError
from nanotui.text import age


def run(args: Namespace) -> int:
    catalog = scanned(roots_of(args, args.paths), forced_dialect(args))
    for root in catalog.roots if args.paths else ():
        if str(root) in catalog.skipped:
            raise UsageError(f"{root} is not a transcript: {catalog.skipped[str(root)]}")
    listings = catalog.listings()
    if args.json:
        print_json(listing.summary.to_json(listing.verdict) for listing in listings)
    elif listings:
        print_table(["SESSION", "HARNESS", "STATUS", "AGE", "PROJECT", "TITLE"], map(_row, listings))
    else:
        warn(f"no sessions in {', '.join(map(str, catalog.roots))}")
    return 0


def _row(listing: Listing) -> list[str | None]:
    summary = listing.summary
    session_id, cwd = summary.facts.session_id, summary.facts.cwd
    return [
        session_id[:18] if session_id and sys.stdout.isatty() else session_id,
        summary.harness,
        listing.verdict.status,
        age(time.time() - summary.recency, short=True),
        cwd and PurePath(cwd).name,
        summary.title,
    ]
