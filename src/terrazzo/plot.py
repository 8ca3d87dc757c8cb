"""Matplotlib plots of results. Each draws on the given axes, or in a new figure, and returns the figure."""

from typing import Any

import numpy as np

from terrazzo.core.errors import InputError
from terrazzo.core.extras import require
from terrazzo.core.options import check_count
from terrazzo.line_segments import Lines
from terrazzo.report.histogram import most_telling, resolved_histograms
from terrazzo.report.palette import palette
from terrazzo.report.picture import Style, draw
from terrazzo.report.shading import appearance
from terrazzo.report.spectra import plot_spectra
from terrazzo.report.tables import class_table
from terrazzo.report.views import choose_views
from terrazzo.segmentation import Segmentation

__all__ = ["histogram", "lines", "overlay", "slices", "spectra"]

_SMALLEST, _LARGEST = 600, 1200  # pixels along the longer side, so that a boundary is about one dot wide


def overlay(
    result: Segmentation, style: Style = "boundaries", *, slice_index: int | None = None, ax: Any = None
) -> Any:
    """`result.picture`, on axes in the image's pixels. A volume is three cuts, unless a slice is named."""
    image = result.image
    picture = draw(
        image,
        result.partition,
        style,
        feature=result.feature,
        slice_index=slice_index,
        min_size=_SMALLEST,
        max_size=_LARGEST,
    )
    ax = _axes(ax)
    if len(image.shape) == 3 and slice_index is None:
        ax.imshow(picture)
        ax.set_axis_off()
    else:
        aspect = image.spacing[-2] / image.spacing[-1] if image.spacing and min(image.spacing) > 0 else 1
        ax.imshow(picture, extent=_extent(image.shape), aspect=aspect)
    return ax.figure


def slices(result: Segmentation, style: Style = "boundaries", *, count: int = 6) -> Any:
    """So many slices of a volume, evenly spread over those that hold data, in a new figure."""
    check_count("count", count)
    if len(result.image.shape) != 3:
        raise InputError("slices are for volumes, and this image is 2-D; use plot.overlay")
    filled = np.flatnonzero(result.image.mask.any(axis=(1, 2))).tolist() or [0]
    chosen = sorted({filled[len(filled) * (2 * n + 1) // (2 * count)] for n in range(count)})
    columns = int(np.ceil(np.sqrt(len(chosen))))
    rows = -(-len(chosen) // columns)
    figure = _figure(figsize=(3.2 * columns, 3.2 * rows))
    for place, index in enumerate(chosen, start=1):
        ax = figure.add_subplot(rows, columns, place, title=f"Slice {index}", xticks=[], yticks=[])
        overlay(result, style, slice_index=index, ax=ax)
    return figure


def spectra(result: Segmentation, *, ax: Any = None) -> Any:
    """The mean spectrum of each of the 20 largest classes, within one standard deviation."""
    return plot_spectra(result.image, class_table(result.image, result.partition), _axes(ax))


def histogram(result: Segmentation, channel: int | None = None, *, ax: Any = None) -> Any:
    """The histogram of one channel of the feature, resolved into the 12 largest classes.

    `channel` counts from 0, among the first six. By default it is the one that parts the classes best.
    """
    found = resolved_histograms(result.image, result.partition, result.feature, result.parameters)
    if not found:
        raise InputError("this image has no valid pixel, and so no histogram; check its mask")
    if channel is not None and channel not in range(len(found)):
        raise InputError(f"there is no channel {channel!r} to plot; give one from 0 to {len(found) - 1}")
    one = found[most_telling(found) if channel is None else channel]
    ax = _axes(ax)
    ax.stairs(one.total, one.edges, fill=True, color="0.87", label="all")
    colours = palette(one.classes.max(initial=0)) / 255
    for number, part in zip(one.classes, one.parts, strict=True):
        ax.stairs(part, one.edges, color=colours[number], linewidth=1.6, label=str(number))
    ax.set(ylim=(0, one.top), ylabel="Share of pixels", title="Feature histogram by class")
    ax.set_xlabel(one.title, parse_math=False, usetex=False)
    ax.legend(title="Class", loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    return ax.figure


def lines(found: Lines, *, ax: Any = None) -> Any:
    """The segments over their image, as vector lines with a colour for each group."""
    ax, image = _axes(ax), found.image
    ax.imshow(
        appearance(image, choose_views(image, None, 1, _LARGEST)), extent=_extent(image.shape), alpha=0.55
    )
    colours = palette(int(found.groups.max(initial=0)))[found.groups] / 255
    collection = require("matplotlib.collections", "plot").LineCollection
    ax.add_collection(collection(found.segments.reshape(-1, 2, 2), colors=colours), autolim=False)
    return ax.figure


def _figure(**settings: Any) -> Any:
    return require("matplotlib.pyplot", "plot").figure(layout="constrained", **settings)


def _axes(given: Any) -> Any:
    return _figure().subplots() if given is None else given


def _extent(shape: tuple[int, ...]) -> tuple[float, ...]:
    return -0.5, shape[-1] - 0.5, shape[-2] - 0.5, -0.5
