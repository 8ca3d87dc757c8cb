"""Labels as xarray objects, on the coordinates that the image came with."""

from typing import Any, NamedTuple

import numpy as np

from terrazzo.core.arrays import Labels
from terrazzo.core.extras import require
from terrazzo.core.image import ChannelAxis, Image
from terrazzo.io.reading.axes import name_axes
from terrazzo.io.reading.labelled import named_axes
from terrazzo.io.reading.raster import Request
from terrazzo.io.reading.reader import is_xarray


class Origin(NamedTuple):
    """The xarray object that an image was read from, and how."""

    source: Any
    channel_axis: ChannelAxis


def origin_of(source: Any, channel_axis: ChannelAxis) -> Origin | None:
    return Origin(source, channel_axis) if is_xarray(source) else None


def labelled_like(image: Image, origin: Origin | None, **labels: Labels) -> Any:
    """A Dataset of these arrays."""
    dimensions, coordinates, attributes = (origin and _of_source(image, origin)) or _of_image(image)
    variables = {name: (dimensions, values, attributes) for name, values in labels.items()}
    return require("xarray", "formats").Dataset(variables, coordinates)


def _of_source(image: Image, origin: Origin) -> tuple[list[Any], dict[Any, Any], dict[str, str]] | None:
    source = origin.source
    arrays = source.data_vars.values() if hasattr(source, "data_vars") else [source]
    # Of a Dataset, the reader takes the array with most axes.
    for array in sorted((one for one in arrays if one.ndim >= len(image.shape)), key=lambda one: -one.ndim):
        axes = name_axes(array.shape, named_axes(array), Request(channel_axis=origin.channel_axis))
        stacked = [
            d for d, axis in zip(array.dims, axes, strict=True) if axis not in "YXC" and array.sizes[d] > 1
        ]
        dimensions = [*stacked, array.dims[axes.index("Y")], array.dims[axes.index("X")]][-len(image.shape) :]
        if tuple(array.sizes[name] for name in dimensions) != image.shape:
            continue
        single = {name: 0 for name, size in array.sizes.items() if size == 1 and name not in dimensions}
        kept = {
            name: c.variable.transpose(*dimensions, missing_dims="ignore")
            for name, c in array.isel(single).coords.items()
            if set(c.dims) <= set(dimensions)
        }
        mapping = array.attrs.get("grid_mapping") or array.encoding.get("grid_mapping") or "spatial_ref"
        if mapping in getattr(source, "data_vars", ()):
            kept[mapping] = source[mapping].variable
        attributes = {"grid_mapping": mapping} if mapping in kept else {}
        return (
            dimensions,
            kept,
            attributes | {key: array.attrs[key] for key in ("crs",) if key in array.attrs},
        )
    return None


def _of_image(image: Image) -> tuple[list[Any], dict[Any, Any], dict[str, str]]:
    dimensions = list("zyx"[-len(image.shape) :])
    sides = zip(dimensions, image.shape, image.spacing or (), strict=False)
    coordinates: dict[str, Any] = {name: step * np.arange(size) for name, size, step in sides}
    place = image.georeference
    if place is None or place.transform is None:
        return dimensions, coordinates, {}
    a, b, c, d, e, f = place.transform
    coordinates = {}
    if b == d == 0:  # a turned grid has no coordinates along its axes, only the transform
        rows, columns = (np.arange(size) + 0.5 for size in image.shape[-2:])
        coordinates = {"y": f + e * rows, "x": c + a * columns}
    mapping = {"GeoTransform": " ".join(str(float(term)) for term in (c, a, b, f, d, e))}
    coordinates["spatial_ref"] = ((), 0, mapping | ({"crs_wkt": place.crs} if place.crs else {}))
    return dimensions, coordinates, {"grid_mapping": "spatial_ref"}
