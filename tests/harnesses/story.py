"""What is said in the sessions of this suite."""

FIRST = "Audit the walrus ledger."
FIRST_REPLY = "The walrus ledger is sound."
SECOND = "Now audit the heron ledger."
SECOND_REPLY = "The heron ledger is sound."
THIRD = "What came before the otter?"


def told(history):
    """Which of the story's lines a request holds."""
    return [line for line in (FIRST, FIRST_REPLY, SECOND, SECOND_REPLY, THIRD) if line in history]
