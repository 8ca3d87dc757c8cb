"""The arrays that FSD works on."""

from typing import NamedTuple

import numpy as np

from terrazzo.clustering.histogram import Histogram
from terrazzo.clustering.modes import Valley
from terrazzo.core.arrays import Array
from terrazzo.core.heap import heap_key, heap_push, new_heap
from terrazzo.core.jit import step
from terrazzo.methods.ballot import Ballot, Binning

_MAX_CLASSES = 2**16
ANCHOR, SPECK = 1, 2  # a pixel of an accepted component, or of a small distinct one


UNLIMITED = 2**31
MAX_VISITS = 4  # a bin is back-projected at most so often, which keeps the whole linear in the pixels


class Rules(NamedTuple):
    valley: Valley
    evidence: int  # pixels that a component needs before it is tested
    outlined: int  # pixels that it needs if a sharp edge surrounds it
    speck: int  # pixels that a component needs to stand as distinct from its surroundings
    reach: int = UNLIMITED  # steps of growth
    # A window of a raster must decide only what it sees whole, as its neighbours then do too.
    waves: int = UNLIMITED  # of moving boundaries
    widest: int = UNLIMITED  # pixels across a component that no sharp edge surrounds


class Canvas(NamedTuple):
    """The image domain, flat and with a border of bin 0, so that every pixel has all its neighbours."""

    bins: Array  # negated once a pixel is labelled, or is part of the current back-projection
    labels: Array
    kept: Array  # marks the regions that stand however small they are
    faces: tuple[int, ...]  # steps to the neighbours; the first two are along a row
    areas: tuple[float, ...]  # of those faces, the largest being 1
    projected: Array  # the current back-projection, component by component
    spare: Array
    components: Array  # (start, stop) in `projected` of the components that are evidence
    by_size: Array  # a heap of those


class Votes(NamedTuple):
    """The feature domain: the votes that are still in the histogram."""

    counts: Array
    neighbours: Array
    voters: Array  # pixels, bin by bin, from `starts[bin]` to `stops[bin]`
    starts: Array
    stops: Array
    visits: Array
    history: Array  # per bin and visit, a number that rises from round to round
    retired: Array
    maxima: Array  # a heap of bins by count, whose stale entries are corrected as they come up


class Models(NamedTuple):
    """The distribution of each class: its histogram, stored bin by bin, and its mean and variance."""

    made: Array  # how many classes there are
    is_testing: bool  # if not, each component founds a class, and the test is left for later
    coordinates: Array
    turn: Array
    noise: Array  # the least variance, in bins
    owners: Array  # per bin, the classes that hold votes from it
    shares: Array  # and how many
    sizes: Array
    occupied: Array
    moments: Array  # (class, axis, [reference, sum, sum of squares])
    shapes: Array  # (class, axis, [mean, 1 / variance])
    volumes: Array  # log of the product of the variances
    tally: Array  # the histogram of one component
    tallied: Array  # its bins
    overlaps: Array  # per class, its intersection with that histogram
    rivals: Array  # the classes where that is not 0
    neighbour_of: Array  # per class, a pixel of the last component it was compared with


def padded(array: Array) -> Array:
    """A flat copy with a border of zeros."""
    result = np.zeros([size + 2 for size in array.shape], array.dtype)
    result[(slice(1, -1),) * array.ndim] = array
    return result.reshape(-1)


def unpadded(flat: Array, shape: tuple[int, ...]) -> Array:
    """A view without the border."""
    return flat.reshape([size + 2 for size in shape])[(slice(1, -1),) * len(shape)]


def new_canvas(ballot: Ballot, rules: Rules) -> Canvas:
    """The canvas takes over the memory of `ballot.bins`."""
    bins, field = ballot.bins, ballot.field
    flat = padded(bins if field.uncertain is None else np.where(field.uncertain, -bins, bins))
    strides = np.cumprod([1, *(size + 2 for size in bins.shape[:0:-1])])
    spacing = field.spacing or (1.0,) * bins.ndim
    most = bins.size // min(rules.evidence, rules.outlined) + 1
    return Canvas(
        bins=flat,
        labels=np.zeros(flat.size, np.int32),
        kept=np.zeros(flat.size, np.uint8),
        faces=tuple(int(sign * stride) for stride in strides for sign in (-1, 1)),
        areas=tuple(float(min(spacing) / size) for size in spacing[::-1] for _ in range(2)),
        projected=bins.reshape(-1),
        spare=np.empty(flat.size, np.int32),
        components=np.empty((most, 2), np.int32),
        by_size=new_heap(most),
    )


def new_votes(histogram: Histogram, canvas: Canvas) -> Votes:
    counts = histogram.counts.copy()
    starts = np.cumsum(counts) - counts
    votes = Votes(
        counts=counts,
        neighbours=histogram.neighbours,
        voters=np.empty(counts.sum(), np.int32),
        starts=starts,
        stops=starts.copy(),
        visits=np.zeros(len(counts), np.int32),
        history=np.zeros((len(counts), MAX_VISITS), np.int32),
        retired=np.zeros(len(counts), np.int32),
        maxima=new_heap(len(counts)),
    )
    _enrol(canvas.bins, votes)
    return votes


def new_models(
    coordinates: Array, binning: Binning, classes: int, known: int = 0, is_testing: bool = True
) -> Models:
    """For the bins at these coordinates, with room for about so many classes beyond the `known`."""
    bins, axes = coordinates.shape
    slots = int(np.clip(2**16 // bins, 4, 64))
    classes = known + min(_MAX_CLASSES, classes) + 256
    return Models(
        made=np.full(1, known, np.int64),
        is_testing=is_testing,
        coordinates=coordinates.astype(np.float32),
        turn=binning.grid.turn.astype(np.float32),
        noise=np.square(binning.noise),
        owners=np.zeros((bins, slots), np.int32),
        shares=np.zeros((bins, slots), np.int32),
        sizes=np.zeros(classes, np.int64),
        occupied=np.zeros(classes, np.int64),
        moments=np.zeros((classes, axes, 3)),
        shapes=np.zeros((classes, axes, 2), np.float32),
        volumes=np.zeros(classes, np.float32),
        tally=np.zeros(bins, np.int64),
        tallied=np.zeros(bins, np.int32),
        overlaps=np.zeros(classes),
        rivals=np.zeros(classes, np.int32),
        neighbour_of=np.zeros(classes, np.int32),
    )


@step
def _enrol(bins: Array, votes: Votes) -> None:
    for pixel in range(len(bins)):
        own = bins[pixel]
        if own > 0:
            votes.voters[votes.stops[own]] = pixel
            votes.stops[own] += 1
    for own in range(1, len(votes.counts)):
        heap_push(votes.maxima, heap_key(-votes.counts[own], own))
