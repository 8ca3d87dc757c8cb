"""From a field to its straight segments."""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.field import Field
from terrazzo.features.edges import CONTRAST, EdgePoints, find_edge_points
from terrazzo.methods.lines.chains import MEAN_CONTRAST, RESIDUAL, SUPPORT, trace_chains
from terrazzo.methods.lines.votes import seed_components

_FAINTEST, _FAINTEST_VOTER = 0.8, 1.4  # slopes, in hundredths of the image's range per pixel
_SALIENCE = 27.0  # length times slope
_WOBBLE = 0.25  # pixels of residual that divide the salience by e
_STRETCH = 6.0  # grains of noise along a chain that count as one observation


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
    numbers = np.full(field.mask.shape, -1, np.int32)
    numbers.reshape(-1)[points.pixels] = np.arange(len(points.pixels), dtype=np.int32)
    seeds = seed_components(points.values, points.pixels, voters, numbers)
    chains, owners = trace_chains(points.values, numbers, *seeds)
    lengths = np.hypot(chains[:, 2] - chains[:, 0], chains[:, 3] - chains[:, 1])
    salience = lengths * chains[:, MEAN_CONTRAST] * np.exp(-chains[:, RESIDUAL] / _WOBBLE)
    is_wanted = (lengths >= min_length) & (salience * sensitivity > _SALIENCE)
    kept = np.flatnonzero(is_wanted & _beats_chance(chains, points, numbers.size))
    kept = kept[np.argsort(-lengths[kept], kind="stable")]
    ranks = np.zeros(len(chains) + 1, np.int32)
    ranks[kept + 1] = np.arange(1, len(kept) + 1)
    return Detection(chains[kept], points.pixels, ranks.take(owners))


def _beats_chance(chains: Array, points: EdgePoints, pixels: int) -> Array:
    """Whether noise like the image's own would hardly ever make a chain so long and so steep."""
    if points.noise == 0:
        return np.ones(len(chains), bool)
    independent = np.maximum(1, chains[:, SUPPORT] / (_STRETCH * max(points.grain, 1)))
    # The log-odds against each independent stretch: Rayleigh's tail, and one for keeping its direction.
    surprise = (chains[:, MEAN_CONTRAST] / points.noise) ** 2 / 2 + 1
    return np.asarray(independent * surprise > 2 * np.log(pixels))
