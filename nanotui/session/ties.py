"""Which instance of a harness has a session open, where no lock or note says so. docs/live.md has the rules."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from dialects.live import Beginning, LiveRules
from nanotui.session.verdict import Ending
from nanotui.sources.instances import Instance
from nanotui.sources.signs import STARTUP_SECONDS

# So many letters of a text are looked for. More would often be cut off, or wrapped around a side panel.
_EXCERPT_LETTERS = 24
# With fewer letters than these, a prompt or a reply could be any session's.
_TELLING_PROMPT = 8
_TELLING_REPLY = 60
# A screen is captured again once this time has passed, or the session has moved on and had the time to be drawn.
_CAPTURE_SECONDS = 10.0
_DRAWING_SECONDS = 2.0
_NOT_LETTERS = re.compile(r"[\W_]+")


class Claim(IntEnum):
    """How good an instance's claim to a session is."""

    NONE = 0
    # It may have the session open, but nothing suggests that it works on it.
    FAINT = 1
    GUESS = 2
    SURE = 3


class Tie(NamedTuple):
    """`instance` is given only if the claim is sure."""

    claim: Claim
    instance: Instance | None = None


class _Sight(IntEnum):
    """What an instance's pane shows of a session."""

    ABSENT = 0
    # There is no screen to look at, or nothing to look for.
    UNKNOWN = 1
    # Words that another session could have too.
    LIKELY = 2
    CLEAR = 3
    # Its id, or a title that it alone has.
    NAMED = 4


class Sought(NamedTuple):
    """The session for which an instance is sought."""

    session_id: str
    title: str | None
    ending: Ending
    # True if a lock shows that some instance has it.
    is_open: bool = False
    # The instance that a run marker leads to.
    resumed_by: Instance | None = None

    def was_opened_by(self, instance: Instance) -> bool:
        """Whether the instance was started on this session."""
        return instance is self.resumed_by or instance.names(self.session_id)


class Neighbourhood:
    """The instances of one harness that work in one folder, and the sessions that have begun there in their time."""

    def __init__(self, rules: LiveRules, instances: list[Instance], beginnings: Iterable[Beginning]) -> None:
        self._rules = rules
        self._instances = sorted(instances, key=lambda instance: instance.started)
        self._beginnings = {beginning.session_id: beginning for beginning in beginnings}
        # By time alone, a session belongs to the last instance that started before it.
        self._begun_by: dict[Instance, list[str]] = {instance: [] for instance in instances}
        for beginning in sorted(self._beginnings.values(), key=lambda beginning: beginning.time):
            if earlier := [instance for instance in self._instances if instance.started <= beginning.time]:
                self._begun_by[earlier[-1]].append(beginning.session_id)

    def tie(self, sought: Sought, instances: list[Instance]) -> Tie:
        """`instances` are those of the neighbourhood that are not known to have another session."""
        sights = {instance: self._sight(sought, instance) for instance in instances}
        claims = {instance: self._claim(sought, instance, sights) for instance in instances}
        sure = [instance for instance in instances if claims[instance] is Claim.SURE]
        if not sure:
            return Tie(max(claims.values(), default=Claim.NONE))
        best = max(sights[instance] for instance in sure)
        sure = [instance for instance in sure if sights[instance] is best]
        if len(sure) > 1:
            sure = [instance for instance in sure if self._time_is_clear(sought, instance, sights)]
        return Tie(Claim.SURE, sure[0]) if sure else Tie(Claim.GUESS)

    def _claim(self, sought: Sought, instance: Instance, sights: dict[Instance, _Sight]) -> Claim:
        sight = sights[instance]
        begun = self._begun_by[instance]
        if sought.was_opened_by(instance):
            if not begun or sight >= _Sight.LIKELY:
                return Claim.SURE
            return Claim.GUESS if sight is _Sight.UNKNOWN else Claim.FAINT
        if not (sought.is_open or self._was_active_since(sought, instance.started)):
            return self._claim_by_silent_resume(instance, sight)
        if sight >= _Sight.CLEAR:
            return Claim.SURE
        if sight is _Sight.ABSENT:
            return Claim.FAINT if sought.session_id in begun[-1:] else Claim.NONE
        if self._time_is_clear(sought, instance, sights):
            return Claim.SURE
        if not begun or sought.session_id in begun or sought.is_open:
            return Claim.GUESS
        moved_on_at = self._beginnings[begun[-1]].time
        is_older = sought.session_id not in self._beginnings or self._beginnings[sought.session_id].time < moved_on_at
        return Claim.GUESS if is_older and self._was_active_since(sought, moved_on_at) else Claim.NONE

    def _claim_by_silent_resume(self, instance: Instance, sight: _Sight) -> Claim:
        """The session has not changed since the instance started, and a resume writes nothing."""
        has_begun_none = not self._begun_by[instance]
        if sight >= _Sight.CLEAR:
            # In a pane that had another program before, the text may be left over from that.
            has_fresh_pane = instance.view is not None and instance.view.pid == instance.launcher.pid
            return Claim.SURE if has_fresh_pane and has_begun_none else Claim.FAINT
        return Claim.FAINT if has_begun_none and sight is not _Sight.ABSENT else Claim.NONE

    def _was_active_since(self, sought: Sought, moment: float) -> bool:
        beginning = self._beginnings.get(sought.session_id)
        return max(sought.ending.last_time or 0, beginning.time if beginning else 0) >= moment

    def _seems_left(self, sought: Sought, instance: Instance) -> bool:
        """Whether the instance has begun another session since this one was last active."""
        begun = self._begun_by[instance]
        return bool(begun) and not self._was_active_since(sought, self._beginnings[begun[-1]].time)

    def _time_is_clear(self, sought: Sought, instance: Instance, sights: dict[Instance, _Sight]) -> bool:
        """Whether the session is this instance's only one, and no instance without a session could have begun it."""
        if self._begun_by[instance] != [sought.session_id]:
            return False
        began = self._beginnings[sought.session_id].time
        rivals = (other for other, sight in sights.items() if sight is not _Sight.ABSENT and not self._begun_by[other])
        return self._could_begin(instance, began) and not any(self._could_begin(rival, began) for rival in rivals)

    def _could_begin(self, instance: Instance, began: float) -> bool:
        delay = began - instance.started
        return delay >= 0 and (delay <= STARTUP_SECONDS or not self._rules.begins_at_launch)

    def _sight(self, sought: Sought, instance: Instance) -> _Sight:
        view = instance.own_view
        if view is None:
            return _Sight.UNKNOWN
        if self._rules.shows_title and (named := self._session_titled(view.title)):
            return _Sight.NAMED if named == sought.session_id else _Sight.ABSENT
        ending = sought.ending
        drawn_at = min((ending.last_time or 0) + _DRAWING_SECONDS, instance.not_before)
        # After `/clear`, the scrollback still holds the session that was left.
        capture = view.screen if self._seems_left(sought, instance) else view.screen_and_scrollback
        screen = _letters(capture(max(drawn_at, time.time() - _CAPTURE_SECONDS)))
        prompt = _excerpt(ending.words.prompt)
        reply = _excerpt(ending.words.reply)
        call = _excerpt(ending.words.call)
        if not screen or not (prompt or reply or call):
            return _Sight.UNKNOWN
        if len(prompt) >= _TELLING_PROMPT and prompt in screen:
            return _Sight.CLEAR
        if len(ending.words.reply) >= _TELLING_REPLY and reply and reply in screen:
            return _Sight.CLEAR
        has_other_sessions = any(other != sought.session_id for other in self._begun_by[instance])
        if len(prompt) >= _TELLING_PROMPT and view.has_lost_nothing and has_other_sessions:
            return _Sight.ABSENT
        title = _excerpt(sought.title or "") if self._rules.shows_title else ""
        is_shared = any(other != sought.session_id and same == title for other, same in self._titles.items())
        if title and not is_shared and title in _letters(view.title):
            return _Sight.LIKELY
        return _Sight.LIKELY if any(words and words in screen for words in (prompt, reply, call)) else _Sight.ABSENT

    def _session_titled(self, pane_title: str) -> str | None:
        """The session that a pane's title names, if it names only one."""
        letters = _letters(pane_title)
        named = [session_id for session_id, title in self._titles.items() if title in letters]
        return named[0] if len(named) == 1 else None

    @cached_property
    def _titles(self) -> dict[str, str]:
        begun = (session_id for sessions in self._begun_by.values() for session_id in sessions)
        titles = {session_id: _excerpt(self._beginnings[session_id].title or "") for session_id in begun}
        return {session_id: title for session_id, title in titles.items() if len(title) >= _TELLING_PROMPT}


@lru_cache(maxsize=32)
def _letters(text: str) -> str:
    """A text's letters and digits, which is what survives wrapping, frames and rendered Markdown."""
    return _NOT_LETTERS.sub("", text)


def _excerpt(text: str) -> str:
    return _NOT_LETTERS.sub("", text)[:_EXCERPT_LETTERS]
