"""The settings that GT and FSD share, and what each of them does to a run."""

import itertools
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from terrazzo.clustering.binning import choose_grid, periodic_grid
from terrazzo.clustering.histogram import Grid
from terrazzo.clustering.modes import Valley
from terrazzo.core.arrays import Labels
from terrazzo.core.errors import InputError
from terrazzo.core.field import Field
from terrazzo.core.options import check_count, check_positive
from terrazzo.core.partition import Partition
from terrazzo.core.sample import Sample
from terrazzo.methods.ballot import DIMENSIONS, Ballot, Binning, Cluster
from terrazzo.methods.base import Method, Outcome, Request
from terrazzo.methods.counts import has_enough
from terrazzo.regions.coherence import is_scattered
from terrazzo.regions.components import connected_components, partition_of

_RADII = {4: 1.0, 8: 2**0.5, 12: 2.0}
_TRUSTED_BINS = Valley(0.0, 0.0)
_DOUBTED_BINS = Valley(4.0, 0.1)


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
            check_positive("bin_size", size, least=1e-100)
        check_positive("radius", self.radius, most=1000)
        check_positive("max_share", self.max_share, most=1)
        check_count("min_peak", self.min_peak, most=10**12)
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
        ballot = self._vote(field, request)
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
        if self.may_be_noise(field, request) and is_scattered(partition):
            partition = partition_of(field.mask.astype(np.int32))
        return Outcome(partition, ballot.chosen)

    def may_be_noise(self, field: Field, request: Request) -> bool:
        """Whether classes that are scattered by chance become one: nothing asked for keeps them."""
        free = not (self.is_partial or request.n_classes or request.n_regions) and self.bin_size is None
        return free and not field.resolution

    def _attempt(self, field: Field, request: Request) -> tuple[Ballot, Partition]:
        ballot = self._vote(field, request)
        classes = self.label(ballot, request)
        return ballot, partition_of(
            _first_regions(classes, self.max_regions) if self.max_regions else classes
        )

    def _vote(self, field: Field, request: Request) -> Ballot:
        field = field.leading(DIMENSIONS)
        return Ballot.cast(field, self.binning(field, field.sample(request.seed), request.scale))

    def binning(self, field: Field, sample: Sample, scale: float) -> Binning:
        """For a field's leading `DIMENSIONS`. Only its units are read; `sample` shows its values."""
        dimensions, valley = len(field.values), _TRUSTED_BINS
        if self.bin_size is not None:
            grid = _grid_of(self.bin_size, field)
        elif field.resolution:
            sizes = np.full(dimensions, field.resolution * scale)
            grid = periodic_grid(-sizes / 2, sizes, field.periods)
        else:
            grid = choose_grid(sample, field.periods, max(scale, self.finest_bins), field.emphasis)
            valley = _DOUBTED_BINS
        touching = dimensions**0.5 if dimensions <= 4 else 1.0  # in more dimensions, too many bins touch
        radius = self.radius or _RADII.get(self.neighbourhood or 0, touching)
        return Binning(grid, radius, valley, sample.noise / grid.size)


def _grid_of(bin_size: float | Sequence[float], field: Field) -> Grid:
    sizes, dimensions = np.array(bin_size, np.float64, ndmin=1), len(field.values)
    if len(sizes) not in (1, dimensions):
        raise InputError(f"bin_size has {len(sizes)} entries; give one, or {dimensions}")
    sizes = np.broadcast_to(sizes, dimensions)
    # Edges lie just below the multiples of the size, so that rounding moves no whole number.
    origin = (-(field.origin % sizes) - sizes / 1024) / field.unit
    return periodic_grid(origin, sizes / field.unit, field.periods)


def _first_regions(classes: Labels, count: int) -> Labels:
    """Only the first regions in the order of the paper: by the salience of their class, then by size."""
    regions, region_classes = connected_components(classes)
    sizes = np.bincount(regions.reshape(-1))
    region_classes[1 + np.lexsort((-sizes[1:], region_classes[1:]))[count:]] = 0
    return region_classes[regions]
