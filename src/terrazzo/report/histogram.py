"""The feature histogram resolved into its classes, as in Figure 3 of Matas and Kittler (1995)."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.core.sample import sample_places
from terrazzo.core.threads import map_threads
from terrazzo.features.base import Feature
from terrazzo.report.tables import band_titles

_SAMPLE = 200_000
_BINS = 96
_MOST_CHANNELS, _MOST_CLASSES = 6, 12
_FINEST_LEVELS = 4096  # values in finer steps than the range over this are as good as continuous
_SPIKE = 4  # a bin so many times the next highest runs off the top of a plot
_CHANNEL_NAMES = {"colour": ("L*", "a*", "b*"), "lab": ("L*", "a*", "b*"), "grey": ("grey level",)}


class Histogram(NamedTuple):
    """One channel of the feature. Heights are shares of all valid pixels."""

    title: str
    edges: Array
    total: Array
    classes: Array  # the numbers of the largest ones
    parts: Array  # (classes, bins)
    top: float  # of a plot
    separation: float  # the share of the channel's variance that lies between classes


def resolved_histograms(
    image: Image, partition: Partition, feature: Feature | None, parameters: Mapping[str, Any]
) -> list[Histogram]:
    """A histogram for each of the feature's first channels; none if no pixel is valid."""
    if parameters.get("from_model") and image.n_channels == 1:
        feature = None  # the model may be one of colour, which this image was made to fit
    field = feature.field_of(image, parameters.get("seed", 0)) if feature else None
    mask = field.mask if field else image.mask
    if not mask.any():
        return []
    places = np.unravel_index(sample_places(mask, _SAMPLE), mask.shape)
    if feature and field:
        channels = range(min(len(field.values), _MOST_CHANNELS))
        values = [field.origin[c] + field.unit * field.values[c][places].astype(float) for c in channels]
        word = "component" if field.ranked else "channel"
        titles = list(_CHANNEL_NAMES.get(feature.name, [f"{word} {c + 1}" for c in channels]))
    else:
        titles = band_titles(image)[:_MOST_CHANNELS]
        values = [image.cube[..., band][places].astype(float) for band in range(len(titles))]
    labels = partition.classes[places]
    return map_threads(lambda pair: _resolve(*pair, labels), list(zip(titles, values, strict=False)))


def most_telling(histograms: list[Histogram]) -> int:
    """The channel that parts the classes best."""
    return max(range(len(histograms)), key=lambda channel: histograms[channel].separation, default=0)


def _resolve(title: str, values: Array, labels: Array) -> Histogram:
    edges, sizes = _edges(values), np.bincount(labels)
    largest = np.sort(np.argsort(-sizes[1:], kind="stable")[:_MOST_CLASSES]) + 1
    classes = largest[sizes[largest] > 0]
    total = np.histogram(values, edges)[0] / len(values)
    parts = np.array([np.histogram(values[labels == number], edges)[0] for number in classes]) / len(values)
    second, highest = np.sort(np.append(total, 0))[-2:]
    top = 1.3 * second if highest > _SPIKE * second > 0 and np.count_nonzero(total) > 8 else 1.05 * highest
    centred = (values - values.mean()) / (np.ptp(values) or 1)
    between = (np.bincount(labels, centred) ** 2 / np.maximum(sizes, 1)).sum()
    return Histogram(title, edges, total, classes, parts, top, between / ((centred**2).sum() or 1))


def _edges(values: Array) -> Array:
    """Bins that hold equally many of the levels of quantised values, or else they would form a comb."""
    low, high = np.quantile(values, [0.0005, 0.9995], method="nearest")
    levels = np.unique(values[(low <= values) & (values <= high)])
    if len(levels) == 1:
        return np.array(low + np.array([-0.5, 0.5]) * max(abs(low) * 1e-3, 1))
    step = max(float(np.median(np.diff(levels))), (high - low) / _FINEST_LEVELS)
    if len(levels) < _BINS / 8:  # a few distinct values are spikes, whatever their spacing
        step = (high - low) / _BINS
    width = step * np.ceil((high - low) / step / _BINS - 1e-6)
    return np.array(low - step / 2 + width * np.arange((high - low + step / 2) // width + 2))
