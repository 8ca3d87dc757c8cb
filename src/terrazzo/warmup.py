"""Compiling ahead, by doing a little of every kind of work on made-up images."""

import contextlib
import itertools
import math
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import terrazzo as tz
from terrazzo.colour.spaces import SPACES
from terrazzo.core import progress
from terrazzo.core.arrays import Array
from terrazzo.core.errors import MissingExtraError
from terrazzo.features.choice import FEATURES
from terrazzo.methods.choice import METHODS
from terrazzo.methods.kmeans import CentreMethod
from terrazzo.report.tables import class_table, region_table
from terrazzo.tiled import grid

_SMALL = (96, 120)
_REQUESTS: tuple[dict[str, int], ...] = (
    {},
    {"n_classes": 3},
    {"n_classes": 9, "n_regions": 40, "min_size": 4},
)


def warm_up() -> None:
    """Compile every kernel, except those that only a missing extra would reach."""
    with tempfile.TemporaryDirectory() as folder:
        jobs = [*_methods(), *_features(), *_tools(), *_outputs(Path(folder)), *_large(Path(folder))]
        for done, job in enumerate(jobs):
            progress.report("compiling", done / len(jobs))
            with contextlib.suppress(MissingExtraError), progress.listen(lambda stage, share: None):
                job()


def _tiles(shape: tuple[int, ...], channels: int, side: int = 24, noise: int = 8) -> Array:
    """Noisy squares of five materials."""
    rng = np.random.default_rng(0)
    kinds = sum((axis + 1) * (place // side) for axis, place in enumerate(np.indices(shape, sparse=True))) % 5
    materials = rng.integers(0, 256 - noise, (5, channels), np.uint8)
    values: Array = materials[kinds] + rng.integers(0, noise, (*shape, channels), np.uint8)
    return values.squeeze()


def _segment(image: Any, **options: Any) -> tz.Segmentation:
    result = tz.segment(image, **options)
    np.asarray(result.classes)
    return result


def _methods() -> Iterator[Callable[[], object]]:
    images = [tz.Image(_tiles(_SMALL, channels)) for channels in (1, 3, 12)]
    images += [tz.Image(_tiles(_SMALL, 4, noise=200))]
    images += [tz.Image(_tiles((30, 30, 30), 1, 10), channel_axis=None, spacing=(2, 1, 1))]
    images += [image.restricted(np.indices(image.shape).sum(axis=0) > 20) for image in images]
    for image, method in itertools.product(images, METHODS):
        for request in _REQUESTS[issubclass(METHODS[method], CentreMethod) :]:  # those need a count
            yield partial(_segment, image, method=method, **request)
    yield partial(_segment, _tiles((900, 1200), 3, 300), n_classes=3)  # a photo that is shrunk
    for method in METHODS:
        yield partial(_fit_and_apply, images[1], method=method, n_classes=3)
    yield partial(_segment, images[1], method=tz.FSD(max_regions=2))
    for method in ("fsd", "gt"):
        yield partial(_list_clusters, images[1], method)


def _fit_and_apply(image: tz.Image, **options: Any) -> None:
    _segment(image, model=tz.fit([image, image], **options))


def _list_clusters(image: tz.Image, method: str) -> None:
    list(tz.clusters(image, method=method))


def _features() -> Iterator[Callable[[], object]]:
    photo, depth = _tiles(_SMALL, 3), _tiles(_SMALL, 1, 48) // 8 + 10.0
    rows, columns = np.indices(_SMALL)
    # A soft blob, as an estimator gives, and a sharp band.
    flow = np.dstack([3 * np.exp(-((rows - 40) ** 2 + (columns - 60) ** 2) / 300), 4.0 * (rows > 75)])
    own = {"range": depth, "slopes": depth, "flow": flow, "translation": flow}
    for name in (*FEATURES, *SPACES):
        yield partial(_describe, own.get(name, photo), features=name)
    yield partial(_describe, np.dstack([columns, rows, depth]), features="range")
    yield partial(_describe, _tiles((800, 800), 1, 400) // 8 + 10.0, features="range")  # has larger cells
    yield partial(_describe, photo, features=tz.Quantised())


def _describe(image: Array, **options: Any) -> None:
    result = _segment(image, **options)
    result.picture()
    class_table(result.image, result.partition, result.feature)
    region_table(result.image, result.partition, result.feature)


def _tools() -> Iterator[Callable[[], object]]:
    photo = _tiles(_SMALL, 3)
    yield lambda: [tz.lines(photo, features=features).picture() for features in ("grey", "colour")]
    yield partial(tz.mean_shift_filter, photo)
    yield partial(tz.kmeans, photo[0], 3)
    yield partial(tz.metrics.evaluate, photo[..., 0] // 32, photo[..., 1] // 32)
    for space, linear in itertools.product(SPACES, (False, True)):
        yield partial(tz.convert_colour, photo, space, linear=linear)
    yield lambda: tz.render(tz.estimate(photo))


def _outputs(folder: Path) -> Iterator[Callable[[], object]]:
    def write(image: tz.Image) -> None:
        result = _segment(image)
        _ = result.boundary_strength
        for style in ("boundaries", "means", "classes", "regions"):
            result.picture(style)
        result.save(folder / "small", overwrite=True, report=True, class_table=True)
        if len(image.shape) == 2:
            result.boundaries()
            result.save(folder / "small", overwrite=True, polygons=True, simplify=1)

    for channels in (1, 3, 12):
        yield partial(write, tz.Image(_tiles(_SMALL, channels)))
    yield partial(write, tz.Image(_tiles((30, 30, 30), 1, 10), channel_axis=None))


def _large(folder: Path) -> Iterator[Callable[[], object]]:
    """Rasters just large enough to be cut into blocks, with data only where four blocks meet."""
    side, middle = math.isqrt(grid.LARGEST_WHOLE) + 1, slice(grid.BLOCK - 64, grid.BLOCK + 64)
    valid = np.zeros((side, side), bool)
    valid[middle, middle] = True

    def raster(channels: int) -> tz.Image:
        values = np.zeros((side, side, channels), np.uint8)
        values[middle, middle] = _tiles((128, 128), channels)
        return tz.Image(values, valid)

    def write() -> None:
        result = tz.segment(scene, tile_size=grid.BLOCK)
        result.save(folder / "large")
        result.write(folder / "large.gpkg")

    scene = raster(4)
    for method in METHODS:
        yield partial(_segment, scene, method=method, n_classes=3, min_size=4)
    yield partial(_segment, raster(3), n_classes=3)
    yield lambda: _segment(scene, model=tz.fit([_tiles(_SMALL, 4)], n_classes=3))
    yield write
