"""The entry points: from whatever the user holds to an Image."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from terrazzo.core.errors import InputError
from terrazzo.core.image import ChannelAxis, Image
from terrazzo.io.reading.bands import BandChoice, choose_bands
from terrazzo.io.reading.crop import Crop, choose_window
from terrazzo.io.reading.folder import expand_folders
from terrazzo.io.reading.formats import open_file
from terrazzo.io.reading.loading import load
from terrazzo.io.reading.memory import SEGMENTATION_BYTES, require_memory
from terrazzo.io.reading.raster import Raster, Request
from terrazzo.io.reading.references import Reference, calibrated
from terrazzo.io.reading.stack import stack_files

PathLike = str | os.PathLike[str]


def read(
    source: PathLike | Sequence[PathLike] | Any,
    *,
    bands: BandChoice | None = None,
    variable: str | None = None,
    channel_axis: ChannelAxis = "auto",
    frame: int | None = None,
    crop: Crop | None = None,
    white: Reference | None = None,
    dark: Reference | None = None,
    icc: bool = True,
    spare_bytes: int = 0,
) -> Image:
    """Read a picture, raster, spectral cube or volume.

    Args:
        source: a path; a list of paths, one per band; or an xarray DataArray or Dataset.
        bands: numbers from 1, names, or wavelengths: `[4, 3, 2]`, `"1-5,nir"`, `"450-900nm"`.
        variable: the array to read from a file that holds several; `"a,b"` makes a band of each.
        channel_axis: where the channels are in a file that does not say; None for a grey volume.
        frame: one time point, page or slice, counted from 1.
        crop: (column, row, width, height) of the part to read; the top left pixel is (0, 0).
        white, dark: references (paths, Images or arrays) that turn counts into reflectance.
        icc: whether a picture's ICC profile converts its colours to sRGB. With references it never does.
        spare_bytes: memory per pixel that must remain for later work, or the file is refused.
    """
    calibrating = white is not None or dark is not None
    request = Request(variable, channel_axis, frame, icc and not calibrating)
    with open_raster(source, request) as raster:
        chosen, notes = choose_bands(raster, bands)
        window = choose_window(raster, crop)
        require_memory(raster, chosen, window, as_float=calibrating, spare_bytes=spare_bytes)
        if calibrating:
            return calibrated(raster, chosen, window, notes, white, dark, request)
        return load(raster, chosen, window, notes)


@contextlib.contextmanager
def open_raster(source: Any, request: Request) -> Iterator[Raster]:
    """Describe anything that `read` takes; its values can be fetched until the block ends."""
    with contextlib.ExitStack() as resources:
        if _is_path(source):
            yield open_file(Path(source), request, resources)
        elif _is_stack(source):
            members = [open_file(file, request, resources) for file in expand_folders(source)]
            yield stack_files(members, were_listed=len(members) == len(source))
        elif is_xarray(source):
            from terrazzo.io.reading.labelled import describe_xarray

            yield describe_xarray(source, request)
        else:
            raise InputError(
                f"cannot read this {type(source).__name__}; give a path, a list of paths or an xarray object"
            )


def as_image(source: Any, *, mask: ArrayLike | None = None, channel_axis: ChannelAxis = "auto") -> Image:
    """An Image from an Image, an array, a masked array, or anything that `read` takes."""
    if isinstance(source, Image):
        image = source
    elif not is_readable(source):
        return Image(source, mask, channel_axis=channel_axis)
    else:
        image = read(source, channel_axis=channel_axis, spare_bytes=SEGMENTATION_BYTES)
    return image if mask is None else image.restricted(mask)


def is_readable(source: Any) -> bool:
    """Whether `read` takes it."""
    return _is_path(source) or _is_stack(source) or is_xarray(source)


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_stack(source: Any) -> bool:
    return isinstance(source, list | tuple) and len(source) > 0 and all(map(_is_path, source))


def is_xarray(source: Any) -> bool:
    xarray = sys.modules.get("xarray")  # nobody holds an xarray object without having imported it
    return xarray is not None and isinstance(source, xarray.DataArray | xarray.Dataset)
