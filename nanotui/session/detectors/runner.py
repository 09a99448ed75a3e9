"""Running the detectors on one thread."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from dialects.changes import Flaw, Revision
from dialects.events import BODY_TYPES, Event
from nanotui.session.detectors.base import DETECTORS, Detected, Detector, Withdrawal
from nanotui.session.finding_list import FindingList
from nanotui.session.findings import Finding
from nanotui.session.threads import ThreadState

_Listener = Callable[[Event, ThreadState], Detected]


class ThreadDetectors:
    """One instance of each detector, for one thread. What they find goes into the session's list."""

    def __init__(self, thread: ThreadState, findings: FindingList, abandoned: set[int]) -> None:
        self._thread = thread
        self._findings = findings
        self._abandoned = abandoned
        self._detectors = [detector_class() for detector_class in DETECTORS]
        self._listeners: dict[type, list[_Listener]] = {body_type: [] for body_type in BODY_TYPES.values()}
        for detector in self._detectors:
            for body_type in detector.listens_to:
                self._listeners[body_type].append(detector.on_event)

    def on_event(self, event: Event) -> None:
        for listener in self._listeners[type(event.body)]:
            if detected := listener(event, self._thread):
                self._take_all(detected)

    def on_silence(self, event: Event, seconds: float) -> None:
        for detector in self._having("on_silence"):
            self._take_all(detector.on_silence(event, seconds, self._thread))

    def on_revised_result(self, event: Event) -> None:
        for detector in self._having("on_revised_result"):
            self._take_all(detector.on_revised_result(event, self._thread))

    def on_revision(self, revision: Revision) -> None:
        for detector in self._having("on_revision"):
            self._take_all(detector.on_revision(revision, self._thread))

    def on_flaw(self, flaw: Flaw) -> None:
        for detector in self._having("on_flaw"):
            self._take_all(detector.on_flaw(flaw, self._thread))

    def at_end(self, *, live: bool) -> Iterator[Finding]:
        for detector in self._having("at_end"):
            yield from map(self._with_branch, detector.at_end(self._thread, live=live))

    def _having(self, method: str) -> list[Detector]:
        return [self._detectors[index] for index in _overriders(method)]

    def _take_all(self, detected: Detected) -> None:
        for item in detected:
            self._take(item)

    def _take(self, item: Finding | Withdrawal) -> None:
        if isinstance(item, Withdrawal):
            self._findings.withdraw(item.key)
            return
        is_new = item.key not in self._findings
        self._findings.put(self._with_branch(item))
        if is_new:
            for detector in self._having("on_finding"):
                self._take_all(detector.on_finding(item, self._thread))

    def _with_branch(self, finding: Finding) -> Finding:
        if finding.position in self._abandoned:
            return replace(finding, abandoned=True)
        return finding


@cache
def _overriders(method: str) -> list[int]:
    """The places in `DETECTORS` of those that have their own version of a method."""
    default = getattr(Detector, method)
    return [index for index, detector in enumerate(DETECTORS) if getattr(detector, method) is not default]
