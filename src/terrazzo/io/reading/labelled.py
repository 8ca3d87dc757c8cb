"""xarray objects: axes from the names of dimensions, bands from coordinates."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.io.reading.axes import Stored, arrange, name_axes
from terrazzo.io.reading.map_coordinates import georeference_from
from terrazzo.io.reading.raster import Raster, Request
from terrazzo.io.reading.variables import WAVELENGTH_NAME, describe_chosen, with_attributes
from terrazzo.io.reading.wavelengths import are_primaries, with_wavelengths

_DIMENSIONS = {
    "Y": r"y|r?lat|latitude|rows?|lines?|northing|height|downtrack|south_north",
    "X": r"x|r?lon|longitude|cols?|columns?|samples?|easting|width|crosstrack|west_east",
    "T": r"t|time|valid_time|date|frames?",
    "Z": r"z|depth|slices?|planes?|lev|levels?",
    "C": rf"c|bands?|channels?|rgb|colou?r|variable|{WAVELENGTH_NAME.pattern}",
}


def describe_xarray(source: Any, request: Request) -> Raster:
    """Describe a DataArray, or the chosen variables of a Dataset."""
    if hasattr(source, "data_vars"):
        variables = {str(name): (array, source) for name, array in source.data_vars.items()}
        raster = describe_variables(variables, request)
    else:
        raster = _describe_array(source, source.coords, request, {})
    origin = source.encoding.get("source")
    return replace(
        raster, files=(Path(origin),) if isinstance(origin, str) and Path(origin).is_file() else ()
    )


def describe_variables(variables: Mapping[str, tuple[Any, Any]], request: Request) -> Raster:
    """Describe the image among DataArrays, each paired with the Dataset that holds it."""
    bounds = {array.attrs.get("bounds") for _, group in variables.values() for array in group.coords.values()}
    shapes = {
        name: array.shape
        for name, (array, _) in variables.items()
        if array.dtype.kind in "biufc" and array.name not in bounds
    }
    spectra = {name: array for name, (array, _) in variables.items() if WAVELENGTH_NAME.fullmatch(name)}

    def describe(name: str) -> Raster:
        array, group = variables[name]
        return _describe_array(array, group, request, spectra)

    images = [name for name, shape in shapes.items() if len(shape) > 1]
    is_one_raster = all(re.fullmatch(r"Band\d+", name) for name in images)  # as GDAL writes its bands
    variable = request.variable or (",".join(images) if is_one_raster else None)
    return describe_chosen(shapes, variable, describe)


def _describe_array(array: Any, neighbours: Any, request: Request, spectra: Mapping[str, Any]) -> Raster:
    named = named_axes(array)
    place = None
    if named:
        rows, columns = (array.dims[named.index(axis)] for axis in "YX")
        place = georeference_from(array, rows, columns, neighbours)
    # A map is flat: its time steps or levels are bands, as in a GeoTIFF.
    if named and place and "C" not in named and request.frame is None:
        layers = [index for index, axis in enumerate(named) if axis in "TZ" and array.shape[index] > 1]
        named = f"{named[: layers[0]]}C{named[layers[0] + 1 :]}" if len(layers) == 1 else named
    axes = name_axes(array.shape, named, request)

    # Classic NetCDF has no unsigned types, and marks them with an attribute.
    is_unsigned = array.dtype.kind == "i" and str(array.attrs.get("_Unsigned")).lower() == "true"
    dtype = np.dtype(f"u{array.dtype.itemsize}") if is_unsigned else array.dtype
    attributes = dict(array.attrs)
    if is_unsigned and "_FillValue" in attributes:
        attributes["_FillValue"] = np.asarray(attributes["_FillValue"]).astype(dtype)
    stored = Stored(array.shape, dtype, lambda key: array.variable[key].values.astype(dtype, copy=False))
    raster = with_attributes(arrange(stored, axes, request.frame), attributes)
    if "C" in axes:
        raster = _with_band_labels(raster, array, array.dims[axes.index("C")], spectra)
    return replace(raster, georeference=place)


def named_axes(array: Any) -> str | None:
    """Letters for the dimensions, if rows and columns are among them. One unknown dimension is the bands."""
    letters = "".join(_letter(array, dimension) for dimension in array.dims)
    if letters.count("Y") != 1 or letters.count("X") != 1:
        if letters.count("C") == 1 and len(letters) == 3:
            return ("CYX", "YCX", "YXC")[letters.index("C")]
        return None
    return (letters if "C" in letters else letters.replace("?", "C", 1)).replace("?", "Z")


def _letter(array: Any, dimension: Any) -> str:
    declared = str(array[dimension].attrs.get("axis", "")).upper()
    matches = (axis for axis, names in _DIMENSIONS.items() if re.fullmatch(names, str(dimension).lower()))
    return declared if declared in _DIMENSIONS else next(matches, "?")


def _with_band_labels(raster: Raster, array: Any, dimension: Any, spectra: Mapping[str, Any]) -> Raster:
    labels = array[dimension].values
    names = array.attrs.get("long_name")  # rioxarray keeps a file's band descriptions here
    if labels.dtype.kind in "USOM":
        names = (
            np.datetime_as_string(labels, "auto") if labels.dtype.kind == "M" else labels.astype(str)
        ).tolist()
    if isinstance(names, list | tuple) and len(names) == len(raster.bands):
        bands = tuple(replace(band, name=str(name)) for band, name in zip(raster.bands, names, strict=True))
        raster = replace(raster, bands=bands, is_colour=are_primaries(bands))
    elif _letter(array, dimension) in "TZ":
        raster = replace(raster, is_colour=False)
    for name, values in {**array.coords, **spectra}.items():
        if (match := WAVELENGTH_NAME.fullmatch(str(name))) and values.dims == (dimension,):
            return with_wavelengths(raster, values.values, match[1] or str(values.attrs.get("units", "")))
    return raster
