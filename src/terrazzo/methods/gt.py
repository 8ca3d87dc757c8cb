"""Graph-theoretical clustering: Matas and Kittler's Algorithm 1, after Koontz, Narendra and Fukunaga."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from terrazzo.clustering.modes import cluster_roots, find_cluster, new_search
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import kernel
from terrazzo.core.relabelling import relabel
from terrazzo.methods.ballot import Ballot, Cluster
from terrazzo.methods.base import Request
from terrazzo.methods.voting import VotingMethod


@dataclass(frozen=True)
class GT(VotingMethod):
    """One class for each mode of the feature histogram, with no regard to where the pixels are.

    See `VotingMethod` for the settings.
    """

    name = "gt"
    is_pixelwise = True

    def clusters(self, ballot: Ballot, request: Request) -> Iterator[Cluster]:
        counts, neighbours = _all_votes(ballot), ballot.histogram.neighbours
        valley, eligible = ballot.binning.valley, ballot.bins_within(self.within)
        voters = np.argsort(ballot.bins, axis=None, kind="stable")[ballot.bins.size - counts.sum() :]
        stops = np.cumsum(counts)
        search, taken = new_search(len(counts)), np.zeros(len(counts), np.int32)
        for root in _by_salience(counts):
            if counts[root] < (self.min_peak or 1):
                return
            if not taken[root]:
                members = search.members[: find_cluster(counts, neighbours, search, valley, root, taken)]
                taken[members] = root
                if eligible[root]:
                    pixels = np.concatenate([voters[stops[b] - counts[b] : stops[b]] for b in members])
                    yield ballot.cluster(root, counts[root], np.sort(pixels))

    def label(self, ballot: Ballot, request: Request) -> Labels:
        counts, neighbours = _all_votes(ballot), ballot.histogram.neighbours
        (grid, _, valley, noise), eligible = ballot.binning, ballot.bins_within(self.within)
        order, roots = _by_salience(counts), cluster_roots(counts, neighbours, valley)
        modes = order[(roots[order] == order) & (counts[order] > 0)]
        if valley.deviations and noise.any():
            # A few stray votes in the tails are no mode, though empty bins part them from the rest.
            real = max(1, np.count_nonzero(counts[modes] > valley.deviations**2))
            _adopt_strays(roots, modes[:real], modes[real:], ballot.histogram.coordinates, grid.turn)
            modes = modes[:real]
        modes = modes[eligible[modes] & (counts[modes] >= (self.min_peak or 1))]
        if self.max_share:
            sizes = np.bincount(roots, counts)[modes]
            modes = modes[np.cumsum(sizes) - sizes < self.max_share * counts.sum()]
        numbers = np.zeros(len(counts), np.int32)
        numbers[modes] = np.arange(1, len(modes) + 1)
        return relabel(ballot.bins, numbers[roots])


def _all_votes(ballot: Ballot) -> Array:
    """GT has no context to fall back on, so uncertain pixels vote too."""
    counts, uncertain = ballot.histogram.counts, ballot.field.uncertain
    return (
        counts if uncertain is None else counts + np.bincount(ballot.bins[uncertain], minlength=len(counts))
    )


def _by_salience(counts: Array) -> Array:
    return np.argsort(-counts, kind="stable")


@kernel
def _adopt_strays(roots: Labels, modes: Array, strays: Array, coordinates: Array, turn: Array) -> None:
    """Hand each stray tree to the nearest real mode."""
    adopter = np.arange(len(roots))
    for stray in strays:
        least = np.inf
        for mode in modes:
            total = 0.0
            for axis in range(len(turn)):
                apart = abs(coordinates[stray, axis] - coordinates[mode, axis])
                total += (min(apart, turn[axis] - apart) if turn[axis] else apart) ** 2
            if total < least:
                least, adopter[stray] = total, mode
    for own in range(len(roots)):
        roots[own] = adopter[roots[own]]
