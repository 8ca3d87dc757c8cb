"""From a field to its straight segments."""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.field import Field
from terrazzo.core.relabelling import relabel
from terrazzo.core.threads import map_spans, map_threads
from terrazzo.features.edges import CONTRAST, NORMAL_X, NORMAL_Y, EdgePoints, find_edge_points
from terrazzo.methods.lines.chains import MEAN_CONTRAST, RESIDUAL, SHORTEST, SUPPORT, Ground, trace_chains
from terrazzo.methods.lines.votes import seed_components

_FAINTEST, _FAINTEST_VOTER = 0.8, 1.4  # slopes, in hundredths of the image's range per pixel
_SALIENCE = 27.0  # length times slope
_WOBBLE = 0.25  # pixels of residual that divide the salience by e
_STRETCH = 6.0  # grains of noise along a chain that count as one observation
_MANY_VOTERS = 60_000
_SIDES = [(1.0, 1.0, 0.0), (-1.0, -1.0, 0.0), (1.0, -1.0, 0.0), (-1.0, 1.0, 0.0)]


class Detection(NamedTuple):
    """A row for each chain, longest first; and the pixels of edge points, with their chain from 1, or 0."""

    chains: Array
    pixels: Array
    owners: Labels


def no_lines() -> Detection:
    return Detection(np.zeros((0, RESIDUAL + 1)), np.zeros(0, np.int64), np.zeros(0, np.int32))


def detect_lines(field: Field, min_length: float, sensitivity: float) -> Detection:
    points = find_edge_points(field, _FAINTEST / sensitivity)
    # Fainter points are too unsure of their direction to vote, but a chain may grow through them.
    least = max(_FAINTEST_VOTER / sensitivity, min(2 * points.noise, 4 * _FAINTEST_VOTER))
    voters = np.flatnonzero(points.values[:, CONTRAST] > least)
    if len(voters) == 0:
        return no_lines()
    chains, chain_numbers, owners = _chains(points, voters, field.mask.shape)
    lengths = np.hypot(chains[:, 2] - chains[:, 0], chains[:, 3] - chains[:, 1])
    salience = lengths * chains[:, MEAN_CONTRAST] * np.exp(-chains[:, RESIDUAL] / _WOBBLE)
    is_wanted = (lengths >= min_length) & (salience * sensitivity > _SALIENCE)
    kept = np.flatnonzero(is_wanted & _beats_chance(chains, points, field.mask.size))
    kept = kept[np.argsort(-lengths[kept], kind="stable")]
    ranks = np.zeros(chain_numbers.max(initial=0) + 1, np.int32)
    ranks[chain_numbers[kept]] = np.arange(1, len(kept) + 1)
    return Detection(chains[kept], points.pixels, relabel(owners, ranks, out=owners))


def _chains(points: EdgePoints, voters: Array, shape: tuple[int, ...]) -> tuple[Array, Array, Labels]:
    """A row and a number for each chain; and the number of each point's chain, or 0.

    Edges that face opposite ways share no point, so in a large image threads can follow them at once.
    """
    values, pixels = points.values, points.pixels
    numbers = np.empty(shape, np.int32)

    def number_rows(start: int, stop: int) -> None:
        first, last = pixels.searchsorted([start * shape[1], stop * shape[1]])
        numbers[start:stop] = -1
        numbers.reshape(-1)[pixels[first:last]] = np.arange(first, last, dtype=np.int32)

    map_spans(number_rows, shape[0], shape[1] // 8 + 1)
    owners, tried = np.zeros(len(pixels), np.int32), np.zeros(len(pixels), bool)
    sides = _SIDES if len(voters) > _MANY_VOTERS else [(0.0, 0.0, -1.0)]
    bases = len(pixels) // SHORTEST * np.arange(len(sides))

    def seeds_of(index: int) -> tuple[Labels, Labels]:
        own = voters[sectors == index] if len(sides) > 1 else voters
        return seed_components(values, pixels, own, numbers) if len(own) else (np.zeros(0, np.int32),) * 2

    def trace(index: int) -> Array:
        return trace_chains(
            Ground(values, numbers, owners, tried, sides[index]), *seeds[index], int(bases[index])
        )

    if len(sides) > 1:
        sectors = np.concatenate(
            map_spans(lambda a, b: _sectors(values.take(voters[a:b], axis=0)), len(voters), 1)
        )
    indices = range(len(sides))
    seeds = map_threads(seeds_of, indices)
    found = map_threads(trace, indices[:2]) + map_threads(trace, indices[2:])
    chain_numbers = [base + 1 + np.arange(len(chains)) for base, chains in zip(bases, found, strict=True)]
    return np.concatenate(found), np.concatenate(chain_numbers), owners


def _sectors(points: Array) -> Array:
    """The side that each point seeds on. The first two reach 60 degrees each way, so they hold both axes."""
    x, y = points[:, NORMAL_X], points[:, NORMAL_Y]
    return np.where(abs(x + y) > 0.5**0.5, x + y < 0, np.uint8(2) + (x - y < 0))


def _beats_chance(chains: Array, points: EdgePoints, pixels: int) -> Array:
    """Whether noise like the image's own would hardly ever make a chain so long and so steep."""
    if points.noise == 0:
        return np.ones(len(chains), bool)
    independent = np.maximum(1, chains[:, SUPPORT] / (_STRETCH * max(points.grain, 1)))
    # The log-odds against each independent stretch: Rayleigh's tail, and one for keeping its direction.
    surprise = (chains[:, MEAN_CONTRAST] / points.noise) ** 2 / 2 + 1
    return np.asarray(independent * surprise > 2 * np.log(pixels))
