"""`nanotui resume`."""

from __future__ import annotations

import shlex
import sys
from argparse import Namespace
from functools import partial
from typing import TYPE_CHECKING

from nanotui.cli.output import print_json, say, say_command, say_tinted, warn
from nanotui.cli.progress import Progress
from nanotui.cli.resume_warnings import worded
from nanotui.cli.targets import named_or_last
from nanotui.errors import UsageError
from nanotui.resume.execute import ResumeResult, execute
from nanotui.resume.plan import Plan, plan_resume
from nanotui.resume.repository import NoRepository
from nanotui.runs.reports import report_unclean_exits
from nanotui.session.naming import event_named
from nanotui.session.session import Session
from nanotui.settings import load_settings
from nanotui.sources.tmux import Pane
from nanotui.text import one_line, printable, printable_command

if TYPE_CHECKING:
    from nanotui.session.what_if import WhatIf


def run(args: Namespace) -> int:
    if not args.dry_run:
        for report in report_unclean_exits():
            warn(report.message)
    settings = load_settings()
    session, what_if = _history(args)
    at = None if args.at is None else _last_event(session, what_if, args.at)
    planned = partial(
        plan_resume,
        session.snapshot(),
        settings,
        transport=args.transport,
        cwd=args.cwd,
        at=at,
        repair=args.repair,
        worktree=args.worktree,
        to=args.to,
        what_if=what_if,
    )
    try:
        plan = planned(prompt=args.prompt)
    except NoRepository as error:
        raise UsageError(f"no worktree can be made: {error}. {_without_git(session, args)}") from error
    if args.dry_run:
        _show(plan, as_json=args.json)
        return 0
    if plan.pane is not None and args.prompt is None and not args.yes and _can_ask() and _went_to(plan.pane):
        return 0
    blockers = [warning.code for warning in plan.warnings if warning.blocks]
    if blockers == ["needs-prompt"] and _can_ask():
        plan = planned(prompt=_ask("Prompt: "))
    _get_consent(plan, yes=args.yes)
    result = execute(plan, warn=warn, approve=_approve, keep=args.keep, replace=args.replace)
    _report(result, as_json=args.json and plan.argv is None)
    return result.status


def _without_git(session: Session, args: Namespace) -> str:
    at = [] if args.at is None else ["--at", args.at]
    command = ["nanotui", "files", args.session or session.facts.session_id or "SESSION", *at, "--into", "FOLDER"]
    return f"To write the files of that step to a new folder: {printable_command(shlex.join(command))}"


def _history(args: Namespace) -> tuple[Session, WhatIf | None]:
    """The session and, if the options ask for one, what a simulation makes of it."""
    if args.faults is None and args.seed is None and args.scenario is None:
        session = Session(named_or_last(args), payloads=None)
        with Progress() as progress:
            return session.load(progress.reading), None

    from nanotui.cli.simulate import named_simulator

    # A scenario names its own session.
    is_named = args.scenario is None or args.session is not None or args.last
    simulator = named_simulator(args, named_or_last(args) if is_named else None)
    for warning in simulator.warnings:
        warn(warning)
    what_if = simulator.run.what_if()
    return what_if.recording, what_if


def _last_event(session: Session, what_if: WhatIf | None, typed: str) -> str:
    """A number is the one that the simulation shows. An id may also be that of an event which it has dropped."""
    if what_if is not None and (typed.startswith("#") or what_if.log.offset_of_number(f"#{typed}") is not None):
        return event_named(what_if.log, typed)
    return event_named(session.log, typed)


def _went_to(pane: Pane) -> bool:
    """Offer the pane in which the session is open, in place of a second agent."""
    from nanotui.resume import panes

    if _ask(f"The session is open in pane {pane.id} of tmux. Go there? [Y/n] ").lower() not in ("", "y", "yes"):
        return False
    if panes.is_nearby(pane):
        panes.switch_to(pane)
    else:
        panes.attach_to(pane)
    return True


def _report(result: ResumeResult, *, as_json: bool) -> None:
    """Only a turn through an SDK has anything to report: a program prints for itself."""
    if result.error is not None:
        warn(result.error)
    if as_json:
        print_json([{"sessionId": result.session.session_id, "reply": result.reply, "error": result.error}])
    elif result.reply:
        say(result.reply)


def _notes(plan: Plan) -> list[str]:
    return [note for part in (plan.copy, plan.worktree) if part is not None for note in part.notes()]


def _show(plan: Plan, *, as_json: bool) -> None:
    if as_json:
        print_json([plan.to_json()])
        return
    say_command(plan.command)
    for note in plan.notes():
        say(f"  {note}")
    if plan.copy is not None:
        for note in _notes(plan):
            say(f"  {note}")
        for file in plan.copy.fork.files:
            say(f"  Would write {one_line(str(file.path), 1000)}")
    for warning in plan.warnings:
        say_tinted("  ", "error" if warning.blocks else "warning", f": {worded(warning, plan)}")


def _get_consent(plan: Plan, *, yes: bool) -> None:
    """Show what the plan changes and risks. Raises `UsageError` unless it may go ahead."""
    blockers = [worded(warning, plan) for warning in plan.warnings if warning.blocks]
    if blockers:
        raise UsageError(" ".join(blockers))
    warnings = [worded(warning, plan) for warning in plan.warnings]
    if warnings and not yes and not _can_ask():
        raise UsageError(f"{' '.join(warnings)} Add --yes to go on regardless.")
    if plan.copy is not None:
        for note in (f"The new session is {plan.shim.session_id}.", *_notes(plan)):
            warn(note)
    for note in plan.notes() if sys.stderr.isatty() else ():
        warn(note)
    for warning in warnings:
        warn(warning)
    alters_history = plan.copy is not None and plan.copy.alters_history
    has_doubts = plan.worktree is not None and bool(plan.worktree.files.in_doubt)
    if (warnings or alters_history or has_doubts) and not yes and _can_ask():
        print(printable_command(plan.command), file=sys.stderr)
        if not _agrees("Go on?"):
            raise UsageError("not resumed")


def _approve(request: str) -> bool:
    """Only the person can allow a tool: `--yes` answers warnings alone."""
    if not _can_ask():
        warn(f"denied, since there is no terminal to ask on: {request}")
        return False
    print(printable(request), file=sys.stderr)
    return _agrees("Allow?")


def _can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def _agrees(question: str) -> bool:
    return _ask(f"{question} [y/N] ").lower() in ("y", "yes")


def _ask(question: str) -> str:
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()
