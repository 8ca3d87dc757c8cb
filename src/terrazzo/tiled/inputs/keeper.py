"""A file that stays open for as long as its raster is in use."""

import contextlib
import contextvars
import queue
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

from terrazzo.io.reading.raster import Raster, Request
from terrazzo.io.reading.reader import open_raster

_Jobs = queue.SimpleQueue[tuple[Callable[[contextlib.ExitStack], Any], Future[Any]] | None]


def kept_open(source: Any, request: Request) -> Raster:
    """A raster that any thread may fetch from.

    GDAL's handles and settings belong to one thread, so a thread of its own opens, reads and closes the file.
    """
    keeper = _Keeper()
    raster: Raster = keeper.call(lambda resources: resources.enter_context(open_raster(source, request)))
    return replace(raster, fetch=lambda bands, window: keeper.call(partial(_fetch, raster, bands, window)))


def _fetch(raster: Raster, bands: Any, window: Any, _: contextlib.ExitStack) -> Any:
    return raster.fetch(bands, window)


class _Keeper:
    def __init__(self) -> None:
        self._jobs: _Jobs = queue.SimpleQueue()
        threading.Thread(
            target=contextvars.copy_context().run, args=(_serve, self._jobs), daemon=True
        ).start()
        weakref.finalize(self, self._jobs.put, None).atexit = False

    def call(self, function: Callable[[contextlib.ExitStack], Any]) -> Any:
        answer: Future[Any] = Future()
        self._jobs.put((function, answer))
        return answer.result()


def _serve(jobs: _Jobs) -> None:
    with contextlib.ExitStack() as resources:
        while job := jobs.get():
            try:
                job[1].set_result(job[0](resources))
            except Exception as error:
                job[1].set_exception(error)
            del job  # or the last window would stay in memory
