"""What a detector is, and the list of them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import ClassVar, NamedTuple, TypeVar

from dialects.changes import Flaw, Revision
from dialects.events import Body, Event
from nanotui.session.findings import Finding
from nanotui.session.threads import ThreadState


class Withdrawal(NamedTuple):
    """Takes back the finding with this key, if there is one."""

    key: Hashable


Detected = Iterable[Finding | Withdrawal]


class Detector:
    """Looks for one kind of finding. Each thread has an instance of its own, so attributes are that thread's state.

    Yielding a finding again, with the same event and code, replaces the earlier one.
    """

    # The types of event that `on_event` is given.
    listens_to: ClassVar[tuple[type[Body], ...]] = ()

    def on_event(self, event: Event, thread: ThreadState) -> Detected:
        return ()

    def on_silence(self, event: Event, seconds: float, thread: ThreadState) -> Detected:
        """The thread has shown no activity for `seconds` before `event`, which is a minute or more."""
        return ()

    def on_revised_result(self, event: Event, thread: ThreadState) -> Detected:
        """A later record has changed a result, as when a background command ends. `thread.answered` is its call."""
        return ()

    def on_revision(self, revision: Revision, thread: ThreadState) -> Detected:
        """A later record has changed an event that is neither a call nor a result."""
        return ()

    def on_flaw(self, flaw: Flaw, thread: ThreadState) -> Detected:
        """The reader or the linker has met damage."""
        return ()

    def on_finding(self, finding: Finding, thread: ThreadState) -> Detected:
        """Any detector has reported a new finding in this thread."""
        return ()

    def at_end(self, thread: ThreadState, *, live: bool) -> Iterable[Finding]:
        """Findings that hold only if nothing more is written. Asked again and again, so it must change no state."""
        return ()


DETECTORS: list[type[Detector]] = []

_DetectorClass = TypeVar("_DetectorClass", bound=type[Detector])


def detector(cls: _DetectorClass) -> _DetectorClass:
    """Adds a class to `DETECTORS`."""
    DETECTORS.append(cls)
    return cls
