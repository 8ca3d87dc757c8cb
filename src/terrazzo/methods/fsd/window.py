"""FSD of a raster too large to hold, second level: one window, at full resolution.

The overview's classes grow from their pixels, and its rounds are replayed on what they leave.
Every rule has a bounded reach, so two windows agree where they overlap by the guide's halo.
"""

from typing import NamedTuple

import numpy as np

from terrazzo.clustering.histogram import Histogram
from terrazzo.clustering.modes import new_search
from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.field import Field
from terrazzo.core.relabelling import relabel
from terrazzo.features.morphology import eroded
from terrazzo.methods.ballot import Ballot
from terrazzo.methods.fsd.competition import compete
from terrazzo.methods.fsd.growth import grow
from terrazzo.methods.fsd.overview import Guide
from terrazzo.methods.fsd.remainder import accept_remainder
from terrazzo.methods.fsd.rounds import replay_rounds
from terrazzo.methods.fsd.state import SPECK, Canvas, Models, new_canvas, new_models, new_votes, unpadded
from terrazzo.methods.fsd.tallies import Tallies
from terrazzo.regions.components import connected_components

_DEPTH = 2  # pixels; unlabelled strips up to twice as wide are boundaries, which their sides compete for


class Seeds(NamedTuple):
    """The overview's pixels in a window, which lie where these rows and columns cross."""

    rows: Array
    columns: Array
    labels: Labels
    is_grown: Mask


def label_window(field: Field, guide: Guide, seeds: Seeds, core: tuple[slice, ...]) -> tuple[Labels, Tallies]:
    """The window's labels, and the histograms within `core` of those that are not the overview's classes."""
    ballot, shape, rules = Ballot.cast(field, guide.binning), field.mask.shape, guide.rules
    canvas, models = new_canvas(ballot, rules), _inherited(guide, ballot)
    labels, pools = unpadded(canvas.labels, shape), {}
    if field.is_view:  # what is too small for a photo's overview is too small to be a region
        np.multiply(_enlarged(seeds, shape), field.mask, out=labels)
    else:
        pools = _find_small_regions(canvas, models, ballot.histogram, guide, seeds)
        np.copyto(labels, _enlarged(seeds, shape), where=eroded(labels == 0, 2 * _DEPTH + 1) & field.mask)
    compete(canvas, models, shape, min(rules.outlined // 2, rules.widest**2 // 4), rules.waves)
    numbers = np.arange(models.made[0] + 1, dtype=np.int32)
    numbers[guide.known + 1 :] += guide.shared - guide.known
    numbers[list(pools)] = guide.known + np.array(list(pools.values()))
    labels = unpadded(relabel(canvas.labels, numbers), shape)
    # Islands and specks that the overview knows nothing of are tested one by one.
    if (unknown := field.mask & ((labels == 0) | (labels == guide.shared))).any():
        labels[unknown] = guide.shared + models.made[0] + connected_components(unknown)[0][unknown]
    return labels, Tallies.of(labels[core], unpadded(canvas.bins, shape)[core], ballot.histogram, guide.known)


def _inherited(guide: Guide, ballot: Ballot) -> Models:
    """The overview's classes. They must not change, and no new one may depend on another."""
    room = ballot.bins.size // max(guide.rules.outlined, 16)
    models = new_models(ballot.histogram.coordinates, guide.binning, room, guide.known, is_testing=False)
    models.shapes[: guide.known + 1], models.volumes[: guide.known + 1] = guide.shapes, guide.volumes
    return models


def _find_small_regions(
    canvas: Canvas, models: Models, histogram: Histogram, guide: Guide, seeds: Seeds
) -> dict[int, int]:
    """Grow the seeds, and replay the rounds on what they leave. Gives the round of each label of specks."""
    # A bin that the overview never met belongs with one that it touches.
    apart, nearest = guide.bins.query(histogram.coordinates, p=np.inf, distance_upper_bound=1.5)
    holders = np.where(apart[:, None] == 0, guide.holders[nearest], 0)
    places = (seeds.rows[:, None] + 1) * canvas.faces[3] + seeds.columns + 1
    pixels, counts = places[seeds.is_grown].astype(np.int32), histogram.counts
    counts -= np.bincount(canvas.bins[pixels], minlength=len(counts))
    canvas.labels[pixels], canvas.bins[pixels] = seeds.labels[seeds.is_grown], -canvas.bins[pixels]
    grow(canvas, counts, models, 2 * guide.stride, pixels, holders)

    visits = guide.rounds[nearest] * (counts[:, None] > 0)
    bins = np.nonzero(visits)[0][np.argsort(visits[visits > 0], kind="stable")]
    rounds, sizes = np.unique(visits[visits > 0], return_counts=True)
    state = (canvas, new_votes(histogram, canvas), models, new_search(len(counts)), guide.rules)
    made = np.zeros(len(rounds), np.int64)
    replay_rounds(*state, bins, np.cumsum(sizes), made)
    accept_remainder(*state)
    pools = np.unique(canvas.labels[canvas.kept == SPECK])
    pools = pools[pools > guide.known]
    return dict(zip(pools, rounds[np.searchsorted(made, pools)], strict=True))


def _enlarged(seeds: Seeds, shape: tuple[int, ...]) -> Labels:
    """The overview's labels at full size, with 0 between its pixels wherever they differ."""
    around = np.pad(seeds.labels, 1, "edge")
    corners = around[:-1, :-1], around[:-1, 1:], around[1:, :-1], around[1:, 1:]
    cells = corners[0] * (
        (corners[0] == corners[1]) & (corners[0] == corners[2]) & (corners[0] == corners[3])
    )
    heights, widths = (np.diff(at, prepend=0, append=size) for at, size in zip(seeds[:2], shape, strict=True))
    labels = cells.repeat(widths, axis=1).repeat(heights, axis=0)
    labels[np.ix_(seeds.rows, seeds.columns)] = seeds.labels
    return np.asarray(labels)
