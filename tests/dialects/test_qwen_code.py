import json
import os
from pathlib import Path

import psutil
import pytest

from dialects import normalizer_for
from dialects.resuming import Cut
from dialects.store import Source
from nanotui.sources.store import FileStore
from tests.dialects import conversation as c
from tests.dialects.fixtures import qwen_code as qwen
from tests.dialects.fixtures.qwen_code import assistant, call, chain, result, shell_report, system, telemetry, user
from tests.support import codes_of, damage_of, events_of, json_lines, load, write_jsonl

QWEN = normalizer_for("qwen-code")
NEW_ID = "11111111-2222-4333-8444-555555555555"
CANCELLED = "[Operation Cancelled] Reason: stopped"


@pytest.fixture
def read(home):
    return lambda records: load(qwen.write(home, records))


def of_type(recording, kind, field="text", thread=None):
    live = (event for event in events_of(recording) if not event["abandoned"] and event["thread"] == thread)
    return [event.get(field) for event in live if event["type"] == kind]


def forked(recording, records, repair=False):
    source = Source(recording.address.path)
    cut = Cut(source, recording.facts, list(enumerate(records, 1)), NEW_ID, "2026-03-02T09:00:00.000Z", Path(), repair)
    [file] = QWEN.fork(cut).files
    file.path.write_bytes(b"".join(file.parts))
    return load(file.path)


def test_a_rewind_takes_back_the_turns_after_its_parent(read):
    rewind = system("rewind") | {"parentUuid": "u1"}
    recording = read(chain(user("a"), assistant("A"), user("b"), assistant("B"), rewind, user("c"), assistant("C")))

    assert (of_type(recording, "user"), codes_of(recording)) == (["a", "c"], [])


def test_pieces_of_a_message_are_joined_but_a_repeated_line_is_damage(read):
    records = chain(user("a"), assistant("Hel", tokens=(5, 1)), user("b"), assistant("B"))
    piece = records[1] | assistant("lo", tokens=(5, 2))
    pieces = [*records[:2], piece, *records[2:]]

    for recording in (read(pieces), forked(read(pieces), pieces, repair=True)):
        assert of_type(recording, "assistant") == ["Hello", "B"]
        assert (of_type(recording, "usage", "outputTokens"), codes_of(recording)) == ([2, 0], [])
    assert codes_of(read([*records[:2], *records[1:]])) == ["duplicate-record"]


def test_only_typed_text_is_a_prompt(read):
    steering = user("[wrapped] b", subtype="mid_turn_user_message", systemPayload={"displayText": "b"})
    notice = user("done", provenance="system", subtype="notification")
    recording = read(chain(user("a"), assistant(call("t")), result("t", output=""), steering, assistant("A"), notice))

    assert (of_type(recording, "user"), of_type(recording, "turn-start", "turn")) == (["a", "b"], [0])


@pytest.mark.parametrize(("output", "code", "ok"), [("", 2, False), (shell_report("", 1), 0, True)])
def test_a_command_s_own_exit_line_decides_when_the_status_says_success(read, output, code, ok):
    recording = read(chain(user("a"), assistant(call("t")), result("t", output=shell_report(output, code))))

    assert of_type(recording, "tool-result", "ok") == [ok]
    assert of_type(recording, "tool-result", "exitCode") == [code or None]


def test_cancelled_parallel_calls_are_one_interrupt(read):
    results = (result(call_id, status="cancelled", error=CANCELLED) for call_id in "tu")
    recording = read(chain(user("a"), assistant(call("t"), call("u")), *results))

    assert sorted(codes_of(recording)) == ["interrupted", "tool-failed", "tool-failed"]
    assert recording.verdict().status == "interrupted"


def test_refusing_one_of_two_calls_is_no_interrupt(read):
    refused = result("t", status="cancelled", error="[Operation Cancelled] Reason: User did not allow tool call")
    recording = read(chain(user("a"), assistant(call("t"), call("u")), refused, result("u", output=""), assistant("A")))

    assert (of_type(recording, "tool-result", "stopped"), codes_of(recording)) == (["denied", None], ["tool-failed"])


@pytest.mark.parametrize("fields", [{"error_message": "400 no"}, {"error": "400 no", "prompt_id": "5f3a"}])
def test_a_model_error_is_read_from_telemetry(read, fields):
    recording = read(chain(user("a"), telemetry("api_error", **fields)))

    assert (of_type(recording, "system"), recording.verdict().status) == (["400 no"], "failed")


@pytest.mark.parametrize("prompt_id", ["compress-1", "s########0"])
def test_a_summary_s_cost_is_counted_once(read, prompt_id):
    cost = telemetry("api_response", prompt_id, input_token_count=9, cached_content_token_count=2)
    recording = read(chain(user("a"), cost, system("chat_compression", compressedHistory=[{"parts": [{"text": "s"}]}])))

    assert (of_type(recording, "usage", "inputTokens"), of_type(recording, "compaction", "summary")) == ([7], ["s"])


def test_a_subagent_s_file_and_errors_stay_in_its_thread_even_in_a_fork(read, home):
    folder = home / qwen.PROJECT / "subagents" / qwen.SESSION_ID
    write_jsonl(folder / "agent-x.jsonl", chain(user("look"), assistant("seen"), isSidechain=True, agentId="x"))
    (folder / "agent-x.meta.json").write_text(json.dumps({"toolUseId": "t"}))
    error = telemetry("api_error", f"{qwen.SESSION_ID}#x#1", error_message="500")
    records = chain(user("a"), assistant(call("t", "agent")), error, result("t", "agent", output=""), assistant("A"))

    for recording in (read(records), forked(read(records), records)):
        assert of_type(recording, "system", thread="x") == ["look", "500"]
        assert recording.verdict().status == "done"


def test_an_older_subagent_is_shown_from_its_summary(read):
    summary = {"type": "task_execution", "toolCalls": [{"callId": "i", "name": "glob", "status": "success"}]}
    cost = telemetry("api_response", "s#general-1#0", input_token_count=4)
    recording = read(chain(user("a"), assistant(call("t", "task")), cost, result("t", "task", display=summary)))

    inner = [event["type"] for event in events_of(recording) if event["thread"] == "t"]
    assert inner == ["system", "usage", "tool-call", "tool-result"]


def printed(*lines):
    init = {"type": "system", "subtype": "init", "uuid": "s", "cwd": c.CWD, "qwen_code_version": "0.8.2"}
    numbered = [{"uuid": f"u{n}", **line} for n, line in enumerate(lines)]
    return [line | {"session_id": "s"} for line in (init, *numbered)]


def line(role, **block):
    return {"type": role, "message": {"content": [block]}}


@pytest.mark.parametrize("closing", [{"is_error": False}, {"is_error": True, "error": {"message": "[API Error: x]"}}])
def test_a_model_error_in_the_stream_counts_once_whatever_the_result_says(read, closing):
    recording = read(printed(line("assistant", type="text", text="[API Error: x]"), {"type": "result", **closing}))

    assert (codes_of(recording), of_type(recording, "assistant")) == (["model-error"], [])
    assert (recording.facts.stream, recording.verdict().status) == (True, "failed")


@pytest.mark.parametrize(
    ("text", "code", "status"), [(shell_report("", 3), 3, "unfinished"), (CANCELLED, None, "interrupted")]
)
def test_the_stream_tells_a_failed_command_from_a_cancelled_one(read, text, code, status):
    use = line("assistant", type="tool_use", id="t", name="run_shell_command", input={"command": "x"})
    recording = read(printed(use, line("user", type="tool_result", tool_use_id="t", is_error=True, content=text)))

    assert (of_type(recording, "tool-result", "exitCode"), recording.verdict().status) == ([code], status)


@pytest.mark.parametrize(("late", "status"), [(0, "running"), (9999, "unfinished")])
def test_a_registered_process_shows_life_and_its_secret_stays_hidden(read, home, nanotui, late, status):
    recording = read(chain(user("a")))
    started = round((psutil.Process().create_time() + late) * 1000)
    note = {"pid": os.getpid(), "sessionId": qwen.SESSION_ID, "startedAt": started, "ipcToken": "hush"}
    write_jsonl(home / ".qwen/sessions" / f"{os.getpid()}.json", [note])

    listed = nanotui("list", "--json").stdout

    assert [row["status"] for row in json_lines(listed)] == [status]
    assert "hush" not in listed + repr(list(QWEN.signs_of_life(recording.facts, FileStore())))


def test_the_runtime_folder_outranks_the_home_folder(home):
    assert QWEN.folders(home, {"QWEN_HOME": "/h"}) == [Path("/h/projects")]
    assert QWEN.folders(home, {"QWEN_HOME": "/h", "QWEN_RUNTIME_DIR": "/r"}) == [Path("/r/projects")]


def test_a_prompt_is_never_an_argument():
    shim = QWEN.resume("s", prompt="--yolo")

    assert (shim.args, shim.stdin, shim.needs_cwd) == (("-r", "s"), "--yolo", True)


def test_a_lost_telemetry_line_harms_a_resume_and_the_repaired_copy_is_whole(read):
    records = qwen.records()
    del records[1]
    source = read(records)

    copy = forked(source, records, repair=True)

    assert damage_of(source) == {"broken-link"}
    assert QWEN.harm("broken-link", source.facts, at_end=False).loses == "before"
    assert "torn" in QWEN.harm("unreadable-record", source.facts, at_end=True).effect
    assert (copy.facts.session_id, damage_of(copy), c.gist(events_of(copy))) == (NEW_ID, set(), c.EXPECTED)


def test_repair_leaves_out_a_result_whose_call_is_lost(read):
    records = qwen.records()
    del records[2]

    copy = forked(read(records), records, repair=True)

    assert (damage_of(copy), of_type(copy, "tool-result", "callId")) == (set(), ["t2"])
