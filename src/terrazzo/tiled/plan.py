"""The options of a tiled run, and whether an input needs one."""

import contextlib
import importlib.util
import math
import numbers
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from terrazzo.core.errors import InputError
from terrazzo.core.options import check_count
from terrazzo.core.threads import use_workers, worker_count
from terrazzo.io.reading.bands import choose_bands
from terrazzo.io.reading.crop import choose_window
from terrazzo.io.reading.memory import SEGMENTATION_BYTES, available_memory, bytes_needed, readable_size
from terrazzo.io.reading.raster import Request
from terrazzo.io.reading.reader import is_readable, open_raster
from terrazzo.tiled.cluster import dask_runner
from terrazzo.tiled.inputs.opening import is_calibrated
from terrazzo.tiled.inputs.source import NotInTilesError, Source, is_lazy
from terrazzo.tiled.runner import Runner

Result = TypeVar("Result")

_USUAL_MEMORY = 2 << 30
_PROGRAM = 400 << 20  # Python, the libraries and the compiled kernels
_PER_THREAD = 250 << 20  # a block's working memory, and a share of the rest
_READ_SHARE = 1 / 16  # of the memory: the raster's own values that all threads hold
_CACHE_SHARE = 1 / 12  # GDAL's decoded tiles
_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


@dataclass(frozen=True)
class Plan:
    """None of these changes a label. See `segment` for what they mean."""

    tile_size: int | None = None
    memory: int | str | None = None
    scheduler: str | None = None
    workers: int | None = None

    def __post_init__(self) -> None:
        check_count("tile_size", self.tile_size, most=10**9)
        check_count("workers", self.workers)
        if self.memory is not None:
            _bytes_in(self.memory)

    @property
    def limit(self) -> int:
        """The memory that data may take."""
        if self.memory is None:
            return available_memory()
        return max((given := _bytes_in(self.memory)) - _PROGRAM, given // 2)

    @property
    def budget(self) -> int:
        """The memory that is aimed for."""
        return min(self.limit, _USUAL_MEMORY) if self.memory is None else self.limit

    @property
    def threads(self) -> int:
        with use_workers(self.workers):
            return max(1, min(worker_count(), self.limit // _PER_THREAD))

    def fitted(self, source: Source) -> Source:
        """The source, read in parts that suit the memory."""
        if self.tile_size:
            return replace(source, pixels_per_read=self.tile_size**2)
        per_pixel = source.first.n_channels * max(source.first.data.itemsize, 4)
        return replace(source, pixels_per_read=int(_READ_SHARE * self.budget / (self.threads * per_pixel)))

    @contextlib.contextmanager
    def limited(self) -> Iterator[None]:
        import rasterio

        cache = max(16 << 20, int(_CACHE_SHARE * min(self.budget, _USUAL_MEMORY)))
        with use_workers(self.threads), rasterio.Env(GDAL_CACHEMAX=cache):
            yield

    @contextlib.contextmanager
    def running(self) -> Iterator[Runner]:
        with self.limited(), dask_runner(self.threads, self.scheduler) as runner:
            yield runner

    def attempt(
        self, source: Any, reading: Mapping[str, Any], in_tiles: Callable[[], Result]
    ) -> Result | None:
        """The result of `in_tiles` if this input calls for tiles, or None if it is to be loaded whole."""
        is_asked = bool(self.tile_size or self.scheduler or is_lazy(source))
        needed, has_parts = _needed(source, reading) if is_readable(source) and not is_asked else (0, False)
        is_required = is_asked or (needed > 0 and needed > self.limit)
        is_better = has_parts and needed > _USUAL_MEMORY and self.memory is None
        if not (is_required or (is_better and importlib.util.find_spec("dask"))):
            return None
        try:
            with self.limited():
                return in_tiles()
        except NotInTilesError as error:
            # Nothing is refused where tiles are only thrifty, or where they too would hold the image.
            if is_asked or (is_required and has_parts):
                raise NotInTilesError(error.args[0], self._remedy(source, needed)) from None
            return None

    def _remedy(self, source: Any, needed: int) -> str:
        """How to avoid tiles."""
        if is_lazy(source):
            return "load the array first, as with .compute() or [:]"
        if self.tile_size or self.scheduler:
            return "leave out --tile-size and --scheduler"
        more = "raise --memory" if self.memory else "free some memory"
        return f"the whole image needs {readable_size(needed)}: {more}, or take a part with --crop"


def _needed(source: Any, reading: Mapping[str, Any]) -> tuple[int, bool]:
    """The bytes that work in memory would take, and whether the file can be read in parts."""
    request = Request.of(reading)
    with open_raster(source, request) as raster:
        bands, window = (
            choose_bands(raster, reading.get("bands"))[0],
            choose_window(raster, reading.get("crop")),
        )
        needed = bytes_needed(
            raster, bands, window, as_float=is_calibrated(reading), spare_bytes=SEGMENTATION_BYTES
        )
        return needed, not raster.decoded_bytes


def _bytes_in(memory: object) -> int:
    if isinstance(memory, numbers.Real) and math.isfinite(memory) and float(memory) >= 1 << 20:
        return int(float(memory))
    match = re.fullmatch(r"(\d+\.?\d*) *([kmgt]?)(i?)b?", str(memory).lower())
    size = float(match[1]) * (1024 if match[3] else 1000) ** _UNITS[match[2]] if match else 0
    if size < 1e6:
        raise InputError(f"memory={memory!r} is not a size of 1 MB or more; write it as 500MB or 2GiB")
    return int(size)
