"""The normalised cut's embedding by Nyström's approximation (Fowlkes, Belongie, Chung and Malik, 2004).

The affinity of any two points is approximated through a few landmarks. The eigenvectors are found on a
sample, and a point's coordinates are then a weighted sum of its affinities to the landmarks.
"""

from typing import NamedTuple

import numpy as np

from terrazzo.clustering.kmeans import BLOCK, load_block, new_block, squared_distances
from terrazzo.clustering.lanes import WIDE, if_at_most, load_wide, splat_wide, store
from terrazzo.core.arrays import Array
from terrazzo.core.blas import serial_blas
from terrazzo.core.jit import kernel, step
from terrazzo.core.threads import map_spans

_RANK_TOLERANCE = 1e-4  # of the largest eigenvalue; below it, landmarks repeat each other
_TAIL = 1e-4  # a faint, wide affinity, by which groups that the narrow one leaves apart join their nearest
_EXTRA_DEGREE = 1e-4  # of the mean; without it, cutting off one outlier costs nothing
f32 = np.float32
_TINY = np.finfo(f32).tiny


class Embedding(NamedTuple):
    landmarks: Array  # (m, channels)
    gains: Array  # what a squared distance is multiplied by, for the Gaussian and for the tail
    weights: Array  # (m, dimensions)

    def embed(self, points: Array) -> Array:
        """(dimensions, n) coordinates of unit length (Ng, Jordan and Weiss), in which the degree cancels."""
        coordinates = np.empty((self.weights.shape[1], points.shape[1]), f32)
        arguments = (np.ascontiguousarray(points), *self, coordinates)
        map_spans(_embed, -(-points.shape[1] // BLOCK), 10 * len(self.landmarks), *arguments)
        return coordinates


def landmark_spacing(landmarks: Array) -> float:
    """The median distance from a landmark to the nearest one that differs from it."""
    distances = np.sqrt(sum((column[:, None] - column) ** 2 for column in landmarks.T))
    nearest = np.where(distances > 0, distances, np.inf).min(axis=1)
    return float(np.median(nearest)) if distances.any() else 1.0


@serial_blas()
def fit_embedding(sample: Array, landmarks: Array, width: float, dimensions: int) -> Embedding:
    """The leading eigenvectors of the sample's normalised affinities; fewer where the rank is lower."""
    reach = max(float(sample.var(axis=1).sum()) ** 0.5, width)
    gains = np.array([0.5 / width**2, 0.5 / reach**2], f32)
    values, vectors = np.linalg.eigh(_affinities(landmarks.T, landmarks, gains))
    kept = values > _RANK_TOLERANCE * values[-1]
    whitening = vectors[:, kept] / np.sqrt(values[kept])
    across = _affinities(sample, landmarks, gains)
    degrees = np.maximum(whitening @ (whitening.T @ across.sum(axis=1)) @ across, 0)
    across /= np.sqrt(degrees + _EXTRA_DEGREE * degrees.mean())
    strengths, directions = np.linalg.eigh(whitening.T @ (across @ across.T) @ whitening)
    weights = whitening @ (directions / np.sqrt(np.maximum(strengths, _RANK_TOLERANCE)))[:, -dimensions:]
    return Embedding(landmarks, gains, np.ascontiguousarray(weights, f32))


def _affinities(points: Array, landmarks: Array, gains: Array) -> Array:
    """(landmarks, points)."""
    count = points.shape[1]
    blocks = (
        np.pad(points, ((0, 0), (0, -count % BLOCK))).reshape(len(points), -1, BLOCK).swapaxes(0, 1).copy()
    )
    affinities = np.empty((len(blocks), len(landmarks), BLOCK), f32)
    for block, out in zip(blocks, affinities, strict=True):
        _fill_affinities(block, landmarks, gains, out)
    return affinities.swapaxes(0, 1).astype(np.float64, order="C").reshape(len(landmarks), -1)[:, :count]


@step
def _fill_affinities(block: Array, landmarks: Array, gains: Array, out: Array) -> None:
    for index in range(len(landmarks)):
        for place in range(0, BLOCK, WIDE):
            squares = squared_distances(block, place, landmarks[index])
            # exp(-x) as the 64th power of a short series, which vectorises; `exp` does not.
            x = squares * (gains[0] / 64)
            x = if_at_most(x, 40 / 64, x, 40 / 64)
            near = 1 - x * (1 - x * (1 / 2 - x * (1 / 6 - x * (1 / 24))))
            for _ in range(6):
                near = near * near
            store(out, index * BLOCK + place, near + _TAIL / (1 + squares * gains[1]))


@kernel
def _embed(
    points: Array, landmarks: Array, gains: Array, weights: Array, coordinates: Array, start: int, stop: int
) -> None:
    block, affinities = new_block(len(points)), new_block(len(landmarks))
    sums, scales = np.empty((len(coordinates), BLOCK), f32), np.empty(BLOCK, f32)
    for first in range(start * BLOCK, stop * BLOCK, BLOCK):
        count = load_block(points, first, block)
        _fill_affinities(block, landmarks, gains, affinities)
        for place in range(0, BLOCK, WIDE):
            squares = splat_wide(0)
            for low in range(0, len(sums), 2):  # two at a time, which halves the loads
                high, one, other = min(low + 1, len(sums) - 1), splat_wide(0), splat_wide(0)
                for index in range(len(landmarks)):
                    near = load_wide(affinities, index * BLOCK + place)
                    one, other = one + near * weights[index, low], other + near * weights[index, high]
                store(sums, low * BLOCK + place, one)
                store(sums, high * BLOCK + place, other)
                squares = squares + one * one + other * other * (high - low)
            store(scales, place, squares)
        for i in range(BLOCK):
            scales[i] = f32(1) / max(np.sqrt(scales[i]), _TINY)
        for dimension in range(len(sums)):
            row, out = sums[dimension], coordinates[dimension, first:]
            for i in range(count):
                out[i] = row[i] * scales[i]
