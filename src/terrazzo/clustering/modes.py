"""Unimodal clusters of a histogram: steps 2 and 3 of Matas and Kittler's Algorithm 1.

Links are found when they are needed, so that a search costs only its own cluster's bins and may be
repeated after votes have been removed.
"""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import inline, step


class Valley(NamedTuple):
    """How deep a valley must be to part two modes: in Poisson deviations, and as a share of the lower peak.

    With both 0, only a plateau is joined, and the clusters are the paper's trees.
    """

    deviations: float
    share: float


class Search(NamedTuple):
    """Scratch space per bin. Entries count only where they carry the current stamp."""

    stamp: Array  # of the cluster, and of the peaks, which last until `forget_links`
    members: Array  # the bins of the last cluster found
    member_stamps: Array
    peaks: Array
    peak_stamps: Array
    joined_stamps: Array


def new_search(bins: int) -> Search:
    return Search(np.array([0, 1], np.int32), *np.zeros((5, bins), np.int32))


@inline
def forget_links(search: Search) -> None:
    """Call this before searching in other counts than last time."""
    search.stamp[1] += 1


@inline
def _link(counts: Array, neighbours: Array, own: int) -> int:
    """The largest bin in the neighbourhood; of equal ones, the lowest numbered."""
    best = own
    for other in neighbours[own]:
        if other == 0:
            break
        if counts[other] > counts[best] or (counts[other] == counts[best] and other < best):
            best = other
    return best


@inline
def _peak(counts: Array, neighbours: Array, search: Search, start: int) -> int:
    """The root of a bin's tree."""
    stamp, peaks, stamps = search.stamp[1], search.peaks, search.peak_stamps
    root = start
    while stamps[root] != stamp or peaks[root] != root:
        if stamps[root] != stamp:
            stamps[root], peaks[root] = stamp, _link(counts, neighbours, root)
        root = peaks[root]
    while start != root:
        peaks[start], start = root, peaks[start]
    return root


@step
def find_cluster(
    counts: Array, neighbours: Array, search: Search, valley: Valley, root: int, taken: Labels
) -> int:
    """Fill `search.members` with the tree rooted at `root`, and the trees that no real valley parts from it.

    Bins that are non-zero in `taken`, which may be empty, are left out. Returns the number of bins.
    """
    search.stamp[0] += 1
    stamp = search.stamp[0]
    search.joined_stamps[_peak(counts, neighbours, search, root)] = stamp
    search.members[0], search.member_stamps[root] = root, stamp
    done, found = 0, 1
    while done < found:
        own = search.members[done]
        done += 1
        for other in neighbours[own]:
            if other == 0:
                break
            if counts[other] == 0 or search.member_stamps[other] == stamp or (len(taken) and taken[other]):
                continue
            peak = _peak(counts, neighbours, search, other)
            saddle = min(counts[own], counts[other])
            depth = counts[peak] - saddle
            if depth <= max(valley.deviations * np.sqrt(counts[peak] + saddle), valley.share * counts[peak]):
                search.joined_stamps[peak] = stamp
            if search.joined_stamps[peak] == stamp:
                search.members[found], search.member_stamps[other] = other, stamp
                found += 1
    return found


@inline
def choose_cluster(search: Search, bins: Array) -> None:
    """Make these bins the last cluster found."""
    search.stamp[0] += 1
    for place in range(len(bins)):
        search.members[place], search.member_stamps[bins[place]] = bins[place], search.stamp[0]


def cluster_roots(counts: Array, neighbours: Array, valley: Valley) -> Labels:
    """For every occupied bin, the root of its cluster."""
    roots, order = np.zeros(len(counts), np.int32), np.argsort(-counts, kind="stable")
    _label_clusters(counts, neighbours, new_search(len(counts)), valley, order, roots)
    return roots


@step
def _label_clusters(
    counts: Array, neighbours: Array, search: Search, valley: Valley, order: Array, clusters: Labels
) -> None:
    """`order` lists the bins from the fullest down."""
    for root in order:
        if counts[root] and not clusters[root]:
            for member in search.members[: find_cluster(counts, neighbours, search, valley, root, clusters)]:
                clusters[member] = root
