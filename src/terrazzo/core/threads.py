"""The thread pool. Work is cut without regard to the number of workers, so results never depend on it."""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_SPAN_SIZE = 40_000  # elements: enough to repay a hand-over to a thread, few enough to stay in cache
_workers: ContextVar[int | None] = ContextVar("workers", default=None)


@contextlib.contextmanager
def use_workers(workers: int | None) -> Iterator[None]:
    """Run the enclosed work on so many threads; None is every core this process may use."""
    token = _workers.set(workers)
    try:
        yield
    finally:
        _workers.reset(token)


def worker_count() -> int:
    """The number of threads that work started here will use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _workers.get() or cores or 1


def spans(count: int, weight: int = 1) -> list[tuple[int, int]]:
    """Cut `range(count)`, whose items hold `weight` elements each, into nearly equal (start, stop) spans."""
    parts = max(1, min(count, -(-count * weight // _SPAN_SIZE)))
    return list(itertools.pairwise(count * part // parts for part in range(parts + 1)))


def map_spans(function: Callable[..., Result], count: int, weight: int, *arguments: Any) -> list[Result]:
    """Call `function(*arguments, start, stop)` for each of `spans(count, weight)`."""
    return map_threads(lambda span: function(*arguments, *span), spans(count, weight))


def map_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply `function` to the items on the calling thread and its helpers; results keep the items' order."""
    workers = worker_count()
    if min(workers, len(items)) <= 1:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    pending = list(enumerate(items))[::-1]

    def drain() -> None:
        try:
            with use_workers(1):
                while True:
                    try:
                        index, item = pending.pop()
                    except IndexError:
                        return
                    results[index] = function(item)
        finally:
            pending.clear()  # after an error or Ctrl-C, the others stop at their next item

    helpers = [_pool(workers - 1).submit(drain) for _ in range(min(workers, len(items)) - 1)]
    try:
        drain()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return results


@functools.cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, thread_name_prefix="terrazzo")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits the pool but not its threads
