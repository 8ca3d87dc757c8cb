"""What a file says about itself, before any value is loaded."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.image import ChannelAxis, Georeference, Orientation

Window = tuple[slice, slice]  # rows and columns, each with a start and a stop; a volume keeps every slice
Block = tuple[Array, Mask | None]  # stored values, channels last, and the pixels that are not transparent
Fetch = Callable[[Sequence[int], Window], Block]


@dataclass(frozen=True)
class Request:
    """Which image of a file is wanted, where the file holds several or does not name its axes."""

    variable: str | None = None
    channel_axis: ChannelAxis = "auto"
    frame: int | None = None
    icc: bool = True

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Request":
        """The request among keywords of `read`."""
        return cls(**{field.name: keywords[field.name] for field in fields(cls) if field.name in keywords})


@dataclass(frozen=True)
class Band:
    """One channel. A stored value stands for `value * scale + offset`, unless it is one of `nodata`."""

    name: str | None = None
    wavelength: float | None = None
    nodata: tuple[float, ...] = ()
    scale: float = 1.0
    offset: float = 0.0
    is_bad: bool = False

    @property
    def is_scaled(self) -> bool:
        return (self.scale, self.offset) != (1, 0)


@dataclass(frozen=True)
class Raster:
    """An open image.

    Attributes:
        shape: the spatial axes.
        fetch: reads some bands, counted from 0, of a window.
        is_colour: whether the bands are red, green and blue; None if the file does not say.
        decoded_bytes: what `fetch` decodes however little is asked for; 0 if it reads only that.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    bands: tuple[Band, ...]
    fetch: Fetch
    format: str = "array"
    files: tuple[Path, ...] = ()
    georeference: Georeference | None = None
    spacing: tuple[float, ...] | None = None
    orientation: Orientation | None = None
    is_colour: bool | None = None
    notes: tuple[str, ...] = ()
    decoded_bytes: int = 0

    @property
    def name(self) -> str:
        """What messages call it."""
        return str(self.files[0]) if self.files else "the image"

    @property
    def whole(self) -> Window:
        return slice(0, self.shape[-2]), slice(0, self.shape[-1])

    def shape_of(self, window: Window) -> tuple[int, ...]:
        return (*self.shape[:-2], *(span.stop - span.start for span in window))


def as_index(indices: Sequence[int]) -> slice | list[int]:
    """A slice where the indices are consecutive, because slicing copies nothing."""
    run = range(indices[0], indices[0] + len(indices))
    return slice(run.start, run.stop) if list(indices) == list(run) else list(indices)


def both(first: Mask | None, second: Mask | None) -> Mask | None:
    """The pixels valid in two masks, where None leaves every pixel valid."""
    if first is None or second is None:
        return second if first is None else first
    return first & second
