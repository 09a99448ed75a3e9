import os
import sys

import pytest

from tests.claude import Claude
from tests.support import json_lines

NOTE_CALL = """
import json, os, signal, sys, time
text = None if sys.stdin.isatty() else sys.stdin.read()
with open(os.environ["CALLS"], "a") as calls:
    note = {"args": sys.argv[1:], "cwd": os.getcwd(), "pwd": os.environ["PWD"], "stdin": text, "pid": os.getpid()}
    print(json.dumps(note), file=calls)
"""


class Programs:
    """Stand-ins for the harnesses, on a PATH that holds nothing else."""

    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "calls"
        folder.mkdir()
        self.log.touch()

    def add(self, name, code=""):
        path = self.folder / name
        path.write_text(f"#!{sys.executable}{NOTE_CALL}{code}")
        path.chmod(0o755)
        return path

    @property
    def calls(self):
        return json_lines(self.log.read_text())


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    programs = Programs(tmp_path / "bin")
    monkeypatch.setenv("PATH", str(programs.folder))
    monkeypatch.setenv("CALLS", str(programs.log))
    programs.add("claude")
    return programs


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "the shop's").mkdir()
    return folder


@pytest.fixture
def story(project):
    """Three turns, the first two with an edit."""

    def write(**options):
        claude = Claude(**{"cwd": project} | options)
        for number, name in enumerate(["cart.py", "tax.py"]):
            claude.prompt(f"Fix {name}").call(f"edit{number}", "Edit", file_path=name, old_string="a", new_string="b")
            claude.result(f"edit{number}").reply(f"Fixed {name}")
        return claude.prompt("Thanks").reply("Welcome")

    return write


@pytest.fixture
def dry_run(nanotui):
    def run(*args, **options):
        done = nanotui("resume", *args, "--dry-run", "--json", **options)
        assert done.returncode == 0, done.stderr
        return json_lines(done.stdout)[0]

    return run


@pytest.fixture
def snapshot(home):
    return lambda: {path: (path.read_bytes(), os.stat(path).st_mtime_ns) for path in home.rglob("*") if path.is_file()}
