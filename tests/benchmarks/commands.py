"""The commands without a screen, beside the floor and fast-resume."""

from pathlib import Path
from statistics import median

from tests.benchmarks.measuring import WORKLOADS, Figure, run, size_of
from tests.terminal import NANOTUI

_NEEDLE = "needle1234"


def _against_floor(name, seconds, floor, limit=None, remark=""):
    return Figure(name, seconds / floor, "× the floor", limit, f"{seconds:.2f} s; floor {floor:.2f} s{remark}")


def _fast_resume(bench, arguments, environment, floor, *, one_core=False):
    """A remark on fast-resume's time. No target rests on it, so it gets fewer rounds."""
    if bench.peers is None:
        return ""
    command = [bench.peer("fr"), "--json", *arguments]
    # A run that is not timed, so that a search finds its index built.
    run(command, environment())
    [seconds] = bench.medians(lambda: run(command, environment(), one_core=one_core).seconds, rounds=3)
    return f"; fast-resume {seconds / floor:.2f}×"


def check(bench):
    command = [*NANOTUI, "check", bench.transcript("ONE")]
    floor, seconds = bench.medians(
        lambda: run(bench.floor("ONE"), bench.environment(), one_core=True).seconds,
        lambda: run(command, bench.environment("ONE"), one_core=True).seconds,
        rounds=11,
    )
    peer = _fast_resume(bench, [], lambda: bench.environment("ONE"), floor, one_core=True)
    yield _against_floor("check on ONE, one core", seconds, floor, 4.5, peer)


def check_folder(bench):
    cores_busy = []

    def check_all():
        cost = run([*NANOTUI, "check", bench.workload("MANY")], bench.environment())
        cores_busy.append(cost.cpu_seconds / cost.seconds)
        return cost.seconds

    floor, seconds = bench.medians(lambda: run(bench.floor("MANY"), bench.environment()).seconds, check_all, rounds=3)
    yield _against_floor("check on the folder of MANY", seconds, floor, remark=f"; {median(cores_busy):.1f} cores busy")


def _time_list(bench, workload, rounds):
    """The seconds of the floor, and of `list` with no cache."""

    def list_all():
        cost = run([*NANOTUI, "list"], bench.environment(workload))
        assert cost.output.count(b"\tdone\t") == WORKLOADS[workload].sessions
        return cost.seconds

    return bench.medians(lambda: run(bench.floor(workload), bench.environment()).seconds, list_all, rounds=rounds)


def listing(bench):
    floor, seconds = _time_list(bench, "MANY", rounds=11)
    peer = _fast_resume(bench, ["--all"], lambda: bench.environment("MANY"), floor)
    yield _against_floor("list on MANY, no cache", seconds, floor, 1, peer)


def listing_other_formats(bench):
    for workload, limit, rounds in (("CODEX", 1.5, 5), ("PI", None, 3), ("OPENCODE", None, 3)):
        floor, seconds = _time_list(bench, workload, rounds)
        yield _against_floor(f"list on {workload}, no cache", seconds, floor, limit)


def search(bench):
    environment = {}

    def search_again():
        cost = run([*NANOTUI, "list", "--search", _NEEDLE], environment)
        assert cost.output.count(b"\n") == 1
        return cost.seconds

    def search_in_new_home():
        environment.update(bench.environment("MANY"))
        return search_again()

    floor, first, later = bench.medians(
        lambda: run(bench.floor("MANY"), bench.environment()).seconds, search_in_new_home, search_again
    )
    # Taken before fast-resume adds its own index to the same folder.
    cache_size = size_of(Path(environment["HOME"], ".cache"))
    yield _against_floor("The first search of MANY, no cache", first, floor, 1.3)
    peer = _fast_resume(bench, [_NEEDLE], lambda: environment, floor)
    yield _against_floor("A later search of MANY", later, floor, 0.4, peer)
    percent = 100 * cache_size / size_of(bench.workload("MANY"))
    yield Figure("The cache after searching MANY", percent, "% of the transcripts", 5, f"{cache_size / 1e6:.1f} MB")


def usage(bench):
    environment = {}

    def add_up_again():
        cost = run([*NANOTUI, "usage", "--json"], environment)
        assert cost.output.count(b'"estimated":true') == WORKLOADS["MANY"].sessions
        return cost.seconds

    def add_up_in_new_home():
        environment.update(bench.environment("MANY"))
        return add_up_again()

    floor, first, later = bench.medians(
        lambda: run(bench.floor("MANY"), bench.environment()).seconds, add_up_in_new_home, add_up_again, rounds=3
    )
    yield _against_floor("usage on MANY, no cache", first, floor, 5)
    yield _against_floor("usage on MANY, with its cache", later, floor, 0.4)


def tenfold(bench):
    """Ten times the input may take twelve times as long: a fifth is allowed for noise."""

    def best_of_three(command, workload):
        arguments = [bench.transcript(workload)] if command == "check" else []
        return min(run([*NANOTUI, command, *arguments], bench.environment(workload)) for _ in range(bench.rounds or 3))

    for command, workload in (("check", "ONE"), ("list", "MANY")):
        small = best_of_three(command, workload)
        large = best_of_three(command, f"{workload}×10")
        name = f"{command} on {workload}×10"
        unit = f"× {workload}"
        yield Figure(f"{name}, time", large.seconds / small.seconds, unit, 12, f"{large.seconds:.1f} s")
        yield Figure(f"{name}, memory", large.megabytes / small.megabytes, unit, 10, f"{large.megabytes:.0f} MB")
