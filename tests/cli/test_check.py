"""`nanotui check` on several sessions, and what it leads with."""

import pytest

from tests.claude import Claude
from tests.support import json_lines


@pytest.fixture
def runs(home):
    return {
        "done": Claude("fine").prompt("Tidy up").reply("Done").write(home),
        "killed": Claude("killed").prompt("Build it").call("a", command="make").write(home),
        "failed": Claude("broken").prompt("Ship it").model_error().write(home),
    }


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 0),
        (["--fail-on", "unfinished"], 1),
        (["--fail-on", "Stall, unanswered-call"], 1),
        (["--fail-on", "stall", "--fail-on", "warning"], 1),
        (["--fail-on", "failed,no-reply"], 0),
        (["--fail-on", "unfinishd"], 2),
    ],
)
def test_fail_on_adds_to_what_exits_1(nanotui, runs, options, status):
    assert nanotui("check", runs["done"], runs["killed"], *options).returncode == status


def test_a_folder_gets_a_line_a_session_and_the_details_of_those_that_fail(nanotui, runs, home):
    done = nanotui("check", home)

    statuses = [line.split()[0] for line in done.stdout.splitlines() if "claude-code" in line and line[0] != " "]
    assert sorted(statuses) == ["done", "failed", "unfinished"]
    assert "529 Overloaded" in done.stdout
    assert "`make` has no result" not in done.stdout
    assert "resume  " not in done.stdout
    assert done.returncode == 1


def test_routine_and_early_notes_fold_into_a_count_and_json_lists_them_all(nanotui, home):
    claude = Claude().prompt("Go")
    for number in range(8):
        claude.shell(f"grep word{number} notes", "", 1).shell(f"make part{number}", "boom", 2)
    path = claude.reply("Done").write(home)

    printed = nanotui("check", path).stdout

    assert ("grep" in printed, "part2" in printed, "part3" in printed) == (False, False, True)
    assert "3 earlier notes" in printed
    assert "8 routine notes" in printed
    assert len(json_lines(nanotui("check", path, "--json").stdout)) == 16


def test_a_log_in_an_unknown_format_is_named_and_source_code_is_not(nanotui, home):
    Claude().prompt("Go").reply("Done").write(home)
    (home / "agent.log").write_text('{"price": 3}\n')
    (home / "prices.py").write_text('PRICES = [\n    {"price": 3}\n]\n')

    [line] = nanotui("check", home).stderr.splitlines()

    assert line.startswith(f"nanotui: skipped {home}/agent.log")


def test_the_wrong_harness_is_not_taken_for_an_empty_session(nanotui, runs):
    output = nanotui("check", "--harness", "codex", runs["done"]).stdout

    assert "may be another harness's" in output
    assert "left out: " in output and "user ×1" in output
