import termios

import pytest

from tests.terminal import Terminal

TAKE_OVER = "import tty\ntty.setraw(0)\nprint('\\x1b[?1049h\\x1b[?25lready', flush=True)\n"
TAKE_FOREGROUND = "signal.signal(signal.SIGTTOU, signal.SIG_IGN)\nos.setpgid(0, 0)\nos.tcsetpgrp(0, os.getpid())\n"


def resuming(path):
    return Terminal("resume", path, size=(140, 60))


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", 137),
        ("sys.exit(3)", 3),
        (TAKE_FOREGROUND + "os._exit(4)", 4),
    ],
)
def test_the_terminal_is_restored_however_the_harness_ends(story, home, programs, ending, status):
    programs.add("claude", TAKE_OVER + ending)

    with resuming(story().write(home)) as terminal:
        assert terminal.exit_status() == status
        assert termios.tcgetattr(terminal.descriptor) == terminal.modes_at_start
        assert b"\x1b[?25h" in terminal.output.partition(b"ready")[2]


def test_ctrl_c_goes_to_the_harness_alone(nanotui, story, home, programs):
    catching = "try:\n print('ready', flush=True)\n time.sleep(60)\nexcept KeyboardInterrupt:\n print('caught')"
    programs.add("claude", f"{catching}\nsys.exit(int(input()))")

    with resuming(story().write(home)) as terminal:
        terminal.sees("ready")
        terminal.type("\x03")
        terminal.sees("caught")
        terminal.type("5\r")
        assert terminal.exit_status() == 5

    assert nanotui("runs", "--json").stdout == ""


def test_a_request_to_end_is_passed_on_and_teardown_still_runs(nanotui, story, home, programs):
    programs.add("claude", TAKE_OVER + "time.sleep(60)")

    with resuming(story().write(home)) as terminal:
        terminal.sees("ready")
        terminal.process.terminate()
        assert terminal.exit_status() == 143
        assert termios.tcgetattr(terminal.descriptor) == terminal.modes_at_start

    assert nanotui("runs", "--json").stdout == ""


@pytest.mark.parametrize(("answer", "status", "calls"), [("Y", 0, 1), ("", 2, 0)])
def test_a_warning_is_put_to_the_person_with_the_command(story, home, programs, answer, status, calls):
    with resuming(story(cwd="/gone").write(home)) as terminal:
        terminal.sees("Go on?")
        assert "/gone is gone" in terminal.text
        assert "claude --resume" in terminal.text
        terminal.type(f"{answer}\r")

        assert (terminal.exit_status(), len(programs.calls)) == (status, calls)
