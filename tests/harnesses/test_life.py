"""A session that a real harness is still writing."""

import time

import pytest

from tests.harnesses.real import kill_tree
from tests.harnesses.story import FIRST, FIRST_REPLY
from tests.support import json_lines


@pytest.mark.parametrize("harness", ["claude-code", "codex", "copilot", "deepseek"])
def test_it_is_running_until_its_process_is_killed(real):
    asked, known = len(real.model.requests), {session["sessionId"] for session in real.sessions()}

    def statuses():
        return {each["sessionId"]: each["status"] for each in real.sessions() if each["sessionId"] not in known}

    with real.writing(FIRST, real.read(), real.say(FIRST_REPLY, stall=120)) as process:
        while len(real.model.requests) < asked + 2 or not statuses():
            assert process.poll() is None
            time.sleep(0.2)
        [(session_id, status)] = statuses().items()
        [plan] = json_lines(real.nanotui("resume", session_id, "--dry-run", "--json").stdout)
        kill_tree(process)

    assert status == "running"
    assert "live" in plan["warningCodes"]
    assert statuses() == {session_id: "unfinished"}
