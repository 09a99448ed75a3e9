import json
import time

import pytest

from dialects import capability_probe, normalizer_for
from dialects.moving import Move
from nanotui.catalog.lookup import session_in_file
from nanotui.resume.cutting import plan_copy
from tests.claude import SESSION_ID
from tests.dialects import conversation as c
from tests.repositories import GIT, Agent, all_of, commit_all, files_in, git
from tests.support import json_lines
from tests.terminal import Terminal

pytestmark = pytest.mark.skipif(GIT is None, reason="it needs git")
LONG_AGO = {"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"}


@pytest.fixture
def shop(project, programs):
    (programs.folder / "git").symlink_to(GIT)
    (project / "src").mkdir()
    for name in ("cart.py", "tax.py", "gone.py", "src/app.py"):
        (project / name).write_text(f"committed {name}\n")
    (project / ".gitignore").write_text(".env\n")
    commit_all(project, **LONG_AGO)
    return project


@pytest.fixture
def new(shop):
    return shop.with_name(f"{shop.name}-retry")


@pytest.fixture
def retry(nanotui, home):
    """From the reply "Good"."""

    def run(agent, *options, status=0, **more):
        path = agent.write(home)
        at = next(event for event in json_lines(nanotui("export", path).stdout) if event.get("text") == "Good")
        done = nanotui("resume", path, "--at", at["id"], "--worktree", *options, **more)
        assert done.returncode == status, done.stderr
        return done

    return run


def bad_second_turn(cwd):
    agent = Agent(cwd).prompt("Fix the cart").put("cart.py", "good\n").reply("Good")
    return agent.prompt("Go on").put("cart.py", "bad\n").put("junk.py", "junk\n").reply("Bad")


def test_the_worktree_has_the_files_of_that_step_and_nothing_else_changes(shop, new, retry, programs):
    (shop / "tax.py").write_text("staged\n")
    git(shop, "add", "tax.py")
    (shop / "gone.py").unlink()
    (shop / "src/run.sh").write_bytes(b"\xff\r\n")
    (shop / "src/run.sh").chmod(0o755)
    (shop / ".env").write_text("ignored")
    (hook := shop / ".git/hooks/post-checkout").write_text("#!/bin/sh\necho > hooked\n")
    hook.chmod(0o755)
    agent = Agent(shop).prompt("Fix the cart").put("cart.py", "good\n").reply("Good")
    then = files_in(shop)
    agent.prompt("Go on").put("cart.py", "bad\n").put("src/junk.py", "junk\n").reply("Bad")
    before = all_of(shop)

    retry(agent)

    del then[".env"]
    assert files_in(new) == then
    assert (new / "src/run.sh").stat().st_mode & 0o100
    assert all_of(shop) == before
    assert [call["cwd"] for call in programs.calls] == [str(new)]


def test_the_copy_names_the_new_folder_and_ends_with_the_notice(shop, new, retry, nanotui):
    retry(bad_second_turn(shop))

    [copy] = [row for row in json_lines(nanotui("list", "--json").stdout) if row["forkedFrom"] == SESSION_ID]
    events = json_lines(nanotui("export", copy["sessionId"]).stdout)
    assert copy["cwd"] == str(new)
    assert [event["args"]["file_path"] for event in events if "args" in event] == [str(new / "cart.py")]
    assert (events[-1]["type"], f"is now in {new}" in events[-1]["text"]) == ("system", True)


def test_a_hand_off_works_in_the_worktree_too(shop, new, retry, programs, home):
    programs.add("pi")

    retry(bad_second_turn(shop), "--to", "pi", "--prompt", "Try again")

    [written] = home.glob(".pi/**/*.jsonl")
    text = written.read_text()
    assert (str(new / "cart.py") in text, f"is now in {new}" in text, "Go on" in text) == (True, True, False)
    assert (new / "cart.py").read_text() == "good\n"
    assert [call["cwd"] for call in programs.calls] == [str(new)]


def test_it_starts_from_the_commit_of_that_step(shop, new, retry):
    first = git(shop, "rev-parse", "HEAD")
    agent = Agent(shop).prompt("Fix the cart").put("cart.py", "good\n").reply("Good").prompt("Commit")
    agent.run("git commit -a", lambda: commit_all(shop)).put("tax.py", "bad\n").reply("Bad")

    retry(agent)

    assert git(new, "rev-parse", "HEAD") == first
    assert git(new, "status", "--porcelain") == "M cart.py"
    assert git(shop, "branch", "--format=%(refname)") == "refs/heads/main"


def test_a_dry_run_tells_what_is_in_doubt_and_makes_nothing(shop, new, retry):
    agent = bad_second_turn(shop).prompt("Tidy").run("./tidy", lambda: (shop / "tax.py").write_text("tidy\n"))
    git(shop, "reflog", "expire", "--expire=now", "--all")

    [plan] = json_lines(retry(agent, "--dry-run", "--json").stdout)

    tree = plan["worktree"]
    assert (plan["cwd"], plan["warnings"], tree["commitKnown"]) == (str(new), [], False)
    assert ("cart.py" in tree["restored"], tree["unknown"], tree["commands"]) == (True, ["tax.py"], ["./tidy"])
    assert not new.exists()


def test_a_session_below_the_top_goes_on_below_the_top_of_a_folder_of_choice(shop, retry, programs, tmp_path):
    agent = Agent(shop / "src").prompt("Fix").put("app.py", "good\n").put("../tax.py", "good\n").reply("Good")
    agent.prompt("Go on").put("app.py", "bad\n").put("../tax.py", "bad\n")

    retry(agent, "elsewhere", cwd=tmp_path)

    assert [(tmp_path / "elsewhere" / name).read_text() for name in ("src/app.py", "tax.py")] == ["good\n"] * 2
    assert programs.calls[0]["cwd"] == str(tmp_path / "elsewhere/src")


def test_without_an_event_it_has_the_last_files_and_each_gets_a_free_name(shop, new, nanotui, home):
    path = bad_second_turn(shop).write(home)

    for _ in range(2):
        assert nanotui("resume", path, "--worktree").returncode == 0

    assert files_in(new) == files_in(new.with_name(f"{new.name}-2")) == files_in(shop)


def test_no_recorded_path_leads_out_of_the_worktree(shop, retry, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (shop / "link").symlink_to(outside)
    (shop / "was-link").symlink_to(outside)
    commit_all(shop, **LONG_AGO)
    agent = Agent(shop).prompt("Escape")
    for name in ("../outside/a", outside / "b", "link/c", "was-link/d", ".git", ".git/hooks/e", ".GIT/f"):
        agent.put(name, "escaped", really=False)

    agent.reply("Good")
    # The clock of file times lags a little, and the link must be seen to go after the step.
    time.sleep(0.05)
    (shop / "was-link").unlink()

    retry(agent, tmp_path / "new")

    assert list(outside.iterdir()) == []
    assert b"escaped" not in files_in(tmp_path / "new").values()
    assert git(tmp_path / "new", "rev-parse", "HEAD") == git(shop, "rev-parse", "HEAD")


@pytest.mark.parametrize(("folder", "reason"), [("retry", "must stay as it is"), ("..", "exists already")])
def test_a_folder_that_is_in_use_is_refused(shop, retry, folder, reason):
    assert reason in retry(bad_second_turn(shop), shop / folder, status=2).stderr


def test_the_worktree_is_taken_back_if_the_copy_cannot_be_written(shop, new, retry, home):
    agent = bad_second_turn(shop)
    [plan] = json_lines(retry(agent, "--dry-run", "--json").stdout)
    (home / plan["copy"]["writes"][0]).parent.touch()

    retry(agent, status=2)

    assert not new.exists()
    assert len(git(shop, "worktree", "list").splitlines()) == 1


def test_outside_git_it_says_so_and_offers_the_files(project, programs, retry):
    (programs.folder / "git").symlink_to(GIT)

    complaint = retry(bad_second_turn(project), status=2).stderr

    assert "is not in a git repository" in complaint
    assert "--into FOLDER" in complaint
    assert programs.calls == []


def retrying_on_screen(path):
    terminal = Terminal("replay", path, size=(80, 24))
    terminal.sees("Fix the cart")
    terminal.type(":5\rR")
    return terminal


def test_the_app_previews_the_worktree_and_opens_the_harness_with_a_first_prompt(shop, home, programs, tmp_path):
    with retrying_on_screen(bad_second_turn(shop).write(home)) as terminal:
        terminal.sees("▌w  Work in a new git worktree")
        terminal.type("\r")
        terminal.sees("Restored: cart.py, junk.py (not there then)")
        terminal.type(f"--try again\t{shop}/in\r")
        terminal.sees("That will not do")
        terminal.type(f"\x15{tmp_path}/chosen\r\r")
        terminal.until(lambda: programs.calls)

    [call] = programs.calls
    assert (call["cwd"], call["args"][-2:]) == (str(tmp_path / "chosen"), ["--", "--try again"])
    assert (tmp_path / "chosen/cart.py").read_text() == "good\n"


def test_outside_git_the_app_writes_the_files_to_a_folder(project, home, programs, tmp_path):
    (programs.folder / "git").symlink_to(GIT)

    with retrying_on_screen(bad_second_turn(project).write(home)) as terminal:
        terminal.sees("No worktree can be made")
        terminal.type(f"i{tmp_path}/then\r")
        terminal.sees("Wrote 1 file")

    assert files_in(tmp_path / "then") == {"cart.py": b"good\n"}


@pytest.mark.parametrize("harness", [h for h in c.HARNESSES if capability_probe(normalizer_for(h)).durable_resume])
def test_every_harness_moves_a_copy_and_tells_the_agent(harness, home):
    copy = plan_copy(session_in_file(c.fixture_for(harness).write(home)), None)

    moved = copy.moved(Move(copy.cut.facts.cwd, "/new/place", "/new/place", "You have moved."))

    assert moved.fork.facts.cwd == "/new/place"
    assert any(b"You have moved." in part for file in moved.fork.files for part in file.parts)


def test_a_move_changes_paths_and_leaves_what_was_said_or_written():
    def record(top):
        command = f"cd {top} && ls /shop-2 /a/shop <<END\n/shop"
        arguments = json.dumps({"cmd": command, "file_path": f"{top}/a.py", "content": "/shop/a.py"})
        return {"text": "See /shop/a.py", "arguments": arguments, "changes": {f"{top}/b.py": 1, "/shopping": 2}}

    assert Move("/shop", "/new", "/new", "").applied_to(record("/shop")) == record("/new")
