import json
import random
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from dialects import normalizer_for
from dialects.resuming import Cut
from dialects.store import Source
from nanotui.catalog.catalog import scanned
from nanotui.catalog.lookup import session_in_file, sessions_in_file
from nanotui.resume.records import read_records
from nanotui.resume.repair import repaired
from nanotui.session.session import Session
from nanotui.sources.discovery import default_roots
from nanotui.sources.snapshots import SnapshotFeed
from tests.dialects import conversation as c
from tests.dialects.fixtures.opencode import SESSION_ID, Database, converse, text, tool
from tests.support import codes_of, events_of, load, write_jsonl

OPENCODE = normalizer_for("opencode")
CHILD = "ses_000000000001BBBBBBBBBBBBBB"


@pytest.fixture
def database(home):
    database = Database(home)
    yield database
    database.connection.close()


def texts(recording, kind, *, abandoned=False):
    return [e["text"] for e in events_of(recording) if e["type"] == kind and e["abandoned"] == abandoned]


def catch_up(recording, budget=2000):
    while recording.advance(budget):
        pass


def delegate(database):
    database.prompt("Delegate.")
    step = database.begin()
    args = {"description": "Search", "prompt": "Find it."}
    task = database.part(step, tool("t1", "task", args, "running"))
    database.start(CHILD, parent=SESSION_ID)
    database.update(task, tool("t1", "task", args, "running", metadata={"sessionId": CHILD}))
    database.turn("Find it.", "Found.")
    database.session = SESSION_ID
    database.update(task, tool("t1", "task", args, output="Found.", metadata={"sessionId": CHILD}))
    database.finish(step)


def work(database, rng):
    """Streams text, runs calls in parallel, queues a prompt, delegates, rewinds and deletes."""
    for turn in range(4):
        asked = database.prompt(f"Task {turn}")
        step = database.begin()
        said = database.part(step, {"type": "text", "text": "", "time": {"start": 1}})
        calls = {database.part(step, tool(f"c{turn}{n}", "bash", {}, "pending")): f"c{turn}{n}" for n in range(3)}
        database.update(said, text(f"Step {turn}"))
        for part, call_id in calls.items():
            database.update(part, tool(call_id, "bash", {"command": call_id}, "running"))
        if rng.random() < 0.3:
            database.prompt("Queued")
        for part, call_id in rng.sample(sorted(calls.items()), 3):
            database.update(part, tool(call_id, "bash", {"command": call_id}, metadata={"exit": rng.randrange(2)}))
        database.finish(step)
        if rng.random() < 0.5:
            database.revert(messageID=asked)
            if rng.random() < 0.7:
                database.delete_from(asked)
            database.revert()
    delegate(database)
    database.revert(messageID=database.turn("Taken back"))


def up_to_the_order_of_results(recording):
    events = [{k: v for k, v in e.items() if k not in ("offset", "parentId")} for e in events_of(recording)]
    # A subagent's rows and its parent's are read at different moments, so only the order within a thread is fixed.
    events.sort(key=lambda e: e["thread"] or "")
    results = sorted((e for e in events if e["type"] == "tool-result"), key=lambda e: e["id"])
    return [e for e in events if e["type"] != "tool-result"], results, sorted(codes_of(recording))


@pytest.mark.parametrize("seed", range(12))
def test_a_followed_session_ends_as_a_fresh_read_does(database, seed):
    rng, followed = random.Random(seed), Session(session_in_file(database.path))
    database.after_write = lambda: rng.random() < (1, 0.5, 0.1)[seed % 3] and followed.advance(rng.choice([1, 5, 2000]))

    work(database, rng)
    catch_up(followed)
    catch_up(followed)

    assert up_to_the_order_of_results(followed) == up_to_the_order_of_results(load(database.path))
    assert texts(followed, "user", abandoned=True) == ["Taken back"]


def test_a_writer_that_races_the_reader_changes_nothing_in_the_end(database):
    followed = Session(session_in_file(database.path))
    database.after_write = lambda: time.sleep(0.001)
    writer = threading.Thread(target=work, args=(database, random.Random(1)))

    writer.start()
    while writer.is_alive():
        followed.advance(7)
    catch_up(followed)
    catch_up(followed)

    assert up_to_the_order_of_results(followed) == up_to_the_order_of_results(load(database.path))


def test_an_ordinary_turn_is_followed_without_starting_afresh(database):
    followed = Session(session_in_file(database.path))
    session, database.after_write = followed.log, lambda: catch_up(followed)

    converse(database)
    delegate(database)

    assert followed.log is session
    assert events_of(followed) == events_of(load(database.path))


def test_following_outlasts_writers_that_come_and_go(database):
    database.turn("Hello")
    database.connection.close()
    followed = load(database.path)
    rename = (
        "import sqlite3, sys; d = sqlite3.connect(sys.argv[1]); d.execute('UPDATE session SET title = ?', sys.argv[2:])"
    )

    for title in ("One", "Two", "Three"):
        # Opening the file in any other way makes this process lose SQLite's locks on it.
        sessions_in_file(database.path)
        subprocess.run([sys.executable, "-c", f"{rename}; d.commit(); d.close()", database.path, title], check=True)
        catch_up(followed)
        assert followed.title == title


def test_a_subagent_hangs_from_its_call_and_is_not_listed(database):
    delegate(database)

    events = events_of(load(database.path))

    call = next(e for e in events if e["type"] == "tool-call")
    child = [e for e in events if e["thread"] == CHILD]
    assert (child[0]["parentId"], child[0]["text"], child[1]["text"]) == (call["id"], "Find it.", "Found.")
    assert [s.facts.session_id for s in scanned(default_roots()).summaries()] == [SESSION_ID]


def test_a_search_finds_a_subagents_words(database, nanotui):
    delegate(database)

    assert '"snippet":"Found."' in nanotui("list", "--search", "found.", "--json").stdout


ABORTED = tool("c", "bash", {}, output="User aborted the command", metadata={"exit": None})
REFUSED = tool("c", "bash", {}, "error", error="The user rejected permission to use this specific tool call.")


@pytest.mark.parametrize(
    ("part", "info", "status", "codes", "stopped"),
    [
        (tool("c", "bash", {}, "running"), None, "unfinished", ["unanswered-call"], []),
        (
            ABORTED,
            {"error": {"name": "MessageAbortedError"}},
            "interrupted",
            ["tool-failed", "interrupted"],
            ["aborted"],
        ),
        (text("Hm"), {"error": {"name": "APIError", "data": {"message": "No"}}}, "failed", ["model-error"], []),
        (REFUSED, {"finish": "tool-calls"}, "done", ["tool-failed"], ["denied"]),
        (tool("c", "read", {}), {"finish": "tool-calls"}, "unfinished", [], [None]),
    ],
)
def test_the_last_message_gives_the_verdict(database, part, info, status, codes, stopped):
    database.prompt("Go")
    step = database.begin(part)
    if info:
        database.complete(step, **info)

    recording = load(database.path)

    assert (recording.verdict().status, codes_of(recording)) == (status, codes)
    assert [e.get("stopped") for e in events_of(recording) if e["type"] == "tool-result"] == stopped


def test_a_summary_is_a_compaction_and_no_reply(database):
    database.prompt("Go")
    database.asked = database.message("user", summary={"diffs": []})
    database.part(database.asked, {"type": "compaction", "auto": True})
    database.finish(database.begin(text("So far."), summary=True))
    database.part(database.message("user"), text("Continue", synthetic=True, metadata={"compaction_continue": True}))
    database.finish(database.begin(text("Done.")))

    recording = load(database.path)

    assert [e["summary"] for e in events_of(recording) if e["type"] == "compaction"] == ["So far."]
    assert (texts(recording, "user"), texts(recording, "assistant")) == (["Go"], ["Done."])


def test_a_cut_part_is_reported_with_its_harm_until_it_is_mended(database):
    converse(database)
    part = next(key for key, data in database.data.items() if data.get("text") == c.PLAN)
    database.execute("UPDATE part SET data = substr(data, 1, 20) WHERE id = ?", part)
    recording = load(database.path)

    [damage] = [finding for finding in recording.findings() if finding.code == "unreadable-record"]
    assert damage.harm.loses == "all"
    assert texts(recording, "assistant") == [c.ANSWER, c.SECOND_ANSWER]

    database.update(part, {})
    catch_up(recording)
    assert (c.gist(events_of(recording)), codes_of(recording)) == (c.EXPECTED, ["tool-failed"])


def test_only_transcript_tables_are_read_and_an_id_is_never_sql(database):
    hostile = "ses_' OR 1=1 --"
    converse(database)
    database.start(hostile)
    database.turn("Alone")
    read = set()
    database.connection.set_authorizer(
        lambda action, table, *_: (action == sqlite3.SQLITE_READ and read.add(table)) or 0
    )

    class Watched:
        def query(self, _, sql, parameters=()):
            return database.connection.execute(sql, parameters).fetchall()

    assert hostile in OPENCODE.session_keys(database.path, Watched())
    assert len(list(OPENCODE.rows(Source(database.path, Watched(), hostile)))) == 8
    assert read == {"session", "message", "part", "sqlite_master"}


def as_files(database, storage):
    def save(record, *place):
        path = storage.joinpath(*place, f"{record['id']}.json")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(record, indent=2))

    query = database.connection.execute
    for key, parent in query("SELECT id, parent_id FROM session"):
        save({"id": key, "directory": c.CWD, "parentID": parent}, "session", "global")
    for key, session, data in query("SELECT id, session_id, data FROM message"):
        save({"id": key, "sessionID": session, **json.loads(data)}, "message", session)
    for key, message, session, data in query("SELECT id, message_id, session_id, data FROM part"):
        save({"id": key, "messageID": message, "sessionID": session, **json.loads(data)}, "part", message)


def test_the_older_files_read_like_the_database_and_are_followed(database, tmp_path):
    converse(database)
    as_files(database, tmp_path / "storage")
    followed = load(tmp_path / f"storage/session/global/{SESSION_ID}.json")

    delegate(database)
    as_files(database, tmp_path / "storage")
    catch_up(followed)

    assert [e | {"at": None} for e in events_of(followed)] == [e | {"at": None} for e in events_of(load(database.path))]
    assert [s.facts.session_id for s in scanned([tmp_path / "storage"]).summaries()] == [SESSION_ID]


def test_the_stream_shows_calls_subagents_and_a_final_error(tmp_path):
    def line(kind, number, part):
        return {"type": kind, "sessionID": SESSION_ID, "part": {"id": f"prt_{number}", "messageID": "msg_1", **part}}

    lines = [
        line("step_start", 1, {"type": "step-start"}),
        line("tool_use", 2, tool("t", "task", {"prompt": "Look"}, metadata={"sessionId": CHILD})),
        line("step_finish", 3, {"type": "step-finish", "reason": "tool-calls", "tokens": {"input": 5, "output": 2}}),
        {"type": "error", "sessionID": SESSION_ID, "error": {"data": {"message": "No", "responseHeaders": "secret"}}},
    ]

    recording = load(write_jsonl(tmp_path / "out", lines))

    assert (recording.facts.stream, recording.verdict().status, codes_of(recording)) == (
        True,
        "failed",
        ["model-error"],
    )
    assert [e["text"] for e in events_of(recording) if e["thread"] == CHILD] == ["Look"]
    assert "secret" not in json.dumps(events_of(recording))


def forked(database, tmp_path, keep=None):
    recording = load(database.path)
    source = Source(database.path, key=SESSION_ID)
    entries = SnapshotFeed(OPENCODE, source).entries()
    records = [(origin.line, record) for origin, record in entries if isinstance(record, dict)]
    fork = OPENCODE.fork(Cut(source, recording.facts, records[:keep], "new", "2026-03-02T09:00:00Z", tmp_path))
    [file] = fork.files
    assert (file.path.parent, fork.prepare) == (tmp_path, ("import", str(file.path)))
    document = json.loads(b"".join(file.parts))
    file.path.write_text(json.dumps(document, indent=2))
    return fork, document, load(file.path)


def test_a_fork_is_an_import_file_with_new_ids_that_ends_at_the_cut(database, tmp_path):
    converse(database)

    fork, document, copy = forked(database, tmp_path, keep=8)

    assert c.gist(events_of(copy)) == c.EXPECTED[:5]
    assert copy.facts.session_id == fork.facts.session_id
    assert not any(old in json.dumps(document) for old in (SESSION_ID, *database.data))
    assert document["messages"][1]["info"]["parentID"] == document["messages"][0]["info"]["id"]


def test_a_whole_copy_leaves_out_what_was_taken_back(database, tmp_path):
    converse(database)
    database.revert(messageID=database.asked)

    assert c.gist(events_of(forked(database, tmp_path)[2])) == c.EXPECTED[:-2]


def test_a_prompt_goes_on_stdin_from_the_sessions_folder():
    shim = OPENCODE.resume("ses_1", prompt="--help me")

    assert (shim.args, shim.stdin, shim.needs_cwd) == (("run", "-s", "ses_1"), "--help me", True)


def test_the_environment_moves_the_database():
    assert OPENCODE.folders(Path("/h"), {"XDG_DATA_HOME": "/x"})[0] == Path("/x/opencode/opencode.db")
    assert OPENCODE.folders(Path("/h"), {"OPENCODE_DB": "/y/own.db"})[0] == Path("/y/own.db")


IMAGE = {"type": "file", "mime": "image/png", "url": "data:image/png;base64,AAAA"}
TYPED = {"type": "text", "text": "See @a.py"}
MENTION = {"type": "file", "mime": "text/plain", "filename": "a.py", "source": {"type": "file"}}


@pytest.mark.parametrize(
    ("parts", "prompt"),
    [
        ([TYPED, IMAGE], "See @a.py\n[image]"),
        ([IMAGE, TYPED], "See @a.py\n[image]"),
        ([IMAGE, IMAGE], "[image]\n[image]"),
        ([TYPED, {"type": "text", "text": "Its content.", "synthetic": True}, MENTION], "See @a.py"),
        ([{"type": "subtask", "command": "review", "prompt": "Review all."}], "/review"),
    ],
)
def test_a_prompt_is_what_was_typed_and_a_placeholder_for_each_attachment(database, parts, prompt):
    database.turn("First.")
    followed = load(database.path)
    database.after_write = lambda: catch_up(followed)
    asked = database.message("user")
    for part in parts:
        database.part(asked, part)

    assert texts(followed, "user") == texts(load(database.path), "user") == ["First.", prompt]


def test_a_command_that_the_person_runs_is_no_turn(database):
    database.turn("First.")
    database.asked = database.message("user")
    database.part(database.asked, text("The following tool was executed by the user", synthetic=True))
    ran = database.message("assistant", parentID=database.asked)
    database.part(ran, tool("c", "bash", {"command": "ls"}, output="a.py"))
    database.complete(ran)
    session = load(database.path)

    assert (texts(session, "system"), codes_of(session), session.verdict().status) == (["!ls\na.py"], [], "done")


@pytest.mark.parametrize("error", [{"name": "MessageAbortedError"}, None])
def test_a_compaction_without_a_whole_summary_has_failed(database, error):
    database.turn("First.")
    database.asked = database.message("user")
    database.part(database.asked, {"type": "compaction"})
    summary = database.begin(text("So f"), summary=True)
    if error:
        database.complete(summary, error=error)
    database.turn("Second.")
    session = load(database.path)

    assert codes_of(session).count("compaction-failed") == 1
    assert not any(event["type"] == "compaction" for event in events_of(session))


@pytest.mark.parametrize(
    ("state", "codes"), [(None, ["unfinished-subagent"]), ("completed", []), ("error", ["tool-failed"])]
)
def test_a_background_subagent_has_the_outcome_that_it_reports(database, state, codes):
    database.prompt("Delegate.")
    started = tool("t", "task", {}, output="Started.", metadata={"background": True, "jobId": CHILD})
    database.finish(database.begin(started), "tool-calls")
    database.finish(database.begin(text("It runs.")))
    if state:
        database.part(database.message("user"), text(f'<task id="{CHILD}" state="{state}">\n</task>', synthetic=True))

    assert codes_of(load(database.path)) == codes


def test_a_fork_marks_the_usage_that_it_repeats_and_a_price_is_kept(database):
    database.turn("Old.")
    database.execute("UPDATE session SET time_created = ?", database.now + 1)
    database.prompt("New.")
    database.complete(database.begin(text("Done.")), finish="stop", tokens={"input": 1}, cost=0.5)

    usages = [event for event in events_of(load(database.path)) if event["type"] == "usage"]

    assert [(bool(usage.get("inherited")), usage.get("cost")) for usage in usages] == [(True, None), (False, 0.5)]


def test_a_diff_has_no_file_headers(database):
    diff = "Index: a.sql\n====\n--- a.sql\n+++ a.sql\n@@ -1 +1 @@\n--- old note\n+new"
    database.prompt("Edit.")
    database.begin(tool("t", "edit", {}, metadata={"diff": diff}))

    assert events_of(load(database.path))[-1]["diff"] == "@@ -1 +1 @@\n--- old note\n+new"


READ_NOTE = {"type": "text", "text": "Read a file.", "synthetic": True}


@pytest.mark.parametrize("parts", [[TYPED, IMAGE], [IMAGE, TYPED], [IMAGE], [IMAGE, READ_NOTE, MENTION, TYPED]])
def test_a_repair_leaves_out_a_refused_image_wherever_it_lies_in_its_prompt(database, parts):
    database.asked = database.message("user")
    for part in parts:
        database.part(database.asked, part)
    refusal = {"name": "APIError", "data": {"message": "Could not process image", "statusCode": 400}}
    database.complete(database.begin(), error=refusal)
    native = read_records(session_in_file(database.path))

    repair = repaired(native, len(native.records))

    assert (len(repair.changes), repair.still_refused) == (1, [])
    assert IMAGE["url"] not in str(repair.records)
