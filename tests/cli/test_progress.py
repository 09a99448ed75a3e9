import sys

import pytest

from tests.claude import Claude
from tests.terminal import Terminal

# Any work counts as long.
IMPATIENT = (
    sys.executable,
    "-c",
    "import sys, nanotui.cli, nanotui.cli.progress as progress\n"
    "progress.QUIET_SECONDS = progress.REDRAW_SECONDS = 0\n"
    "sys.exit(nanotui.cli.main())",
)


@pytest.fixture
def transcript(home):
    claude = Claude()
    for _ in range(200):
        claude.prompt("Go").reply("Done")
    return claude.write(home)


@pytest.mark.parametrize(
    ("command", "whole_folder", "shown", "result"),
    [
        ("check", False, "checking 0%", "1 session checked"),
        ("check", True, "reading ", "1 session checked"),
        ("export", False, "reading ", '"turn-end"'),
        ("list", True, "reading ", "SESSION"),
    ],
)
def test_long_work_shows_its_progress_and_leaves_no_trace_of_it(transcript, command, whole_folder, shown, result):
    with Terminal(command, transcript.parent if whole_folder else transcript, command=IMPATIENT) as terminal:
        assert terminal.exit_status() == 0

    assert shown.encode() in terminal.output
    assert (result in terminal.text.replace("\n", ""), shown in terminal.text) == (True, False)


def test_no_progress_is_drawn_over_a_program_that_gets_the_output(transcript):
    with Terminal("check", transcript, command=("sh", "-c", '"$@" | cat', "sh", *IMPATIENT)) as terminal:
        assert terminal.exit_status() == 0

    assert (b"1 session checked" in terminal.output, b"checking" in terminal.output) == (True, False)
