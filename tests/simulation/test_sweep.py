import json
import os
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

from nanotui.folders import state_folder
from nanotui.simulation.shrink import shrink

# Fails once the results of both `a` and `c` are missing.
NEEDS_A_OR_C = """sh -c 'grep tool-result "$0" | grep -q "callId.:.[ac]" || { echo both are lost; exit 3; }' {}"""


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.json"
    faults = [{"point": point, "kind": "drop", "probability": 0.5} for point in ("tool-result", "assistant", "usage")]
    path.write_text(json.dumps(faults))
    return path


@pytest.fixture
def sweep(nanotui, transcript, table):
    def run(command, *options, seeds="1..12", faults=table, **more):
        return nanotui("sweep", transcript, "--faults", faults, "--seeds", seeds, "--exec", command, *options, **more)

    return run


def leftovers():
    return [*state_folder().glob("runs/*"), *state_folder().glob("scratch/*")]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


def test_shrinking_leaves_nothing_that_can_go_even_if_failure_is_not_monotonic():
    for salt in range(200):

        def fails(items, salt=salt):
            return len(items) == 9 or (bool(items) and hash((salt, *items)) % 3 == 0)

        kept = shrink(range(9), fails)
        assert fails(kept)
        assert not any(fails(kept[:index] + kept[index + 1 :]) for index in range(len(kept)))


def test_a_failure_shrinks_to_its_cause_and_the_printed_command_opens_it(nanotui, sweep):
    done = sweep(NEEDS_A_OR_C)
    command = shlex.split(done.stdout.rpartition("Open it with: nanotui")[2])
    run = json.loads(nanotui(*command, "--json").stdout)

    assert done.returncode == 1
    assert "exit 3\n  both are lost" in done.stdout
    assert [injection["eventId"] for injection in run["injections"]] == ["u5", "u8"]
    assert f"failed: {run['seed']}," in done.stdout
    assert leftovers() == []


def test_the_outcome_does_not_depend_on_the_jobs(sweep, tmp_path):
    saved = tmp_path / "saved.json"
    one, many = ((sweep(NEEDS_A_OR_C, "--jobs", jobs, "--save", saved).stdout, saved.read_text()) for jobs in (1, 5))
    assert one == many


def test_both_ends_of_the_range_run_and_kept_native_files_have_the_name_of_the_original(sweep, transcript):
    done = sweep("test -s {}", "--emit", "native", "--keep", seeds="3..4", faults="lost-lines")

    kept = sorted(path.parent.name for path in state_folder().glob(f"scratch/*/*/{transcript.name}"))
    assert (done.returncode, done.stdout, kept) == (0, "2 seeds passed.\n", ["seed-3", "seed-4", "unfaulted"])
    assert [json.loads(path.read_text())["state"] for path in state_folder().glob("runs/*")] == ["held"]


def test_no_shell_sees_the_command(sweep, tmp_path):
    assert sweep("echo {} ; false > out $(touch out)", seeds="1..1", cwd=tmp_path).returncode == 0
    assert not (tmp_path / "out").exists()


def test_without_a_placeholder_the_transcript_is_the_standard_input(sweep):
    assert "to 1:" in sweep("grep -q Fixed").stdout


def test_a_hang_is_a_failure_and_its_children_end_with_it(sweep, tmp_path):
    pids = tmp_path / "pids"
    hang = f"""sh -c 'test -e {pids} || {{ : > {pids}; exit; }}; sleep 600 & echo $! >> {pids}; wait' {{}}"""
    (tmp_path / "one.json").write_text('[{"point": "tool-result:Read", "kind": "drop", "probability": 1}]')

    done = sweep(hang, "--timeout", "1", seeds="1", faults=tmp_path / "one.json")

    assert (done.returncode, "timed out" in done.stdout) == (1, True)
    wait_until(lambda: [is_gone(int(pid)) for pid in pids.read_text().split()] == [True, True])


def test_a_command_that_is_not_repeatable_is_called_so(sweep, tmp_path):
    second_run_fails = f"sh -c 'echo >> {tmp_path}/runs; test $(wc -l < {tmp_path}/runs) != 2'"
    assert "cannot be trusted" in sweep(second_run_fails, seeds="1").stderr


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("sh -c 'echo no parser; exit 4'", [], "fails on the unfaulted transcript (exit 4): no parser"),
        ("no-such-program {}", [], "cannot run no-such-program"),
        ("'open", [], "no closing quotation"),
        (" ", [], "needs a command"),
        ("true", ["--seeds", "5..1"], "is empty"),
        ("true", ["--seeds", "1-5"], "such as 1..200"),
        ("true", ["--jobs", "0"], "--jobs"),
        ("true", ["--timeout", "nan"], "--timeout"),
        ("true", ["--save", "nowhere/x.json"], "no such folder"),
        ("true", ["--emit", "native"], "only the points record"),
    ],
)
def test_a_sweep_that_cannot_run_says_why_and_leaves_nothing(sweep, command, options, message):
    done = sweep(command, *options)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert leftovers() == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_sweep_tears_down_and_a_killed_one_is_reported_once(sweep, transcript, tmp_path, number):
    pid = tmp_path / "pid"
    hang = f"sh -c 'case $0 in *seed-1*) echo $$ > {pid}; exec sleep 600;; esac' {{}}"
    arguments = ["sweep", transcript, "--faults", "default", "--seeds", "1..2", "--exec", hang]
    with subprocess.Popen(
        [sys.executable, "-m", "nanotui", *arguments], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        wait_until(lambda: pid.exists() and pid.read_text())
        process.send_signal(number)

    if number == signal.SIGKILL:
        os.kill(int(pid.read_text()), signal.SIGKILL)
        first, second = (sweep("true", seeds="1").stderr for _ in range(2))
        assert ("ended before its teardown began" in first, second) == (True, "")
    else:
        assert (process.returncode, leftovers(), is_gone(int(pid.read_text()))) == (128 + number, [], True)
