"""An array of measurements, with what is known about it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.errors import InputError
from terrazzo.core.limits import check_size
from terrazzo.core.threads import map_spans

ChannelAxis = int | Literal["auto"] | None


@dataclass(frozen=True)
class Georeference:
    """Where a raster lies on the ground.

    `transform` is (a, b, c, d, e, f): the top left corner of a pixel is at x = a * column + b * row + c,
    y = d * column + e * row + f. `crs` is WKT. A control point is (row, column, x, y, z). `rpcs` holds
    GDAL's RPC metadata as (key, value) pairs.
    """

    crs: str | None = None
    transform: tuple[float, float, float, float, float, float] | None = None
    control_points: tuple[tuple[float, float, float, float, float], ...] = ()
    rpcs: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, eq=False)
class Orientation:
    """Where a volume lies in a scanner or an atlas, as NIfTI records it.

    `sform` and `qform` are 4 x 4 matrices from the indices of a voxel, in the order of the image's axes, to
    x, y and z in `unit`. Each has NIfTI's code for its space, where 0 is "not given".
    """

    sform: Array
    qform: Array
    sform_code: int = 2
    qform_code: int = 2
    unit: str = "mm"

    @property
    def affine(self) -> Array:
        """The matrix that most viewers use."""
        return self.qform if self.qform_code and not self.sform_code else self.sform

    def of_part(self, to_whole: Array) -> "Orientation":
        """That of a crop or a slice, given the 4 x 4 matrix from its indices to this volume's."""
        return replace(self, sform=self.sform @ to_whole, qform=self.qform @ to_whole)


class Image:
    """A picture, raster or volume.

    Attributes:
        data: the values, channels last; with one channel there is no channel axis.
        mask: True where a pixel is valid. Masked entries, NaN and infinity are never valid.
        band_names, wavelengths: one per channel (wavelengths in nanometres), or None.
        georeference: None unless the raster is placed on the ground.
        spacing: the size of a pixel along each spatial axis, or None.
        orientation: None unless the volume is placed in a scanner.
        is_colour: whether the channels are sRGB red, green and blue; by default, whether there are three.
        files: every file the image was read from, the named one first.
        notes: what the reader decided that the user should know, such as a dropped band.
    """

    def __init__(
        self,
        data: ArrayLike,
        mask: ArrayLike | None = None,
        *,
        channel_axis: ChannelAxis = "auto",
        band_names: Sequence[str] | None = None,
        wavelengths: ArrayLike | None = None,
        georeference: Georeference | None = None,
        spacing: Sequence[float] | None = None,
        orientation: Orientation | None = None,
        is_colour: bool | None = None,
        files: Sequence[Path] = (),
        notes: Sequence[str] = (),
    ) -> None:
        cube = _channels_last(_numbers(data), channel_axis)
        self.shape: tuple[int, ...] = cube.shape[:-1]
        check_size(self.shape)
        self.n_channels: int = cube.shape[-1]
        self.data: Array = np.ma.getdata(cube[..., 0] if self.n_channels == 1 else cube)
        self.mask: Mask = _valid_pixels(cube, mask)
        self.band_names = None if band_names is None else tuple(band_names)
        self.wavelengths = None if wavelengths is None else np.array(wavelengths, np.float64, ndmin=1)
        self.georeference = georeference
        self.spacing = None if spacing is None else tuple(float(size) for size in spacing)
        self.orientation = orientation
        self.is_colour = self.n_channels == 3 and is_colour is not False
        self.files = tuple(files)
        self.notes = tuple(notes)
        for name, values, expected in (
            ("band_names", self.band_names, self.n_channels),
            ("wavelengths", self.wavelengths, self.n_channels),
            ("spacing", self.spacing, len(self.shape)),
        ):
            if values is not None and len(values) != expected:
                raise InputError(f"{name} has {len(values)} entries, but this image needs {expected}")
        if not all(0 < size < np.inf for size in self.spacing or ()):
            raise InputError(f"spacing={self.spacing} must be sizes above 0; correct it, or leave it out")

    @property
    def cube(self) -> Array:
        """A view of `data` that has a channel axis even for one channel."""
        return self.data[..., None] if self.n_channels == 1 else self.data

    def restricted(self, mask: ArrayLike) -> "Image":
        """The same image, valid only where `mask` is True as well."""
        return self.holding(self.data, self.mask & _checked_mask(mask, self.shape))

    def holding(self, data: Array, mask: Mask) -> "Image":
        """An image of the same description with other pixels, which are taken as they are."""
        image = object.__new__(Image)
        vars(image).update(vars(self), data=data, mask=mask, shape=mask.shape)
        return image

    def with_channels(self, cube: Array, **description: Any) -> "Image":
        """Other channels, last, in the same place, with the same mask, files and notes."""
        kept = {
            name: vars(self)[name] for name in ("georeference", "spacing", "orientation", "files", "notes")
        }
        return Image(cube, self.mask, channel_axis=-1, **(kept | description))

    def __repr__(self) -> str:
        size = " x ".join(map(str, self.shape))
        return f"<Image {size}, {self.n_channels} channel(s), {self.data.dtype}>"


def _numbers(data: ArrayLike) -> Array:
    try:
        array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    except ValueError as error:
        raise InputError(f"the image is not a regular array ({error}); give rows of equal length") from error
    if array.dtype.kind == "c":
        raise InputError(f"the image is complex ({array.dtype}); segment np.abs(image) or another real part")
    if array.dtype.kind not in "biuf":
        raise InputError(f"the image has dtype {array.dtype}; give an array of numbers, an Image or a path")
    if array.size == 0:
        raise InputError(f"the image is empty (shape {array.shape}); give at least one pixel")
    return array


def _channels_last(array: Array, channel_axis: ChannelAxis) -> Array:
    axis = find_channel_axis(array.shape, channel_axis)
    return array[..., None] if axis is None else np.moveaxis(array, axis, -1)


def find_channel_axis(shape: tuple[int, ...], channel_axis: ChannelAxis) -> int | None:
    """The axis, counted from 0, that holds the channels of an array of this shape; None if none does."""
    if channel_axis == "auto":
        if len(shape) == 4:
            raise InputError(f"shape {shape} has four axes; for a volume with channels, give channel_axis")
        if len(shape) == 3 and _looks_channel_first(*shape):
            raise InputError(
                f"shape {shape} looks channel-first; give channel_axis=0 if it is, "
                "channel_axis=-1 if the channels are last, or channel_axis=None for a grey volume"
            )
        channel_axis = -1 if len(shape) == 3 else None
    if channel_axis is not None and not (
        isinstance(channel_axis, int | np.integer) and -len(shape) <= channel_axis < len(shape)
    ):
        raise InputError(f"channel_axis={channel_axis!r} is not an axis of shape {shape}; give one, or None")
    n_spatial = len(shape) - (channel_axis is not None)
    if n_spatial not in (2, 3):
        raise InputError(
            f"shape {shape} has {n_spatial} spatial axes; give (rows, columns) or "
            "(slices, rows, columns), with or without an axis of channels"
        )
    return None if channel_axis is None else int(channel_axis) % len(shape)


def _looks_channel_first(first: int, middle: int, last: int) -> bool:
    return last > 4 and (first != middle == last or 4 * first <= min(middle, last))


def _checked_mask(mask: ArrayLike, shape: tuple[int, ...]) -> Mask:
    array = np.asarray(np.ma.filled(mask, 0) if np.ma.isMaskedArray(mask) else mask)
    if array.shape != shape:
        raise InputError(f"the mask has shape {array.shape}; give one value per pixel, with shape {shape}")
    if array.dtype.kind not in "biuf":
        raise InputError(f"the mask has dtype {array.dtype}; give booleans, True where a pixel is valid")
    return np.array(array if array.dtype == bool else np.nan_to_num(array), dtype=bool, order="C")


def _valid_pixels(cube: Array, mask: ArrayLike | None) -> Mask:
    shape = cube.shape[:-1]
    valid = np.ones(shape, bool) if mask is None else _checked_mask(mask, shape)
    if np.ma.is_masked(cube):
        hidden = np.ma.getmaskarray(cube)

        def hide(start: int, stop: int) -> None:
            valid[start:stop] &= in_every_channel(~hidden[start:stop])

        map_spans(hide, len(hidden), hidden[0].size // 16 + 1)
    if cube.dtype.kind == "f":
        values = np.ma.getdata(cube)

        def mark(start: int, stop: int) -> None:
            finite = np.isfinite(values[start:stop])
            if not finite.all():  # the reduction over channels is the slow part, and seldom needed
                valid[start:stop] &= in_every_channel(finite)

        map_spans(mark, len(values), values[0].size // 16 + 1)
    return valid


def in_every_channel(flags: Mask) -> Mask:
    """`flags.all(axis=-1)`, which NumPy does slowly where that axis is short."""
    if (width := flags.shape[-1]) in (2, 4, 8) and flags.flags.c_contiguous:  # as one word
        return np.asarray(flags.view(f"u{width}")[..., 0] == int.from_bytes(bytes([True] * width)))
    if width > 8:
        return np.asarray(flags.all(axis=-1))
    return np.asarray(functools.reduce(np.logical_and, np.moveaxis(flags, -1, 0)))
