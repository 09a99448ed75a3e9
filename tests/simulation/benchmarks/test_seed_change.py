"""What a new seed costs, findings included. Run with -s to see the figures."""

import gc
import time

import pytest

from nanotui.simulation.presets import PRESETS
from nanotui.simulation.simulator import Simulator
from nanotui.simulation.tables import load_table
from tests.claude import Claude
from tests.support import load

EVENTS_PER_TURN = 20


@pytest.fixture(autouse=True)
def collector_as_the_command_sets_it():
    before = gc.get_threshold()
    gc.set_threshold(50_000, 20, 100)
    yield
    gc.set_threshold(*before)


def session_of(events, home):
    claude = Claude(f"session-{events}")
    for turn in range(events // EVENTS_PER_TURN):
        claude.prompt("Go on")
        for step in range(5):
            claude.shell(f"make part-{turn}-{step}", "x" * 300, exit_code=int(step == 3))
        claude.reply("Done")
    return claude.write(home)


def median_seconds(action):
    times = []
    for number in range(9):
        began = time.process_time()
        action(number)
        times.append(time.process_time() - began)
    return sorted(times)[4]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_seed_costs_about_one_reading_at_most_and_grows_linearly(home, preset):
    small, large = session_of(10_000, home), session_of(40_000, home)
    reading = median_seconds(lambda _: load(small))
    short, long = (median_seconds(Simulator(load(path), load_table(preset)).set_seed) for path in (small, large))
    print(f"\n{preset}: {short * 1000:.0f} ms, {short / reading:.2f} of a reading; ×{long / short:.1f} for ×4 events")

    rereads = PRESETS[preset][0].point == "record"
    assert short / reading < (2 if rereads else 0.7)
    assert long / short < 7
