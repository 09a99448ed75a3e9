"""What a dialect's `sdk` functions are handed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from dialects.resuming import Facts


@dataclass(frozen=True, slots=True)
class SdkTurn:
    """One prompt to run. The function blocks until the turn ends, and returns the reply.

    `approve` puts a permission request to the person and waits for the answer. `program` is the path of the
    harness's own program if it is installed. `options` come from the harness's section of the settings.
    """

    prompt: str
    facts: Facts
    approve: Callable[[str], bool]
    program: str | None
    options: dict[str, object]
