"""Sharing work among the cores."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 8
# Items go out in batches: enough of them to keep every worker busy to the end, and none so large that results wait.
_BATCHES_A_WORKER = 16
_LARGEST_BATCH = 25
# A worker holds its next batch already, so that it never waits for a busy parent.
_BATCHES_AHEAD = 2
_OBJECTS_BETWEEN_COLLECTIONS = 2000

_BatchJob = Callable[[Sequence[Any]], Iterable[object]]
# The results of a batch, up to the exception that ended it, if one did.
_Outcome = tuple[list[Any], Exception | None]


def ordered_map(
    job: Callable[[Item], Result], items: Sequence[Item], items_a_worker: int = 1
) -> Generator[Result, None, None]:
    """Like `map(job, items)`, on every core. A worker is worth starting for each `items_a_worker` items.

    Workers are forked, so `job` may be a closure, and only its results and exceptions are pickled. Nothing may rest
    on what it changes. An exception in `job` is raised here at its item's turn, and a worker that dies raises
    `ChildProcessError`. Workers end when the generator is closed, or when this process does.
    """
    return in_batches(partial(map, job), items, items_a_worker)


def in_batches(
    job: Callable[[Sequence[Item]], Iterable[Result]], items: Sequence[Item], items_a_worker: int = 1
) -> Generator[Result, None, None]:
    """Like `ordered_map`, for a job that takes several items at once and gives the result of each."""
    workers = max(min(_usable_cores(), len(items) // items_a_worker), 1)
    size = min(max(len(items) // (workers * _BATCHES_A_WORKER), 1), _LARGEST_BATCH)
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    if workers == 1:
        for batch in batches:
            yield from job(batch)
        return
    with ExitStack() as cleanup:
        pipes = [_start_worker(job, batches, cleanup) for _ in range(workers)]
        for results, error in _outcomes_in_order(pipes, len(batches)):
            yield from results
            if error is not None:
                raise error


def _usable_cores() -> int:
    """1 where forking is unsafe."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_WORKERS)


def _start_worker(job: _BatchJob, batches: list[Sequence[Item]], cleanup: ExitStack) -> Connection:
    """Returns a pipe that takes the number of a batch, and gives back that number and its outcome."""
    import multiprocessing

    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    cleanup.enter_context(ours)
    with theirs:
        worker = context.Process(target=_work, args=(job, batches, theirs), daemon=True)
        worker.start()
    cleanup.callback(worker.join)
    cleanup.callback(worker.kill)
    return ours


def _outcomes_in_order(pipes: list[Connection], count: int) -> Iterator[_Outcome]:
    from multiprocessing.connection import wait

    unsent = iter(range(count))
    arrived: dict[int, _Outcome] = {}

    def send_next(pipe: Connection) -> None:
        if (number := next(unsent, None)) is not None:
            pipe.send(number)

    try:
        for pipe in pipes * _BATCHES_AHEAD:
            send_next(pipe)
        for wanted in range(count):
            while wanted not in arrived:
                ready = wait(pipes)
                for pipe in filter(ready.__contains__, pipes):
                    number, outcome = pipe.recv()
                    arrived[number] = outcome
                    send_next(pipe)
            yield arrived.pop(wanted)
    except (EOFError, ConnectionError) as error:
        raise ChildProcessError("a worker process died before it had done its share") from error


def _work(job: _BatchJob, batches: list[Sequence[Item]], pipe: Connection) -> None:
    # Ctrl-C is the parent's to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A collection would write to every object of the parent's, and so copy all of its memory.
    gc.freeze()
    # A reader and its parts form a cycle. Collected soon, their memory is used again while the processor has it cached.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    while True:
        number = pipe.recv()
        pipe.send((number, _outcome_of(job, batches[number])))


def _outcome_of(job: _BatchJob, batch: Sequence[Item]) -> _Outcome:
    results = []
    try:
        for result in job(batch):
            results.append(result)
    except Exception as error:
        # A traceback cannot be pickled, but a note can.
        error.add_note(f"Raised in a worker:\n{traceback.format_exc()}")
        return results, error
    return results, None


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if (parent := parent_process()) is not None:
        parent.join()
        os._exit(1)
