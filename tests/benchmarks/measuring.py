"""What every benchmark needs: the workloads, an empty home, a timed process and a row of the report."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

FLOOR = (
    sys.executable,
    "-c",
    "import orjson, pathlib, sys\n"
    "for path in pathlib.Path(sys.argv[1]).rglob('*.jsonl'):\n"
    "    for line in open(path, 'rb', buffering=1 << 20): orjson.loads(line)",
)
# A process's peak memory starts at its parent's, so the parent has to be a small one.
_METER = (
    sys.executable,
    "-c",
    "import os, sys, time\n"
    "began = time.perf_counter()\n"
    "_, ending, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)\n"
    "print(time.perf_counter() - began, usage.ru_maxrss, file=sys.stderr)\n"
    "sys.exit(os.waitstatus_to_exitcode(ending))",
)
_WORKLOADS = {"ONE": (1, 10_000), "MANY": (2_000, 10), "ONE×10": (1, 100_000), "MANY×10": (20_000, 10)}


class Figure(NamedTuple):
    """`value` must not exceed `limit`."""

    name: str
    value: float
    unit: str
    limit: float | None = None
    beside: str = ""

    @property
    def missed(self):
        return self.limit is not None and self.value > self.limit


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


@dataclass
class Bench:
    """`data` keeps the workloads from one run to the next, and `scratch` does not."""

    generator: Path
    data: Path
    scratch: Path
    peers: Path | None

    def workload(self, name):
        """A home folder that holds nothing but the sessions."""
        home = self.data / name
        if not home.exists():
            sessions, turns = _WORKLOADS[name]
            draft = tempfile.mkdtemp(dir=self.data)
            arguments = [f"--sessions={sessions}", f"--turns={turns}"]
            subprocess.run([sys.executable, self.generator, draft, *arguments], check=True, capture_output=True)
            os.rename(draft, home)
        # A file that was written just now is looked at more often.
        for path in home.rglob("*.jsonl"):
            if path.stat().st_mtime > time.time() - 86_400:
                os.utime(path, (time.time() - 2 * 86_400,) * 2)
        return home

    def transcript(self, name):
        return next(self.workload(name).rglob("*.jsonl"))

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def copy_of(self, name):
        return Path(shutil.copy(self.transcript(name), self.folder()))

    def environment(self, sessions=None):
        """With a new home, and so with no cache. Its harness folder leads to `sessions`."""
        home = self.folder()
        if sessions is not None:
            (home / ".claude").symlink_to(sessions / ".claude")
        return {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "COLORTERM": "truecolor"}

    def peer(self, program):
        return None if self.peers is None else self.peers / program


def run(command, env, *, memory_cap=None, status=0):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (memory_cap, memory_cap))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    done = subprocess.run([*_METER, *command], env=env, capture_output=True, preexec_fn=memory_cap and cap)
    assert done.returncode == status, f"{command} ended with {done.returncode}: {done.stderr}"
    seconds, kilobytes = done.stderr.split()[-2:]
    return Cost(float(seconds), int(kilobytes) / 1000, done.stdout)


def medians(*measures, rounds=7):
    """They take turns, so that a busy moment weighs on all alike."""
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [median(column) for column in zip(*samples, strict=True)]


def percentile(samples, share):
    return sorted(samples)[min(int(len(samples) * share), len(samples) - 1)]
