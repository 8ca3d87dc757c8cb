"""Embedded ICC profiles: colours become sRGB, which every feature and picture assumes."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.threads import map_spans
from terrazzo.io.reading.appearance import from_inks
from terrazzo.io.reading.raster import Band, Block, Raster, Window, as_index

_SPACE_AT = slice(16, 20)
_SPACES = {b"RGB ": "rgb", b"CMYK": "cmyk"}
_TYPES = ("uint8", "uint16", "float32")
_LONGER_SPANS = 25  # times the usual, since each span builds its own transform


def as_rgb(raster: Raster, profile: bytes | None) -> Raster:
    """Three bands of light or four of ink as sRGB: through the profile, where one fits them."""
    space, notes = "cmyk" if len(raster.bands) == 4 else "rgb", raster.notes
    if profile and _SPACES.get(profile[_SPACE_AT]) == space and raster.dtype.name in _TYPES:
        try:
            if _changes_colours(profile):
                return _through(raster, profile)
        except RuntimeError:
            notes = (*notes, "the ICC profile is damaged; took the colours as sRGB")
    return replace(from_inks(raster) if space == "cmyk" else raster, notes=notes, is_colour=True)


def _through(raster: Raster, profile: bytes) -> Raster:
    dtype = np.dtype(raster.dtype.name)

    def fetch(bands: Sequence[int], window: Window) -> Block:
        stored, mask = raster.fetch(range(len(raster.bands)), window)
        colours = np.empty((*stored.shape[:-1], 3), dtype)

        def convert(start: int, stop: int) -> None:
            colours[start:stop] = _to_srgb(np.ascontiguousarray(stored[start:stop], dtype), profile)

        map_spans(convert, len(stored), stored[0, ..., 0].size // _LONGER_SPANS + 1)
        return colours[..., as_index(bands)], mask

    note = "converted the colours to sRGB by the file's ICC profile; --no-icc keeps them as stored"
    return replace(
        raster, dtype=dtype, bands=(Band(),) * 3, fetch=fetch, is_colour=True, notes=(*raster.notes, note)
    )


@functools.lru_cache(maxsize=8)
def _changes_colours(profile: bytes) -> bool:
    """Whether it is anything but sRGB, which has many spellings. A damaged one raises RuntimeError."""
    channels = len(_SPACES[profile[_SPACE_AT]])
    levels = np.array([0, 16, 64, 128, 200, 255], np.uint8)
    probes = np.stack(np.meshgrid(*[levels] * channels), axis=-1)
    seen = _to_srgb(probes, profile).astype(int)
    # Dark channels beside bright ones magnify the rounding of a profile's own numbers.
    return channels == 4 or bool(np.abs(seen - probes).mean() > 0.5)


def _to_srgb(values: Array, profile: bytes) -> Array:
    """As a viewer shows them: relative colorimetric, with black point compensation.

    Pillow binds the same library, but only for 8 bits.
    """
    import imagecodecs

    pixels = values.reshape(1, -1, values.shape[-1])
    is_ink = values.shape[-1] == 4
    colours: Array = imagecodecs.cms_transform(
        pixels * 100 if is_ink and values.dtype.kind == "f" else pixels,  # float inks are in per cent
        profile,
        imagecodecs.cms_profile("srgb"),
        colorspace="cmyk" if is_ink else "rgb",
        outcolorspace="rgb",
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION,
    ).reshape(-1, 3)
    if not is_ink:  # rounding must not tint a grey picture, which would then read as colour
        red, green, blue = pixels[0].T
        is_neutral = (red == green) & (green == blue)
        for channel in (0, 2):
            np.copyto(colours[:, channel], colours[:, 1], where=is_neutral)
    colours = colours.reshape(*values.shape[:-1], 3)
    return colours.clip(min=0) if values.dtype.kind == "f" else colours
