"""Real harnesses on their own screens in tmux: their states, the alert when one asks, and the way to its pane."""

import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from tests.harnesses.real import RealHarness
from tests.harnesses.screens import COMMAND, SCREENS, Agent
from tests.harnesses.story import FIRST, FIRST_REPLY, SECOND, SECOND_REPLY
from tests.terminal import NANOTUI, RawTerminal
from tests.tmux import Tmux, eventually

# Gemini may take the question mark of the story's third prompt for its help key.
THIRD = "Then audit the otter ledger."
_ALERT_SECONDS = 2
_SILENT_SECONDS = 120


@pytest.fixture(scope="module", autouse=True)
def silent_pi(tmp_path_factory):
    """A pi in a command that does not end. It starts first, so that its two minutes pass while the other tests run."""
    with RealHarness("pi", tmp_path_factory.mktemp("silent-pi")) as real, Tmux(real.environment) as tmux:
        agent = Agent(real, tmux).wait_until_ready()
        agent.prompt(FIRST, {"tools": [SCREENS["pi"].shell]})
        eventually(agent.job_has_started)
        yield agent


def open_app(tmux, real):
    """The pane of a new `nanotui`, which is made the active one."""
    pane = tmux.open(f"HOME={real.home}", *NANOTUI, cwd=real.home)
    tmux.run("select-window", "-t", pane)
    return pane


@pytest.mark.parametrize("harness", SCREENS)
def test_every_state_is_told_apart(harness, tmp_path):
    with RealHarness(harness, tmp_path) as real, Tmux(real.environment) as tmux:
        screen = SCREENS[harness]
        first = Agent(real, tmux).wait_until_ready()
        second = Agent(real, tmux).wait_until_ready()

        # The one that started later is prompted first, so that the order of time does not give the answer.
        second.prompt(SECOND, real.say(SECOND_REPLY))
        second.sees(SECOND_REPLY)
        second.is_listed("waiting", "prompt")

        question = [{"tools": [screen.question]}] if screen.question else []
        # A slow screen may get Enter twice, and the second must be spent before it could grant the permission.
        gate = threading.Event()
        first.prompt(FIRST, {"tools": [screen.shell], "gate": gate}, *question, real.say(FIRST_REPLY))
        first.is_listed("running", None)
        gate.set()
        if screen.permission:
            first.sees(screen.permission)
            assert COMMAND in first.is_listed("waiting", "permission")["reason"]
            first.press_enter_until(first.job_has_started)
        eventually(first.job_has_started)
        assert COMMAND in first.is_listed("running", None)["reason"]
        second.is_listed("waiting", "prompt")

        first.finish_job()
        if screen.question:
            first.sees("Stoat")
            first.is_listed("waiting", "question")
            first.press_enter_until(lambda: not real.model.script)
        first.sees(FIRST_REPLY)
        first.is_listed("waiting", "prompt")
        assert FIRST_REPLY in str(real.events(first.session_id))

        second.prompt(THIRD, {"gate": threading.Event()})
        second.is_listed("running", None)
        second.kill()
        if harness == "codex":
            # Its server goes on with the turn.
            second.is_listed("running", None, tied=False)
        else:
            second.is_listed("unfinished", None, tied=False)
        first.is_listed("waiting", "prompt")

        first.kill(with_children=True)
        first.is_listed("done", None, tied=False)
        second.is_listed("unfinished", None, tied=False)


def test_a_permission_prompt_raises_an_alert_and_one_key_leads_to_it(tmp_path):
    with ExitStack() as stack:
        # The first tells of its prompt in a note, the second in its title, and the third only on its screen.
        reals = [stack.enter_context(RealHarness(name, tmp_path)) for name in ("claude-code", "codex", "opencode")]
        tmux = stack.enter_context(Tmux(reals[0].environment))
        agents = [Agent(real, tmux) for real in reals]
        gates = {agent: threading.Event() for agent in agents}
        for agent, prompt in zip(agents, (FIRST, SECOND, THIRD), strict=True):
            call = {"tools": [SCREENS[agent.real.name].shell], "gate": gates[agent]}
            agent.wait_until_ready().prompt(prompt, call)
        app = open_app(tmux, reals[0])
        terminal = stack.enter_context(RawTerminal(command=tmux.attach_command, size=(120, 40)))
        terminal.until(lambda: "●3" in tmux.screen(app))
        assert b"needs a permission" not in terminal.output

        delays = {}
        for agent in agents:
            tmux.run("select-window", "-t", app)
            gates[agent].set()
            delays[agent.real.name] = _seconds_from_prompt_to_alert(agent, terminal)
            terminal.type("A")
            terminal.until(lambda pane=agent.pane: tmux.active_pane() == pane)

            assert not agent.job_has_started()
            agent.repeat(lambda: terminal.type("\r"), until=agent.job_has_started)
            terminal.until(lambda: "●3" in tmux.screen(app))
            agent.forget_job()

        assert max(delays.values()) <= _ALERT_SECONDS, delays
        assert [terminal.output.count(_alert_of(agent)) for agent in agents] == [1, 1, 1]


def _alert_of(agent):
    return f"\x1b]9;nanotui: {agent.real.name} in project needs a permission".encode()


def _seconds_from_prompt_to_alert(agent, terminal):
    terminal.until(lambda: agent.shows(SCREENS[agent.real.name].permission))
    asked_at = time.monotonic()
    terminal.until(lambda: _alert_of(agent) in terminal.output)
    return time.monotonic() - asked_at


def test_r_on_a_pi_that_has_been_silent_for_two_minutes_starts_no_second_pi(silent_pi):
    real = silent_pi.real
    tmux = silent_pi.tmux
    transcript = Path(silent_pi.is_listed("running", None)["path"])
    eventually(lambda: time.time() - transcript.stat().st_mtime > _SILENT_SECONDS, 2 * _SILENT_SECONDS)
    written = transcript.read_bytes()

    app = open_app(tmux, real)
    panes = tmux.panes()
    tmux.sees(app, FIRST)
    tmux.press(app, "r")
    tmux.sees(app, "Go to its pane")
    tmux.press(app, "Enter")
    eventually(lambda: tmux.active_pane() == silent_pi.pane)
    from_a_script = real.nanotui("resume", silent_pi.session_id, f"--prompt={SECOND}")

    assert from_a_script.returncode == 2
    assert "live elsewhere" in from_a_script.stderr
    assert tmux.panes() == panes
    assert _pids_of("pi", tmux) == [silent_pi.is_listed("running", None)["pid"]]
    assert transcript.read_bytes() == written


def _pids_of(program, tmux):
    pids = []
    for process in tmux.processes():
        with suppress(psutil.NoSuchProcess):
            if process.name() == program:
                pids.append(process.pid)
    return pids
