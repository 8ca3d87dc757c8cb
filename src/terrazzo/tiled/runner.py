"""How blocks get worked through."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from terrazzo.core import progress
from terrazzo.core.threads import map_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

_TASKS_PER_THREAD = 8  # in one wave; more would idle less at its end, and hold more results


@dataclass(frozen=True)
class Runner:
    """Runs waves of independent tasks: on terrazzo's own threads, or through Dask (see `cluster`)."""

    threads: int
    run_wave: Callable[[Callable[[Any], Any], Sequence[Any]], Sequence[Any]] = map_threads

    def map(self, stage: str, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """The results in the items' order, whichever finishes first."""
        size = _TASKS_PER_THREAD * self.threads
        for start in range(0, len(items), size):
            progress.report(stage, start / len(items))
            yield from self.run_wave(function, items[start : start + size])
