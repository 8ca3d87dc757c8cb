"""From stored values to an Image: no data, empty bands, scale and offset. The same for every format."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.image import Image
from terrazzo.core.threads import map_spans
from terrazzo.io.reading.bands import name_bands
from terrazzo.io.reading.crop import georeference_of, orientation_of
from terrazzo.io.reading.nodata import empty_bands, has_nodata, is_nodata, valid_pixels
from terrazzo.io.reading.raster import Band, Block, Raster, Window, as_index, both
from terrazzo.io.reading.raw import is_known_finite


def load(raster: Raster, chosen: Sequence[int], window: Window, notes: Sequence[str] = ()) -> Image:
    """Read some bands of a window."""
    cube, mask, kept, dropped = fetch_filled_bands(raster, chosen, window)
    cube, mask = interpreted(cube, mask, [raster.bands[index] for index in kept])
    if raster.is_colour and list(kept) == [0, 1, 2] and is_grey(cube, mask):
        raster, kept = replace(raster, bands=(Band(),)), [0]
        cube = np.ascontiguousarray(cube[..., :1])
    if not is_known_finite(cube):
        return to_image(raster, kept, window, cube, mask, [*notes, *dropped])
    # An Image would go through the values again, so it is shown only the first.
    first = to_image(raster, kept, window, cube[(slice(1),) * (cube.ndim - 1)], None, [*notes, *dropped])
    valid = np.ones(cube.shape[:-1], bool) if mask is None else np.ascontiguousarray(mask)
    return first.holding(cube[..., 0] if len(kept) == 1 else cube, valid)


def interpreted(cube: Array, mask: Mask | None, bands: Sequence[Band]) -> Block:
    """What stored values stand for, and the pixels that have data."""
    mask = both(mask, valid_pixels(cube, bands))
    return (_scaled(cube, bands) if any(band.is_scaled for band in bands) else cube), mask


def fetch_native(raster: Raster, chosen: Sequence[int], window: Window) -> Block:
    """Stored values, in a type that compiled kernels take."""
    cube, mask = raster.fetch(chosen, window)
    if not cube.dtype.isnative or cube.dtype == np.float16:
        cube = cube.astype(np.float32 if cube.dtype.char == "e" else cube.dtype.newbyteorder("="))
    return cube, mask


def empty_note(raster: Raster, empty: Sequence[int]) -> str:
    return f"dropped {name_bands(raster, empty)}: no data anywhere"


def fetch_filled_bands(
    raster: Raster, chosen: Sequence[int], window: Window
) -> tuple[Array, Mask | None, Sequence[int], list[str]]:
    """Fetch bands and drop those missing everywhere: the values, the mask, the bands kept, and notes."""
    cube, mask = fetch_native(raster, chosen, window)
    empty = empty_bands(cube, [raster.bands[index] for index in chosen])
    if len(empty) in (0, len(chosen)):
        return cube, mask, chosen, []
    filled = [position for position in range(len(chosen)) if position not in empty]
    note = empty_note(raster, [chosen[position] for position in empty])
    return cube[..., as_index(filled)], mask, [chosen[position] for position in filled], [note]


def as_floats(cube: Array, mask: Mask | None, bands: Sequence[Band]) -> Array:
    """A new array of what the stored values stand for, with NaN for no data."""
    values = _scaled(cube, bands)
    if has_nodata(bands):
        values[is_nodata(cube, bands)] = np.nan
    if mask is not None:
        values[~mask] = np.nan
    return values


def to_image(
    raster: Raster, kept: Sequence[int], window: Window, cube: Array, mask: Mask | None, notes: Sequence[str]
) -> Image:
    """Attach to values what the file says about them."""
    bands = [raster.bands[index] for index in kept]
    is_complete = list(kept) == list(range(len(raster.bands)))
    wavelengths = [band.wavelength for band in bands if band.wavelength]
    has_wavelengths = len(wavelengths) == len(bands)
    # Without a name or a wavelength, only its number in the file tells which band a column describes.
    needs_names = any(band.name for band in bands) or not (is_complete or has_wavelengths)
    names = [raster.bands[index].name or f"band_{index + 1}" for index in kept]
    return Image(
        cube,
        mask,
        channel_axis=-1,
        band_names=names if needs_names else None,
        wavelengths=wavelengths if has_wavelengths else None,
        georeference=georeference_of(raster, window),
        spacing=raster.spacing if all(0 < size < np.inf for size in raster.spacing or ()) else None,
        orientation=orientation_of(raster, window),
        is_colour=is_complete and raster.is_colour is not False,
        files=raster.files,
        notes=[*raster.notes, *notes],
    )


def _scaled(cube: Array, bands: Sequence[Band]) -> Array:
    values = np.empty_like(cube, np.promote_types(cube.dtype, np.float32), subok=False)
    scale = _per_band([band.scale for band in bands], values)
    offset = _per_band([band.offset for band in bands], values)

    def convert(start: int, stop: int) -> None:
        with np.errstate(over="ignore"):  # a nodata value at the end of the range
            np.multiply(cube[start:stop], scale, out=values[start:stop])
        if offset.any():
            values[start:stop] += offset

    map_spans(convert, len(cube), cube[0].size // 16 + 1)
    return values


def _per_band(numbers: list[float], values: Array) -> Array:
    """One number if all are alike, which NumPy applies much faster than a short row."""
    return np.array(numbers[0] if len(set(numbers)) == 1 else numbers, values.dtype)


def is_grey(cube: Array, mask: Mask | None) -> bool:
    for step in (16, 1):  # nearly every colour picture is found out by the sample
        part = cube[::step, ::step]
        differs = (part[..., 0] != part[..., 1]) | (part[..., 1] != part[..., 2])
        if (differs if mask is None else differs & mask[::step, ::step]).any():
            return False
    return True
