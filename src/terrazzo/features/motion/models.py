"""Motions as polynomials in the image coordinates, fitted robustly to a sample of vectors."""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.jit import inline, kernel
from terrazzo.core.threads import map_spans

AFFINE, QUADRATIC = 3, 6  # terms: 1, x, y; then xx, xy, yy, which a turning camera or a slanted plane adds

_TRIALS = 96
_FEWEST_ROUNDS, _MOST_ROUNDS = 7, 40
_RAYLEIGH_MEDIAN = 1.1774
_NEXT_TERMS = 0.15  # of the size of the quadratic ones
_TUKEY = 3.5  # deviations beyond which a vector has no weight


class Vectors(NamedTuple):
    """Some pixels' terms, (n, 6), and flow, (n, 2)."""

    terms: Array
    flow: Array

    def where(self, chosen: Array) -> "Vectors":
        return Vectors(self.terms[chosen], self.flow[chosen])

    def at_most(self, count: int) -> "Vectors":
        stride = -(-len(self.flow) // count)
        return Vectors(self.terms[::stride].copy(), self.flow[::stride].copy())

    def errors(self, motion: Array) -> Array:
        """The distance of each vector from a (6, 2) motion, or from each of (m, 6, 2)."""
        errors = _sample_errors(self.terms, self.flow, motion.reshape(-1, QUADRATIC, 2))
        return errors.reshape(*motion.shape[:-2], len(self.flow))


def terms_at(rows: Array, columns: Array, shape: tuple[int, ...]) -> Array:
    """In coordinates that run from -1 to 1 along the longer side."""
    x, y = (2 * columns - shape[1]) / max(shape), (2 * rows - shape[0]) / max(shape)
    return np.stack(np.broadcast_arrays(1.0, x, y, x * x, x * y, y * y), axis=-1)


def candidates(vectors: Vectors) -> Array:
    """Affine motions through three vectors, near each other or far apart, and translations by one."""
    vectors = vectors.at_most(1024)
    count, rng = len(vectors.flow), np.random.default_rng(0)
    triples = rng.integers(count, size=(_TRIALS, 3))
    places = vectors.terms[:, 1:AFFINE]
    apart = (places**2).sum(axis=1) - 2 * places[triples[::2, 0]] @ places.T
    nearest = np.argpartition(apart, min(11, count - 1), axis=1)[:, :12]
    triples[::2, 1:] = np.take_along_axis(nearest, rng.integers(nearest.shape[1], size=(len(nearest), 2)), 1)
    motions = np.zeros((_TRIALS + _TRIALS // 3, QUADRATIC, 2))
    motions[:_TRIALS, :AFFINE] = _solved(vectors.terms[triples, :AFFINE], vectors.flow[triples])
    motions[_TRIALS:, 0] = vectors.flow[triples[::3, 1]]
    return motions


def fitted(vectors: Vectors, weights: Array, terms: int) -> Array:
    """Weighted least squares with the first so many terms."""
    motion = np.zeros((QUADRATIC, 2))
    motion[:terms] = _solved(vectors.terms[:, :terms] * weights[:, None], vectors.flow * weights[:, None])
    return motion


def _solved(terms: Array, flow: Array) -> Array:
    """A slight pull towards translation settles what points on a line leave open."""
    transposed = terms.swapaxes(-1, -2)
    pull = np.diag([1e-15] + [1e-9] * (terms.shape[-1] - 1))
    solution: Array = np.linalg.solve(transposed @ terms + pull, transposed @ flow)
    return solution


def tukey(errors: Array, limit: float) -> Array:
    """The square roots of Tukey's weights."""
    weights: Array = np.maximum(1 - (errors / limit) ** 2, 0)
    return weights


def camera_motion(vectors: Vectors, least_noise: float) -> tuple[Array, float]:
    """The motion that most vectors share, and the deviation of each component about it."""
    trials = candidates(vectors)
    errors = vectors.at_most(512).errors(trials)
    third = errors.shape[1] // 3  # the background need not be the majority
    limits = np.partition(errors, third, axis=1)[:, third]
    motion, noise = trials[limits.argmin()], max(float(limits.min()), least_noise)
    support = 0
    for round_number in range(_MOST_ROUNDS):
        terms = AFFINE if round_number < 2 else QUADRATIC
        motion = fitted(vectors, tukey(vectors.errors(motion), _TUKEY * noise), terms)
        errors = vectors.errors(motion)
        close = errors[errors <= max(_TUKEY * noise, errors.min())]
        noise = max(float(np.median(close)) / _RAYLEIGH_MEDIAN, least_noise)
        # A model that fits only part of a curved field spreads over the rest a little in each round.
        if round_number >= _FEWEST_ROUNDS and len(close) < 1.002 * support:
            break
        support = len(close)
    return motion, noise


def model_error(camera: Array) -> float:
    """How far a perspective motion may lie from this polynomial, judged by the last terms that it has."""
    return _NEXT_TERMS * float(np.linalg.norm(camera[AFFINE:]))


@inline
def motion_at(motion: Array, row: int, column: int, shape: tuple[int, int]) -> tuple[float, float]:
    """`terms_at(row, column, shape) @ motion`."""
    gain = 1 / max(shape)
    x, y = (2 * column - shape[1]) * gain, (2 * row - shape[0]) * gain
    return _polynomial(motion[:, 0], x, y), _polynomial(motion[:, 1], x, y)


@inline
def _polynomial(terms: Array, x: float, y: float) -> float:
    value: float = terms[0] + y * (terms[2] + y * terms[5]) + x * (terms[1] + y * terms[4] + x * terms[3])
    return value


def errors_of(flow: Array, motion: Array) -> Array:
    """Each pixel's distance from the motion."""
    return np.concatenate(map_spans(errors_in_rows, len(flow), flow.shape[1] // 4 + 1, flow, motion))


@kernel
def errors_in_rows(flow: Array, motion: Array, start: int, stop: int) -> Array:
    rows, columns, _ = flow.shape
    errors = np.empty((stop - start, columns), np.float32)
    for row in range(start, stop):
        line, out = flow[row].reshape(-1), errors[row - start]
        for column in range(columns):
            u, v = motion_at(motion, row, column, (rows, columns))
            out[column] = np.sqrt(np.float32((line[2 * column] - u) ** 2 + (line[2 * column + 1] - v) ** 2))
    return errors


@kernel
def _sample_errors(terms: Array, flow: Array, motions: Array) -> Array:
    xs, ys, us, vs = terms[:, 1].copy(), terms[:, 2].copy(), flow[:, 0].copy(), flow[:, 1].copy()
    errors = np.empty((len(motions), len(flow)))
    for motion, out in zip(motions, errors):  # noqa: B905 - Numba has no strict zip
        for i in range(len(out)):
            u, v = _polynomial(motion[:, 0], xs[i], ys[i]), _polynomial(motion[:, 1], xs[i], ys[i])
            out[i] = np.sqrt((us[i] - u) ** 2 + (vs[i] - v) ** 2)
    return errors
