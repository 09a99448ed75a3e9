"""Input that comes faster than the app can draw. `BURST_SEEDS=200` runs more seeds, and `BURST_SEEDS=40-49` those."""

import os
import random
import shutil
import subprocess
from itertools import chain
from unittest.mock import patch

import pytest
from rich.cells import cell_len
from textual import events
from textual.geometry import Size

from nanotui.catalog.lineage import Lineage, recorded
from nanotui.catalog.lookup import session_in_file
from nanotui.samples import simulation_sample
from nanotui.session import follower, pacing
from nanotui.settings import load_settings
from nanotui.simulation.simulator import Simulator
from nanotui.ui.app import Nanotui, actions_by_screen
from nanotui.ui.dialogs.dialog import Choice, Option
from nanotui.ui.screens.recorded import RecordedScreen
from nanotui.ui.screens.simulation import SimulationScreen
from tests.claude import Claude
from tests.support import append, jsonl
from tests.terminal import Terminal
from tests.ui.driving import (
    NARROW,
    WIDE,
    Driver,
    click_events,
    key_event,
    mouse_event,
    replaying,
    running,
    watch_screen,
    watching,
)

BURSTS = 8
SIZES = [(80, 24), (120, 30), (160, 40), (30, 8), (101, 12), (3, 2)]
TYPING = [*"0123456789efc.", "backspace", "enter", "enter", "enter", "escape", "escape", "tab"]
# The keys that lead to a view or a dialog, and what shows that they have.
ROUTES = [
    (["d"], "both in full"),
    (["C", "1"], "Carried:"),
    ([",", ",", ",", "R", "w"], "other folder"),
    (["w"], "The whole session"),
    (["4", "enter"], "go to its step"),
    (["3"], "filled by"),
    (["2"], "Conversation"),
    (["s", "i"], "fail"),
    (["?"], "glyphs"),
    (["E"], "Rename"),
]


def seeds(usual=6):
    first, dash, last = os.environ.get("BURST_SEEDS", str(usual)).partition("-")
    return range(int(first), int(last) + 1) if dash else range(int(first))


def table_keys():
    actions = dict.fromkeys(chain(*actions_by_screen()))
    return [key for action in actions for key in action.keys.split()]


class Transcript:
    """A session whose file grows, shrinks, is replaced and vanishes."""

    def __init__(self, name, home, rng, **options):
        self.rng = rng
        self.session = Claude(name, **options)
        for _ in range(3):
            self.add_turn()
        self.path = self.session.write(home)

    def add_turn(self):
        session = self.session
        if session.records and self.rng.random() < 0.2:
            session.tip = self.rng.choice(session.records)["uuid"]
        session.prompt(f"Task {len(session.records)}")
        session.shell(self.rng.choice(["make", "grep x y"]), exit_code=self.rng.randrange(2))
        call = f"write-{len(session.records)}"
        path = f"{session.envelope['cwd']}/{self.rng.choice(['a.py', 'src/b.py'])}"
        session.call(call, "Write", file_path=path, content=f"{call}\n").result(call)
        self.rng.choice([session.model_error, session.reply, session.reply])("Done")

    def change(self):
        rng = self.rng
        known = len(self.session.records)
        whole = jsonl(self.session.records)
        match rng.choice(["grow", "grow", "damage", "shrink", "replace", "vanish"]):
            case "grow":
                self.add_turn()
                append(self.path, jsonl(self.session.records[known:]))
            case "damage":
                append(self.path, rng.choice([b"not json\n", b'{"type": "us']))
            case "shrink":
                self.path.write_bytes(whole[: rng.randrange(len(whole))])
            case "replace":
                self.path.with_suffix(".new").write_bytes(whole)
                self.path.with_suffix(".new").replace(self.path)
            case "vanish":
                self.path.unlink(missing_ok=True)


def random_input(rng, keys, size):
    x = rng.randrange(size.width)
    y = rng.choice([rng.randrange(size.height), size.height - 1])
    match rng.choices(["key", "typing", "click", "wheel", "drag", "paste", "resize"], [60, 25, 8, 2, 2, 1, 1])[0]:
        case "key":
            return [key_event(key) for key in [rng.choice(keys)] * rng.choice([1, 1, 2])]
        case "typing":
            return [key_event(rng.choice(TYPING))]
        case "click":
            return [event for _ in range(rng.choice([1, 2])) for event in click_events(x, y)]
        case "wheel":
            return [mouse_event(rng.choice([events.MouseScrollDown, events.MouseScrollUp]), x, y, button=0)]
        case "drag":
            return [mouse_event(events.MouseDown, size.width - 1, y), mouse_event(events.MouseMove, x, 0)]
        case "paste":
            return [events.Paste("12\r\n\x1b[2J")]
    wanted = Size(*rng.choice(SIZES))
    return [events.Resize(wanted, wanted)]


async def survives_bursts(app, bursts, keys, transcripts, rng):
    quits = []
    with patch.object(app.app, "exit", lambda: quits.append(True)):
        for _ in range(bursts):
            for _ in range(rng.randrange(1, 20)):
                app.send(*random_input(rng, keys, app.app.size))
            rng.choice(transcripts).change()
            await app.settled()
            await app.pilot.pause(rng.choice([0.001, 0.04]))
            assert len({cell_len(line) for line in app.lines}) == 1

        # Whatever was left open, the app still listens.
        quits.clear()
        await app.press(*["escape"] * (len(app.app.screen_stack) + 3), "q")
        assert quits


@pytest.mark.parametrize("seed", seeds())
async def test_random_bursts_crash_no_screen(seed, home, tmp_path, monkeypatch):
    # No harness, pager or editor can be found, and whatever a key saves lands here.
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    rng = random.Random(seed)
    transcripts = [Transcript(name, home, rng) for name in ("one", "two")]
    address = session_in_file(transcripts[0].path)
    screens = [
        lambda settings: watch_screen(settings, home),
        lambda settings: RecordedScreen(settings, address),
        lambda settings: SimulationScreen(Simulator(address)),
    ]
    keys = table_keys()
    async with running(screens[seed % len(screens)], rng.choice(SIZES[:3])) as app:
        await survives_bursts(app, BURSTS, keys, transcripts, rng)


@pytest.mark.parametrize("seed", seeds(len(ROUTES)))
async def test_random_bursts_crash_no_view_or_dialog(seed, home, tmp_path, monkeypatch):
    """Chance alone would seldom get as far as these."""
    rng = random.Random(seed)
    project = tmp_path / "projects/shop"
    project.mkdir(parents=True)
    settings = home / ".config/nanotui/settings.toml"
    settings.parent.mkdir(parents=True)
    program = shutil.which("true")
    settings.write_text(f'harness.claude-code.command = "{program}"\nharness.pi.command = "{program}"\n')
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(project)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", *author, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    source = Transcript("one", home, rng, cwd=str(project))
    with recorded("claude-code", "two", Lineage("claude-code", "one", "retry", path=str(source.path)), pytest.fail):
        transcripts = [source, Transcript("two", home, rng, cwd=str(project))]
    # A slash could begin a path outside the test's folder.
    keys = [key for key in table_keys() if key != "/"]
    route, sign = ROUTES[seed % len(ROUTES)]
    async with watching(home, size=rng.choice(SIZES[:3])) as app:
        await app.sees("Sessions 2")
        await app.sees("following")
        await app.press(*route)
        await app.sees(sign)
        await survives_bursts(app, 2, keys, transcripts, rng)


@pytest.fixture
def sample(tmp_path):
    return simulation_sample(tmp_path)


async def test_keys_wait_for_their_dialog_and_for_its_answer(sample):
    async with replaying(sample) as app:
        await app.is_on("Invoices")
        await app.press(":", "4", "enter", "enter", "escape", ":", "4", "enter", ".")
        await app.sees("#5 tool-call", "details")

        # The second f is no longer the dialog's.
        await app.press("F", "f", "f")
        await app.sees("only findings")
        await app.sees("following")


@pytest.fixture
def slow_session(home, monkeypatch):
    """Its one finding is at its end. As on a busy computer, its first rows are drawn long before that is read."""
    monkeypatch.setattr(follower, "SLICE_SECONDS", 0)
    monkeypatch.setattr(pacing, "_FIRST_PUBLISH_SECONDS", 0)
    claude = Claude()
    for number in range(2000):
        claude.prompt(f"Task {number}.").reply("Done")
    return claude.prompt("Build").shell("make", "no rule", 2).reply("Sorry").write(home)


@pytest.mark.parametrize("screen", [replaying, watching])
async def test_keys_wait_for_a_session_that_has_just_been_opened(screen, slow_session):
    async with screen(slow_session) as app:
        await app.sees("Task", "tree")
        await app.press("n")
        await app.is_on("no rule")


async def test_keys_typed_before_the_first_frame_act_on_the_whole_session(slow_session):
    settings = load_settings()
    app = Nanotui(settings, lambda: RecordedScreen(settings, session_in_file(slow_session)))
    app.inputs.put(key_event("n"))
    async with app.run_test(size=WIDE) as pilot:
        await Driver(pilot).is_on("no rule")


def test_an_enter_that_is_typed_before_the_app_has_started_counts(sample):
    with Terminal("replay", sample) as terminal:
        terminal.type(":4\r")
        terminal.sees("#4/")


async def test_keys_after_a_search_act_on_its_results(sample):
    async with replaying(sample) as app:
        await app.is_on("Invoices")
        await app.press("/", *"8,412x", "backspace", "enter", "n")
        await app.is_on("137 of 8,412")


async def test_keys_wait_for_a_dialog_that_takes_time_to_prepare(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    async with replaying(Claude().prompt("Go").reply("Done").write(home)) as app:
        await app.is_on("Go")
        await app.press("r", "y")
        assert "claude --resume" in app.app.clipboard


async def test_a_double_click_beside_the_palette_only_closes_it(sample):
    async with replaying(sample, NARROW) as app:
        await app.is_on("Invoices")
        app.send(key_event("ctrl+p"), *click_events(0, 8), *click_events(0, 8))
        await app.settled()

        assert "Find an action" not in app.text
        await app.is_on("Invoices")


async def test_a_dialog_that_comes_unasked_gets_only_the_keys_typed_after_it(sample):
    async with replaying(sample) as app:
        await app.is_on("Invoices")
        frame = app.app.screen
        for key in "]n":
            app.app.inputs.put(key_event(key))
        answer = frame.jobs.start(frame.ask(Choice("Allow?", [], [(1, Option("n", "No")), (2, Option("y", "Yes"))])))
        await app.sees("Allow?")
        await app.press("y")

        assert await answer == 2
