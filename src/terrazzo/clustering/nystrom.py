"""The normalised cut's embedding by Nyström's approximation (Fowlkes, Belongie, Chung and Malik, 2004).

The affinity of any two points is approximated through a few landmarks. The eigenvectors are found on a
sample, and a point's coordinates are then a weighted sum of its affinities to the landmarks.
"""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.blas import serial_blas
from terrazzo.core.jit import kernel, step
from terrazzo.core.threads import map_spans

_BLOCK = 256
_RANK_TOLERANCE = 1e-4  # of the largest eigenvalue; below it, landmarks repeat each other
_TAIL = 1e-4  # a faint, wide affinity, by which groups that the narrow one leaves apart join their nearest
_EXTRA_DEGREE = 1e-4  # of the mean; without it, cutting off one outlier costs nothing
f32 = np.float32


class Embedding(NamedTuple):
    landmarks: Array  # (m, channels)
    gains: Array  # what a squared distance is multiplied by, for the Gaussian and for the tail
    weights: Array  # (m, dimensions)

    def embed(self, points: Array) -> Array:
        """(dimensions, n) coordinates of unit length (Ng, Jordan and Weiss), in which the degree cancels."""
        sums = np.zeros((self.weights.shape[1], points.shape[1]), f32)
        arguments = (np.ascontiguousarray(points), *self, sums)
        map_spans(_sum_affinities, -(-points.shape[1] // _BLOCK), 40 * len(self.landmarks), *arguments)
        sums /= np.maximum(np.sqrt(np.einsum("ij,ij->j", sums, sums)), np.finfo(f32).tiny)
        return sums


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
    points, affinities = np.ascontiguousarray(points), np.empty((len(landmarks), points.shape[1]), f32)
    for landmark, row in zip(landmarks, affinities, strict=True):
        _affinity(points, 0, landmark, gains, row)
    return affinities.astype(np.float64)


@step
def _affinity(points: Array, first: int, landmark: Array, gains: Array, out: Array) -> None:
    """Fill `out` with the affinities of a landmark to the points from `first` on."""
    narrow, wide = gains[0], gains[1]
    for i in range(len(out)):
        out[i] = 0
    for channel in range(len(landmark)):
        row, centre = points[channel, first:], landmark[channel]
        for i in range(len(out)):
            out[i] += (row[i] - centre) ** 2
    for i in range(len(out)):
        # exp(-x) as the 64th power of a short series, which vectorises; `exp` does not.
        x = min(out[i] * narrow, f32(40)) * f32(1 / 64)
        near = f32(1) - x * (f32(1) - x * (f32(1 / 2) - x * (f32(1 / 6) - x * f32(1 / 24))))
        for _ in range(6):
            near *= near
        out[i] = near + f32(_TAIL) / (f32(1) + out[i] * wide)


@kernel
def _sum_affinities(
    points: Array, landmarks: Array, gains: Array, weights: Array, sums: Array, start: int, stop: int
) -> None:
    buffer = np.empty(_BLOCK, f32)
    for first in range(start * _BLOCK, stop * _BLOCK, _BLOCK):
        affinities = buffer[: points.shape[1] - first]
        for index in range(len(landmarks)):
            _affinity(points, first, landmarks[index], gains, affinities)
            for dimension in range(len(sums)):
                row, weight = sums[dimension, first:], weights[index, dimension]
                for i in range(len(affinities)):
                    row[i] += weight * affinities[i]
