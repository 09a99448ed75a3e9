"""`nanotui replay`."""

from __future__ import annotations

from argparse import Namespace

from nanotui.cli.screens import require_terminal, show
from nanotui.cli.targets import address_of
from nanotui.settings import load_settings


def run(args: Namespace) -> int:
    require_terminal("'nanotui export' or 'nanotui check'")
    settings, address = load_settings(), address_of(args)
    from nanotui.ui.screens.recorded import RecordedScreen

    return show(settings, lambda: RecordedScreen(settings, address))
