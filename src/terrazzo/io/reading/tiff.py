"""TIFF, OME-TIFF and ImageJ stacks, through tifffile. A TIFF with map tags goes to GDAL."""

import contextlib
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError, ReadError
from terrazzo.io.reading.alpha import masked_by, masked_unless_measured
from terrazzo.io.reading.appearance import ORIENTATION_TAG, converted, through_palette, upright
from terrazzo.io.reading.axes import Stored, arrange, decoded, describe_array, frame_index
from terrazzo.io.reading.logs import collected_log
from terrazzo.io.reading.microscopy import with_microscope_tags
from terrazzo.io.reading.profiles import as_rgb
from terrazzo.io.reading.raster import Raster, Request
from terrazzo.io.reading.raw import raw_array
from terrazzo.io.reading.tiff_segments import by_segments

# Pixel scale, tie points, transformation, geo keys, GDAL's metadata, GDAL's nodata, RPCs.
_MAP_TAGS = (33550, 33922, 34264, 34735, 42112, 42113, 50844)
_UNCONVERTED = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
_PLAIN_KINDS = ("generic", "uniform", "shaped")
# Depth, description, data offsets, extra samples and sample format: without one, values change meaning.
_VITAL_TAGS = "|".join(map(str, (258, 270, 273, 279, 324, 325, 338, 339, *_MAP_TAGS, 34736, 34737)))
# tifffile logs these and goes on with the pages and tags it has, or with zeros.
_LOSSES = re.compile(
    r"invalid page offset|corrupted|failed to read|missing \d+ frames|are zeroed"
    rf"|TiffTag ({_VITAL_TAGS}) @\d+> invalid value offset"
)


def describe(path: Path, request: Request, resources: contextlib.ExitStack) -> Raster:
    with _refusing_losses(path):
        tiff = resources.enter_context(tifffile.TiffFile(path))
        series = [] if _needs_gdal(tiff.pages.first) else tiff.series
    page = tiff.pages.first
    is_in_pieces = page.is_tiled or page.compression != COMPRESSION.NONE
    if is_in_pieces and len(page.dataoffsets) < math.prod(page.chunked):  # the rest would read as zeros
        pieces = "tiles" if page.is_tiled else "strips"
        raise ReadError(f"{path} lists too few {pieces} for its size, {page.shape}; copy or export it again")
    if not series:
        from terrazzo.io.reading import gdal

        return gdal.describe(path, request, resources, _uncompressed(path, tiff))
    with _refusing_losses(path):
        if all(one.kind in _PLAIN_KINDS for one in series) and _has_loose_pages(series):
            return _describe_pages(path, tiff, request)
        return _describe_series(path, tiff, _choose_series(series, request.variable), request)


@contextlib.contextmanager
def _refusing_losses(path: Path) -> Iterator[None]:
    with collected_log("tifffile") as complaints:
        yield
    if loss := next(filter(None, map(_LOSSES.search, complaints)), None):
        raise ReadError(f"{path} is incomplete ({loss[0]}); copy it again, with any files that belong to it")


def _needs_gdal(page: Any) -> bool:
    """Map tags, or a colour model that libtiff converts to RGB and tifffile does not."""
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    is_unconverted = page.photometric == PHOTOMETRIC.CIELAB or (
        page.photometric == PHOTOMETRIC.YCBCR and not is_jpeg
    )
    return is_unconverted or any(code in page.tags for code in _MAP_TAGS)


def _uncompressed(path: Path, tiff: Any) -> Raster | None:
    """The first page, if its bytes are the very values that GDAL gives."""
    page = tiff.pages.first
    if not (page.is_final and page.photometric in _UNCONVERTED and page.dtype and "Z" not in page.axes):
        return None
    if not all(page.dataoffsets):  # a sparse file leaves out what is empty
        return None
    stored = raw_array(path, page.shape, page.dtype.newbyteorder(tiff.byteorder), page.dataoffsets[0])
    is_whole_type = page.bitspersample == 8 * page.dtype.itemsize and page.dtype.char != "e"
    return arrange(stored, page.axes.replace("S", "C")) if is_whole_type else None


def _has_loose_pages(series: list[Any]) -> bool:
    """Whether the pages were written one by one, each with a size or a palette of its own."""
    if len(series) == 1:
        return bool(series[0].keyframe.photometric == PHOTOMETRIC.PALETTE and series[0].axes == "IYX")
    return all(one.kind != "shaped" or len(one) == 1 for one in series)


def _choose_series(series: list[Any], variable: str | None) -> Any:
    # A slide scanner adds a thumbnail and a photograph of the label.
    images = [one for one in series if (one.name or "").lower() not in ("thumbnail", "label", "macro")]
    images = [one for one in images if not one.keyframe.is_reduced] or series
    if len(images) == 1:
        return images[0]
    for number, one in enumerate(images, 1):
        if variable is not None and str(variable) in (str(number), one.name):
            return one
    listing = ", ".join(
        f"{n} {one.name or ''} {one.shape}".replace("  ", " ") for n, one in enumerate(images[:12], 1)
    )
    raise InputError(
        f"it holds {len(images)} images; choose one by number or name with --variable: {listing}"
    )


def _describe_series(path: Path, tiff: Any, series: Any, request: Request) -> Raster:
    page, shape = series.keyframe, tuple(series.shape)
    if page.photometric == PHOTOMETRIC.CFA:
        raise ReadError(f"{path} holds a camera's raw mosaic; develop it to a TIFF or a PNG first")
    if series.dataoffset is not None and not series.is_multifile:
        stored = raw_array(path, shape, series.dtype.newbyteorder(tiff.byteorder), series.dataoffset)
    else:
        stored = by_segments(decoded(shape, series.dtype, _refusing_losses(path)(series.asarray)), series)
    raster = describe_array(_as_bytes(stored), request, _axes(series, request))
    is_display_only = series.kind not in _PLAIN_KINDS  # a microscope's palette tints a measurement
    if not is_display_only or "S" in series.axes:
        raster = _as_seen(raster, page, request, is_array=series.kind == "shaped")
    parts = (
        {Path(one.parent.filehandle.path) for one in series if one} - {path.resolve()}
        if series.is_multifile
        else ()
    )
    raster = replace(raster, format="TIFF", files=tuple(sorted(parts)))
    raster = with_microscope_tags(raster, tiff, series)
    return upright(raster, page.tags.valueof(ORIENTATION_TAG))


def _axes(series: Any, request: Request) -> str | None:
    """The axes in our letters; None for an array that was saved without saying what they are."""
    axes, shape = str(series.axes), series.shape
    if axes.lstrip("Q") == "YX" and set(shape[:-2]) <= {1}:
        return axes
    if axes == "QYX":
        if request.channel_axis == "auto" and 2 * shape[-1] > min(shape[:2]):
            raise InputError(
                f"it does not say what the axes of {shape} are; give channel_axis=None for a grey volume, "
                "channel_axis=0 if the pages are bands, or channel_axis=-1 if the bands are last"
            )
        return None
    if "Y" not in axes or "X" not in axes or (axes.count("Q") > 1 and "S" not in axes):
        return None
    if "S" in axes and shape[axes.index("S")] > 1:
        return axes.replace("C", "Z").replace("S", "C")
    return axes if "C" in axes else axes.replace("E", "C")  # E is tifffile's axis of wavelengths


def _describe_pages(path: Path, tiff: Any, request: Request) -> Raster:
    """Pages that are alike form a volume. Of a document whose pages differ, one is read."""
    pages = [page.aspage() for page in tiff.pages]
    pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
    first, notes = pages[0], []
    is_alike = all(
        (page.shape, page.dtype, page.photometric) == (first.shape, first.dtype, first.photometric)
        and np.array_equal(page.colormap, first.colormap)
        for page in pages
    )
    if request.frame is not None or not is_alike:
        if request.frame is None:
            notes.append(f"read the first of {len(pages)} pages, which differ; --frame chooses another")
        pages = [pages[frame_index(request.frame, len(pages))]]
    page = pages[0]
    decode = _refusing_losses(path)(lambda: np.stack([one.asarray() for one in pages]))
    stored = decoded((len(pages), *page.shape), page.dtype, decode)
    layout = Request(channel_axis=request.channel_axis if len(pages) > 1 else "auto")
    raster = describe_array(_as_bytes(stored), layout, "I" + page.axes.replace("S", "C"))
    raster = _as_seen(raster, page, request)
    raster = replace(raster, format="TIFF", notes=(*raster.notes, *notes))
    return upright(raster, page.tags.valueof(ORIENTATION_TAG))


def _as_bytes(stored: Stored) -> Stored:
    """One-bit samples as 0 and 1, which can index a palette."""
    if stored.dtype != bool:
        return stored
    return replace(stored, dtype=np.dtype(np.uint8), take=lambda key: stored.take(key).astype(np.uint8))


def _as_seen(raster: Raster, page: Any, request: Request, *, is_array: bool = False) -> Raster:
    """Apply the page's transparency and colour model."""
    raster = _with_transparency(raster, page, is_array)
    profile = page.iccprofile if request.icc else None
    if page.photometric == PHOTOMETRIC.PALETTE and len(raster.bands) == 1:
        return as_rgb(through_palette(raster, _palette(page.colormap)), profile)
    if page.photometric == PHOTOMETRIC.SEPARATED and len(raster.bands) == 4:
        return as_rgb(raster, profile)
    # tifffile tags a boolean array as a negative, though it stores True as 1.
    if page.photometric == PHOTOMETRIC.MINISWHITE and not (is_array and page.bitspersample == 1):
        white = (1 << page.bitspersample) - 1 if raster.dtype.kind == "u" else 0
        raster = converted(raster, lambda cube: white - cube)
    if page.bitspersample == 1:
        raster = converted(raster, lambda cube: cube * np.uint8(255))
    if page.samplesperpixel == 1:
        return raster
    is_rgb = page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
    return as_rgb(raster, profile) if is_rgb and len(raster.bands) == 3 else replace(raster, is_colour=False)


def _with_transparency(raster: Raster, page: Any, is_array: bool) -> Raster:
    extras = list(page.extrasamples)
    alpha = next((kind for kind in extras if kind != EXTRASAMPLE.UNSPECIFIED), None)
    if alpha is None or len(raster.bands) != page.samplesperpixel:
        return raster
    # A saved array, or one of more than 8 bits, may be four measured bands with default tags.
    apply = masked_by if page.bitspersample <= 8 and not is_array else masked_unless_measured
    index = page.samplesperpixel - len(extras) + extras.index(alpha)
    return apply(raster, index, is_premultiplied=alpha == EXTRASAMPLE.ASSOCALPHA)


def _palette(colormap: Array) -> Array:
    """TIFF palettes have 16 bits, though some programs fill only the lower 8."""
    return (colormap >> 8 if colormap.max() > 255 else colormap).T.astype(np.uint8)
