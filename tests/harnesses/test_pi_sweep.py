"""The worked example of docs/simulation.md. Run it with -s to see the sweep's output."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.harnesses.story import FIRST

HERE = Path(__file__).parent


@pytest.mark.parametrize("harness", ["pi"])
def test_a_sweep_finds_that_one_lost_line_makes_pi_forget_its_history(nanotui, two_turns, tmp_path):
    path, saved = Path(two_turns["path"]), tmp_path / "forgets.json"
    recorded = path.read_text()
    oracle = f"{shlex.quote(sys.executable)} -m tests.harnesses.pi_sweep_oracle {{}}"
    options = ["--faults", HERE / "pi_sweep_faults.toml", "--seeds", "1..12", "--emit", "native", "--save", saved]

    swept = nanotui("sweep", path, *options, "--exec", oracle, cwd=HERE.parents[1])
    print(swept.stdout)

    assert (swept.returncode, swept.stderr) == (1, "")
    assert "the model was not sent the first prompt" in swept.stdout
    assert "injections to 1:" in swept.stdout
    [injection] = json.loads(nanotui("simulate", "--scenario", saved, "--json").stdout)["injections"]
    faulted = nanotui("simulate", "--scenario", saved, "--emit", "native").stdout
    assert injection["kind"] == "drop"
    assert faulted.count("\n") == recorded.count("\n") - 1
    # The prompt is still in the file, so it is pi that lost it.
    assert FIRST in faulted
    assert path.read_text() == recorded
