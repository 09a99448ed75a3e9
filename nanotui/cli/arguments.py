"""Every command's arguments and help."""

from __future__ import annotations

import argparse
import os
from collections.abc import Mapping, Sequence
from typing import NoReturn, TypeAlias

from nanotui import __version__
from nanotui.errors import UsageError

_EXAMPLES = """\
examples:
  nanotui                              watch every harness's sessions
  nanotui .                            watch this project's sessions
  nanotui demo                         try it on built-in samples
  nanotui list --search status:failed  which sessions failed?
  nanotui check 5fc80e                 what went wrong in this one?
  nanotui usage --by day --since 1w    what did this week cost?
  nanotui resume 5fc80e                go on with it

SESSION is a transcript file, - for standard input, or a session id or the start of one.
Run 'nanotui COMMAND --help' for a command's options."""


class _Parser(argparse.ArgumentParser):
    """A parser that reports a mistake in one line, where argparse would print the whole usage and exit."""

    commands: Mapping[str, argparse.ArgumentParser] = {}

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see '{self.prog} --help')")


_Commands: TypeAlias = "argparse._SubParsersAction[_Parser]"


def parse(argv: Sequence[str]) -> argparse.Namespace:
    # A shell sets this when it asks for completions.
    if "_ARGCOMPLETE" in os.environ:
        import argcomplete

        argcomplete.autocomplete(build_parser())
    words = _with_search_attached(_with_command(argv))
    parser = build_parser(only=words[0] if words[0] in _COMMANDS else None)
    args, unknown = parser.parse_known_args(words)
    if unknown:
        parser.commands[args.command].error(f"unrecognized arguments: {' '.join(unknown)}")
    return args


def _with_command(argv: Sequence[str]) -> Sequence[str]:
    """With no command, or a path in its place, the command is `watch`. A word that names nothing stays a mistake."""
    if not argv:
        return ["watch"]
    first = argv[0]
    is_path = first == "-" or os.sep in first or os.path.exists(os.path.expanduser(first))
    if is_path and first not in _COMMANDS:
        return ["watch", *argv]
    return [*argv[1:2], "--help"] if first == "help" else argv


def _with_search_attached(argv: Sequence[str]) -> list[str]:
    """argparse would take a search that starts with a negated filter for an option."""
    words: list[str] = []
    for word in argv:
        if words[-1:] == ["--search"] and word.startswith("-") and not word.startswith("--"):
            words[-1] = f"--search={word}"
        else:
            words.append(word)
    return words


def build_parser(only: str | None = None) -> _Parser:
    """With `only`, it knows just that command, and is quicker to build."""
    parser = _Parser(
        prog="nanotui",
        description="See which coding agent needs you, what went wrong, what it changed and cost, and go on.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"nanotui {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True, title="commands")
    parser.commands = commands.choices
    for name, add_command in _COMMANDS.items():
        if only in (None, name):
            add_command(commands)
    return parser


def _add_command(
    commands: _Commands, name: str, summary: str, *examples: str, module: str | None = None
) -> argparse.ArgumentParser:
    """Add a command, which is run by the module of the same name in `nanotui.cli`, or else by `module`."""
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog="examples:\n" + "\n".join(f"  {example}" for example in examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(module=module or name)
    return parser


def _add_watch(commands: _Commands) -> None:
    parser = _add_command(
        commands,
        "watch",
        "follow sessions live (the default)",
        "nanotui watch .",
        "nanotui watch ~/transcripts",
        "ssh host tail -n +1 -F session.jsonl | nanotui watch -",
    )
    _add_paths_argument(parser)


def _add_replay(commands: _Commands) -> None:
    parser = _add_command(commands, "replay", "step through one session from its start", "nanotui replay 5fc80e")
    _add_session_argument(parser)


def _add_simulate(commands: _Commands) -> None:
    parser = _add_command(
        commands,
        "simulate",
        "inject seeded faults into a session and step through them",
        "nanotui simulate",
        "nanotui simulate 5fc80e --seed 7 --faults flaky-tools",
        "nanotui simulate 5fc80e --faults table.toml --emit events > faulted.jsonl",
    )
    _add_session_argument(parser, if_left_out="a built-in sample")
    parser.add_argument("--seed", type=int, metavar="N", help="the same seed gives the same faults (default: 1)")
    parser.add_argument("--faults", metavar="FILE|PRESET", help="a TOML or JSON table, or a preset such as flaky-tools")
    parser.add_argument("--scenario", metavar="FILE", help="open a saved run")
    printed = parser.add_mutually_exclusive_group()
    printed.add_argument("--json", action="store_true", help="print the trace instead of opening the app")
    printed.add_argument("--emit", choices=["events", "native"], help="print the faulted transcript instead")


def _add_sweep(commands: _Commands) -> None:
    parser = _add_command(
        commands,
        "sweep",
        "run a program on many faulted transcripts and shrink its first failure",
        "nanotui sweep 5fc80e --faults lossy-stream --seeds 1..200 --exec './my-parser {}'",
    )
    _add_session_argument(parser)
    parser.add_argument("--faults", metavar="FILE|PRESET", required=True, help="a fault table or a preset's name")
    parser.add_argument("--seeds", metavar="A..B", required=True, help="both ends are included")
    parser.add_argument("--exec", metavar="CMD", required=True, help="{} is the transcript's path; no shell is used")
    parser.add_argument("--emit", choices=["events", "native"], default="events", help="what the transcript holds")
    parser.add_argument("--jobs", type=int, metavar="N", help="seeds to run at once (default: one for each core)")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", default=60, help="for each run (default: 60)")
    parser.add_argument("--save", metavar="FILE", help="where to write the shrunk scenario")
    parser.add_argument("--keep", action="store_true", help="keep the scratch files")


def _add_resume(commands: _Commands) -> None:
    parser = _add_command(
        commands,
        "resume",
        "go on with a session, in its own harness or another",
        "nanotui resume 5fc80e",
        "nanotui resume --last",
        "nanotui resume 5fc80e --prompt 'Run the tests again'",
        "nanotui resume 5fc80e --repair --dry-run",
        "nanotui resume 5fc80e --at '#12' --worktree",
        "nanotui resume 5fc80e --to codex",
        "nanotui resume 5fc80e --faults flaky-tools --seed 7 --at '#12'",
    )
    _add_session_argument(parser, if_left_out="that of --last or --scenario")
    parser.add_argument("--last", action="store_true", help="the latest session that worked in or under this folder")
    parser.add_argument("--to", metavar="HARNESS", help="continue in another harness, in a new session")
    parser.add_argument("--faults", metavar="FILE|PRESET", help="go on from the history that these faults make of it")
    parser.add_argument("--seed", type=int, metavar="N", help="the seed for --faults")
    parser.add_argument("--scenario", metavar="FILE", help="go on from a saved simulation; SESSION may be left out")
    parser.add_argument("--at", metavar="EVENT", help="resume a new copy that ends at this event: its id, or '#12'")
    parser.add_argument(
        "--worktree",
        metavar="FOLDER",
        nargs="?",
        const="",
        help="resume a new copy in a new git worktree, with the files as they were at that event",
    )
    parser.add_argument("--repair", action="store_true", help="resume a new copy with the damage left out")
    parser.add_argument("--prompt", metavar="TEXT", help="run one turn without the harness's UI")
    parser.add_argument("--transport", choices=["cli", "sdk"], help="use the harness's program or its SDK")
    parser.add_argument("--cwd", metavar="FOLDER", help="start here, if the session's own folder is gone")
    parser.add_argument("--replace", action="store_true", help="hand this process over to the harness for good")
    parser.add_argument("--dry-run", action="store_true", help="show what would be run, and change nothing")
    parser.add_argument("--yes", action="store_true", help="go on despite warnings")
    parser.add_argument("--keep", action="store_true", help="keep the scratch files")
    _add_json_option(parser)


def _add_list(commands: _Commands) -> None:
    parser = _add_command(
        commands,
        "list",
        "list sessions, newest first",
        "nanotui list --here",
        "nanotui list --search 'rounding status:failed since:2d'",
        module="listing",
    )
    _add_paths_argument(parser)
    parser.add_argument(
        "--search",
        metavar="TEXT",
        help="words to find, and filters: harness: status: dir: since: model: file:",
    )
    parser.add_argument("--here", action="store_true", help="only sessions that worked in or under this folder")
    _add_json_option(parser)


def _add_check(commands: _Commands) -> None:
    parser = _add_command(
        commands,
        "check",
        "report what went wrong; exit 1 on a finding of severity error",
        "nanotui check 5fc80e",
        "nanotui check ./transcripts --json",
        "nanotui check run1.jsonl run2.jsonl --fail-on unfinished,no-reply",
    )
    parser.add_argument("targets", metavar="SESSION|PATH", nargs="+", help="sessions, or folders that hold them")
    _add_lookup_options(parser)
    parser.add_argument(
        "--fail-on",
        metavar="WORD,...",
        action="append",
        help="also exit 1 on any of these statuses, finding codes or severities, such as failed, no-reply or warning",
    )
    _add_json_option(parser)


def _add_usage(commands: _Commands) -> None:
    parser = _add_command(
        commands,
        "usage",
        "add up tokens and cost",
        "nanotui usage --by day --since 1w",
        "nanotui usage 5fc80e --by turn",
        "nanotui usage ./transcripts --by model --json",
    )
    parser.add_argument(
        "targets", metavar="SESSION|PATH", nargs="*", help="sessions, or folders that hold them (default: all sessions)"
    )
    _add_lookup_options(parser)
    parser.add_argument(
        "--by",
        choices=["session", "turn", "day", "project", "model", "harness"],
        type=str.lower,
        default="session",
        help="what a row stands for (default: session)",
    )
    parser.add_argument("--since", metavar="WHEN", help="only requests since then, such as 2d, 1w or 2026-03-01")
    _add_json_option(parser)


def _add_files(commands: _Commands) -> None:
    parser = _add_command(
        commands,
        "files",
        "list the files that a session changed, as of any event",
        "nanotui files 5fc80e",
        "nanotui files 5fc80e --diff > session.patch",
        "nanotui files 5fc80e --at '#12' --into ../as-of-12",
    )
    _add_session_argument(parser)
    parser.add_argument("--at", metavar="EVENT", help="just after this event: its id, or '#12' (default: the end)")
    parser.add_argument("--cwd", metavar="FOLDER", help="where the project's files are now")
    parser.add_argument("--into", metavar="FOLDER", help="write the files to this new folder")
    printed = parser.add_mutually_exclusive_group()
    printed.add_argument("--diff", action="store_true", help="print a patch that 'git apply' takes")
    printed.add_argument("--json", action="store_true", help="print one JSON object a line, with the file's content")


def _add_export(commands: _Commands) -> None:
    parser = _add_command(
        commands,
        "export",
        "print a session as events, a document or spans",
        "nanotui export 5fc80e > events.jsonl",
        "nanotui export 5fc80e --redact --format markdown --from '#40' --until '#75' > report.md",
        "nanotui export 5fc80e --format otlp --endpoint http://localhost:6006",
    )
    _add_session_argument(parser)
    parser.add_argument(
        "--format",
        choices=["jsonl", "markdown", "atif", "otlp"],
        default="jsonl",
        type=str.lower,
        help="events that nanotui opens again (the default), a document, a trajectory, or OpenTelemetry spans",
    )
    parser.add_argument("--redact", action="store_true", help="replace secrets and the home folder's name")
    parser.add_argument("--from", dest="first", metavar="EVENT", help="start at this event: its id, or '#12'")
    parser.add_argument("--until", dest="last", metavar="EVENT", help="end with this event")
    parser.add_argument("--endpoint", metavar="URL", help="for otlp: send the spans there instead of printing them")
    parser.add_argument("--with-text", action="store_true", help="for otlp: include prompts, replies and tools' text")


def _add_runs(commands: _Commands) -> None:
    parser = _add_command(commands, "runs", "list run markers and what became of each run", "nanotui runs")
    _add_json_option(parser)


def _add_harnesses(commands: _Commands) -> None:
    parser = _add_command(commands, "harnesses", "list the harnesses and what each can do", "nanotui harnesses")
    _add_json_option(parser)


def _add_demo(commands: _Commands) -> None:
    _add_command(commands, "demo", "open the app on built-in sample sessions", "nanotui demo")


def _add_completion(commands: _Commands) -> None:
    parser = _add_command(
        commands, "completion", "print a shell's completion script", 'eval "$(nanotui completion bash)"'
    )
    parser.add_argument("shell", choices=["bash", "zsh", "fish"])


def _add_paths_argument(parser: argparse.ArgumentParser) -> None:
    help_text = "a folder, a transcript, or - for standard input (default: every harness's own folder)"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=help_text)
    _add_harness_option(parser)


def _add_session_argument(parser: argparse.ArgumentParser, *, if_left_out: str | None = None) -> None:
    help_text = "a transcript file, - for standard input, or a session id or the start of one"
    if if_left_out:
        help_text += f" (default: {if_left_out})"
    parser.add_argument("session", metavar="SESSION", nargs="?" if if_left_out else None, help=help_text)
    _add_lookup_options(parser)


def _add_lookup_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--in", dest="within", metavar="PATH", action="append", help="where to look the id up")
    _add_harness_option(parser)


def _add_harness_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--harness", metavar="NAME", help="read as this harness's format, whatever the content")


def _add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


_COMMANDS = {
    "watch": _add_watch,
    "replay": _add_replay,
    "simulate": _add_simulate,
    "sweep": _add_sweep,
    "resume": _add_resume,
    "list": _add_list,
    "check": _add_check,
    "usage": _add_usage,
    "files": _add_files,
    "export": _add_export,
    "runs": _add_runs,
    "harnesses": _add_harnesses,
    "demo": _add_demo,
    "completion": _add_completion,
}
