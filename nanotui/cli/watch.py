"""`nanotui watch`."""

from __future__ import annotations

import os
from argparse import Namespace

from nanotui.catalog.lookup import sessions_in_file
from nanotui.cli.screens import require_terminal, show_sessions
from nanotui.cli.targets import forced_dialect, roots_of
from nanotui.settings import load_settings


def run(args: Namespace) -> int:
    require_terminal("'nanotui list' or 'nanotui check'")
    settings, forced = load_settings(), forced_dialect(args)
    for typed in args.paths:
        # A file that is empty so far may yet become a transcript.
        if os.path.isfile(typed) and os.path.getsize(typed):
            sessions_in_file(roots_of(args, [typed])[0], forced)
    return show_sessions(settings, roots_of(args, args.paths, live=True), forced)
