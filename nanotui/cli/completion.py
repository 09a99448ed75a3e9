"""`nanotui completion`."""

from __future__ import annotations

from argparse import Namespace

from argcomplete.shell_integration import shellcode


def run(args: Namespace) -> int:
    print(shellcode(["nanotui"], shell=args.shell))
    return 0
