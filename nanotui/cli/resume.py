"""`nanotui resume`."""

from __future__ import annotations

from argparse import Namespace

from nanotui.cli.output import print_json
from nanotui.cli.targets import address_of
from nanotui.errors import UsageError
from nanotui.session.recording import Recording


def run(args: Namespace) -> int:
    recording = Recording(address_of(args), payloads=None).load()
    normalizer, facts = recording.normalizer, recording.facts
    if facts.session_id is None or not args.dry_run:
        raise UsageError("only --dry-run of a session with an id is supported")
    shim = normalizer.resume(facts.session_id, facts, transport=args.transport, prompt=args.prompt)
    argv = [normalizer.program, *shim.args]
    print_json([{"harness": normalizer.harness, "sessionId": shim.session_id, "argv": argv, "cwd": facts.cwd}])
    return 0
