"""The deterministic sample from which everything global is learned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.jit import kernel, step
from terrazzo.core.lazy import cached_property

RUN = 5
FEW_DIFFERENT = 8  # pixels, added to a sample that shows only one value
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Sample:
    """Valid pixels spread over an image.

    `pixels` is (n, channels). `runs` is (m, 5, channels): lines of five valid pixels, which show the noise.
    """

    pixels: Array
    runs: Array
    known_noise: float | None = None

    @staticmethod
    def joined(samples: Sequence["Sample"]) -> "Sample":
        return Sample(np.concatenate([s.pixels for s in samples]), np.concatenate([s.runs for s in samples]))

    @property
    def is_constant(self) -> bool:
        return bool((self.pixels == self.pixels[0]).all())

    @cached_property
    def ordered(self) -> Array:
        """Each channel's values in rising order, as (channels, n)."""
        return np.sort(np.ascontiguousarray(self.pixels.T))

    def quantile(self, share: float) -> Array:
        """A value that occurs, per channel, so that it scales exactly with the data."""
        return self.ordered[:, round(share * (len(self.pixels) - 1))]

    @cached_property
    def spread(self) -> Array:
        """Each channel's range without outliers; the whole range where only outliers differ."""
        robust = self.quantile(0.995) - self.quantile(0.005)
        return np.where(robust > 0, robust, self.quantile(1) - self.quantile(0))

    @cached_property
    def noise(self) -> Array:
        """The standard deviation of each channel's noise between neighbouring pixels."""
        if self.known_noise is not None:
            return np.full(self.pixels.shape[1], self.known_noise)
        bends, counts, turns = _bends(self.runs)
        bends.sort()
        medians = bends[np.arange(len(bends)), counts // 2]
        # Noise turns at two pixels in three; clean edges and ramps bend, but hardly ever turn.
        trust = np.minimum(1, 3 * turns / np.maximum(counts, 1))
        enough = counts >= max(4, 0.01 * len(self.runs))
        noise: Array = np.where(enough, medians, 0) * trust / (0.6745 * 6**0.5)
        return noise


def draw_sample(cube: Array, mask: Mask, size: int = 2048, seed: int = 0) -> Sample:
    """Sample a channels-last array, which must have a valid pixel."""
    places = sample_places(mask, size, seed)
    sample = _gather(cube, mask, places)
    if sample.is_constant:  # any object is too small to have been met
        different = mask & (cube != cube[np.unravel_index(places[0], mask.shape)]).any(axis=-1)
        if different.any():
            return Sample.joined([sample, _gather(cube, mask, sample_places(different, FEW_DIFFERENT, seed))])
    return sample


def sample_places(mask: Mask, size: int, seed: int = 0) -> Array:
    """Flat indices of at most `size` True entries: one per equal stretch, out of step with rows."""
    count = int(np.count_nonzero(mask))
    ranks = sample_ranks(count, size, seed)
    if count < mask.size:
        _ranks_to_places(np.require(mask, bool, ["C", "W"]).reshape(-1), ranks)
    return ranks


@step
def _ranks_to_places(mask: Mask, ranks: Array) -> None:
    """Replace each of the rising ranks by the index of the True entry that has it."""
    start = passed = 0
    for turn in range(len(ranks)):
        while start + 64 <= len(mask):  # whole stretches are counted by vector instructions
            stretch, count = mask[start:], np.uint8(0)
            for i in range(64):
                count = np.uint8(count + stretch[i])
            if passed + count > ranks[turn]:
                break
            start, passed = start + 64, passed + int(count)
        place, left = start, ranks[turn] - passed - mask[start]
        while left >= 0:
            place += 1
            left -= mask[np.uint64(place)]
        ranks[turn] = place


def sample_ranks(count: int, size: int, seed: int) -> Array:
    """Which of `count` valid pixels, in scan order, a sample holds."""
    ranks = np.arange(min(size, count))
    if count > size:
        turns = (ranks * ranks + seed % 2**20) * _GOLDEN
        ranks = ((ranks + (turns - np.floor(turns))) * (count / size)).astype(np.intp)
    return ranks


def _gather(cube: Array, mask: Mask, places: Array) -> Sample:
    pixels, runs, is_whole = pixels_and_runs(cube, mask, places)
    return Sample(pixels, runs if is_whole.all() else runs[is_whole])


def pixels_and_runs(cube: Array, mask: Mask, places: Array) -> tuple[Array, Array, Mask]:
    """For each flat place: its pixel, the run through it, and whether all of that run is valid."""
    centres = np.unravel_index(places, mask.shape)
    axis = mask.ndim - 1 if mask.shape[-1] >= RUN else int(np.argmax(mask.shape))
    length = mask.shape[axis]
    lines = [index[:, None] for index in centres]
    lines[axis] = np.maximum(np.minimum(lines[axis] - RUN // 2, length - RUN), 0) + np.arange(RUN)
    if length < RUN:
        runs, is_whole = np.zeros((len(places), RUN, cube.shape[-1])), np.zeros(len(places), bool)
    else:
        runs, is_whole = cube[tuple(lines)], np.asarray(mask[tuple(lines)].all(axis=1))
    return _as_floats(cube[centres]), _as_floats(runs), is_whole


def _as_floats(values: Array) -> Array:
    """Float64 whose differences do not overflow, though the largest float is a common mark for no data."""
    floats = np.ascontiguousarray(values, np.float64)
    return floats.clip(-1e300, 1e300, out=floats) if values.itemsize >= 8 else floats


@kernel
def _bends(runs: Array) -> tuple[Array, Array, Array]:
    """Absolute second differences of the runs that are not flat, their number, and how many turn."""
    channels = runs.shape[2]
    bends = np.full((channels, len(runs) + 1), np.inf)
    counts = np.zeros(channels, np.int64)
    turns = np.zeros(channels, np.int64)
    for run in runs:
        for channel in range(channels):
            repeats = 0
            for place in range(RUN - 1):
                repeats += run[place, channel] == run[place + 1, channel]
            if repeats <= 1:  # a blank border or a saturated sky says nothing of the noise elsewhere
                rise = run[2, channel] - run[1, channel]
                fall = run[2, channel] - run[3, channel]
                bends[channel, counts[channel]] = abs(rise + fall)
                counts[channel] += 1
                turns[channel] += (rise > 0) == (fall > 0)
    return bends, counts, turns
