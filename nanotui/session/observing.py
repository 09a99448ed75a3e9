"""Reading from outside what a session's process is doing: by its pane, and by the commands that it runs."""

from __future__ import annotations

import re
import time
from collections.abc import Callable

from dialects.live import LiveRules
from dialects.resuming import LiveState
from nanotui.session.verdict import Ending, Life
from nanotui.sources.instances import Instance
from nanotui.sources.processes import CLOCK_SLACK, ProcessTable

# A command that has not started after this long is taken to wait for a permission.
_LAUNCH_SECONDS = 5.0


def observe(
    rules: LiveRules | None, instance: Instance, worker: Instance, ending: Ending, table: Callable[[], ProcessTable]
) -> Life:
    """`instance` has the session on its screen, and `worker`, which is usually the same, runs its commands."""
    pid = instance.process.pid
    life = Life(f"process {pid} has it open", pid=pid, pane=instance.view.pane if instance.view else None)
    if rules is None:
        return life
    state = _state_in_title(rules, instance)
    if state == "waiting" and rules.waits_on_commands and _runs_the_open_call(worker, ending, table()):
        state = "busy"
    if state is not None or not ending.turn_open:
        return life._replace(state=state)
    if not instance.is_known_program():
        return life
    if ending.last_time is not None and ending.last_time < worker.started - CLOCK_SLACK:
        # The turn was left open by an earlier process.
        return life._replace(state="idle")
    if rules.permission_screen and instance.own_view:
        screen = instance.own_view.screen(instance.not_before)
        is_asking = all(text in screen for text in rules.permission_screen)
        return life._replace(state="waiting", asks="permission") if is_asking else life
    if rules.asks_off_the_record and _is_overdue(ending) and not _runs_the_open_call(worker, ending, table()):
        return life._replace(state="waiting", asks="permission", is_inferred=True)
    return life


def _state_in_title(rules: LiveRules, instance: Instance) -> LiveState | None:
    view = instance.own_view if rules.title_states else None
    if view is None:
        return None
    return next((state for pattern, state in rules.title_states if re.match(pattern, view.title)), None)


def _is_overdue(ending: Ending) -> bool:
    """Whether the open call is a command that should have started by now. One of several may just await its turn."""
    if ending.open_action != "shell" or ending.open_count != 1 or ending.open_since is None:
        return False
    return time.time() - ending.open_since > _LAUNCH_SECONDS


def _runs_the_open_call(worker: Instance, ending: Ending, table: ProcessTable) -> bool:
    """Whether a command has started since the call was made. An older one is a server, or runs in the background."""
    if ending.open_since is None or ending.open_action == "ask":
        return False
    group = worker.process.group()
    commands = (process for process in table.descendants(worker.process.pid) if process.group() != group)
    return any(command.started >= ending.open_since - CLOCK_SLACK for command in commands)
