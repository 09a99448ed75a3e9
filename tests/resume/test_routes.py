"""The ways to resume that only some harnesses have."""

import json
import stat
from importlib.util import find_spec

import pytest

from tests.dialects import conversation as c
from tests.dialects.fixtures.acp import Acp
from tests.support import events_of, load


def test_a_protocol_log_resumes_through_its_agent(nanotui, dry_run, home, project, programs):
    own = c.fixture_for("copilot")
    log = Acp("Copilot", new=False).new(own.SESSION_ID).prompt().end().write(home)
    programs.add("copilot")
    assert dry_run(log, "--cwd", project)["warningCodes"] == ["not-at-home"]

    own.write(home)

    assert nanotui("resume", log, "--cwd", project).returncode == 0
    assert programs.calls[0]["args"] == [f"--resume={own.SESSION_ID}"]


def test_a_protocol_log_of_an_unknown_agent_runs_nothing(nanotui, home, programs):
    programs.add("mystery")

    done = nanotui("resume", Acp("mystery").prompt().end().write(home), "--yes")

    assert (done.returncode, programs.calls) == (2, [])
    assert "acp log cannot be resumed" in done.stderr


@pytest.mark.parametrize(("harness", "package"), [("copilot", "copilot"), ("deepseek", "deepseek_harness")])
def test_a_missing_sdk_gets_its_install_command(nanotui, dry_run, home, project, programs, harness, package):
    if find_spec(package):
        pytest.skip("the SDK is installed")
    args = [c.fixture_for(harness).write(home), "--transport=sdk", "--cwd", project]
    programs.add("copilot")

    plan, done = dry_run(*args), nanotui("resume", *args, "--prompt=Go", "--yes")

    assert plan["warningCodes"] == ["missing-sdk", "needs-prompt"]
    assert ("argv" in plan, plan["args"]) == (False, [plan["sessionId"]])
    assert done.returncode == 2
    assert f"pip install 'nanotui[{harness}]'" in done.stderr


def test_a_home_that_the_program_insists_on_is_named_unless_it_is_set(dry_run, home, monkeypatch):
    path = c.fixture_for("deepseek").write(home)
    assert f"DSH_HOME={home}/.dsh dsh" in dry_run(path, "--transport=cli")["command"]

    monkeypatch.setenv("DSH_HOME", "/srv/dsh")

    assert "DSH_HOME" not in dry_run(path, "--transport=cli")["command"]


def test_an_archived_session_says_how_to_bring_it_back(dry_run, home):
    path = c.fixture_for("codex").write(home)
    assert "caveat" not in dry_run(path)["warningCodes"]
    (archive := home / ".codex/archived_sessions").mkdir()

    plan = dry_run(path.rename(archive / path.name))

    assert f"codex unarchive {plan['sessionId']}" in plan["warnings"][-1]


@pytest.mark.parametrize("import_status", [0, 1])
def test_a_harness_imports_a_copy_from_the_scratch_folder(nanotui, home, project, programs, monkeypatch, import_status):
    monkeypatch.setattr(c, "CWD", str(project))
    path = c.fixture_for("opencode").write(home)
    at = next(event["id"] for event in events_of(load(path)) if event.get("text") == c.ANSWER)
    programs.add("opencode", f"sys.exit('No room' if {import_status} else 0)")

    done = nanotui("resume", path, "--at", at, "--keep")

    [document] = (home / ".local/state/nanotui/scratch").glob("*/*")
    resumed = [] if import_status else [["-s", json.loads(document.read_text())["info"]["id"]]]
    assert [call["args"] for call in programs.calls] == [["import", str(document)], *resumed]
    assert stat.S_IMODE(document.parent.stat().st_mode) == 0o700
    assert (done.returncode, "did not import the copy: No room" in done.stderr) == (2 * import_status, import_status)
