import base64
import os
import re
import signal
import subprocess
import sys

import psutil
import pytest

from tests.claude import SESSION_ID, Claude
from tests.support import append, jsonl
from tests.terminal import Terminal

# It waits for Ctrl-C, and leaves the terminal in raw mode.
HARNESS = f"""#!{sys.executable}
import os, sys, time, tty
try:
    print("harness", *sys.argv[1:], "in", os.path.basename(os.getcwd()), flush=True)
    time.sleep(100)
except KeyboardInterrupt:
    tty.setraw(0)
"""


@pytest.fixture
def harness(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/claude").write_text(HARNESS)
    (tmp_path / "bin/claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return Claude(cwd=tmp_path / "shop")


def test_tail_resume_come_back_and_quit(home, harness):
    path = harness.prompt("Go").write(home)
    with Terminal("watch", home) as terminal:
        terminal.sees("1 ❯ Go")
        append(path, jsonl(harness.shell("make all").reply("All built").records[1:]))
        terminal.sees("▌    ● All built")
        terminal.type("kk")
        terminal.sees("#2/")

        terminal.type("r")
        terminal.sees(f"harness --resume {SESSION_ID} in shop")
        terminal.type("\x03")
        terminal.until(lambda: not terminal.restored and "harness --resume" not in terminal.text)
        terminal.sees("#2/")
        terminal.type("j")
        terminal.sees("#4/")

        terminal.type("q")
        assert terminal.exit_status() == 0
        assert terminal.restored


def test_resume_from_here_makes_a_copy_and_opens_it(home, harness):
    path = harness.prompt("First").reply("One").prompt("Second").reply("Two").write(home)
    original = path.read_bytes()
    with Terminal("watch", home) as terminal:
        terminal.sees("● Two")
        terminal.type("kkR")
        terminal.sees("keeps 1 of 2 prompts")
        terminal.type("\r")
        terminal.sees("harness --resume")
        terminal.type("\x03")
        terminal.until(lambda: "Sessions 2" in terminal.text and "Second" not in terminal.text)

    [copy] = set(path.parent.iterdir()) - {path}
    assert (b"First" in copy.read_bytes(), b"Second" in copy.read_bytes()) == (True, False)
    assert path.read_bytes() == original


def test_a_killed_resume_is_reported_once_with_an_offer_to_reopen(home, harness):
    harness.prompt("Go").reply("Done").write(home)
    with Terminal("resume", SESSION_ID) as terminal:
        terminal.sees("harness --resume")
        os.killpg(terminal.process.pid, signal.SIGKILL)
    with Terminal("watch") as terminal:
        terminal.sees("An earlier run did not end cleanly")
        terminal.sees(f"Open claude-code session {SESSION_ID}")
        terminal.type("\r")
        terminal.until(lambda: "An earlier run" not in terminal.text and "● Done" in terminal.text)
        terminal.type("u")
        terminal.sees("Runs")


def test_a_piped_stream_shows_while_keys_work(home):
    records = Claude().prompt("quit quit").reply("From the pipe").records
    with Terminal("watch", "-", stdin=subprocess.PIPE) as terminal:
        for record, text in zip(records, ("quit quit", "From the pipe"), strict=True):
            terminal.process.stdin.write(jsonl([record]))
            terminal.process.stdin.flush()
            terminal.sees(text)
        terminal.process.stdin.close()
        terminal.sees("#2 assistant")
        terminal.type("y")
        terminal.until(lambda: b"\x1b]52;c;" + base64.b64encode(b"From the pipe") in terminal.output)
        terminal.type("q")
        assert terminal.exit_status() == 0


@pytest.mark.parametrize(("end", "status"), [("sigterm", 143), ("ctrl-c", 0)])
def test_the_terminal_is_restored_however_the_app_ends(end, status):
    with Terminal("demo") as terminal:
        terminal.sees("Sessions 7")
        terminal.process.terminate() if end == "sigterm" else terminal.type("\x03")

        assert terminal.exit_status() == status
        assert terminal.restored


def test_the_app_ends_when_its_terminal_closes():
    with Terminal("demo", size=(160, 50)) as terminal:
        terminal.sees("Sessions 7")
        terminal.hang_up()

        assert terminal.process.wait(60) == 129


def stop_and_continue(terminal):
    """Press Ctrl-Z and see the terminal given back. Then continue the app, and see it take the terminal again."""
    terminal.type("\x1a")
    terminal.until(lambda: psutil.Process(terminal.process.pid).status() == "stopped" and terminal.restored)
    terminal.process.send_signal(signal.SIGCONT)
    terminal.until(lambda: not terminal.restored)


def test_ctrl_z_gives_the_terminal_back_until_the_app_is_continued():
    with Terminal("simulate") as terminal:
        terminal.sees("seed 1")

        stop_and_continue(terminal)

        terminal.type(">")
        terminal.sees("seed 2")


@pytest.mark.parametrize("was_stopped_before", [False, True])
def test_a_signal_to_continue_starts_nothing_twice(was_stopped_before):
    """A terminal that closes sends one too. A second reader of the keys could outlive the app, and spin."""
    with Terminal("simulate") as terminal:
        terminal.sees("seed 1")
        if was_stopped_before:
            stop_and_continue(terminal)
        terminal.type(">")
        terminal.sees("seed 2")

        terminal.process.send_signal(signal.SIGCONT)
        terminal.type(">")
        terminal.sees("seed 3")
        terminal.type("q")

        assert terminal.exit_status() == 0 and terminal.restored


def test_a_crash_prints_no_transcript_text(home):
    path = Claude().prompt("top secret").write(home)
    sabotage = (
        "import sys, nanotui.cli, nanotui.session.playhead as p;"
        "p.Playhead.step = lambda self, _: int(self.outline.log[1].body.text);"
        "sys.exit(nanotui.cli.main())"
    )
    with Terminal("replay", path, command=(sys.executable, "-c", sabotage)) as terminal:
        terminal.sees("top secret")
        terminal.type(".")

        assert terminal.exit_status() == 1
        assert terminal.restored
        report = terminal.output.rpartition(b"\x1b[?1049l")[2]
        assert b"crashed with ValueError" in report
        assert b"secret" not in report


def _paged(home, output, script):
    """What `script` prints when it is run as the pager of a prompt."""
    path = Claude().prompt("Read \x1b[2J this").write(home)
    with Terminal("replay", path, PAGER=f"sh -c '{script} > {output}'") as terminal:
        terminal.sees("1 ❯ Read")
        terminal.type("o")
        terminal.until(lambda: output.exists() and output.read_text())
    return output.read_text()


def test_the_pager_gets_the_payload(home, tmp_path):
    assert _paged(home, tmp_path / "paged", 'cat "$0"') == "Read ␛[2J this"


def test_a_program_that_gets_the_terminal_inherits_no_setting_of_the_app(home, tmp_path):
    assert "TEXTUAL" not in _paged(home, tmp_path / "inherited", "env")


def test_no_colour_is_sent_under_no_color():
    with Terminal("demo", NO_COLOR="1", COLORTERM="truecolor") as terminal:
        terminal.sees("✗ Add a region")
        terminal.sees("failed")
        terminal.type("2")
        terminal.sees("Conversation")

    colours = re.findall(rb"[34]8;2;(\d+);(\d+);(\d+)", terminal.output)
    assert all(red == green == blue for red, green, blue in colours)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ('theme = "neon"', "neon"),
        ('[keys]\nleap = "x"', "keys.leap"),
        ('[keys]\nquit = "hyper-x"', "hyper-x"),
        ('[keys]\ndown = "x"\nquit = "x"', "key of down"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, settings, named):
    (tmp_path / "settings.toml").write_text(settings)
    with Terminal("demo", NANOTUI_SETTINGS=str(tmp_path / "settings.toml")) as terminal:
        assert terminal.exit_status() == 2
        assert named.encode() in terminal.output


def test_the_wheel_scrolls_and_the_scrollbar_can_be_dragged(home):
    claude = Claude()
    for turn in range(1, 61):
        claude.prompt(f"Task {turn}.").reply("Done")
    with Terminal("replay", claude.write(home)) as terminal:
        terminal.sees("Task 1.")
        terminal.type("\x1b[<65;20;5M")
        terminal.until(lambda: "3 ❯ Task 3." not in terminal.text and "4 ❯ Task 4." in terminal.text)
        terminal.type("\x1b[<0;120;6M")
        terminal.until(lambda: "Task 4." not in terminal.text)
        terminal.type("\x1b[<32;120;29M\x1b[<0;120;29m")
        terminal.sees("Task 60.")
        terminal.type("j")
        terminal.sees("2 ❯ Task 2.")
