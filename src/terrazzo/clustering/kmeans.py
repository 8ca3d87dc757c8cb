"""k-means on planar float32 points, (channels, n): k-means++ seeding, then Lloyd's iteration."""

from typing import Any

import numpy as np

from terrazzo.clustering.lanes import WIDE, if_at_most, load_wide, splat_wide, store
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import inline, kernel
from terrazzo.core.threads import map_spans

BLOCK = 320  # points handled together; rows of a power of two would evict each other from the cache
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
    map_spans(_assign, -(-len(labels) // BLOCK), centres.size // 4 + 32, points, centres, labels)
    return labels


def _planar(values: Array) -> Array:
    is_ready = values.dtype == f32 and values.flags.c_contiguous and values.flags.writeable
    return values if is_ready else np.array(values, f32, order="C")


@kernel
def new_block(rows: int) -> Array:
    """Zeros of shape (rows, BLOCK) that start on a cache line, so that no load straddles two."""
    room = np.zeros(rows * BLOCK + 16, f32)
    skip = -np.intp(room.ctypes.data) % 64 // 4
    return room[skip : skip + rows * BLOCK].reshape(rows, BLOCK)


@inline
def load_block(points: Array, first: int, block: Array) -> int:
    """Copy the next points into a (channels, BLOCK) buffer, and give their number."""
    count: int = min(BLOCK, points.shape[1] - first)
    for channel in range(len(points)):
        source, row = points[channel, first:], block[channel]
        for i in range(count):
            row[i] = source[i]
    return count


@inline
def squared_distances(block: Array, place: int, centre: Array) -> Any:
    """The lanes of the block's points from `place` on."""
    total = splat_wide(0)
    for channel in range(len(centre)):
        apart = load_wide(block, channel * BLOCK + place) - centre[channel]
        total = total + apart * apart
    return total


@inline
def _search(block: Array, centres: Array, least: Array, nearest: Array) -> None:
    """Fill in each point's squared distance from its nearest centre, and that centre's index as a float."""
    for place in range(0, BLOCK, WIDE):
        best, label = splat_wide(np.inf), splat_wide(0)
        for index in range(len(centres)):
            distances = squared_distances(block, place, centres[index])
            label = if_at_most(best, distances, label, index)
            best = if_at_most(distances, best, distances, best)
        store(least, place, best)
        store(nearest, place, label)


@kernel
def _assign(points: Array, centres: Array, labels: Array, start: int, stop: int) -> None:
    block, least, nearest = new_block(len(points)), np.empty(BLOCK, f32), np.empty(BLOCK, f32)
    for first in range(start * BLOCK, stop * BLOCK, BLOCK):
        count, out = load_block(points, first, block), labels[first:]
        _search(block, centres, least, nearest)
        for i in range(count):
            out[i] = nearest[i]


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
    """Move the centres in place, and give the inertia before the last move; 0 iterations only measure."""
    channels, n = points.shape
    block, nearest = new_block(channels), np.empty(BLOCK, f32)
    least, moved = np.empty(n + BLOCK, f32), np.empty(BLOCK + 1, np.uint32)
    # The sums last from step to step, and only points that change sides touch them. All start in a spare row.
    labels = np.full(n, len(centres), f32)
    sums = np.zeros((len(centres) + 1, channels + 2))  # then the mass, and how many points have any
    inertia = np.inf
    for _ in range(max(iterations, 1)):
        before, inertia = inertia, 0.0
        for first in range(0, n, BLOCK):
            count, own, masses, costs = (
                load_block(points, first, block),
                labels[first:],
                weights[first:],
                least[first:],
            )
            _search(block, centres, costs, nearest)
            part, changes, found = f32(0), f32(0), np.uint32(0)
            for i in range(count):
                costs[i] *= masses[i]
                part += costs[i]
                changes += abs(own[i] - nearest[i])
            inertia += float(part)
            for i in range(count if changes and iterations else 0):
                moved[found] = i
                found = np.uint32(found + (own[i] != nearest[i]))
            for turn in range(found):
                _move(block, moved[turn], masses, own, nearest, sums)
        if iterations == 0:
            break
        moved_empty = False
        for index in range(len(centres)):
            if sums[index, channels + 1] > 0 and sums[index, channels] > 0:
                for channel in range(channels):
                    centres[index, channel] = sums[index, channel] / sums[index, channels]
            elif inertia > 0 and not moved_empty:  # an empty cluster takes the worst-served point
                moved_empty, worst = True, 0
                for i in range(n):
                    worst = i if least[i] > least[worst] else worst
                for channel in range(channels):
                    centres[index, channel] = points[channel, worst]
        if not moved_empty and before - inertia <= _SETTLED * inertia:
            break
    return inertia


@inline
def _move(block: Array, point: int, masses: Array, labels: Array, nearest: Array, sums: Array) -> None:
    """Take a point from the sums of its label to those of its nearest centre."""
    old, new = sums[np.uint32(labels[point])], sums[np.uint32(nearest[point])]
    mass, channels, labels[point] = np.float64(masses[point]), len(block), nearest[point]
    for channel in range(channels):
        old[channel] -= mass * block[channel, point]
        new[channel] += mass * block[channel, point]
    old[channels] -= mass
    new[channels] += mass
    old[channels + 1] -= mass > 0
    new[channels + 1] += mass > 0
