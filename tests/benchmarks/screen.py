"""The app on a pseudo-terminal, timed from outside by the bytes that it writes."""

import random
import re
import sys
import time
from pathlib import Path
from statistics import median

import orjson

from nanotui.ui.parts import ViewPanel
from nanotui.ui.screens.recorded import RecordedScreen
from tests.benchmarks.measuring import Figure, make_old, percentile
from tests.claude import Claude
from tests.support import append, jsonl
from tests.terminal import NANOTUI, RawTerminal

_EMPTY_APP = (
    sys.executable,
    "-c",
    "from textual.app import App\nfrom textual.widgets import Static\n"
    "class Empty(App):\n    def compose(self): yield Static('ready')\nEmpty().run()",
)
# The timeline's "#12/340" or, in a subagent, "#c41f9a.3". In the details' title a word follows the number.
_POSITION = re.compile(rb" #(\d+/\d+|\w+\.\d+) (?![a-z])")
# The verdict takes the header's place only once the whole session is read.
LOADED = "✓ done"
_LAST_REPLY = "NothingElse"
_IDLE_SECONDS = 20


class App(RawTerminal):
    """A program on a terminal of 160 by 50, with the means to time what it paints."""

    def __init__(self, *args, **options):
        self.began = time.perf_counter()
        super().__init__(*args, size=(160, 50), **options)
        self._position = None

    def seconds_until(self, text, since=None):
        """Until `text` is painted, in the bytes since the last call."""
        began = since or time.perf_counter()
        self.until(lambda: text.encode() in self.output, patience=600)
        took = time.perf_counter() - began
        del self.output[: self.output.rindex(text.encode()) + 1]
        return took

    def key_to_paint(self, key):
        """Milliseconds until a frame shows the playhead somewhere else."""

        def position():
            return (_POSITION.findall(self.output[-30_000:]) or [self._position])[-1]

        self._position, began = position(), time.perf_counter()
        self.type(key)
        self.until(lambda: position() != self._position)
        return (time.perf_counter() - began) * 1000

    def stepping(self, until):
        """The times of keys at a typist's pace. Most of them scroll, which repaints the whole tree."""
        # The start of a session that is still loading has few rows at first.
        self.type("g")
        self.read_for(0.3)
        self.type("j" * 60)
        self.read_for(0.3)
        times = []
        while not until(times):
            times.append(self.key_to_paint("."))
            self.read_for(random.uniform(0.02, 0.1))
        return times

    def turning(self, view_key, turns):
        """The times of going from turn to turn in one view, once that has had a moment to open."""
        self.type(view_key)
        self.read_for(1)
        times = []
        for _ in range(turns):
            times.append(self.key_to_paint("]"))
            self.read_for(random.uniform(0.02, 0.1))
        return times

    @property
    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1000

    def busy_percent(self, seconds):
        before = sum(self.process.cpu_times()[:2])
        self.read_for(seconds)
        return (sum(self.process.cpu_times()[:2]) - before) / seconds * 100


def continuing(path):
    """A writer whose records follow the last one in `path`."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 500_000, 0))
        last = orjson.loads(file.read().splitlines()[-1])
    claude = Claude(last["sessionId"], last["cwd"])
    claude.tip = last["uuid"]
    return claude


def _against_empty_app(bench, name, limit, text, *arguments, workload=None, rounds):
    """The time from nanotui's start until it paints `text`, in units of an empty app's start."""

    def seconds_until(text, command):
        with App(command=command, env=bench.environment(workload)) as app:
            return app.seconds_until(text, since=app.began)

    empty, ours = bench.medians(
        lambda: seconds_until("ready", _EMPTY_APP),
        lambda: seconds_until(text, [*NANOTUI, *arguments]),
        rounds=rounds,
    )
    beside = f"{ours * 1000:.0f} ms; empty {empty * 1000:.0f} ms"
    return Figure(name, ours / empty, "× an empty Textual app", limit, beside)


def first_rows(bench):
    yield _against_empty_app(bench, "First rows of MANY, no cache", 2, "needle", workload="MANY", rounds=11)


def end_of_one(bench):
    path = bench.copy_of("ONE")
    # The last reply must be told from all the others.
    append(path, jsonl(continuing(path).prompt("Anything else?").reply(_LAST_REPLY).records))
    make_old(path)
    yield _against_empty_app(bench, "The end of ONE on screen, no cache", 3, _LAST_REPLY, "watch", path, rounds=7)


def _append_to_screen(app, path, line_of):
    times = []
    for number in range(60):
        app.read_for(random.uniform(0.1, 0.2))
        line = line_of(mark := f"appended{number:04}")
        began = time.perf_counter()
        append(path, line)
        times.append(app.seconds_until(mark, since=began) * 1000)
    return median(times)


def one_open(bench):
    path = bench.copy_of("ONE")
    with App("watch", path.parent, env=bench.environment()) as app:
        app.seconds_until("loading")
        loading = app.stepping(until=lambda _: LOADED.encode() in app.output)
        loaded_after = time.perf_counter() - app.began
        resting = app.stepping(until=lambda times: len(times) == 200)
        app.type("f")
        claude = continuing(path)
        ours = _append_to_screen(app, path, lambda mark: jsonl(claude.reply(mark).records[-1:]))
        peak = app.peak_megabytes
        # An open turn is the costlier case: the session counts as running, and its clock is shown.
        append(path, jsonl(claude.prompt("StillThere").records[-1:]))
        app.seconds_until("StillThere")
        app.read_for(1)
        idle_percent = app.busy_percent(_IDLE_SECONDS)
    beside = ""
    if toolong := bench.peer("tl"):
        with App(path, command=[toolong], env=bench.environment()) as app:
            app.seconds_until("TAIL")
            app.read_for(10)
            theirs = _append_to_screen(app, path, lambda mark: f"{mark}\n".encode())
            beside = f"toolong {theirs:.0f} ms, on raw lines"
    yield Figure("Append to screen, ONE open, median", ours, "ms", 60, beside)
    yield _keys("Key to paint, ONE open, p95", resting)
    yield _keys("Key to paint, ONE loading, p95", loading, f"; loaded in {loaded_after:.1f} s")
    yield Figure("Peak memory, ONE open", peak, "MB", 160)
    yield Figure("Idle CPU, ONE open and just grown", idle_percent, "%", 3)


def views(bench):
    """Each view, on the key that changes most of it: the one that goes to the next turn."""
    shortcuts = [part.shortcut for part in RecordedScreen.PARTS if issubclass(part, ViewPanel)]
    with App("replay", bench.transcript("ONE"), env=bench.environment()) as app:
        app.seconds_until("loading")
        app.read_for(2)
        for shortcut in shortcuts:
            times = app.turning(shortcut.keys, 40)
            remark = "; but it had loaded by then" if LOADED.encode() in app.output else ""
            yield _keys(f"Key to paint, {shortcut.label}, ONE loading, p95", times, remark)
        app.seconds_until(LOADED)
        for shortcut in shortcuts:
            yield _keys(f"Key to paint, {shortcut.label}, ONE open, p95", app.turning(shortcut.keys, 100))
        yield Figure("Peak memory, ONE open, after every view", app.peak_megabytes, "MB")


def _keys(name, times, remark="", limit=30):
    return Figure(name, percentile(times, 0.95), "ms", limit, f"median {median(times):.0f} ms of {len(times)}{remark}")


def idle(bench):
    with App(env=bench.environment("MANY")) as app:
        app.seconds_until("Sessions 2,000")
        app.read_for(5)
        yield Figure("Idle CPU, MANY watched", app.busy_percent(2 * _IDLE_SECONDS), "%", 3)
        began = time.perf_counter()
        app.type("q")
        app.until(lambda: app.process.poll() is not None)
        yield Figure("Quitting, MANY watched", (time.perf_counter() - began) * 1000, "ms", 1000)


def tenfold_open(bench):
    with App("watch", bench.transcript("ONE×10"), env=bench.environment()) as app:
        app.seconds_until("loading")
        loading = app.stepping(until=lambda _: LOADED.encode() in app.output)
        loaded = f"; loaded in {time.perf_counter() - app.began:.0f} s"
        yield _keys("Key to paint, ONE×10 loading, p95", loading, loaded, limit=100)
        yield Figure("Peak memory, ONE×10 open", app.peak_megabytes, "MB", 1600)
    with App(env=bench.environment("MANY×10")) as app:
        yield Figure("First rows of MANY×10", app.seconds_until("needle", since=app.began) * 1000, "ms")
        app.seconds_until(LOADED)
        app.type("g")
        app.read_for(0.3)
        times = []
        while b"Sessions 20,000" not in app.output:
            times.append(app.key_to_paint(",."[len(times) % 2 == 0]))
            app.read_for(0.1)
        listed = f"; listed in {time.perf_counter() - app.began:.0f} s"
        yield _keys("Key to paint, MANY×10 loading, p95", times, listed, limit=100)
