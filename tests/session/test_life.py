"""Tying sessions to processes and panes, and telling their states apart. Small programs stand in for the harnesses."""

import asyncio
import json
import shutil
import time

import pytest

from nanotui.catalog.catalog import scanned
from nanotui.catalog.live import LiveCatalog
from nanotui.sources.discovery import default_roots
from tests.claude import Claude
from tests.dialects.fixtures import codex, gemini_cli, opencode, pi
from tests.stand_ins import StandIns, gemini_session, iso, needs_tmux, pi_session
from tests.support import json_lines, load, write_jsonl
from tests.tmux import Tmux

WALRUS = "Audit the walrus ledger."
HERON = "Now audit the heron ledger."
DONE = ("done", None, None, None)
DEAD = ("unfinished", None, None, None)
GUESSED = ("running", None, None, None)


@pytest.fixture
def outside(tmp_path):
    with StandIns(tmp_path) as stand_ins:
        yield stand_ins


@pytest.fixture
def inside(tmp_path):
    with Tmux() as tmux, StandIns(tmp_path, tmux) as stand_ins:
        yield stand_ins


def verdicts(*roots):
    listings = scanned(list(roots) or default_roots()).listings()
    return {listing.summary.facts.session_id: listing.verdict for listing in listings}


def states(*roots):
    """For each session: its status, what it waits for, its pid and its pane."""
    return {
        session_id: (verdict.status, verdict.waiting_for, verdict.pid, verdict.pane and verdict.pane.id)
        for session_id, verdict in verdicts(*roots).items()
    }


def working(agent):
    return "running", None, agent.pid, agent.pane


def waiting(agent, what="prompt"):
    return "waiting", what, agent.pid, agent.pane


def pi_at_work(prompt):
    return pi.user(prompt), pi.assistant(pi.call("c1", command="make"), stop="toolUse")


def pi_at_rest(prompt):
    return pi.user(prompt), pi.assistant("Sound.")


def gemini_calling(name="run_shell_command", **args):
    call = {"id": "c1", "name": name, "args": args or {"command": "make"}, "status": "scheduled"}
    return gemini_cli.user("u", WALRUS), gemini_cli.reply("g", toolCalls=[call])


def test_a_lone_process_has_its_session_until_it_dies(home, outside, nanotui):
    pi_session(home, outside.project, "old", *pi_at_work(HERON), began=time.time() - 900, at=time.time() - 800)
    agent = outside.start("pi")
    path = pi_session(home, outside.project, "new", *pi_at_work(WALRUS))

    assert states() == {"new": working(agent), "old": DEAD}
    assert load(path).verdict().pid == agent.pid
    row = json_lines(nanotui("list", "--json").stdout)[0]
    assert (row["status"], row["waitingFor"], row["pid"], row["pane"]) == working(agent)
    assert row["reason"].startswith("bash `make` for ")
    for search in ("walrus", "status:running"):
        [hit] = json_lines(nanotui("list", "--search", search, "--json").stdout)
        assert (hit["status"], hit["waitingFor"], hit["pid"], hit["pane"]) == working(agent)

    agent.kill()
    assert states() == {"new": DEAD, "old": DEAD}


def test_a_long_silence_is_quiet_and_not_unfinished(home, outside, monkeypatch):
    agent = outside.start("pi")
    path = pi_session(home, outside.project, "one", pi.user(WALRUS))
    later = time.time() + 6.5 * 60
    monkeypatch.setattr(time, "time", lambda: later)

    verdict = load(path).verdict()

    assert (verdict.status, verdict.reason, verdict.pid) == ("running", "quiet for 6 min", agent.pid)


def test_a_process_of_another_folder_home_or_program_is_no_tie(home, outside, tmp_path):
    outside.start("pi", cwd=tmp_path)
    outside.start("pi", HOME=tmp_path / "someone-else")
    outside.start("pi", PI_CODING_AGENT_DIR=tmp_path / "moved")
    outside.start("pip", "pi")
    path = pi_session(home, outside.project, "one", *pi_at_work(WALRUS))

    assert load(path).life is None


def test_a_copy_of_a_live_session_is_not_live(home, outside, tmp_path):
    outside.start("pi")
    pi_session(home, outside.project, "by-time", *pi_at_work(WALRUS))
    claude = outside.start("claude")
    Claude("by-note").prompt(WALRUS).write(home)
    note = {"pid": claude.pid, "sessionId": "by-note", "startedAt": int(time.time() * 1000), "status": "busy"}
    write_jsonl(home / f".claude/sessions/{claude.pid}.json", [note])
    copy = shutil.copytree(home, tmp_path / "copy")

    assert {verdict.status for verdict in verdicts().values()} == {"running"}
    assert states(copy) == {"by-time": DEAD, "by-note": DEAD}


def test_two_that_started_together_are_a_guess_until_a_command_tells(home, outside):
    first = outside.start("pi")
    outside.start("pi")
    path = pi_session(home, outside.project, "busy", *pi_at_work(WALRUS))
    pi_session(home, outside.project, "idle", *pi_at_rest(HERON))

    assert states() == {"busy": GUESSED, "idle": DONE}
    assert "may have it open" in load(path).verdict().reason

    first.run_command(PI_SESSION_ID="busy")
    assert states()["busy"] == working(first)


def test_a_guess_is_enough_to_warn_of_a_second_agent(home, outside, nanotui):
    path = pi_session(home, outside.project, "one", *pi_at_rest(WALRUS), began=time.time() - 900, at=time.time() - 800)

    def warnings():
        return json_lines(nanotui("resume", path, "--dry-run", "--json").stdout)[0]["warningCodes"]

    # It may have been resumed, which writes nothing.
    agent = outside.start("pi")
    assert (states(), "live" in warnings()) == ({"one": DONE}, True)
    agent.kill()
    assert "live" not in warnings()


def test_a_resume_names_its_session_and_does_not_take_up_the_open_turn(home, outside):
    gemini_session(home, outside.project, "one", *gemini_calling(), began=time.time() - 900, at=time.time() - 800)
    agent = outside.start("gemini", "-r", "one")

    assert states() == {"one": waiting(agent)}


def test_without_a_title_a_command_that_does_not_start_suggests_a_permission(home, outside, monkeypatch):
    agent = outside.start("gemini")
    path = gemini_session(home, outside.project, "one", *gemini_calling())
    later = time.time() + 30
    monkeypatch.setattr(time, "time", lambda: later)

    assert load(path).verdict().reason == "probably waiting for permission: run_shell_command `make`"
    agent.run_command()
    assert states() == {"one": working(agent)}


@pytest.mark.parametrize(("word", "kind"), [("permission prompt", "permission"), ("input needed", "question")])
def test_a_note_says_what_is_asked(home, outside, word, kind):
    agent = outside.start("claude")
    Claude("one").prompt(WALRUS).call("c1", command="make").write(home)
    note = {"pid": agent.pid, "sessionId": "one", "status": "waiting", "waitingFor": word}
    write_jsonl(home / f".claude/sessions/{agent.pid}.json", [note])

    assert states() == {"one": waiting(agent, kind)}


def test_a_menu_that_the_person_has_opened_is_no_permission(home, outside):
    agent = outside.start("claude")
    Claude("one").prompt(WALRUS).reply("Sound.").write(home)
    note = {"pid": agent.pid, "sessionId": "one", "status": "waiting", "waitingFor": "dialog open"}
    write_jsonl(home / f".claude/sessions/{agent.pid}.json", [note])

    assert states() == {"one": waiting(agent)}


@needs_tmux
def test_the_screen_tells_two_in_one_folder_apart(home, inside):
    first = inside.start("pi")
    second = inside.start("pi")
    first.show("> Audit the walrus\n  ledger.\n$ make")
    second.show(f"> {HERON}\n$ make")
    pi_session(home, inside.project, "heron", *pi_at_work(HERON))
    pi_session(home, inside.project, "walrus", *pi_at_work(WALRUS))
    assert states() == {"walrus": working(first), "heron": working(second)}

    # Its pane stays as it was.
    second.kill()
    assert states() == {"walrus": working(first), "heron": DEAD}


@needs_tmux
def test_a_new_session_takes_the_process_from_the_old_one(home, inside):
    agent = inside.start("pi")
    pi_session(home, inside.project, "old", *pi_at_rest(WALRUS))
    # The old session stays in the scrollback.
    agent.show(WALRUS + "\n" * 100 + HERON)
    pi_session(home, inside.project, "new", pi.user(HERON))

    assert states() == {"old": DONE, "new": working(agent)}


@needs_tmux
def test_a_title_gives_the_state_but_not_while_a_command_runs(home, inside):
    agent = inside.start("gemini")
    agent.show(WALRUS)
    gemini_session(home, inside.project, "one", *gemini_calling())

    agent.set_title("✋  Action Required (project)")
    assert states() == {"one": waiting(agent, "permission")}
    assert verdicts()["one"].reason == "waiting for permission: run_shell_command `make`"
    agent.run_command()
    assert states() == {"one": working(agent)}
    agent.set_title("◇  Ready (project)")
    assert states() == {"one": waiting(agent)}

    agent.set_title("✋  Action Required (project)")
    agent.kill()
    assert states() == {"one": DEAD}


@needs_tmux
def test_a_session_whose_header_a_second_instance_deleted_is_still_tied(home, inside):
    session_id = "7f1f1328-a921-41b2-8af5-f94a9209cb69"
    agent = inside.start("gemini")
    inside.start("gemini")
    agent.show(WALRUS)
    agent.set_title("✋  Action Required (project)")
    path = gemini_session(home, inside.project, session_id[:8], *gemini_calling())
    path.write_text(path.read_text().partition("\n")[2])
    logged = [{"sessionId": each, "message": WALRUS} for each in (f"0{session_id[1:]}", session_id)]
    (path.parent.parent / "logs.json").write_text(json.dumps(logged, indent=2))

    assert states() == {session_id: waiting(agent, "permission")}


@needs_tmux
def test_an_open_question_is_no_permission(home, inside):
    agent = inside.start("gemini")
    agent.show(WALRUS)
    agent.set_title("✋  Action Required (project)")
    gemini_session(home, inside.project, "one", *gemini_calling("ask_user", questions=[{"question": "Which?"}]))

    assert states() == {"one": waiting(agent, "question")}
    assert verdicts()["one"].reason == "waiting for an answer: Which?"


@needs_tmux
def test_a_run_without_a_screen_does_not_inherit_the_panes_title(home, inside):
    agent = inside.start("gemini", "--headless")
    agent.set_title("◇  Ready (project)")
    gemini_session(home, inside.project, "one", gemini_cli.user("u", WALRUS))

    assert states() == {"one": working(agent)}


@needs_tmux
def test_an_inherited_variable_is_no_pane(home, inside, tmp_path):
    other = inside.start("editor")
    (tmp_path / "window").mkdir()
    with StandIns(tmp_path / "window") as outside:
        agent = outside.start("pi", TMUX=f"{inside.tmux.socket},1,0", TMUX_PANE=other.pane)
        pi_session(home, outside.project, "one", *pi_at_work(WALRUS))

        assert states() == {"one": ("running", None, agent.pid, None)}


@needs_tmux
def test_a_permission_may_show_only_on_the_screen(home, inside):
    agent = inside.start("opencode")
    database = opencode.Database(home)
    database.now = int(time.time() * 1000)
    database.execute("UPDATE session SET directory = ?, time_created = ?", str(inside.project), database.now)
    database.prompt(WALRUS)
    database.begin(opencode.tool("c1", "edit", {"filePath": "ledger.txt"}, "running"))
    database.connection.close()

    agent.show(f"{WALRUS}\nThe words Permission required are not enough.")
    assert states() == {opencode.SESSION_ID: working(agent)}
    agent.show(f"{WALRUS}\n△ Permission required\nAllow once   Allow always   Reject")
    assert states() == {opencode.SESSION_ID: waiting(agent, "permission")}


@needs_tmux
def test_a_title_that_two_sessions_share_does_not_keep_a_dead_one_running(home, inside):
    agent = inside.start("opencode")
    agent.do("print('\\x1b[?1049h')")
    agent.show(HERON)
    agent.set_title("OC | Ledger audit")
    database = opencode.Database(home)
    database.now = int(time.time() * 1000)
    update = "UPDATE session SET directory = ?, time_created = ?, title = 'Ledger audit'"
    database.execute(update, str(inside.project), database.now)
    database.prompt(WALRUS)
    database.execute("CREATE TEMP TABLE twin AS SELECT * FROM session")
    database.execute("UPDATE twin SET id = 'ses_twin'")
    database.execute("INSERT INTO session SELECT * FROM twin")
    database.connection.close()

    assert states()[opencode.SESSION_ID] == DEAD


def codex_thread(home, project, number, name):
    moment = f"{int(time.time() * 1000):012x}"
    thread = f"{moment[:8]}-{moment[8:]}-7000-8000-00000000000{number}"
    rollout = codex.Rollout(thread).prompt("Go").call("c1", cmd="make")
    rollout.records[0]["payload"]["cwd"] = str(project)
    rollout.records = [record | {"timestamp": iso()} for record in rollout.records]
    rollout.write(home)
    with (home / ".codex/session_index.jsonl").open("a") as index:
        index.write(json.dumps({"id": thread, "thread_name": name}) + "\n")
    return thread


@needs_tmux
def test_a_shared_server_holds_the_locks_and_the_titles_give_the_panes(home, inside):
    first = inside.start("codex")
    second = inside.start("codex")
    server = inside.start("codex", "app-server")
    walrus = codex_thread(home, inside.project, 1, WALRUS)
    heron = codex_thread(home, inside.project, 2, HERON)
    for thread in (walrus, heron):
        server.lock(home / f".codex/thread-writer-locks/{thread}.lock")
    first.set_title(f"[ . ] Action Required | {WALRUS} | project")
    second.set_title(f"⠼ {HERON} | project")
    assert states() == {walrus: waiting(first, "permission"), heron: working(second)}

    second.kill()
    assert states() == {walrus: waiting(first, "permission"), heron: GUESSED}
    server.kill()
    assert states() == {walrus: DEAD, heron: DEAD}


@needs_tmux
async def test_the_live_list_follows_a_title_and_a_death(home, inside):
    agent = inside.start("gemini")
    agent.show(WALRUS)
    agent.set_title("✦  Working… (project)")
    catalog = LiveCatalog([home])
    task = asyncio.create_task(catalog.run(lambda: None, lambda paths: None))

    async def shows(status):
        # Growth alone would keep it running for a minute.
        async with asyncio.timeout(40):
            while [listing.verdict.status for listing in catalog.listings] != [status]:
                await asyncio.sleep(0.02)

    gemini_session(home, inside.project, "one", *gemini_calling())
    await shows("running")
    agent.set_title("✋  Action Required (project)")
    await shows("waiting")
    agent.kill()
    await shows("unfinished")
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
