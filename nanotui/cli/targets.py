"""What the PATH and SESSION arguments point at."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path

from dialects import Normalizer, normalizer_for
from nanotui.catalog.lookup import session_by_id, session_in_file
from nanotui.errors import UsageError
from nanotui.sources.discovery import default_roots
from nanotui.sources.recognition import Address


def forced_dialect(args: Namespace) -> Normalizer | None:
    return normalizer_for(args.harness) if args.harness else None


def roots_of(args: Namespace, typed: list[str] | None, *, live: bool = False) -> list[Path]:
    """A `live` root may be a folder that is yet to appear, or a pipe that is still open."""
    if not typed:
        from nanotui.settings import load_settings

        return list(dict.fromkeys([*default_roots(), *load_settings().folders]))
    roots = [path_of(args, name, live=live) for name in dict.fromkeys(typed)]
    for root in roots:
        if not live and not os.path.exists(root):
            raise UsageError(f"{root}: no such file or folder")
    return roots


def path_of(args: Namespace, name: str, *, live: bool = False) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(name)))
    if name != "-" and not (os.path.exists(path) and path.is_fifo()):
        return path
    if name == "-" and sys.stdin.isatty():
        raise UsageError("- reads a transcript from a pipe, but standard input is the terminal")
    from nanotui.sources.pipes import PipeSpool

    spool = PipeSpool(os.dup(0) if name == "-" else os.open(path, os.O_RDONLY))
    args.cleanup.callback(spool.close)
    if not live:
        spool.wait()
    return spool.path


def address_of(args: Namespace) -> Address:
    """The one session that `args.session` names."""
    path = path_of(args, args.session)
    if os.path.isfile(path):
        return session_in_file(path, forced_dialect(args))
    if os.path.isdir(path) and not args.within:
        raise UsageError(f"{args.session} is a folder; name a session in it as: ID --in {args.session}")
    if os.sep in args.session:
        raise UsageError(f"{args.session}: no such file")
    return session_by_id(args.session, roots_of(args, args.within), forced_dialect(args))
