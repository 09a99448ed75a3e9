"""Which harness and which transcript a resume is about."""

from __future__ import annotations

import re
from dataclasses import dataclass

from dialects import Facts, Normalizer, capability_probe, normalizer_for
from nanotui.catalog.lookup import session_by_id
from nanotui.errors import UsageError
from nanotui.resume.checks import homes_of
from nanotui.session.session import Session, Snapshot
from nanotui.sources.recognition import Address, NotATranscript, recognize
from nanotui.text import one_line

# Harnesses take a flag for a flag, and some take a path or a file's name in place of an id.
_SAFE_ID = re.compile(r"(?!.*(\.\.|\.jsonl?$))\w[\w.:@+-]{0,199}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Target:
    """The session that a harness would open.

    That is the one that was asked for, unless that is printed output, a protocol log or a subagent's file. Those only
    tell of a session, whose own transcript is then looked up.
    """

    address: Address
    facts: Facts
    # The transcript that the harness will read. None if it is nowhere to be seen.
    transcript: Snapshot | None

    @property
    def normalizer(self) -> Normalizer:
        return self.address.normalizer


def target_of(session: Snapshot) -> Target:
    """Raises `UsageError` if no harness can resume the session."""
    normalizer = _resuming_harness(session)
    session_id = checked_id(session.facts)
    is_own_harness = normalizer is session.normalizer
    if is_own_harness and not session.facts.stream and not _is_part(session.address):
        return Target(session.address, session.facts, session)

    transcript = _look_up(session_id, normalizer)
    if transcript is not None:
        return Target(transcript.address, transcript.facts, transcript)
    if is_own_harness:
        return Target(session.address, session.facts, None)
    facts = Facts(session_id, session.facts.cwd, stream=True)
    return Target(session.address._replace(normalizer=normalizer), facts, None)


def fullest_account(session: Snapshot) -> Address:
    """The session's own transcript if that can be found, since printed output may lack the prompts."""
    try:
        return target_of(session).address if session.normalizer.writer_module else session.address
    except UsageError:
        return session.address


def checked_id(facts: Facts) -> str:
    """The session's id, which is safe to put on a harness's command line."""
    if facts.session_id is None:
        raise UsageError("this transcript names no session id, so there is nothing to resume")
    if not _SAFE_ID.fullmatch(facts.session_id):
        shown = one_line(facts.session_id, 80)
        raise UsageError(f"the session id '{shown}' is refused: a harness could take it for a flag or a path")
    return facts.session_id


def _resuming_harness(session: Snapshot) -> Normalizer:
    normalizer = session.normalizer
    agent = session.facts.agent
    if agent is not None and not capability_probe(normalizer).durable_resume:
        normalizer = normalizer_for(agent)
    refusal = f"this {normalizer.harness} log cannot be resumed"
    if not normalizer.capabilities.resume_by_id:
        raise UsageError(f"{refusal}: it names no program that can open a session by its id")
    if not normalizer.capabilities.streaming:
        raise UsageError(f"{refusal}: its harness does not write events as they happen")
    return normalizer


def _look_up(session_id: str, normalizer: Normalizer) -> Snapshot | None:
    try:
        address = session_by_id(session_id, homes_of(normalizer), normalizer)
        found = Session(address, payloads=None).load().snapshot()
    except UsageError:
        return None
    if found.facts.stream or found.facts.session_id != session_id:
        return None
    return found


def _is_part(address: Address) -> bool:
    if address.rewritten:
        return False
    try:
        return not recognize(address.path, address.normalizer)
    except NotATranscript:
        return False
