"""Uneven light: a vignette, the shade on a page, or a scanner's bias field."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from terrazzo.clustering.kmeans import fit_centres, nearest_centre, refine_centres
from terrazzo.core.arrays import Array
from terrazzo.methods.hierarchy.classes.areas import FLAT
from terrazzo.methods.hierarchy.classes.glimpse import Glimpse
from terrazzo.methods.hierarchy.classes.tones import least_gap

f32 = np.float32
_SAMPLE = 2048
_ROUNDS = 8
_MOST_TONES = 8  # more can follow any slope of light, so that nothing shows one
_LEAST_GAIN = 0.25
_PIXELS_PER_TERM, _PIXELS_PER_DEGREE = 16, 8  # in the sample, and along an axis
# By degree, the share of the misfit that a correction may leave. A supple one also absorbs objects.
_MOST_LEFT = {2: 0.87, 4: 0.75}


class Lighting(NamedTuple):
    """A value `x` under even light is seen as `x + light * (offsets + slopes * x)`.

    `light` is a sum of products of Legendre polynomials of the position, with a mean of 0 over the image.
    """

    box: Array  # (2, 3): the first and last position
    degrees: Array  # (terms, 3), along each axis
    weights: Array
    offsets: Array
    slopes: Array

    def corrected(self, pixels: Array, positions: Array) -> tuple[Array, Array]:
        """(..., n, channels) pixels at (n, 3) positions under even light, and the gains that were undone."""
        light = np.prod(_factors(self.box, self.degrees, list(positions.T)), axis=0) @ self.weights
        return _undone(pixels, light[:, None], self.offsets, self.slopes)

    def evened(self, planes: Array, corner: tuple[int, ...]) -> Array:
        """The same for the planes of a window that starts at `corner`."""
        spans = [first + np.arange(size) for first, size in zip(corner, planes.shape[1:], strict=True)]
        deep, down, across = (factor.astype(f32) for factor in _factors(self.box, self.degrees, spans))
        offsets, slopes = (part.astype(f32)[:, None, None] for part in (self.offsets, self.slopes))
        even = np.empty_like(planes)
        for index, weights in enumerate(deep * self.weights.astype(f32)):
            even[:, index] = _undone(planes[:, index], (down * weights) @ across.T, offsets, slopes)[0]
        return even


def fit_lighting(glimpse: Glimpse, k: int, noise: float, seed: int) -> Lighting | None:
    """The light under which the pixels best show `k` tones; None if even light does about as well."""
    if not 1 < k <= _MOST_TONES:
        return None
    every = slice(None, None, max(1, len(glimpse.positions) // _SAMPLE))
    pixels, positions = glimpse.pixels[every], glimpse.positions[every]
    best, least = None, _tones_in(pixels, 1.0, k, seed)[0]
    for degree, most_left in _MOST_LEFT.items():
        if (lighting := _fit(pixels, positions, degree, k, seed)) is None:
            break
        misfit, gap = _tones_in(*lighting.corrected(pixels, positions), k, seed)
        if gap < 2 * (noise + FLAT**0.5):  # a ramp without objects was flattened into noise
            break
        if misfit < most_left * least:
            best, least = lighting, misfit
    return best


def _fit(pixels: Array, positions: Array, degree: int, k: int, seed: int) -> Lighting | None:
    box = np.array([positions.min(axis=0), positions.max(axis=0)])
    highest = np.minimum(degree, (box[1] - box[0]) // _PIXELS_PER_DEGREE)
    degrees = np.array([each for each in itertools.product(*map(range, highest + 1)) if sum(each) <= degree])
    if not 1 < len(degrees) <= len(pixels) / _PIXELS_PER_TERM:
        return None
    terms = np.prod(_factors(box, degrees[1:], list(positions.T)), axis=0)
    means = terms.mean(axis=0)
    weights, offsets, slopes = _alternate(pixels, terms - means, k, seed)
    return Lighting(box, degrees, np.insert(weights, 0, -means @ weights), offsets, slopes)


def _alternate(pixels: Array, terms: Array, k: int, seed: int) -> tuple[Array, Array, Array]:
    """The weights of the terms, the offsets and the slopes. Light and tones are fitted in turn."""
    # Strong light would pass for tones of its own, so the start is the surface that most pixels lie on.
    level, channels = np.column_stack([terms, np.ones(len(terms))]), pixels.shape[1]
    weights = np.zeros(level.shape[1])
    for _ in range(_ROUNDS):
        weights = _reweighted_fit(level, pixels[:, 0], pixels[:, 0] - level @ weights)
    light, offsets, slopes = terms @ weights[:-1], np.eye(channels)[0], np.zeros(channels)
    centres = fit_centres(_undone(pixels, light[:, None], offsets, slopes)[0].T, k, seed=seed, restarts=3)
    for _ in range(_ROUNDS):
        even = _undone(pixels, light[:, None], offsets, slopes)[0].T
        centres = refine_centres(even, centres, 3, np.ones(len(light)))[1]
        tones = centres[nearest_centre(even, centres)]
        departures, responses = pixels - tones, offsets + slopes * tones
        misses = departures - light[:, None] * responses
        weights = _reweighted_fit(terms * responses[:, :1], departures[:, 0], misses[:, 0])
        light = terms @ weights
        offsets, slopes = np.transpose(
            [
                _reweighted_fit(np.column_stack([light, light * tone]), departure, miss)
                for tone, departure, miss in zip(tones.T, departures.T, misses.T, strict=True)
            ]
        )
    return weights, offsets, slopes


def _reweighted_fit(terms: Array, targets: Array, misses: Array) -> Array:
    """One step towards least absolute deviations, from a fit that left these misses."""
    weighted = terms.T / (abs(misses) + FLAT**0.5)
    gram = weighted @ terms
    return np.linalg.solve(gram + np.diag(1e-6 * np.diag(gram) + 1e-12), weighted @ targets)


def _tones_in(pixels: Array, gains: Array | float, k: int, seed: int) -> tuple[float, float]:
    """How far pixels were seen from the nearest of `k` tones, and the least gap between those."""
    centres = fit_centres(pixels.T, k, seed=seed, restarts=3)
    misses = (pixels - centres[nearest_centre(pixels.T, centres)]) * gains
    return float(np.linalg.norm(misses, axis=1).mean() + FLAT), least_gap(centres)


def _undone(values: Array, light: Array, offsets: Array, slopes: Array) -> tuple[Array, Array]:
    gains = np.maximum(1 + light * slopes, _LEAST_GAIN)
    return (values - light * offsets) / gains, gains


def _factors(box: Array, degrees: Array, spans: list[Array]) -> list[Array]:
    """For each axis, the (positions, terms) factors of the terms. Beyond the box they stay as at its rim."""
    return [
        legvander(np.clip((2 * span - first - last) / max(last - first, 1), -1, 1), own.max())[:, own]
        for span, own, first, last in zip(spans, degrees.T, *box, strict=True)
    ]
