"""The `nanotui` command. Each subcommand is a module with `run(args) -> int`, imported only when it is called."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module

from nanotui.errors import UsageError

__all__ = ["main"]

# Records may nest 1,000 levels deep, and the standard library's JSON recurses once for each.
_RECURSION_LIMIT = 2500


def main(argv: Sequence[str] | None = None) -> int:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    # Importing and reading make many objects and little garbage, so the collector only needs to look now and then.
    gc.set_threshold(200_000, 20, 100)
    from dialects import NormalizerDialectError
    from nanotui.cli.arguments import parse
    from nanotui.cli.output import tolerate_any_encoding, warn

    tolerate_any_encoding()
    try:
        with ExitStack() as cleanup:
            args = parse(sys.argv[1:] if argv is None else argv)
            args.cleanup = cleanup
            status: int = import_module(f"nanotui.cli.{args.module}").run(args)
            sys.stdout.flush()
            if argv is None:
                # The process is about to end, and need not search all that it has read for cycles first.
                gc.freeze()
            return status
    except BrokenPipeError:
        # Otherwise Python complains when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except (UsageError, NormalizerDialectError) as error:
        warn(str(error))
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return 2
