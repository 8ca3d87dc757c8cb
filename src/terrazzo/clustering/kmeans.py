"""k-means on planar float32 points, (channels, n): k-means++ seeding, then Lloyd's iteration."""

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import inline, kernel
from terrazzo.core.threads import map_spans

_BLOCK = 256  # points handled together, in a buffer that stays in the first-level cache
_GROUP = 4  # channels per pass over a block
_SETTLED = 1e-4  # the relative fall in inertia at which iteration stops
f32 = np.float32


def fit_centres(
    points: Array,
    k: int,
    *,
    seed: int = 0,
    weights: Array | None = None,
    iterations: int = 50,
    restarts: int = 1,
) -> Array:
    """Float32 (k, channels) centres of the best restart; fewer where fewer points are distinct."""
    points = _planar(points)
    weights = np.ones(points.shape[1], f32) if weights is None else _planar(weights)
    draws = np.random.default_rng(seed).random((restarts, min(k, points.shape[1])))
    fits = []
    for chances in draws:
        centres = _seed_centres(points, weights, chances)
        fits.append((_lloyd(points, weights, centres, iterations), centres))
    return min(fits, key=lambda fit: fit[0])[1]


def refine_centres(points: Array, centres: Array, iterations: int, weights: Array) -> tuple[float, Array]:
    """Lloyd's iteration on other points; give the inertia before the last step, and the centres."""
    refined = np.array(centres, f32, order="C")
    return _lloyd(_planar(points), _planar(weights), refined, iterations), refined


def nearest_centre(points: Array, centres: Array) -> Labels:
    """The index of each point's nearest centre; the first of equally near ones."""
    points, centres = _planar(points), _planar(centres)
    labels = np.empty(points.shape[1], np.int32)
    map_spans(_assign, -(-len(labels) // _BLOCK), centres.size + 32, points, centres, labels)
    return labels


def _planar(values: Array) -> Array:
    return np.require(values, f32, ["C", "W"])


@inline
def _load(points: Array, first: int, block: Array) -> int:
    """Copy the next points into the block's leading rows, and give their number."""
    count: int = min(_BLOCK, points.shape[1] - first)
    for channel in range(len(points)):
        source, row = points[channel, first:], block[channel]
        for i in range(count):
            row[i] = source[i]
    return count


@inline
def _padded(centre: Array, channel: int) -> np.float32:
    return f32(centre[channel]) if channel < len(centre) else f32(0)


@inline
def _search(block: Array, centres: Array, count: int, least: Array, nearest: Array) -> None:
    """Fill in each point's nearest centre and its squared distance. The block's last row is scratch."""
    partial = block[len(block) - 1]
    last = len(block) - 1 - _GROUP
    for i in range(count):
        least[i], nearest[i], partial[i] = np.inf, 0, 0
    for index in range(len(centres)):
        centre, label = centres[index], np.int32(index)
        for channel in range(0, last + 1, _GROUP):
            p, q, r, s = block[channel], block[channel + 1], block[channel + 2], block[channel + 3]
            a, b = _padded(centre, channel), _padded(centre, channel + 1)
            c, d = _padded(centre, channel + 2), _padded(centre, channel + 3)
            carry = f32(channel > 0)
            if channel < last:
                for i in range(count):
                    rest = (p[i] - a) ** 2 + (q[i] - b) ** 2 + (r[i] - c) ** 2 + (s[i] - d) ** 2
                    partial[i] = carry * partial[i] + rest
                continue
            for i in range(count):
                total = partial[i] + (p[i] - a) ** 2 + (q[i] - b) ** 2 + (r[i] - c) ** 2 + (s[i] - d) ** 2
                # A mask, not a choice: the compiler turns a choice into a slow conditional store.
                nearest[i] ^= (nearest[i] ^ label) & -np.int32(total < least[i])
                least[i] = min(total, least[i])


@inline
def _block_rows(channels: int) -> int:
    return -(-channels // _GROUP) * _GROUP + 1


@kernel
def _assign(points: Array, centres: Array, labels: Array, start: int, stop: int) -> None:
    block, least = np.zeros((_block_rows(len(points)), _BLOCK), f32), np.empty(_BLOCK, f32)
    for first in range(start * _BLOCK, stop * _BLOCK, _BLOCK):
        _search(block, centres, _load(points, first, block), least, labels[first:])


@inline
def _draw(masses: Array, chance: float) -> int:
    """An index drawn in proportion to the masses, or -1 if all are 0."""
    total = 0.0
    for i in range(len(masses)):
        total += masses[i]
    remaining, start = chance * total, 0
    while start + 64 < len(masses):  # whole stretches are summed by vector instructions
        stretch, part = masses[start : start + 64], 0.0
        for i in range(64):
            part += stretch[i]
        if part > remaining:
            break
        remaining, start = remaining - part, start + 64
    for i in range(start, len(masses)):
        remaining -= masses[i]
        if remaining < 0:
            return i
    for i in range(len(masses) - 1, -1, -1):  # rounding left a remainder
        if masses[i] > 0:
            return i
    return -1


@kernel
def _seed_centres(points: Array, weights: Array, chances: Array) -> Array:
    channels, n = points.shape
    centres = np.empty((len(chances), channels), f32)
    masses, distances = weights.copy(), np.empty(n, f32)
    for index in range(len(chances)):
        chosen = _draw(masses, chances[index])
        if chosen < 0:
            return centres[:index]
        for i in range(n):
            distances[i] = 0
        for channel in range(channels):
            row, value = points[channel], points[channel, chosen]
            centres[index, channel] = value
            for i in range(n):
                distances[i] += (row[i] - value) ** 2
        for i in range(n):
            mass = weights[i] * distances[i]
            masses[i] = min(mass, masses[i]) if index else mass
    return centres


@kernel
def _lloyd(points: Array, weights: Array, centres: Array, iterations: int) -> float:
    """Move the centres in place, and give the inertia before the last move."""
    channels, n = points.shape
    block, least = np.zeros((_block_rows(channels), _BLOCK), f32), np.empty(_BLOCK, f32)
    nearest = np.empty(_BLOCK, np.int32)
    inertia = np.inf
    for _ in range(iterations):
        sums = np.zeros((len(centres), channels + 1))
        before, inertia, worst, worst_cost = inertia, 0.0, 0, f32(0)
        for first in range(0, n, _BLOCK):
            count = _load(points, first, block)
            _search(block, centres, count, least, nearest)
            for i in range(count):
                weight, own = weights[first + i], np.uint32(nearest[i])
                cost = weight * least[i]
                inertia += cost
                if cost > worst_cost:
                    worst, worst_cost = first + i, cost
                sums[own, channels] += weight
                for channel in range(channels):
                    sums[own, channel] += np.float64(weight) * block[channel, i]
        moved_empty = False
        for index in range(len(centres)):
            mass = sums[index, channels]
            if mass > 0:
                for channel in range(channels):
                    centres[index, channel] = sums[index, channel] / mass
            elif worst_cost > 0 and not moved_empty:  # an empty cluster takes the worst-served point
                moved_empty = True
                for channel in range(channels):
                    centres[index, channel] = points[channel, worst]
        if not moved_empty and before - inertia <= _SETTLED * inertia:
            break
    return inertia
