"""The clustering tools that are of use without a segmentation."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.clustering.codebook import cluster_points
from terrazzo.clustering.mean_shift import Shift, choose_range_radius
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.errors import InputError
from terrazzo.core.image import ChannelAxis, Image, find_channel_axis
from terrazzo.core.limits import MOST_CLASSES, MOST_RESTARTS
from terrazzo.core.options import check_count
from terrazzo.core.sample import draw_sample
from terrazzo.core.threads import map_spans, use_workers
from terrazzo.features.affine import Affine
from terrazzo.features.base import encode_pixels
from terrazzo.io.reading import as_image
from terrazzo.methods.kmeans import KMeans

_FARTHEST = 2.0**22  # range radii


class Clustering(NamedTuple):
    centres: Array  # (k, channels)
    labels: Labels  # an index into `centres` for each point, or -1 where the point is not finite


def mean_shift_filter(
    source: Any,
    spatial_radius: float | None = None,
    range_radius: float | None = None,
    *,
    iterations: int = 5,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
    workers: int | None = None,
) -> Array:
    """Flatten an image within its regions and keep its edges, by joint spatial-range mean shift.

    Args:
        source: anything that `segment` takes, with any number of channels.
        spatial_radius: in pixels; by default 7, or 3 in a volume.
        range_radius: the distance, in the image's own units over all channels, within which values are
            averaged; larger flattens more. By default it follows the image's spread and noise.
        iterations: the most steps that a pixel's window takes.

    Returns:
        Floats in the image's units and layout, with NaN where there is no data.
    """
    shift = Shift(spatial_radius=spatial_radius, range_radius=range_radius, iterations=iterations)
    check_count("workers", workers)
    image = as_image(source, mask=mask, channel_axis=channel_axis)
    result = np.full(image.cube.shape, np.nan, np.result_type(image.data.dtype, np.float32))
    if image.mask.any():
        sample = draw_sample(image.cube, image.mask)
        with use_workers(workers):
            _filter_into(
                result, image, shift, sample.quantile(0.5), range_radius or choose_range_radius(sample)
            )
    if isinstance(source, np.ndarray) and (axis := find_channel_axis(source.shape, channel_axis)) is not None:
        return np.moveaxis(result, -1, axis)
    return result.reshape(image.data.shape)


def kmeans(
    points: ArrayLike,
    k: int,
    *,
    weights: ArrayLike | None = None,
    restarts: int = KMeans.restarts,
    seed: int = 0,
    workers: int | None = None,
) -> Clustering:
    """Cluster (n, channels) points, or n numbers, around `k` centres; fewer where fewer points differ.

    Args:
        weights: how much each point counts, 0 or more. A point of weight 0 is only labelled.
    """
    check_count("k", k or 0, most=MOST_CLASSES)
    check_count("restarts", restarts or 0, most=MOST_RESTARTS)
    check_count("seed", seed, least=0)
    table = np.asanyarray(points)
    if table.ndim not in (1, 2):
        raise InputError(f"the points have shape {table.shape}; give (n, channels), or segment an image")
    image = Image(table[:, None], channel_axis=-1 if table.ndim == 2 else None)
    valid = image.mask[:, 0]
    masses = None if weights is None else _checked_weights(weights, len(table))
    voters = valid if masses is None else valid & (masses > 0)
    if not voters.any():
        raise InputError("no point is finite and has a weight above 0; give at least one")
    with use_workers(workers):
        encoder = Affine.spanning(draw_sample(image.cube, voters[:, None], seed=seed))
        planes = encoder.encode(image).values[..., 0]
        centres, labels = cluster_points(planes, voters, k, seed=seed, restarts=restarts, weights=masses)
    if not valid.all():
        labels[~valid] = -1
    return Clustering(centres.astype(np.float64) * encoder.unit + encoder.offset, labels)


def _filter_into(result: Array, image: Image, shift: Shift, offset: Array, radius: float) -> None:
    """Filter in float32 around the offset, so that neither a large offset nor a small unit loses digits."""
    unit = 2.0 ** np.floor(np.log2(radius))

    def convert(pixels: Array, planes: Array, first: int) -> None:
        with np.errstate(all="ignore"):  # anything may lie under the mask
            for values, middle, plane in zip(pixels.T, offset, planes, strict=True):
                plane[first : first + len(pixels)] = (values - middle) / unit

    def restore(start: int, stop: int) -> None:
        rows = slice(start, stop)
        for channel, plane in enumerate(modes):
            result[rows, ..., channel] = np.where(within[rows], plane[rows] * unit + offset[channel], np.nan)
        if (is_far := image.mask[rows] & ~within[rows]).any():
            result[rows][is_far] = image.cube[rows][is_far]

    planes, within = encode_pixels(image, image.n_channels, convert), image.mask
    # Values so far out stay as they are: float32 could not place them within the radius.
    if max(planes.max(), -planes.min()) >= _FARTHEST:
        within = within & (abs(planes) < _FARTHEST).all(axis=0)
    modes = shift.filter(planes, within, radius / unit)
    map_spans(restore, len(within), within[0].size)


def _checked_weights(weights: ArrayLike, count: int) -> Array:
    masses = np.asarray(weights, np.float64)
    if masses.shape != (count,) or not (np.isfinite(masses) & (masses >= 0)).all():
        raise InputError(f"the weights must be {count} finite numbers, one for each point, each 0 or more")
    return masses
