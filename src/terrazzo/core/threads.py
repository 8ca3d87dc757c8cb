"""Work on threads. It is cut without regard to the number of workers, so results never depend on it."""

import contextlib
import functools
import itertools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar
from typing import Any, TypeVar

from terrazzo.core.helpers import Offer, hand_out
from terrazzo.core.options import check_count

Item = TypeVar("Item")
Result = TypeVar("Result")
Other = TypeVar("Other")

_SPAN_SIZE = 40_000  # elements: enough to repay a hand-over to a thread, few enough to stay in cache
_forked = False
_GLANCE = 0.05  # seconds
_workers: ContextVar[int | None] = ContextVar("workers", default=None)
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


@contextlib.contextmanager
def use_workers(workers: int | None) -> Iterator[None]:
    """Run the enclosed work on so many threads; None is every core this process may use."""
    check_count("workers", workers)
    token = _workers.set(workers)
    try:
        yield
    finally:
        _workers.reset(token)


def worker_count() -> int:
    """The number of threads that work started here will use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _workers.get() or cores or 1


def library_workers() -> int:
    """`worker_count` for GDAL, which keeps its threads, and in a forked child would wait for them forever."""
    return 1 if _forked else worker_count()


def spans(count: int, weight: int = 1) -> list[tuple[int, int]]:
    """Cut `range(count)`, whose items hold `weight` elements each, into nearly equal (start, stop) spans."""
    parts = max(1, min(count, -(-count * weight // _SPAN_SIZE)))
    return list(itertools.pairwise(count * part // parts for part in range(parts + 1)))


def map_spans(function: Callable[..., Result], count: int, weight: int, *arguments: Any) -> list[Result]:
    """Call `function(*arguments, start, stop)` for each of `spans(count, weight)`."""
    return map_threads(lambda span: function(*arguments, *span), spans(count, weight))


def map_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply `function` to the items on the calling thread and its helpers; results keep the items' order."""
    results: list[Any] = [None] * len(items)
    pending = list(enumerate(items))[::-1]

    def drain() -> None:
        try:
            while True:
                stop_if_abandoned()
                try:
                    index, item = pending.pop()
                except IndexError:
                    return
                results[index] = function(item)
        finally:
            pending.clear()  # after an error, the others stop at their next item

    if len(items) <= 1:
        drain()
        return results
    with _helpers(drain, len(items) - 1) as helpers:
        with use_workers(1):
            drain()
        for helper in helpers:
            helper.results()
    return results


def alongside(main: Callable[[], Result], side: Callable[[], Other]) -> tuple[Result, Other]:
    """The results of both. `side` takes one helper, which fills the time when `main` is serial."""
    with _helpers(side, 1) as helpers:
        result = main()
        done = helpers[0].results() if helpers else []
        return result, done[0] if done else side()


@contextlib.contextmanager
def _helpers(function: Callable[[], Result], most: int) -> Iterator[list[Offer[Result]]]:
    """Offer a call to so many other threads. After an error, they are stopped and waited for."""
    abandoned, others = threading.Event(), worker_count() - 1
    offers = [Offer(functools.partial(_assist, abandoned, function)) for _ in range(min(most, others))]
    try:
        hand_out(offers, others)
        yield offers
    except BaseException:
        abandoned.set()
        for offer in offers:
            offer.withdraw()
        raise


def call_apart(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function on a thread of its own, where no signal lands. Ctrl-C abandons it without waiting."""
    abandoned, pool = threading.Event(), ThreadPoolExecutor(1, thread_name_prefix="terrazzo-apart")
    try:
        try:
            call = pool.submit(_assist, abandoned, function, *arguments)
        except RuntimeError:  # no thread is to be had, as when the interpreter is exiting
            return function(*arguments)
        while not wait([call], _GLANCE).done:
            stop_if_abandoned()
        return call.result()
    finally:
        abandoned.set()
        pool.shutdown(wait=False)


def stop_if_abandoned() -> None:
    """End a helper thread's work if nobody waits for it any more, as after Ctrl-C."""
    abandoned = _abandoned.get()
    if abandoned is not None and abandoned.is_set():
        raise KeyboardInterrupt


def _assist(abandoned: threading.Event, function: Callable[..., Result], *arguments: Any) -> Result:
    _abandoned.set(abandoned)
    _workers.set(1)
    return function(*arguments)


def _after_fork() -> None:
    global _forked
    _forked = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
