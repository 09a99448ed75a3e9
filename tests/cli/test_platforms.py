"""Terminals and systems other than a UTF-8 one on Linux."""

import os
import shlex
import subprocess
import sys

import pytest

from tests.claude import SESSION_ID, Claude
from tests.terminal import RawTerminal

# What `resume` and `sweep` would miss on Windows.
WITHOUT_POSIX = """
import os, signal, sys
del signal.SIGHUP, signal.SIGQUIT, signal.SIGKILL, os.killpg
sys.modules["termios"] = None
from nanotui.cli import main
sys.exit(main())
"""


@pytest.fixture
def session(home, tmp_path, monkeypatch):
    """A session that can be resumed, whose folder has a tab in its name."""
    project = tmp_path / "two\twords"
    project.mkdir()
    program = tmp_path / "claude"
    program.write_text("#!/bin/sh\npwd\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    Claude(cwd=project).prompt("Café 合計").reply("Done").write(home)
    return project


@pytest.mark.parametrize("command", [["list"], ["check", SESSION_ID], ["export", SESSION_ID, "--format=markdown"]])
def test_a_latin_1_terminal_gets_the_characters_that_it_has(session, command):
    with RawTerminal(*command, size=(200, 30), PYTHONIOENCODING="latin-1") as terminal:
        assert terminal.exit_status() == 0
        assert "Café ??" in terminal.output.decode("latin-1")


def test_a_long_project_name_leaves_room_for_the_title_at_80_columns(home, nanotui):
    name = "a-project-with-a-name-that-goes-on-and-on"
    Claude(cwd=f"/work/{name}").prompt("Fix the cart").reply("Done").write(home)
    with RawTerminal("list", size=(80, 24)) as terminal:
        assert terminal.exit_status() == 0
        assert "Fix the cart" in terminal.text
    assert name in nanotui("list").stdout


def test_a_pipe_gets_utf_8_in_any_locale(nanotui, session):
    assert "Café 合計" in nanotui("list", env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout


def test_the_app_says_that_it_needs_utf_8():
    with RawTerminal("demo", PYTHONIOENCODING="latin-1") as terminal:
        assert terminal.exit_status() == 2
        [line] = terminal.text.splitlines()
        assert "needs a UTF-8 terminal" in line


@pytest.mark.parametrize(
    "command", [["resume", SESSION_ID], ["sweep", SESSION_ID, "--faults=default", "--seeds=1", "--exec=true"]]
)
def test_what_needs_posix_says_so_elsewhere(session, command):
    done = subprocess.run([sys.executable, "-c", WITHOUT_POSIX, *command], capture_output=True, text=True)

    [line] = done.stderr.splitlines()
    assert (done.returncode, "needs Linux, macOS or WSL" in line) == (2, True)


def test_the_printed_resume_command_keeps_a_tab(nanotui, session):
    piped = nanotui("resume", SESSION_ID, "--dry-run").stdout
    with RawTerminal("resume", SESSION_ID, "--dry-run") as terminal:
        assert terminal.exit_status() == 0
        shown = terminal.text.splitlines()[0]

    assert shlex.split(piped)[:2] == ["cd", str(session)]
    assert "\t" not in shown
    assert subprocess.check_output(["sh", "-c", shown], text=True) == f"{session}\n"
