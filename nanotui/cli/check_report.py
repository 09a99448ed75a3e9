"""What `nanotui check` prints about one session."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable

from nanotui.cli.output import say, say_tinted
from nanotui.session.codes import Code
from nanotui.session.findings import Finding
from nanotui.session.grouping import Group, grouped
from nanotui.session.session import Snapshot
from nanotui.text import one_line, plural

_LINES_NAMED = 5
# Of the notes that are not routine, the latest say most about how the session ended.
_NOTES_SHOWN = 5
_UNKNOWN_TYPES_NAMED = 5
_INDENT = " " * 10


def print_one_line(session: Snapshot) -> None:
    """Its status, its name, and a count of the findings that are more than notes."""
    name = session.facts.session_id or session.address.path.name
    line = f"{session.normalizer.harness:<11}  {one_line(name, 60)}  {one_line(session.title or '', 50)}".rstrip()
    if counts := _counted(finding for finding in session.findings if finding.severity != "note"):
        line += f"  [{counts}]"
    say_tinted("", f"{session.verdict.status:<13}", line)


def print_heading(session: Snapshot) -> None:
    names = (session.normalizer.harness, session.facts.session_id, session.title)
    say("  ".join(one_line(name, 60) for name in names if name))
    say(one_line(str(session.address.path), 1000))
    say_tinted("", session.verdict.status, f": {session.verdict.reason}")
    if len(session.models) > 1:
        say(f"model: {one_line(', then '.join(session.models), 300)}")
    for address in session.pull_requests:
        say(f"opened: {one_line(address)}")


def print_details(session: Snapshot) -> None:
    """Errors and warnings first, then the latest notes. The other notes fold into a count."""
    groups = grouped(session.findings)
    notable = [group for group in groups if group.severity == "note" and not group.routine]
    shown = [group for group in groups if group.severity != "note"] + notable[-_NOTES_SHOWN:]
    advised: set[str] = set()
    for group in shown:
        _print_group(session, group, with_advice=group.first.advice not in advised)
        advised.add(group.first.advice)
    _print_folded(notable[:-_NOTES_SHOWN], [group for group in groups if group.routine])
    if session.unknown_records:
        kinds = session.unknown_records[:_UNKNOWN_TYPES_NAMED]
        counts = ", ".join(f"{one_line(kind, 40)} ×{count}" for kind, count in kinds)
        say(f"  Records of unknown types, which were left out: {counts}")


def _print_folded(earlier: list[Group], routine: list[Group]) -> None:
    parts = []
    if notes := [finding for group in earlier for finding in group.repeats + group.consequences]:
        parts.append(f"{plural(len(notes), 'earlier note')} ({_counted(notes)})")
    if looks := sum(len(group.repeats) for group in routine):
        parts.append(f"{plural(looks, 'routine note')} (a read or a search that failed)")
    if parts:
        say(f"  Not shown: {' and '.join(parts)}. --json lists each one.")


def _print_group(session: Snapshot, group: Group, *, with_advice: bool) -> None:
    first = group.first
    say_tinted("  ", f"{group.severity:<8}", f"{_name_of(first)}  {_place_of(session, group)}")
    say(f"{_INDENT}{first.message}")
    if with_advice and first.advice != f"{first.message}.":
        say(f"{_INDENT}{first.advice}")
    by_code: dict[Code, list[Finding]] = {}
    for finding in group.consequences:
        by_code.setdefault(finding.code, []).append(finding)
    for findings in by_code.values():
        say(f"{_INDENT}led to {_counted(findings)}: {findings[0].message}")


def _name_of(finding: Finding) -> str:
    if finding.reason in (None, "other"):
        return finding.code
    return f"{finding.code} ({finding.reason})"


def _place_of(session: Snapshot, group: Group) -> str:
    first = group.first
    lines = ", ".join(str(finding.line) for finding in group.repeats[:_LINES_NAMED])
    if len(group.repeats) > _LINES_NAMED:
        lines += ", …"
    place = f"line {lines}" if len(group.repeats) == 1 else f"×{len(group.repeats)}, lines {lines}"
    if first.origin.path != str(session.address.path):
        place += f" of {os.path.basename(first.origin.path)}"
    if first.thread:
        place += " (in a subagent)"
    if first.abandoned:
        place += " (taken back)"
    return place


def _counted(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.code for finding in findings)
    return ", ".join(code if count == 1 else f"{code} ×{count}" for code, count in counts.most_common())
