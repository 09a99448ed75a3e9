"""What the real harnesses send to their model after nanotui has resumed them."""

import json
import os
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.harnesses.real import FILE_TEXT
from tests.harnesses.setups import SETUPS
from tests.harnesses.story import FIRST, FIRST_REPLY, SECOND, SECOND_REPLY, THIRD, told
from tests.support import json_lines
from tests.terminal import Terminal

every_harness = pytest.mark.parametrize("harness", SETUPS)


def event_id(real, session, **fields):
    return next(event["id"] for event in real.events(session["sessionId"]) if fields.items() <= event.items())


def test_the_installed_releases_are_the_pinned_ones():
    here, modules = Path(__file__).parent, Path(os.environ["HARNESSES"], "npm/node_modules")
    pins = json.loads((here / "package.json").read_text())["dependencies"]
    sdk_pins = dict(line.split("==") for line in (here / "requirements.txt").read_text().split())

    assert {name: json.loads((modules / name / "package.json").read_text())["version"] for name in pins} == pins
    assert {name: version(name) for name in sdk_pins} == sdk_pins


@every_harness
def test_after_resume_the_request_holds_the_earlier_prompts(real, two_turns):
    session_id, awkward = two_turns["sessionId"], f"--help; $(id) '{THIRD}' é"

    history = real.resume(session_id, awkward, "--transport=cli")

    assert told(history) == [FIRST, FIRST_REPLY, SECOND, SECOND_REPLY, THIRD]
    assert FILE_TEXT in history
    assert [e["text"].strip() for e in real.events(session_id) if e["type"] == "user"][1:] == [SECOND, awkward]
    assert real.nanotui("runs", "--json").stdout == ""


@every_harness
def test_after_a_fork_the_request_holds_only_the_prompts_up_to_the_cut(real, two_turns):
    session_id, known = two_turns["sessionId"], {session["sessionId"] for session in real.sessions()}
    original, data = real.events(session_id), Path(two_turns["path"]).read_bytes()
    at = event_id(real, two_turns, type="assistant", text=FIRST_REPLY)

    history = real.resume(session_id, THIRD, "--at", at, "--transport=cli")

    assert told(history) == [FIRST, FIRST_REPLY, THIRD]
    assert FILE_TEXT in history
    assert real.events(session_id) == original
    assert real.name in ("opencode", "kilo") or Path(two_turns["path"]).read_bytes() == data
    [copy] = [session for session in real.sessions() if session["sessionId"] not in known]
    assert (copy["status"], copy["cwd"]) == ("done", str(real.project))
    assert real.nanotui("check", copy["sessionId"], "--json").stdout == ""


@every_harness
@pytest.mark.parametrize("kind", ["user", "tool-call", "tool-result"])
def test_a_fork_in_the_middle_of_a_turn_is_accepted(real, one_turn, kind):
    history = real.resume(one_turn["sessionId"], THIRD, "--at", event_id(real, one_turn, type=kind), "--transport=cli")

    assert told(history) == [FIRST, THIRD]
    # Where a call and its result share a record, a cut at the call keeps both.
    assert kind == "tool-call" or (FILE_TEXT in history) == (kind == "tool-result")


@pytest.mark.parametrize("harness", [name for name in SETUPS if name != "deepseek"])
def test_the_harness_opens_its_own_screen_on_the_session(real, one_turn):
    real.model.play(real.say(SECOND_REPLY))

    with Terminal("resume", one_turn["sessionId"], size=(140, 60), cwd=real.home, env=real.environment) as terminal:
        if greeting := SETUPS[real.name].greeting:
            terminal.sees(greeting)
            terminal.read_for(1)
            terminal.type("\r")
        terminal.sees(FIRST_REPLY)
        terminal.read_for(3)
        terminal.type(SECOND)
        terminal.sees(SECOND)
        terminal.read_for(1)
        terminal.type("\r")
        terminal.sees(SECOND_REPLY)
        [plan] = json_lines(real.nanotui("resume", one_turn["sessionId"], "--dry-run", "--json").stdout)

    assert told(real.history()) == [FIRST, FIRST_REPLY, SECOND]
    assert plan["warningCodes"] == ["live"]
    # The run was killed, perhaps while a draft of its marker lay beside it.
    [marker] = (real.home / ".local/state/nanotui/runs").glob("*.json")
    marker.unlink()


@every_harness
def test_a_folder_that_is_gone_either_blocks_or_can_really_be_replaced(real, one_turn, tmp_path):
    session_id, options = one_turn["sessionId"], ["--transport=cli", "--cwd", tmp_path]
    moved = real.project.rename(real.home / "moved")
    try:
        [plan] = json_lines(real.nanotui("resume", session_id, "--prompt=x", *options, "--dry-run", "--json").stdout)
        assert plan["blocked"] == (real.name not in ("claude-code", "codex", "copilot"))
        assert plan["blocked"] or told(real.resume(session_id, SECOND, *options)) == [FIRST, FIRST_REPLY, SECOND]
    finally:
        moved.rename(real.project)
