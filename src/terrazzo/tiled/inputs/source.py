"""Images that are read a window at a time."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from terrazzo.core.arrays import Mask
from terrazzo.core.errors import InputError
from terrazzo.core.image import Image
from terrazzo.io.reading.memory import available_memory, readable_size
from terrazzo.io.reading.raster import Window
from terrazzo.tiled.grid import strips_of

FIRST_PIXEL = (slice(0, 1), slice(0, 1))
_MOST_PIXELS = 10**11  # the graph of so many would take hundreds of gigabytes


class NotInTilesError(InputError):
    """The job can be done, but not block by block."""

    def __init__(self, reason: str, remedy: str = "give more memory, or take a part with --crop") -> None:
        super().__init__(reason, remedy)

    def __str__(self) -> str:
        return "{}, so it cannot run in tiles; {}".format(*self.args)


@dataclass(frozen=True, eq=False)
class Source:
    """A flat image. `first` is its top left pixel, with all that is known about the whole."""

    shape: tuple[int, ...]
    first: Image
    fetch: Callable[[Window], Image]
    mask: Any = None
    pixels_per_read: int = sys.maxsize

    @property
    def header(self) -> Image:
        """An Image of the right shape and description, whose values mean nothing and take no memory."""
        data = np.broadcast_to(self.first.data, self.shape + self.first.data.shape[2:])
        return self.first.holding(data, np.broadcast_to(True, self.shape))

    def read(self, window: Window) -> Image:
        image = self.fetch(window)
        if self.mask is None:
            return image
        return image.restricted(
            self.mask.nonzero(window) if isinstance(self.mask, Source) else self.mask[window]
        )

    def nonzero(self, window: Window) -> Mask:
        """A source of one band, as another's mask."""
        image = self.read(window)
        return np.asarray(image.mask & (image.data != 0))

    @property
    def everything(self) -> Window:
        return slice(0, self.shape[0]), slice(0, self.shape[1])

    def strips(self, window: Window) -> list[Window]:
        return strips_of(window, self.pixels_per_read)

    def mapped(self, change: Callable[[Image], Image]) -> "Source":
        """The source whose every window has been through `change`."""
        return replace(
            self, first=change(self.first), fetch=lambda window: change(self.read(window)), mask=None
        )

    def whole(self) -> Image:
        self.require_room("the image", self.first.data.nbytes + 1)
        return self.read(self.everything)

    def require_room(self, what: str, per_pixel: int) -> None:
        if (needed := math.prod(self.shape) * per_pixel) > available_memory():
            raise NotInTilesError(f"this needs all of {what} at once ({readable_size(needed)})")


def header_of(image: Image | Source) -> Image:
    return image.header if isinstance(image, Source) else image


def is_lazy(source: Any) -> bool:
    """Whether this is a Dask or Zarr array, an xarray object in chunks, or a Source already."""
    if isinstance(source, Source):
        return True
    package = type(source).__module__.partition(".")[0]
    return package in ("dask", "zarr") or (package == "xarray" and bool(source.chunks))


def source_of(image: Image) -> Source:
    check_shape(image.shape)
    return Source(image.shape, _part_of(image, FIRST_PIXEL), partial(_part_of, image))


def _part_of(image: Image, window: Window) -> Image:
    return image.holding(image.data[window], np.ascontiguousarray(image.mask[window]))


def check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise NotInTilesError("this is a volume")
    if math.prod(shape) > _MOST_PIXELS:
        raise InputError(
            f"{shape[0]} x {shape[1]} pixels are more than {_MOST_PIXELS:,}; take a part with --crop"
        )
