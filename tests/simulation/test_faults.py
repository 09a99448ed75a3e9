import pytest

from nanotui.simulation import Fault, consult_fault, seeded_rng


class Scripted:
    def __init__(self, *draws):
        self.draws = list(draws)

    def next(self):
        return self.draws.pop(0)


def draws(seed, count=50):
    rng = seeded_rng(seed)
    return [rng.next() for _ in range(count)]


def mulberry32(state):
    """The algorithm spelt out in 32-bit steps."""
    while True:
        state = (state + 0x6D2B79F5) % 2**32
        first = ((state ^ (state >> 15)) * (state | 1)) % 2**32
        second = ((first ^ (first >> 7)) * (first | 61)) % 2**32
        third = first ^ ((first + second) % 2**32)
        yield (third ^ (third >> 14)) / 2**32


@pytest.mark.parametrize("seed", [0, 7, 2**31, 2**32 - 1])
def test_the_generator_is_mulberry32_on_the_seed_modulo_two_to_the_32(seed):
    expected = mulberry32(seed)
    assert draws(seed) == draws(seed + 2**32) == draws(seed - 2**32) == [next(expected) for _ in range(50)]


def test_every_fault_at_the_point_draws_and_the_first_to_fire_wins():
    table = [Fault("p", "drop", 0.1), Fault("q", "drop", 1), Fault("p", "error", 0.5), Fault("p", "delay", 1)]
    rng = Scripted(0.1, 0.4, 0.0, 0.9)

    decision = consult_fault(table, "p", rng)

    assert (decision.fired, decision.fault, decision.draw) == (True, table[2], 0.4)
    assert rng.draws == [0.9]


def test_a_point_without_faults_draws_nothing():
    decision = consult_fault([Fault("p", "drop", 1)], "q", Scripted())
    assert (decision.fired, decision.fault) == (False, None)


@pytest.mark.parametrize("values", [("lose", 0.5), ("drop", 1.5), ("drop", float("nan")), ("delay", 0.5, -1)])
def test_an_impossible_fault_cannot_be_made(values):
    with pytest.raises(ValueError, match=r"kind|probability|delay_ticks"):
        Fault("p", *values)
