"""A given number of classes, each a range of pixel values, as for nuclei or tissues."""

from typing import NamedTuple

import numpy as np

from terrazzo.clustering.kmeans import fit_centres
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import step
from terrazzo.core.threads import map_spans
from terrazzo.methods.hierarchy.classes.areas import FLAT

f32 = np.float32
_ROUNDS = 20
_SAMPLE = 8192
_OWN_SPREAD = 0.12  # the power of a class's own variance in its distance: wide classes reach a little further
_PRIOR = 1.2  # above 1, since the variance around the nearest centre is less than the true one
_USUAL_SQUARE = 0.455  # the median square of a standard normal value


class Tones(NamedTuple):
    """A pixel's cost in a class is `sharpness * sum(weights * (pixel - centre) ** 2) + rarity`, in nats."""

    centres: Array
    weights: Array
    sharpness: Array
    rarity: Array

    @classmethod
    def of(cls, pixels: Array, classes: Labels, centres: Array) -> "Tones":
        """Medians throughout, so that a class's bright tail moves nothing. Unseen classes keep `centres`."""
        sizes = np.bincount(classes, minlength=len(centres))
        members = np.split(pixels[np.argsort(classes, kind="stable")], np.cumsum(sizes)[:-1])
        pairs = zip(members, centres, strict=True)
        centres = np.array([np.median(own, axis=0) if len(own) else centre for own, centre in pairs])
        squares = (pixels - centres[classes]) ** 2
        weights = 0.5 / (np.median(squares, axis=0) / _USUAL_SQUARE + FLAT)
        spreads = (np.bincount(classes, squares @ weights, len(sizes)) + 1) / (sizes + 1) + 0.1
        rarity = -_PRIOR * np.log((sizes + 1) / len(classes))
        return cls(*(part.astype(f32) for part in (centres, weights, spreads**-_OWN_SPREAD, rarity)))

    @classmethod
    def around(cls, centres: Array, residuals: Array) -> "Tones":
        """Equally likely classes, which share the variance of these (n, channels) residuals."""
        weights, ones = 0.5 / (np.mean(residuals**2, axis=0) + FLAT), np.ones(len(centres), f32)
        return cls(np.ascontiguousarray(centres, f32), weights.astype(f32), ones, 0 * ones)

    @classmethod
    def fit(cls, pixels: Array, k: int, seed: int) -> "Tones":
        """At most `k` classes of (n, channels) pixels: k-means, then medians and the classes' shares."""
        pixels = pixels[:: max(1, len(pixels) // max(_SAMPLE // min(pixels.shape[1], 4), 8 * k))]
        planar = np.ascontiguousarray(pixels.T, f32)
        centres = fit_centres(planar[:, :: 1 + len(pixels) // max(4096, 8 * k)], k, seed=seed, restarts=6)
        tones = cls.around(centres, np.zeros_like(centres))
        classes = tones.label(planar)
        for _ in range(_ROUNDS):
            refined = cls.of(pixels, classes, tones.centres)
            before, classes = classes, refined.label(planar)
            if np.bincount(classes, minlength=len(centres)).min() == 0:
                break
            tones = refined
            if np.count_nonzero(before != classes) <= len(classes) // 1000:
                break
        return tones

    def label(self, points: Array) -> Labels:
        """The cheapest class, from 0, of each of (channels, n) points."""
        classes = np.empty(points.shape[1], np.int32)
        map_spans(_label, len(classes), 1, np.require(points, f32, ["C", "W"]), self, classes)
        return classes


@step
def _label(points: Array, tones: Tones, classes: Labels, start: int, stop: int) -> None:
    centres, weights, sharpness, rarity = tones
    for pixel in range(start, stop):
        best, least = 0, f32(np.inf)
        for index in range(len(centres)):
            total = f32(0)
            for channel in range(len(weights)):
                total += weights[channel] * (points[channel, pixel] - centres[index, channel]) ** 2
            cost = sharpness[index] * total + rarity[index]
            best, least = index if cost < least else best, min(cost, least)
        classes[pixel] = best
