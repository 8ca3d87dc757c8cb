"""Files of named arrays: which one is the image, and what its neighbours and attributes say about it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.io.reading.axes import Stored, describe_array
from terrazzo.io.reading.raster import Raster, Request
from terrazzo.io.reading.stack import stack
from terrazzo.io.reading.wavelengths import with_wavelengths

WAVELENGTH_NAME = re.compile(
    r"(?:.*[/.])?(?:wavelengths?|wl|wvl|wavs?|lambda|band_?cent(?:er|re)s?)(?:_(nm|um))?", re.IGNORECASE
)
_NODATA_ATTRIBUTES = ("_FillValue", "missing_value", "nodata", "Data_Ignore_Value")


def describe_chosen(
    shapes: Mapping[str, tuple[int, ...]], variable: str | None, describe: Callable[[str], Raster]
) -> Raster:
    """Describe the variable asked for, or the only one that can be the image. Several become bands."""
    images = {name: shape for name, shape in shapes.items() if len(shape) > 1}
    extents = {name: sum(length > 1 for length in shape) for name, shape in images.items()}
    listing = ", ".join(f"{name} {shape}" for name, shape in list(images.items())[:12])
    if not images:
        raise InputError("it holds no array of numbers with two or more axes; save the image as one")
    if variable is None:
        # A cube counts for more than the labels and masks beside it, and those for more than vectors.
        richest = [name for name in images if min(extents[name], 3) == min(max(extents.values()), 3)]
        if len(richest) > 1:
            raise InputError(f"it holds several images; choose one with --variable: {listing}")
        raster = describe(richest[0])
        others = [name for name in images if name != richest[0] and extents[name] > 1]
        note = f"read the variable {richest[0]}, and not {', '.join(others)}; --variable chooses another"
        return replace(raster, notes=(*raster.notes, note)) if others else raster
    names = [variable] if variable in images else [name.strip(" /") for name in str(variable).split(",")]
    for name in names:
        if name not in images:
            raise InputError(f"it has no image named {name!r}; give --variable one of: {listing}")
    return describe(names[0]) if len(names) == 1 else stack(list(map(describe, names)), names, names)


def describe_arrays(
    arrays: Mapping[str, Stored],
    request: Request,
    attributes: Callable[[str], Mapping[str, Any]] | None = None,
) -> Raster:
    """Describe the image among arrays whose axes have no names."""
    numeric = {name: stored for name, stored in arrays.items() if stored.dtype.kind in "biufc"}
    vectors = {name: stored for name, stored in numeric.items() if sum(n > 1 for n in stored.shape) == 1}
    spectrum = next((match for name in vectors if (match := WAVELENGTH_NAME.fullmatch(name))), None)

    def tags_of(name: str) -> Mapping[str, Any]:
        return attributes(name) if attributes else {}

    def describe(name: str) -> Raster:
        stored, tags = numeric[name], tags_of(name)
        spacing = tags.get("element_size_um", _values(vectors["spacing"]) if "spacing" in vectors else ())
        centres = _values(vectors[spectrum[0]]) if spectrum else np.ravel(tags.get("wavelength", ()))
        layout = request
        if request.channel_axis == "auto" and len(stored.shape) == 3:
            if stored.shape.count(len(centres)) == 1:
                layout = replace(request, channel_axis=stored.shape.index(len(centres)))
            elif len(spacing) == 3 and stored.shape[-1] > 4:
                layout = replace(request, channel_axis=None)
        raster = with_attributes(describe_array(stored, layout), tags)
        if len(spacing) == len(raster.shape):
            raster = replace(raster, spacing=tuple(map(float, spacing)))
        if len(centres) != len(raster.bands):
            return raster
        unit = (
            (spectrum[1] or tags_of(spectrum[0]).get("units")) if spectrum else tags.get("wavelength_units")
        )
        return with_wavelengths(raster, centres, unit.decode() if isinstance(unit, bytes) else str(unit))

    return describe_chosen(
        {name: stored.shape for name, stored in numeric.items()}, request.variable, describe
    )


def with_attributes(raster: Raster, attributes: Mapping[str, Any]) -> Raster:
    """Apply the fill value, scale and offset of the CF conventions to every band."""
    if not any(key in attributes for key in ("scale_factor", "add_offset", *_NODATA_ATTRIBUTES)):
        return raster

    def numbers(key: str) -> list[Any]:
        values = np.ravel(attributes.get(key, ()))
        return values[~np.isnan(values)].tolist() if values.dtype.kind in "iuf" else []

    def per_band(key: str, default: float) -> list[float]:
        return list(np.broadcast_to(numbers(key) or default, len(raster.bands)).astype(float).tolist())

    nodata = tuple(dict.fromkeys(value for key in _NODATA_ATTRIBUTES for value in numbers(key)))
    details = zip(raster.bands, per_band("scale_factor", 1), per_band("add_offset", 0), strict=True)
    bands = tuple(replace(band, nodata=nodata, scale=scale, offset=offset) for band, scale, offset in details)
    return replace(raster, bands=bands)


def _values(stored: Stored) -> Array:
    return stored.take(tuple(slice(0, length) for length in stored.shape)).ravel()
