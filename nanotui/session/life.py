"""Gathering the evidence that a session is alive."""

from __future__ import annotations

import os
import time
from functools import cached_property, lru_cache
from pathlib import Path

from dialects import Facts, Normalizer, NormalizerDialectError
from dialects.events import Json
from dialects.live import LiveRules
from dialects.resuming import HeldLock, ProcessRecord, SignOfLife
from nanotui.runs.marker import Marker
from nanotui.runs.reports import live_sessions
from nanotui.session.observing import observe
from nanotui.session.ties import Claim, Neighbourhood, Sought, Tie
from nanotui.session.verdict import GROWTH_SECONDS, Ending, Life
from nanotui.sources.bugs import DialectBug, dialect_code
from nanotui.sources.discovery import folders_of
from nanotui.sources.instances import Instance, instances_of
from nanotui.sources.processes import Process, ProcessTable, read_process
from nanotui.sources.signs import Locks, writer_of
from nanotui.sources.store import FileStore, Stamp, stamp

# The same, once the harness's own lock or note shows that its process is gone.
_GROWTH_SECONDS_WHEN_GONE = 3.0
# A file that was written more recently than this may be written again without a change to its stamp.
_SETTLED_SECONDS = 2.0
_NO_EVENTS = Ending("done", "nothing has been asked")


class _StillStore(FileStore):
    """Thousands of sessions ask for the same few notes, and every look asks for the same old files."""

    def __init__(self) -> None:
        super().__init__()
        self._children: dict[Path, list[Path]] = {}
        self._documents: dict[Path, Json | None] = {}

    def children(self, folder: Path) -> list[Path]:
        if folder not in self._children:
            self._children[folder] = super().children(folder)
        return self._children[folder]

    def document(self, path: Path) -> Json | None:
        if path not in self._documents:
            seen = stamp(path)
            is_settled = seen is not None and seen[2] / 1e9 < time.time() - _SETTLED_SECONDS
            self._documents[path] = _settled_document(path, seen) if is_settled else super().document(path)
        return self._documents[path]


@lru_cache(maxsize=1024)
def _settled_document(path: Path, seen: Stamp) -> Json | None:
    return FileStore().document(path)


class LifeProbe:
    """One look at the system, for any number of sessions. Make a new one to look again.

    What another probe has learnt from tmux or the process table within the last `max_age` seconds is used again.
    """

    def __init__(self, max_age: float = 0) -> None:
        self._not_before = time.time() - max_age
        self._locks = Locks()
        self._store = _StillStore()
        self._resumed = live_sessions()
        self._instances: dict[str, list[Instance]] = {}
        self._neighbourhoods: dict[tuple[str, str | None, tuple[Instance, ...]], Neighbourhood] = {}

    def life(
        self,
        normalizer: Normalizer,
        facts: Facts,
        grew_at: float | None = None,
        ending: Ending = _NO_EVENTS,
        title: str | None = None,
    ) -> Life | None:
        """`grew_at` is when the session was last seen to grow, on the monotonic clock."""
        try:
            with dialect_code(normalizer):
                signs = list(normalizer.signs_of_life(facts, self._store))
                life = self._by_process(normalizer, facts, signs, Sought(facts.session_id or "", title, ending))
        except OSError:
            # A side file or a database cannot be read just now. Growth still shows life.
            return _by_growth(grew_at, [])
        except (DialectBug, NormalizerDialectError) as bug:
            life = _by_growth(grew_at, []) or Life(str(bug), process=False, state="idle")
            return life._replace(problem=f"cannot tell whether it is live: {bug}")
        if life is None or (life.is_guess and life.state == "idle"):
            return _by_growth(grew_at, signs) or life
        return life

    def _by_process(self, normalizer: Normalizer, facts: Facts, signs: list[SignOfLife], sought: Sought) -> Life | None:
        for sign in signs:
            if isinstance(sign, HeldLock):
                life = self._by_lock(normalizer, facts, sign, sought)
            else:
                life = self._by_note(normalizer, facts, sign, sought.ending)
            if life is not None:
                return life
        marker = self._marker_of(normalizer, facts)
        if marker is not None:
            return self._by_marker(normalizer, facts, marker, sought)
        # A harness that leaves a sign has no session open without one.
        return None if signs else self._by_tie(normalizer, facts, sought)

    def _by_note(self, normalizer: Normalizer, facts: Facts, note: ProcessRecord, ending: Ending) -> Life | None:
        process = writer_of(note)
        if process is None:
            return None
        instance = self._instance(normalizer, process)
        # A note that was copied with its session still names the original's process.
        if facts.path and not instance.keeps(os.path.realpath(facts.path)) and instance.is_known_program():
            return None
        life = self._observe(normalizer, instance, ending)
        if note.state is None:
            return life
        return life._replace(state=note.state, waiting_for=note.waiting_for, asks=note.asks)

    def _by_lock(self, normalizer: Normalizer, facts: Facts, lock: HeldLock, sought: Sought) -> Life | None:
        pid = self._holder(normalizer, lock)
        if pid is None:
            return None
        evidence = "its process holds the session's lock"
        process = read_process(pid) if pid > 0 else None
        if process is None:
            return Life(evidence)
        holder = self._instance(normalizer, process)
        if not holder.is_server:
            return self._observe(normalizer, holder, sought.ending)
        tie = self._tie(normalizer, facts, sought._replace(is_open=True))
        if tie.instance is None:
            return Life("the harness's server holds the session's lock", process=False, is_guess=True)
        return self._observe(normalizer, tie.instance, sought.ending, worker=holder)

    def _holder(self, normalizer: Normalizer, lock: HeldLock) -> int | None:
        if self._locks.are_visible:
            return self._locks.holder(lock)
        if not lock.path.exists():
            return None
        # Without /proc, the nearest thing to be seen is that a process of the harness has the file open.
        path = os.path.realpath(lock.path)
        processes = (instance.process for instance in self._instances_of(normalizer))
        return next((process.pid for process in processes if path in process.open_files()), None)

    def _marker_of(self, normalizer: Normalizer, facts: Facts) -> Marker | None:
        marker = self._resumed.get((normalizer.harness, facts.session_id or ""))
        if marker is None or marker.session is None or marker.session.path is None or facts.path is None:
            return marker
        # A resumed session may move on to another file, but only within the harness's own folders.
        places = [Path(marker.session.path), *folders_of(normalizer)]
        path = Path(os.path.realpath(facts.path))
        return marker if any(path.is_relative_to(os.path.realpath(place)) for place in places) else None

    def _by_marker(self, normalizer: Normalizer, facts: Facts, marker: Marker, sought: Sought) -> Life | None:
        evidence = f"nanotui resumed it in process {marker.pid}"
        for instance in self._instances_of(normalizer):
            # The run has either started the harness or turned into it.
            if marker.pid not in (instance.launcher.pid, instance.launcher.parent) or instance.is_server:
                continue
            sought = sought._replace(resumed_by=instance)
            if instance in self._candidates(normalizer, facts, sought):
                # It may have gone on to a new session since.
                return self._by_tie(normalizer, facts, sought)
            return self._observe(normalizer, instance, sought.ending)._replace(evidence=evidence)
        process = read_process(marker.pid)
        view = self._instance(normalizer, process).view if process else None
        return Life(evidence, pid=marker.pid, pane=view.pane if view else None)

    def _by_tie(self, normalizer: Normalizer, facts: Facts, sought: Sought) -> Life | None:
        tie = self._tie(normalizer, facts, sought)
        if tie.instance is not None:
            return self._observe(normalizer, tie.instance, sought.ending)
        if tie.claim is Claim.NONE:
            return None
        evidence = f"a process of {normalizer.harness} in its folder may have it open"
        return Life(evidence, process=False, is_guess=True, state="idle" if tie.claim is Claim.FAINT else None)

    def _tie(self, normalizer: Normalizer, facts: Facts, sought: Sought) -> Tie:
        rules = normalizer.live_rules
        instances = self._candidates(normalizer, facts, sought)
        if not (instances and rules and rules.beginnings):
            return Tie(Claim.NONE)
        told = {instance: self._sessions_of_commands(rules, instance) for instance in instances}
        for instance in instances:
            if facts.session_id in told[instance]:
                return Tie(Claim.SURE, instance)
        key = (normalizer.harness, facts.cwd, tuple(instances))
        # With a lock, the dialect may tell of the session only when asked about that very one.
        if key not in self._neighbourhoods or sought.is_open:
            since = min(instance.started for instance in instances)
            self._neighbourhoods[key] = Neighbourhood(rules, instances, rules.beginnings(facts, self._store, since))
        return self._neighbourhoods[key].tie(sought, [instance for instance in instances if not told[instance]])

    def _candidates(self, normalizer: Normalizer, facts: Facts, sought: Sought) -> list[Instance]:
        """The instances that write where the transcript lies, and work in its folder or were started on it."""
        rules = normalizer.live_rules
        if not (rules and rules.beginnings and facts.path and facts.session_id) or facts.stream:
            return []
        instances = self._instances_of(normalizer)
        cwd = _real_folder(facts.cwd) if instances else None
        nearby = (each for each in instances if (cwd and each.process.cwd == cwd) or sought.was_opened_by(each))
        screens = [instance for instance in nearby if not instance.is_server]
        path = os.path.realpath(facts.path) if screens else ""
        return [instance for instance in screens if instance.keeps(path)]

    def _sessions_of_commands(self, rules: LiveRules, instance: Instance) -> set[str]:
        """The sessions that an instance's running commands say they belong to."""
        variable = rules.session_variable
        if variable is None:
            return set()
        commands = self._table.children(instance.process.pid)
        told = {command.environment[variable] for command in commands if variable in command.environment}
        # An instance that another session's command has started passes that session's id on.
        return told - {instance.process.environment.get(variable)}

    def _observe(
        self, normalizer: Normalizer, instance: Instance, ending: Ending, worker: Instance | None = None
    ) -> Life:
        return observe(normalizer.live_rules, instance, worker or instance, ending, lambda: self._table)

    def _instance(self, normalizer: Normalizer, process: Process) -> Instance:
        return Instance(normalizer, process, process, self._not_before)

    def _instances_of(self, normalizer: Normalizer) -> list[Instance]:
        if normalizer.harness not in self._instances:
            rules = normalizer.live_rules
            found = instances_of(normalizer, rules, self._table, self._not_before) if rules else []
            self._instances[normalizer.harness] = found
        return self._instances[normalizer.harness]

    @cached_property
    def _table(self) -> ProcessTable:
        return ProcessTable.since(self._not_before)


def _by_growth(grew_at: float | None, signs: list[SignOfLife]) -> Life | None:
    if grew_at is None:
        return None
    is_gone = any(sign.path.exists() for sign in signs)
    is_recent = time.monotonic() - grew_at < (_GROWTH_SECONDS_WHEN_GONE if is_gone else GROWTH_SECONDS)
    return Life("its transcript is growing", process=False) if is_recent else None


@lru_cache(maxsize=1024)
def _real_folder(cwd: str | None) -> str | None:
    try:
        return os.path.realpath(cwd) if cwd and os.path.isabs(cwd) else None
    except ValueError:
        # A transcript may name anything, such as a path with a NUL in it.
        return None
