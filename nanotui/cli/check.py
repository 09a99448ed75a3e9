"""`nanotui check`."""

from __future__ import annotations

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from dialects import NormalizerDialectError
from nanotui.catalog.lookup import sessions_in_file
from nanotui.catalog.targets import Targets
from nanotui.cli.check_report import print_details, print_heading, print_one_line
from nanotui.cli.output import print_json, say, warn
from nanotui.cli.progress import Progress, count_off
from nanotui.cli.resume_warnings import worded
from nanotui.cli.targets import targets_of
from nanotui.errors import UsageError
from nanotui.parallel import ordered_map
from nanotui.resume.plan import plan_resume
from nanotui.session.codes import CODES, SEVERITIES
from nanotui.session.session import ProgressCallback, Session, Snapshot
from nanotui.session.verdict import STATUSES
from nanotui.settings import load_settings
from nanotui.sources.recognition import Address
from nanotui.text import one_line, plural


class FailRule:
    """What makes `check` exit 1: any error, and whatever `--fail-on` names."""

    def __init__(self, typed: list[str] | None) -> None:
        words = [word.strip().lower() for text in typed or () for word in text.split(",")]
        known = dict.fromkeys([*STATUSES, *SEVERITIES, *CODES])
        for word in words:
            if word not in known:
                raise UsageError(f"--fail-on: '{word}' is no status, severity or code; choose from {', '.join(known)}")
        self._words = {"error", *words}

    def fails(self, session: Snapshot) -> bool:
        if session.verdict.status in self._words:
            return True
        return any(finding.code in self._words or finding.severity in self._words for finding in session.findings)


def run(args: Namespace) -> int:
    rule = FailRule(args.fail_on)
    targets = targets_of(args)
    found = (address for name in dict.fromkeys(args.targets) for address in _addresses(targets, name, args.within))
    addresses = list(dict.fromkeys(found))
    one_session = len(addresses) == 1 and not any(map(os.path.isdir, args.targets))
    severities: Counter[str] = Counter()
    checked = 0
    failed = 0
    with Progress() as progress:
        for session in _snapshots(addresses, progress):
            progress.clear()
            fails = rule.fails(session)
            if args.json:
                _print_findings_as_json(session)
            elif one_session:
                _print_in_full(session)
            else:
                _print_in_brief(session, fails=fails)
            severities.update(finding.severity for finding in session.findings)
            checked += 1
            failed += fails
    if not args.json:
        counts = [plural(severities[name], name) for name in SEVERITIES if severities[name]]
        say(f"{plural(checked, 'session')} checked: {', '.join(counts) or 'no findings'}.")
    if failed:
        return 1
    return 0 if checked == len(addresses) else 2


def _addresses(targets: Targets, name: str, within: list[str] | None) -> list[Address]:
    if within and not os.path.isfile(name):
        return [targets.session(name, within)]
    path = targets.path(name)
    if os.path.isfile(path):
        return sessions_in_file(path, targets.forced)
    if not os.path.isdir(path):
        return [targets.session(name)]
    from nanotui.catalog.catalog import Catalog

    catalog = Catalog([path], targets.forced)
    count_off("reading", catalog.scan())
    for skipped, reason in catalog.skipped.items():
        warn(f"skipped {skipped}: {reason}")
    if not (summaries := catalog.summaries(copies_too=True)):
        raise UsageError(f"no sessions in {path}")
    return [summary.address for summary in summaries]


def _snapshots(addresses: list[Address], progress: Progress) -> Iterator[Snapshot]:
    """One of several that cannot be read is reported and left out."""
    if len(addresses) == 1:
        progress.show("checking 0%")
        yield _snapshot(addresses[0], lambda share: progress.show(f"checking {share:.0%}"))
        return
    for done, result in enumerate(ordered_map(_snapshot_or_error, addresses), 1):
        if isinstance(result, UsageError):
            progress.clear()
            warn(str(result))
        else:
            yield result
        progress.show(f"checking {done:,} of {len(addresses):,}")


def _snapshot(address: Address, report: ProgressCallback = lambda share: None) -> Snapshot:
    return Session(address, payloads=None).load(report).snapshot()


def _snapshot_or_error(address: Address) -> Snapshot | UsageError:
    try:
        return _snapshot(address)
    except UsageError as error:
        return error


def _print_findings_as_json(session: Snapshot) -> None:
    for finding in session.findings:
        harm = finding.harm and {"effect": finding.harm.effect, "loses": finding.harm.loses}
        print_json([finding.to_json(session.facts.session_id) | {"harm": harm}])


def _print_in_full(session: Snapshot) -> None:
    print_heading(session)
    print_details(session)
    for warning in _resume_warnings(session):
        say(f"  resume  {one_line(warning, 2000)}")
    say()


def _print_in_brief(session: Snapshot, *, fails: bool) -> None:
    print_one_line(session)
    if fails:
        say(f"  {one_line(str(session.address.path), 1000)}")
        say(f"  {session.verdict.status}: {session.verdict.reason}")
        print_details(session)
        say()


def _resume_warnings(session: Snapshot) -> list[str]:
    if not (session.normalizer.capabilities.resume_by_id or session.facts.agent):
        return []
    try:
        plan = plan_resume(session, load_settings())
    except (UsageError, NormalizerDialectError) as error:
        return [str(error)]
    return [worded(warning, plan) for warning in plan.warnings]
