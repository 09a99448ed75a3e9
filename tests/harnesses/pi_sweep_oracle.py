"""Resumes a transcript in the real pi, and fails if pi goes on without the session's first prompt."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.harnesses.real import RealHarness
from tests.harnesses.story import FIRST, THIRD


def main(transcript):
    with tempfile.TemporaryDirectory() as home, RealHarness("pi", Path(home)) as pi:
        resumed = subprocess.run(
            ["pi", "--session", transcript, "-p", THIRD],
            cwd=pi.project,
            env=pi.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        # A refusal is no silent loss.
        if resumed.returncode == 0 and FIRST not in pi.history():
            sys.exit("pi exited with 0, but the model was not sent the first prompt")


if __name__ == "__main__":
    main(sys.argv[1])
