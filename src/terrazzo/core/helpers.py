"""The threads that help a caller with its work.

`concurrent.futures` takes its locks in Python code, so Ctrl-C can leave one held and hang the process.
Here the caller uses only operations that a signal cannot split.
"""

import contextlib
import os
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")


class Offer(Generic[Result]):
    """Work that a helper may take up, until the caller withdraws it."""

    def __init__(self, work: Callable[[], Result]) -> None:
        self._work, self._running = [work], threading.Lock()
        self._results: list[Result] = []
        self._errors: list[BaseException] = []

    def take_up(self) -> None:
        with self._running:
            try:
                self._results += [work() for work in self._work[:]]
            except BaseException as error:
                self._errors.append(error)

    def withdraw(self) -> None:
        """Wait for the work if it has begun; otherwise it never will."""
        self._work.clear()
        with self._running:
            pass

    def results(self) -> list[Result]:
        """Withdraw, and give the one result, or none if no helper came."""
        self.withdraw()
        if self._errors:
            raise self._errors.pop()
        return self._results


_pools: dict[int, tuple[SimpleQueue[Offer[Any]], list[threading.Thread]]] = {}


def hand_out(offers: Sequence[Offer[Any]], pool_size: int) -> None:
    """Put at most `pool_size` offers to the pool of that size, whose threads start as they are needed."""
    queue, threads = _pools.setdefault(pool_size, (SimpleQueue(), []))
    with contextlib.suppress(RuntimeError):  # no thread is to be had, as when the interpreter is exiting
        while len(threads) < len(offers):
            thread = threading.Thread(target=_serve, args=[queue], name="terrazzo", daemon=True)
            thread.start()
            threads.append(thread)
    for offer in offers[: len(threads)]:
        queue.put(offer)


def _serve(queue: SimpleQueue[Offer[Any]]) -> None:
    while True:
        queue.get().take_up()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pools.clear)  # a child inherits the pools but not their threads
