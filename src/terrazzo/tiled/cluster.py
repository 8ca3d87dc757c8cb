"""Dask: its threads or a cluster to run on, and its arrays to hand labels over in."""

import contextlib
import itertools
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from terrazzo.core.errors import InputError
from terrazzo.core.extras import require
from terrazzo.core.threads import use_workers
from terrazzo.io.reading.raster import Window
from terrazzo.tiled.grid import shape_of
from terrazzo.tiled.runner import Runner

_CONNECT_SECONDS = 10


@contextlib.contextmanager
def dask_runner(threads: int, address: str | None) -> Iterator[Runner]:
    """The cluster at `address`, else the active client's, else so many of Dask's threads."""
    require("dask", "tiles")
    with _connected(address) if address else contextlib.nullcontext(_active_client()) as client:
        if client:
            yield Runner(max(1, sum(client.nthreads().values())), partial(_on_cluster, client))
        else:
            yield Runner(threads, partial(_on_threads, threads))


def _on_threads(
    threads: int, function: Callable[[Any], Any], items: Sequence[Any], done: Callable[[int], None]
) -> Sequence[Any]:
    dask, counter = require("dask", "tiles"), itertools.count(1)
    callbacks = [(None, None, None, lambda *_: done(next(counter)), None)]  # the fourth follows each task
    return list(
        dask.compute(*_tasks(function, items), scheduler="threads", num_workers=threads, callbacks=callbacks)
    )


def _on_cluster(
    client: Any, function: Callable[[Any], Any], items: Sequence[Any], done: Callable[[int], None]
) -> Sequence[Any]:
    futures = client.compute(_tasks(function, items))
    try:
        for count, future in enumerate(require("distributed", "tiles").as_completed(futures), 1):
            if future.status == "error":
                future.result()
            done(count)
        return list(client.gather(futures))
    finally:
        client.cancel(futures)


def _tasks(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Wrapped, so that Dask neither searches the arguments for collections nor hashes them."""
    delayed = require("dask", "tiles").delayed
    return [delayed(_Task(function, item))(dask_key_name=_name("block")) for item in items]


def dask_labels(blocks: list[Window], readers: list[Callable[[], Any]], tile_size: int | None) -> Any:
    """An int32 Dask array whose blocks the readers give."""
    array, name = require("dask.array", "tiles"), _name("labels")
    heights = tuple(shape_of(block)[0] for block in blocks if block[1].start == 0)
    widths = tuple(shape_of(block)[1] for block in blocks if block[0].start == 0)
    graph = {(name, *divmod(index, len(widths))): (reader,) for index, reader in enumerate(readers)}
    labels = array.Array(graph, name, (heights, widths), meta=np.empty((0, 0), np.int32))
    return labels.rechunk(tile_size) if tile_size else labels


class _Task:
    def __init__(self, function: Callable[[Any], Any], item: Any) -> None:
        self._work = partial(function, item)

    def __call__(self) -> Any:
        with use_workers(1):
            return self._work()


def _name(kind: str) -> str:
    return f"terrazzo-{kind}-{uuid.uuid4().hex}"


def _active_client() -> Any:
    if "distributed" not in sys.modules:  # nobody has a client without having imported it
        return None
    try:
        return sys.modules["distributed"].default_client()
    except ValueError:
        return None


def _connected(address: str) -> Any:
    distributed = require("distributed", "tiles")
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address}; check the address, or leave it out"
        ) from error
