"""The harnesses that forget history in silence: the warning is true, and the repaired copy remembers."""

from pathlib import Path

import pytest

from tests.harnesses.story import FIRST, FIRST_REPLY, SECOND, SECOND_REPLY, THIRD, told
from tests.support import json_lines


@pytest.mark.parametrize(
    ("harness", "remembered"),
    [("qwen-code", [SECOND, SECOND_REPLY]), ("pi", [SECOND, SECOND_REPLY]), ("kimi", [FIRST])],
)
def test_a_repaired_copy_remembers_what_the_original_forgets(real, two_turns, remembered):
    session_id, path = two_turns["sessionId"], Path(two_turns["path"])
    lines = path.read_bytes().splitlines(keepends=True)
    # Qwen's telemetry holds the reply too.
    torn = next(
        number for number, line in enumerate(lines) if FIRST_REPLY.encode() in line and b"telemetry" not in line
    )
    damaged = b"".join([*lines[:torn], lines[torn][:40] + b"\n", *lines[torn + 1 :]])
    path.write_bytes(damaged)

    [plan] = json_lines(real.nanotui("resume", session_id, "--dry-run", "--json").stdout)
    refused = real.nanotui("resume", session_id, "--prompt", THIRD)
    repaired = real.resume(session_id, THIRD, "--repair")
    untouched = path.read_bytes() == damaged
    unrepaired = real.resume(session_id, THIRD, "--yes")

    assert plan["warningCodes"] == ["damage"]
    assert "forget 1 of 2 prompts" in plan["warnings"][0]
    assert refused.returncode == 2
    assert told(repaired) == [FIRST, SECOND, SECOND_REPLY, THIRD]
    assert untouched
    assert told(unrepaired) == [*remembered, THIRD]


@pytest.mark.parametrize("harness", ["qwen-code", "pi", "kimi"])
def test_a_copy_without_a_torn_last_line_survives_two_resumes(real, one_turn):
    known = {session["sessionId"] for session in real.sessions()}
    with open(one_turn["path"], "ab") as file:
        file.write(b'{"type":"us')

    real.resume(one_turn["sessionId"], SECOND, "--repair", reply=SECOND_REPLY)
    [copy] = {session["sessionId"] for session in real.sessions()} - known

    assert told(real.resume(copy, THIRD)) == [FIRST, FIRST_REPLY, SECOND, SECOND_REPLY, THIRD]
