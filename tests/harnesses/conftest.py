from contextlib import ExitStack

import pytest

from tests.harnesses.real import RealHarness
from tests.harnesses.story import FIRST, FIRST_REPLY, SECOND, SECOND_REPLY


@pytest.fixture(scope="session")
def _harnesses(tmp_path_factory):
    """One home for each harness, since a first start is slow."""
    made = {}
    with ExitStack() as stack:

        def harness(name):
            if name not in made:
                made[name] = stack.enter_context(RealHarness(name, tmp_path_factory.mktemp(name)))
            return made[name]

        yield harness


@pytest.fixture
def real(harness, _harnesses):
    """The real harness that the test's `harness` parameter names."""
    return _harnesses(harness)


@pytest.fixture
def one_turn(real):
    return real.record(FIRST, real.read(), real.say(FIRST_REPLY))


@pytest.fixture
def two_turns(real, one_turn):
    real.resume(one_turn["sessionId"], SECOND, "--transport=cli", reply=SECOND_REPLY)
    return one_turn
