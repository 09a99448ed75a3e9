"""One turn through each vendor's Python SDK."""

import pytest

from tests.harnesses.story import FIRST, FIRST_REPLY, SECOND, SECOND_REPLY, THIRD, told
from tests.terminal import Terminal

both_sdks = pytest.mark.parametrize("harness", ["copilot", "deepseek"])


@both_sdks
def test_the_turn_has_the_history_and_lands_in_the_transcript(real, one_turn):
    history = real.resume(one_turn["sessionId"], SECOND, "--transport=sdk", reply=SECOND_REPLY)

    assert told(history) == [FIRST, FIRST_REPLY, SECOND]
    texts = [e["text"] for e in real.events(one_turn["sessionId"]) if e["type"] in ("user", "assistant")]
    assert texts == [FIRST, FIRST_REPLY, SECOND, SECOND_REPLY]


@both_sdks
def test_a_fork_resumes_through_the_sdk(real, two_turns):
    at = next(e["id"] for e in real.events(two_turns["sessionId"]) if e.get("text") == FIRST_REPLY)

    history = real.resume(two_turns["sessionId"], THIRD, "--transport=sdk", "--at", at)

    assert told(history) == [FIRST, FIRST_REPLY, THIRD]


@both_sdks
def test_a_model_error_fails_the_turn_in_one_line(real, one_turn):
    real.model.play(*[{"status": 400}] * 10)

    done = real.nanotui("resume", one_turn["sessionId"], "--transport=sdk", "--prompt", SECOND)

    assert done.returncode == 1
    assert "scripted 400" in done.stderr
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("harness", ["copilot"])
@pytest.mark.parametrize("answer", ["y", "n", None])
def test_a_tool_runs_only_if_the_person_allows_it(real, one_turn, answer):
    made = real.project / f"made-{answer}"
    touch = {"name": "bash", "args": {"command": f"touch {made}", "description": "Make a file"}}
    real.model.play({"tools": [touch]}, real.say(SECOND_REPLY))
    args = ["resume", one_turn["sessionId"], "--transport=sdk", "--yes", "--prompt", SECOND]

    if answer is None:
        assert "denied" in real.nanotui(*args).stderr
    else:
        with Terminal(*args, size=(140, 60), env=real.environment) as terminal:
            terminal.sees("Allow?")
            assert "touch" in terminal.text
            assert not made.exists()
            terminal.type(f"{answer}\r")
            assert terminal.exit_status() == 0

    assert made.exists() == (answer == "y")
