"""Things on an even backdrop, such as nuclei, spots or stars.

However many they are, they are no texture. A region's own variance cannot tell: once a background has taken
in the faintest of them, it would seem rough enough to take in the rest.
"""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.jit import inline
from terrazzo.core.sample import Sample
from terrazzo.regions.nodes import MEANS, SIZE

_LEAST_SHARE = 0.55  # of the pixels, in the backdrop
_LEAST_CONTRAST = 6.0  # in deviations of the backdrop; photographs and textures have about 3
_LEAST_FAR_CONTRAST = 8.5  # the same on its far side, which the glow of crowded things does not reach
_EDGE = 0.42  # of the way from the backdrop to the things, most of which are fainter at their rims
_LEAST_STEP = 0.3  # of that way; any less is the two sides of a slope
_FEWEST = 10  # pixels: more than the tails of any noise put side by side


class Backdrop(NamedTuple):
    """Means of the first plane on the two sides of `divide` and `step` apart are a thing and the backdrop."""

    divide: float = 0.0
    step: float = np.inf

    @classmethod
    def of(cls, sample: Sample) -> "Backdrop":
        """Where there is none, the step is infinite."""
        values = sample.pixels[:, 0]
        sign = 1.0 if values.mean() >= np.median(values) else -1.0
        rising = np.sort(sign * values)
        count = _below_otsus_threshold(np.minimum(rising, rising[int(0.998 * len(rising))]))
        if not _LEAST_SHARE * len(rising) <= count < len(rising):
            return cls()
        far, low, level, high = rising[[count // 20, count // 4, count // 2, 3 * count // 4]]
        contrast = float(rising[(count + len(rising)) // 2] - level)
        divide = float(level + _EDGE * contrast)
        deviation, far_deviation = (high - low) / 1.35, (low - far) / 0.97  # as of a normal distribution
        is_even = contrast > min(_LEAST_CONTRAST * deviation, _LEAST_FAR_CONTRAST * far_deviation)
        if not (is_even and _lie_together(sign * sample.runs[..., 0] > divide)):
            return cls()
        return cls(sign * divide, _LEAST_STEP * contrast)


def _lie_together(runs: Mask) -> bool:
    """Whether the marked pixels of short runs are side by side far more often than those of noise."""
    pairs, marked = np.count_nonzero(runs[:, 1:] & runs[:, :-1]), np.count_nonzero(runs[:, 1:])
    return bool(pairs >= _FEWEST and pairs / marked > (1 + marked / runs[:, 1:].size) / 2)


def _below_otsus_threshold(rising: Array) -> int:
    below = np.arange(1, len(rising) + 1)
    return int(np.argmax(np.cumsum(rising - rising.mean()) ** 2 / (below * (len(rising) - below) + 1))) + 1


@inline
def are_parted(backdrop: Backdrop, moments: Array, small: int, large: int) -> bool:
    """Whether one of two regions is a thing, and the other the backdrop."""
    if backdrop.step == np.inf or moments[small, SIZE] < _FEWEST:
        return False
    ours, theirs = moments[small, MEANS] / moments[small, SIZE], moments[large, MEANS] / moments[large, SIZE]
    return bool((ours < backdrop.divide) != (theirs < backdrop.divide) and abs(ours - theirs) > backdrop.step)
