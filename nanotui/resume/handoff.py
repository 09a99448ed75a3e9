"""A new session that is written from events: for another harness, or from a simulated history."""

from __future__ import annotations

import os
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path

from dialects import Facts, Normalizer, normalizers
from dialects.carrying import moved_turns, turns_from
from dialects.events import Json
from dialects.moving import Move
from dialects.writing import NewSession, Turn, Writer
from nanotui.catalog.lineage import Lineage
from nanotui.errors import UsageError
from nanotui.resume import checks, cutting
from nanotui.resume.account import Account
from nanotui.resume.branch import Branch, branch_up_to, with_other_results
from nanotui.resume.checks import ResumeWarning
from nanotui.resume.copies import SCRATCH, Copy, fork_of
from nanotui.resume.fitting import fit
from nanotui.runs.marker import now
from nanotui.session.findings import Finding
from nanotui.session.log import EventLog
from nanotui.session.session import Session, Snapshot
from nanotui.session.what_if import Injected, WhatIf
from nanotui.settings import Settings
from nanotui.sources.recognition import Address
from nanotui.sources.store import FileStore
from nanotui.text import one_line, plural

# The rest of the window is for the harness's own instructions and tools, and for the work to come.
_SHARE_OF_WINDOW = 0.5
_OUTAGES = ("usage-limit", "rate-limit", "auth", "overloaded")


@dataclass(frozen=True, slots=True)
class HandOff(Copy):
    """A copy that is written anew from the source's events, and not cut from its records."""

    # Names its harness and, in a database, its key.
    address: Address = field(kw_only=True)
    account: Account = field(kw_only=True)
    files_step: int = field(kw_only=True)

    @property
    def alters_history(self) -> bool:
        return True

    @property
    def is_what_if(self) -> bool:
        return self.account.seed is not None

    def step_for_files(self) -> int:
        return self.files_step

    def moved(self, move: Move) -> HandOff:
        assert isinstance(self.cut, NewSession)
        new_session = replace(self.cut, turns=moved_turns(self.cut.turns, move), move=move)
        fork = fork_of(self.address.normalizer, new_session)
        warnings = [warning for warning in self.warnings if warning.code != "folder"]
        return replace(self, cut=new_session, fork=fork, warnings=warnings)

    def notes(self) -> list[str]:
        return [*self.account.notes(), *Copy.notes(self)]

    def extent(self) -> str:
        return f"It ends at {self.ending}."

    def to_json(self) -> Json:
        return Copy.to_json(self) | {"handOff": self.account.to_json()}


def installed_targets(settings: Settings) -> list[Normalizer]:
    """The harnesses on this machine that a session can be handed to."""
    return [each for each in normalizers() if each.writer_module and settings.for_harness(each).executable()]


def outage_in(session: Snapshot) -> Finding | None:
    """The error that has ended the session, if it is one that another harness's provider need not have."""
    return next((each for each in session.findings if each.ends_session and each.reason in _OUTAGES), None)


def plan_hand_off(
    source: Session,
    title: str | None,
    target: Normalizer,
    settings: Settings,
    at: str | None,
    cwd: str | None,
    what_if: WhatIf | None,
) -> HandOff:
    """A session for `target` that ends at the event `at`, of the simulated history if there is one."""
    writer = _writer_of(target)
    log = source.log if what_if is None else what_if.log
    wanted = None if at is None else cutting.main_thread_offset(log, _surviving(at, source.log, log))
    branch = branch_up_to(log, None if wanted is None else with_other_results(log, wanted))
    turns = turns_from(branch.bodies(log))
    if not turns:
        raise UsageError("there is no prompt, reply or call to carry over up to that step")
    end = branch.offsets[-1]
    last = cutting.last_step(log, end)

    own_window = settings.for_harness(target).window
    window = own_window or writer.window
    room = int(window * _SHARE_OF_WINDOW)
    if target is source.normalizer and own_window is None:
        # Its model has held that much already, and less would make it another experiment.
        room = max(room, log.tally.context_at(end) or 0)
        window = max(window, room)
    faults = [] if what_if is None else _faults_seen(what_if, branch, at)
    fitted = fit(turns, room)
    account = Account(source.normalizer.harness, target.harness, window, fitted, log, branch, turns, what_if, faults)

    warnings = []
    if what_if is not None and not faults:
        message = f"Seed {what_if.seed} injects nothing into what the agent will see, so this is a plain retry."
        warnings.append(ResumeWarning("no-fault", message))
    folder = cwd or source.facts.cwd
    if folder is None or not checks.is_folder(folder):
        warnings.append(_about_lost_folder(folder))
        folder = os.getcwd()
    # A harness files its sessions under the folder's real path.
    facts = Facts(source.facts.session_id, os.path.realpath(folder), one_line(title or "", 200))
    new_session = _new_session(turns, facts, target)
    fork = fork_of(target, new_session)
    prompts_kept = sum(log.kinds[offset] == "user" for offset in branch.offsets)
    return HandOff(
        ends_at=log.ids[last],
        ending=cutting.described(log, log[last], source.facts.cwd),
        ends_in_call=log.kinds[last] == "tool-call",
        exact=at is None or (wanted == last and log.ids[last] == at),
        prompts_kept=prompts_kept,
        prompts_in_all=max(prompts_kept, len(log.live_prompts())),
        files_changed=log.files_changed(end + 1, len(log)),
        repairs=[],
        still_refused=[],
        whole=at is None,
        lineage=_lineage(source, log, last, _label(source, what_if, faults)),
        cut=new_session,
        fork=fork,
        address=Address(target, fork.facts.path or fork.root, (fork.facts.session_id or "") if fork.prepare else ""),
        session=source,
        account=account,
        files_step=_files_step(source.log, log, branch),
        warnings=warnings,
    )


def _writer_of(target: Normalizer) -> Writer:
    if target.writer is None or not checks.homes_of(target):
        others = ", ".join(each.harness for each in normalizers() if each.writer_module)
        raise UsageError(f"nanotui cannot write a session for {target.harness}; name one with --to: {others}")
    return target.writer


def _surviving(event_id: str, recorded: EventLog, log: EventLog) -> str:
    """For an event that a simulation has dropped, the last one before it that is left."""
    offset = recorded.offset_of(event_id)
    if offset is None or event_id in log.ids:
        return event_id
    left = set(log.ids)
    return next((earlier for earlier in reversed(recorded.ids[:offset]) if earlier in left), event_id)


def _files_step(recorded: EventLog, log: EventLog, branch: Branch) -> int:
    """The recording's step at the branch's end. If a call of that step is made to fail, its work must not be there."""
    offsets = {event_id: offset for offset, event_id in enumerate(recorded.ids)}
    step = None
    for offset in reversed(branch.offsets):
        original = offsets.get(log.ids[offset])
        if original is None:
            continue
        if step is None:
            step = original
        if log.kinds[offset] in ("user", "assistant", "tool-call"):
            break
        if log.kinds[offset] == "tool-result" and log.failed(offset) and not recorded.failed(original):
            step = original - 1
    return step or 0


def _new_session(turns: list[Turn], facts: Facts, target: Normalizer) -> NewSession:
    return NewSession(
        turns=turns,
        facts=facts,
        new_id=str(uuid.uuid4()),
        now=now(),
        folders=checks.homes_of(target),
        home=Path.home(),
        environment=os.environ,
        store=FileStore(),
        scratch=SCRATCH,
    )


def _about_lost_folder(recorded: str | None) -> ResumeWarning:
    lack = "The transcript names no folder" if recorded is None else f"The folder {one_line(recorded, 500)} is gone"
    return ResumeWarning("folder", f"{lack}, so it would start in the current one.", choice="cwd")


def _faults_seen(what_if: WhatIf, branch: Branch, at: str | None) -> list[Injected]:
    """A dropped event has the position of the next one, which is past the branch if the branch ends at the drop."""
    seen = set(branch.seen)
    if at is None or at not in what_if.log.ids:
        seen.add(branch.offsets[-1] + 1)
    return [fault for fault in what_if.faults if fault.position in seen]


def _label(source: Session, what_if: WhatIf | None, faults: list[Injected]) -> str:
    if what_if is None:
        return f"hand-off from {source.normalizer.harness}"
    label = f"what if, seed {what_if.seed}"
    if faults:
        label += f": {faults[-1].name}"
    if len(faults) > 1:
        label += f" and {plural(len(faults) - 1, 'other')}"
    return label


def _lineage(source: Session, log: EventLog, last: int, label: str) -> Lineage:
    """An event that only faulted lines give is not in the recording."""
    offset = source.log.offset_of(log.ids[last])
    if offset is None:
        return cutting.lineage_at(source, 0, label)._replace(event_id=None, number=None)
    return cutting.lineage_at(source, offset, label)
