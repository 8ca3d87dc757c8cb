"""What GT and FSD share: their settings, the histogram that pixels vote in, and partial results."""

import itertools
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from terrazzo.clustering.binning import choose_grid, periodic_grid
from terrazzo.clustering.histogram import Grid, Histogram, build_histogram
from terrazzo.clustering.modes import Valley
from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.errors import InputError
from terrazzo.core.field import Field
from terrazzo.core.options import check_count, check_positive
from terrazzo.core.partition import Partition
from terrazzo.core.sample import Sample
from terrazzo.methods.base import Method, Outcome, Request
from terrazzo.methods.counts import has_enough
from terrazzo.regions.coherence import is_scattered
from terrazzo.regions.components import connected_components, partition_of

_RADII = {4: 1.0, 8: 2**0.5, 12: 2.0}
DIMENSIONS = 3  # of ranked channels: with more, most bins would be nearly empty
_TRUSTED_BINS = Valley(0.0, 0.0)
_DOUBTED_BINS = Valley(4.0, 0.1)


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


class Ballot(NamedTuple):
    """A field's votes."""

    field: Field
    grid: Grid
    radius: float
    histogram: Histogram
    bins: Labels
    noise: Array  # per axis, in bins
    valley: Valley
    centres: Array  # of the bins, in the feature's units
    eligible: Mask  # the bins where a mode is looked for

    @property
    def chosen(self) -> dict[str, Any]:
        return {"bin_size": (self.grid.size * self.field.unit).tolist(), "radius": self.radius}

    def cluster(self, root: int, peak: int, indices: Array) -> Cluster:
        return Cluster(tuple(self.centres[root].tolist()), int(peak), indices, self.bins.shape)


@dataclass(frozen=True)
class VotingMethod(Method):
    """The settings of GT and FSD.

    Args:
        bin_size: the size of a histogram bin in the feature's units, one number or one per channel.
            Larger bins give fewer clusters. By default it follows the data's noise and spread, and modes
            that only chance parts are joined.
        neighbourhood: 4, 8 or 12, the bins searched for a larger one (in two dimensions; in others, the
            bins as near). Larger gives fewer clusters. By default, all the bins that touch.
        radius: the neighbourhood as a distance in bins, in place of `neighbourhood`.
        within: a (low, high) pair per channel, in the feature's units; only modes inside are taken.
        min_peak: stop when the highest remaining mode has fewer votes than this.
        max_share: stop once this share of the valid pixels has been labelled.
        max_regions: stop when so many regions have been found.

    The last four give a partial segmentation: the pixels not reached have label 0.
    """

    finest_bins: ClassVar[float] = 0.0  # the least `scale` that the default bins follow

    bin_size: float | Sequence[float] | None = None
    neighbourhood: int | None = None
    radius: float | None = None
    within: Sequence[float] | Sequence[Sequence[float]] | None = None
    min_peak: int | None = None
    max_share: float | None = None
    max_regions: int | None = None

    def __post_init__(self) -> None:
        for size in np.array(self.bin_size, object, ndmin=1):
            check_positive("bin_size", size)
        check_positive("radius", self.radius, most=1000)
        check_positive("max_share", self.max_share, most=1)
        check_count("min_peak", self.min_peak)
        check_count("max_regions", self.max_regions)
        if self.radius is not None and (self.radius < 1 or self.neighbourhood is not None):
            raise InputError("radius must be at least 1 bin, and replaces neighbourhood; give only one")
        if self.neighbourhood not in (None, *_RADII):
            raise InputError(f"neighbourhood={self.neighbourhood!r} must be 4, 8 or 12; or give a radius")

    @property
    def is_partial(self) -> bool:
        return any(x is not None for x in (self.within, self.min_peak, self.max_share, self.max_regions))

    @abstractmethod
    def clusters(self, ballot: Ballot, request: Request) -> Iterator[Cluster]:
        """The clusters from the most salient down, each found only when it is asked for."""

    @abstractmethod
    def label(self, ballot: Ballot, request: Request) -> Labels:
        """A class map, whose numbers rise as salience falls."""

    def salient_clusters(self, field: Field, request: Request) -> Iterator[Cluster]:
        """`clusters`, up to the first that reaches `max_share` or makes `max_regions` of them."""
        ballot = self.vote(field, request.scale, request.seed)
        wanted = (self.max_share or np.inf) * np.count_nonzero(field.mask)

        def limited(left: float) -> Iterator[Cluster]:
            for cluster in itertools.islice(self.clusters(ballot, request), self.max_regions):
                yield cluster
                left -= cluster.size
                if left <= 0:
                    return

        return limited(wanted)

    def apply(self, field: Field, request: Request) -> Outcome:
        ballot, partition = self._attempt(field, request)
        if not (self.is_partial or self.bin_size is not None or has_enough(partition, request)):
            finer = self._attempt(field, replace(request, scale=request.scale / 2))
            ballot, partition = finer if has_enough(finer[1], request) else (ballot, partition)
        if self.finds_only_noise(partition, field, request):
            partition = partition_of(field.mask.astype(np.int32))
        return Outcome(partition, ballot.chosen)

    def finds_only_noise(self, partition: Partition, field: Field, request: Request) -> bool:
        """Whether the classes are scattered by chance, and nothing that the user asked for keeps them."""
        free = not (self.is_partial or request.n_classes or request.n_regions) and self.bin_size is None
        return free and not field.resolution and is_scattered(partition)

    def _attempt(self, field: Field, request: Request) -> tuple[Ballot, Partition]:
        ballot = self.vote(field, request.scale, request.seed)
        classes = self.label(ballot, request)
        return ballot, partition_of(
            _first_regions(classes, self.max_regions) if self.max_regions else classes
        )

    def vote(self, field: Field, scale: float, seed: int, sample: Sample | None = None) -> Ballot:
        """`sample` stands in for the field's own, where the field is a part of a larger one."""
        field = field.leading(DIMENSIONS)
        dimensions, sample = len(field.values), sample or field.sample(seed)
        if self.bin_size is None and field.resolution:
            sizes = np.full(dimensions, field.resolution * scale)
            grid, valley = periodic_grid(-sizes / 2, sizes, field.periods), _TRUSTED_BINS
        elif self.bin_size is None:
            grid, valley = (
                choose_grid(sample, field.periods, max(scale, self.finest_bins), field.emphasis),
                _DOUBTED_BINS,
            )
        else:
            sizes = np.array(self.bin_size, np.float64, ndmin=1)
            if len(sizes) not in (1, dimensions):
                raise InputError(f"bin_size has {len(sizes)} entries; give one, or {dimensions}")
            sizes = np.broadcast_to(sizes, dimensions)
            # Edges lie just below the multiples of the size, so that rounding moves no whole number.
            origin = (-(field.origin % sizes) - sizes / 1024) / field.unit
            grid, valley = periodic_grid(origin, sizes / field.unit, field.periods), _TRUSTED_BINS
        touching = dimensions**0.5 if dimensions <= 4 else 1.0  # in more dimensions, too many bins touch
        radius = self.radius or _RADII.get(self.neighbourhood or 0, touching)
        histogram, bins = build_histogram(field.values, field.mask, grid, radius)
        if field.uncertain is not None:
            histogram.counts[:] -= np.bincount(bins[field.uncertain], minlength=len(histogram.counts))
        centres = field.origin + field.unit * (grid.origin + (histogram.coordinates + 0.5) * grid.size)
        angles = field.periods > 0
        centres[:, angles] %= field.periods[angles] * field.unit
        eligible = self._eligible(centres, grid.size * field.unit / 2, angles)
        return Ballot(
            field, grid, radius, histogram, bins, sample.noise / grid.size, valley, centres, eligible
        )

    def _eligible(self, centres: Array, half_bin: Array, angles: Mask) -> Mask:
        if self.within is None:
            return np.ones(len(centres), bool)
        box = np.array(self.within, object, ndmin=2)
        if box.shape != (len(angles), 2) or not all(np.isscalar(end) and np.isreal(end) for end in box.flat):
            raise InputError(f"within={self.within!r} must give {len(angles)} (low, high) pair(s) of numbers")
        low, high = box.astype(np.float64).T
        if (~(low <= high) & ~angles).any():
            raise InputError(f"within={self.within!r} has a low end above its high end; swap them")
        above, below = centres + half_bin >= low, centres - half_bin <= high
        return np.asarray(np.where(low <= high, above & below, above | below).all(axis=1))


def _first_regions(classes: Labels, count: int) -> Labels:
    """Only the first regions in the order of the paper: by the salience of their class, then by size."""
    regions, region_classes = connected_components(classes)
    sizes = np.bincount(regions.reshape(-1))
    region_classes[1 + np.lexsort((-sizes[1:], region_classes[1:]))[count:]] = 0
    return region_classes[regions]
