"""A segmentation as an RGB picture."""

from typing import Literal, get_args

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.edges import label_edges
from terrazzo.core.errors import InputError
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.report.display import shown_bands, to_rgb
from terrazzo.report.palette import palette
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
        return palette(partition.n_regions).take(regions, axis=0)
    if style == "classes":
        classes = partition.region_classes
        return palette(int(classes.max()))[classes].take(regions, axis=0)
    values = np.stack([lay_out(image.cube[..., band], views) for band in shown_bands(image)], axis=-1)
    rgb = to_rgb(values, lay_out(image.mask, views), image.is_colour)
    if style == "means":
        return _mean_colours(rgb, regions)
    _draw_lines(rgb, regions, lay_out(np.broadcast_to(True, image.shape), views))
    return rgb


def _mean_colours(rgb: Array, regions: Labels) -> Array:
    flat = regions.ravel().astype(np.intp)
    sums = np.stack([np.bincount(flat, rgb[..., channel].ravel()) for channel in range(3)], axis=1)
    means: Array = np.rint(sums / np.maximum(np.bincount(flat), 1)[:, None]).astype(np.uint8)
    means[0] = 0
    return means.take(regions, axis=0)


def _draw_lines(rgb: Array, regions: Labels, inside_views: Array) -> None:
    lines = label_edges(regions, inside_views)
    # The far side of each line is darkened, so that it shows on yellow and white too.
    shadows = label_edges(regions[::-1, ::-1], inside_views[::-1, ::-1])[::-1, ::-1] & ~lines
    opacity = np.clip(_OPAQUE_SHARE * lines.size / (np.count_nonzero(lines) + 1), 0.3, 1)
    rgb[shadows] = rgb[shadows] * (1 - 0.45 * opacity)
    rgb[lines] = rgb[lines] * (1 - opacity) + _LINE * opacity
