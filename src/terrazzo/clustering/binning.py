"""Bin sizes chosen from the data."""

from collections.abc import Sequence

import numpy as np

from terrazzo.clustering.histogram import Grid
from terrazzo.core.arrays import Array
from terrazzo.core.sample import Sample

_BINS_PER_NOISE = 1.4
_ACROSS = 28  # bins over the range of one channel alone
_FEW_LEVELS = 64


def choose_grid(
    sample: Sample, periods: Array, coarseness: float = 1.0, emphasis: Sequence[float] | None = None
) -> Grid:
    """Bins that resolve what the noise allows, but stay few enough to be well filled."""
    dimensions = len(periods)
    across = max(3.0, _ACROSS / dimensions**0.75) * np.array(emphasis or 1.0)
    sizes = coarseness * np.maximum(sample.noise / _BINS_PER_NOISE, (sample.spread.max() or 1.0) / across)
    origin = sample.quantile(0) - sizes / 2
    for axis, ordered in enumerate(sample.ordered):
        gaps = np.diff(ordered)
        gaps = gaps[gaps > 1e-3]
        if len(gaps) == 0:
            continue
        level = gaps.min()
        if len(gaps) < _FEW_LEVELS and not sample.noise.any():
            sizes[axis] = coarseness * level / 3  # flat colours: each level stands alone
        elif sizes[axis] > level / 4 and np.allclose(gaps / level, np.round(gaps / level), atol=0.02):
            # Quantised values: bins that held unequal numbers of levels would make a comb of false modes.
            level = gaps.sum() / np.round(gaps / level).sum()
            sizes[axis] = level * max(1, round(sizes[axis] / level))
        origin[axis] = ordered[len(ordered) // 2] - min(level, sizes[axis]) / 2
    return periodic_grid(origin, sizes, periods)


def periodic_grid(origin: Array, sizes: Array, periods: Array) -> Grid:
    """The grid with these sizes, each adjusted on a periodic axis so that whole bins make a turn."""
    turn = np.where(periods > 0, np.clip(np.round(periods / sizes), 1, 2**18), 0).astype(np.int64)
    return Grid(origin.astype(np.float64), np.where(turn > 0, periods / np.maximum(turn, 1), sizes), turn)
