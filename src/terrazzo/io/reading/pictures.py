"""PNG, JPEG, WebP, GIF, BMP and their like, through Pillow."""

import contextlib
import math
import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import PIL.Image
from PIL import ImageMode
from PIL.ImageFile import ImageFile

from terrazzo.core.arrays import Array
from terrazzo.core.threads import spans
from terrazzo.io.reading.alpha import masked_by
from terrazzo.io.reading.appearance import ORIENTATION_TAG, upright
from terrazzo.io.reading.axes import Stored, arrange, decoded, frame_index
from terrazzo.io.reading.flow import describe_kitti, is_kitti
from terrazzo.io.reading.logs import collected_log
from terrazzo.io.reading.profiles import as_rgb
from terrazzo.io.reading.raster import Raster, Request
from terrazzo.io.reading.raw import require_length

_PNG_DEPTH_AT, _PNG_COLOUR_BIT = 24, 2
_JPEG_PIXELS_PER_BYTE = 512  # at most, since a block of 64 takes a bit even if it is blank
_LARGE = 3_000_000  # values, from which a faster decoder repays its import
_LARGEST_FLOW = 2**24  # pixels; a larger picture is not decoded before its memory is checked


def describe(path: Path, request: Request, resources: contextlib.ExitStack) -> Raster:
    file = resources.enter_context(path.open("rb"))
    start = file.read(32)
    with warnings.catch_warnings(action="ignore"):  # about damaged EXIF, which many cameras write
        picture = resources.enter_context(_open(file, start))
        # A phone's JPEG may carry a second picture, which is a preview or a gain map and no frame.
        count = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
        if index := frame_index(request.frame, count):
            picture.seek(index)
        orientation = _orientation(picture, path)
    if picture.format == "JPEG":  # its decoder fills what is missing with grey
        require_length(path, path.stat().st_size, picture.width * picture.height // _JPEG_PIXELS_PER_BYTE)
    stored = _png(picture, path, start) if picture.format == "PNG" and count == 1 else _other(picture, path)
    if stored.dtype == np.uint16 and stored.shape[2] == 3 and math.prod(stored.shape[:2]) <= _LARGEST_FLOW:
        values = stored.take((slice(None),))  # only the values tell flow from a photo
        if is_kitti(values):
            return describe_kitti(values, request)
        stored = decoded(stored.shape, stored.dtype, lambda: values)
    raster = arrange(stored, "YXC")
    if count > 1 and request.frame is None:
        raster = replace(raster, notes=(f"read the first of {count} frames; --frame chooses another",))
    if len(raster.bands) in (2, 4) and picture.mode != "CMYK":
        raster = masked_by(raster, len(raster.bands) - 1)
    if len(raster.bands) > 1:
        raster = as_rgb(raster, picture.info.get("icc_profile") if request.icc else None)
    return replace(upright(raster, orientation), format=str(picture.format))


def _open(file: BinaryIO, start: bytes) -> ImageFile:
    """Open a picture of any size: `PIL.Image.open` has a fixed limit, and ours is the memory available."""
    for register in (PIL.Image.preinit, PIL.Image.init):  # the common formats, then the slow-loading rest
        register()
        for name in ("PNG", "JPEG", "GIF", "BMP", "PPM", "WEBP", "AVIF"):
            factory, accepts = PIL.Image.OPEN.get(name, (None, None))
            if factory and accepts and accepts(start) is True:
                file.seek(0)
                return factory(file, "")
    raise ValueError("this build of Pillow cannot decode it")


def _orientation(picture: ImageFile, path: Path) -> object:
    if picture.format == "PNG":
        # EXIF may follow the pixels, so Pillow decodes them all to look. Spare that where none follows.
        with path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - (1 << 16)))
            tail = file.read()
        if b"eXIf" not in tail and b"Raw profile type exif" not in tail:
            return PIL.Image.Image.getexif(picture).get(ORIENTATION_TAG)
    return picture.getexif().get(ORIENTATION_TAG)


def _png(picture: ImageFile, path: Path, start: bytes) -> Stored:
    """libpng keeps the 16 bits of a colour PNG, which Pillow cuts to 8."""
    import imagecodecs

    def decode() -> Array:
        with collected_log("imagecodecs"):
            return np.asarray(imagecodecs.png_decode(path.read_bytes()))

    depth, kind = start[_PNG_DEPTH_AT : _PNG_DEPTH_AT + 2]
    channels = (3 if kind & _PNG_COLOUR_BIT else 1) + picture.has_transparency_data
    return decoded((picture.height, picture.width, channels), np.uint16 if depth == 16 else np.uint8, decode)


def _other(picture: ImageFile, path: Path) -> Stored:
    if picture.mode in ("I", "F", "CMYK"):
        mode = picture.mode
    else:
        mode = ("L" if picture.mode in ("1", "L", "LA") else "RGB") + "A" * picture.has_transparency_data
    layout = ImageMode.getmode(mode)
    shape = (picture.height, picture.width, len(layout.bands))

    def decode() -> Array:
        if (
            mode == picture.mode == "RGB"
            and math.prod(shape) >= _LARGE
            and (values := _directly(picture, path)) is not None
        ):
            return values
        values = np.empty(shape, layout.typestr)
        # Strips stay in the cache. Converting the whole picture copies it twice, to a read-only array.
        for top, bottom in spans(picture.height, picture.width // 4 + 1):
            strip = picture.crop((0, top, picture.width, bottom))
            values[top:bottom] = np.atleast_3d(
                np.asarray(strip if strip.mode == mode else strip.convert(mode))
            )
        return values

    return decoded(shape, layout.typestr, decode)


def _directly(picture: ImageFile, path: Path) -> Array | None:
    """A JPEG decoded straight into an array. One without its end is left to Pillow, which notices a cut."""
    if picture.format != "JPEG" or not (content := path.read_bytes()).endswith(b"\xff\xd9"):
        return None
    import imagecodecs

    return np.asarray(imagecodecs.jpeg8_decode(content, outcolorspace="RGB"))
