"""How blocks get worked through."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from terrazzo.core import progress
from terrazzo.core.threads import map_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

# Gives the function's result for each item, and calls back on the calling thread with how many are done.
Wave = Callable[[Callable[[Any], Any], Sequence[Any], Callable[[int], None]], Sequence[Any]]

_TASKS_PER_THREAD = 8  # in one wave; more would idle less at its end, and hold more results


def _on_own_threads(
    function: Callable[[Any], Any], items: Sequence[Any], done: Callable[[int], None]
) -> list[Any]:
    def work(index: int) -> Any:
        done(index)  # only the calling thread has a listener, and items are begun in order
        return function(items[index])

    return map_threads(work, range(len(items)))


@dataclass(frozen=True)
class Runner:
    """Runs waves of independent tasks: on terrazzo's own threads, or through Dask (see `cluster`)."""

    threads: int
    run_wave: Wave = _on_own_threads

    def map(self, stage: str, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """The results in the items' order, whichever finishes first."""

        def report(before: int, done: int) -> None:
            progress.report(stage, (before + done) / len(items))

        size = _TASKS_PER_THREAD * self.threads
        for start in range(0, len(items), size):
            report(start, 0)
            yield from self.run_wave(function, items[start : start + size], partial(report, start))
