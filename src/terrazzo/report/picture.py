"""A segmentation as an RGB picture."""

from typing import Literal, get_args

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.edges import label_edges
from terrazzo.core.errors import InputError
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.core.threads import map_spans
from terrazzo.features.base import Feature
from terrazzo.regions.statistics import band_moments
from terrazzo.report.palette import contrasting_colours, palette
from terrazzo.report.shading import appearance
from terrazzo.report.views import choose_views, lay_out

Style = Literal["boundaries", "means", "classes", "regions"]

_LINE = np.array([255, 235, 0])
_OPAQUE_SHARE = 0.1  # lines that cover more of the picture than this fade, so the image still shows
_SMALLEST = 16


def draw(
    image: Image,
    partition: Partition,
    style: Style = "boundaries",
    *,
    feature: Feature | None = None,
    slice_index: int | None = None,
    min_size: int = 1,
    max_size: int | None = None,
) -> Array:
    """See `Segmentation.picture`. A picture smaller than `min_size` is enlarged by a whole factor."""
    if style not in get_args(Style):
        raise InputError(f"there is no picture style {style!r}; choose from {', '.join(get_args(Style))}")
    if max_size is not None and max_size < _SMALLEST:
        raise InputError(f"max_size={max_size} leaves no room for a picture; give at least {_SMALLEST}")
    views = choose_views(image, slice_index, min_size, max_size)
    regions = lay_out(partition.regions, views)
    if style == "regions":
        return contrasting_colours(regions).take(regions, axis=0)
    if style == "classes":
        classes = partition.region_classes
        return palette(int(classes.max()))[classes].take(regions, axis=0)
    rgb = appearance(image, views, feature)
    if style == "means":
        return mean_colours(rgb, regions, partition.n_regions).take(regions, axis=0)
    _draw_lines(rgb, regions, lay_out(np.broadcast_to(True, image.shape), views) if len(views) > 1 else None)
    return rgb


def mean_colours(rgb: Array, regions: Labels, count: int) -> Array:
    """The colour of each label up to `count`; black for 0."""
    means: Array = np.rint(band_moments(np.ascontiguousarray(regions), count, rgb)[0]).astype(np.uint8)
    return means


def _draw_lines(rgb: Array, regions: Labels, inside_views: Mask | None) -> None:
    lines = label_edges(regions, inside_views)
    # The far side of each line is darkened, so that it shows on yellow and white too.
    shadows = label_edges(regions, inside_views, far_side=True) & ~lines
    opacity = np.clip(_OPAQUE_SHARE * lines.size / (np.count_nonzero(lines) + 1), 0.3, 1)
    levels = np.tile(np.arange(256), (3, 1))
    shaded, lined = levels * (1 - 0.45 * opacity), levels * (1 - opacity) + _LINE[:, None] * opacity

    def paint(start: int, stop: int) -> None:
        values = rgb[start:stop].reshape(-1)
        for where, tables in ((shadows, shaded), (lines, lined)):
            places = 3 * np.flatnonzero(where[start:stop])
            for channel, table in enumerate(tables.astype(np.uint8)):
                values[channel:][places] = table.take(values[channel:].take(places))

    map_spans(paint, len(rgb), rgb.shape[1] // 8 + 1)
