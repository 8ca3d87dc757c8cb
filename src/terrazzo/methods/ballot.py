"""The votes of a field's pixels in a histogram, and the clusters found among them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from terrazzo.clustering.histogram import Grid, Histogram, build_histogram
from terrazzo.clustering.modes import Valley
from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.errors import InputError
from terrazzo.core.field import Field

DIMENSIONS = 3  # of ranked channels: with more, most bins would be nearly empty


@dataclass(frozen=True, eq=False)
class Cluster:
    """One unimodal cluster.

    Attributes:
        mode: the centre of its fullest bin, in the feature's units.
        peak: the votes in that bin.
        indices: its pixels, as indices into the flattened image.
    """

    mode: tuple[float, ...]
    peak: int
    indices: Array
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return len(self.indices)

    @property
    def mask(self) -> Mask:
        """True at the cluster's pixels."""
        mask = np.zeros(self.shape, bool)
        mask.flat[self.indices] = True
        return mask


class Binning(NamedTuple):
    """How votes are counted. It is learned once, so that the parts of a raster all vote alike."""

    grid: Grid
    radius: float  # of a bin's neighbourhood
    valley: Valley
    noise: Array  # per axis, in bins

    def chosen(self, field: Field) -> dict[str, Any]:
        return {"bin_size": (self.grid.size * field.unit).tolist(), "radius": self.radius}


class Ballot(NamedTuple):
    """A field's votes. Uncertain pixels have a bin, but are not counted in it."""

    field: Field
    binning: Binning
    histogram: Histogram
    bins: Labels

    @classmethod
    def cast(cls, field: Field, binning: Binning) -> "Ballot":
        field = field.leading(DIMENSIONS)
        histogram, bins = build_histogram(field.values, field.mask, binning.grid, binning.radius)
        if field.uncertain is not None:
            histogram.counts[:] -= np.bincount(bins[field.uncertain], minlength=len(histogram.counts))
        return cls(field, binning, histogram, bins)

    @property
    def chosen(self) -> dict[str, Any]:
        return self.binning.chosen(self.field)

    def cluster(self, root: int, peak: int, indices: Array) -> Cluster:
        mode = self._centres(self.histogram.coordinates[[root]])[0]
        return Cluster(tuple(mode.tolist()), int(peak), indices, self.bins.shape)

    def bins_within(self, within: Any) -> Mask:
        """Which bins reach into a box: a (low, high) pair per channel, in the feature's units, or None."""
        if within is None:
            return np.ones(len(self.histogram.counts), bool)
        box, angles = np.array(within, object, ndmin=2), self.field.periods > 0
        if box.shape != (len(angles), 2) or not all(np.isscalar(end) and np.isreal(end) for end in box.flat):
            raise InputError(f"within={within!r} must give {len(angles)} (low, high) pair(s) of numbers")
        low, high = box.astype(np.float64).T
        if (~(low <= high) & ~angles).any():
            raise InputError(f"within={within!r} has a low end above its high end; swap them")
        centres = self._centres(self.histogram.coordinates)
        half_bin = self.binning.grid.size * self.field.unit / 2
        above, below = centres + half_bin >= low, centres - half_bin <= high
        return np.asarray(np.where(low <= high, above & below, above | below).all(axis=1))

    def _centres(self, coordinates: Array) -> Array:
        """Of these bins, in the feature's units."""
        field, grid, angles = self.field, self.binning.grid, self.field.periods > 0
        centres: Array = field.origin + field.unit * (grid.origin + (coordinates + 0.5) * grid.size)
        centres[:, angles] %= field.periods[angles] * field.unit
        return centres
