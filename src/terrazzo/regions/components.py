"""Face-connected components, and the canonical numbering of labels."""

import itertools

import numpy as np

from terrazzo.core.arrays import Array, Labels, as_volume
from terrazzo.core.jit import inline, kernel
from terrazzo.core.partition import Partition
from terrazzo.core.relabelling import ranks, relabel
from terrazzo.core.threads import map_threads

_STRIP_SIZE, _THINNEST_STRIP = 1 << 18, 16  # pixels; rows, or slices of a volume


@inline
def find_root(parents: Array, item: int) -> int:
    """The representative of a set in a union-find forest, halving the path on the way."""
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@inline
def join(parents: Array, first: int, second: int) -> int:
    """Unite two sets under the lower representative, which keeps labels in scan order."""
    first, second = find_root(parents, first), find_root(parents, second)
    low = min(first, second)
    parents[first] = parents[second] = low
    return low


@inline
def number_sets(parents: Array, count: int) -> int:
    """Replace each of the first `count` entries by its set's number, from 0; give the highest number."""
    number = -1
    for item in range(count):
        if parents[item] == item:
            number += 1
            parents[item] = number
        else:
            parents[item] = parents[parents[item]]
    return number


@kernel
def merged_groups(pairs: Array, count: int) -> Labels:
    """The number of each of `count` labels once the pairs are joined, in scan order."""
    parents = np.arange(count).astype(np.int32)
    for row in range(len(pairs)):
        join(parents, pairs[row, 0], pairs[row, 1])
    number_sets(parents, count)
    return parents


def connected_components(labels: Labels) -> tuple[Labels, Labels]:
    """Number the connected areas of equal, non-zero label in scan order; also give each area's label."""
    labels = np.require(labels, np.int32, ["C", "W"])
    components = np.empty_like(labels)
    count = max(1, min(labels.size // _STRIP_SIZE, len(labels) // _THINNEST_STRIP))
    bounds = [len(labels) * part // count for part in range(count + 1)]
    strips = list(itertools.starmap(slice, itertools.pairwise(bounds)))

    # Each strip numbers its runs in `components`, and groups them into its own areas.
    found = map_threads(lambda rows: _join_runs(as_volume(labels[rows]), components[rows].ravel()), strips)
    areas, owners = zip(*found, strict=True)
    firsts = np.cumsum([0, *(len(own) - 1 for own in owners)]).tolist()

    def touching(strip: int) -> Array:
        """The pairs of areas that meet across the top of a strip."""
        rows = bounds[strip] - 1, bounds[strip]
        is_shared = (labels[rows[0]] == labels[rows[1]]) & (labels[rows[1]] != 0)
        above, below = (components[row][is_shared] for row in rows)
        is_new = (np.diff(above, prepend=0) | np.diff(below, prepend=0)) != 0
        ends = (
            areas[strip - 1][above[is_new]] + firsts[strip - 1],
            areas[strip][below[is_new]] + firsts[strip],
        )
        return np.column_stack(ends)

    def renumber(strip: int) -> None:
        own = numbers[firsts[strip] : firsts[strip + 1] + 1].copy()
        own[0] = 0
        relabel(components[strips[strip]], own.take(areas[strip]), out=components[strips[strip]])

    if count == 1:
        return relabel(components, areas[0], out=components), owners[0]
    numbers = merged_groups(np.concatenate(map_threads(touching, range(1, count))), firsts[-1] + 1)
    map_threads(renumber, range(count))
    values = np.zeros(numbers.max() + 1, np.int32)
    values[numbers[1:]] = np.concatenate([own[1:] for own in owners])
    return components, values


def in_scan_order(labels: Array) -> Labels:
    """Renumber a 1-D array from 1 by first appearance, after its entry 0, which becomes 0."""
    distinct, places = ranks(labels[1:])
    first = np.full(len(distinct), len(places))
    np.minimum.at(first, places, np.arange(len(places)))
    numbers = np.empty(len(distinct), np.int32)
    numbers[first.argsort()] = np.arange(1, len(distinct) + 1)
    return np.concatenate([np.zeros(1, np.int32), numbers[places]])


def partition_of(classes: Labels) -> Partition:
    """The partition whose regions are the connected areas of a class map."""
    regions, region_classes = connected_components(classes)
    return Partition.classified(regions, in_scan_order(region_classes))


@kernel
def _join_runs(labels: Labels, runs: Labels) -> tuple[Labels, Labels]:
    """Number the runs of equal label along rows; give each run's area, and each area's label.

    Whether neighbours are equal is unpredictable, so no loop over pixels branches on it.
    """
    slices, rows, columns = labels.shape
    flat = labels.reshape(-1)
    most, later = slices * rows + 1, flat[1:]
    for pixel in range(len(later)):
        most += later[pixel] != flat[pixel]
    parents, owners = np.empty(most, np.int32), np.empty(most, np.int32)
    words, contacts = np.zeros(columns // 8 + 1, np.uint64), np.empty(columns + 8, np.uint32)
    is_contact, count = words.view(np.uint8), np.uint32(0)
    parents[0] = owners[0] = 0
    for line in range(slices * rows if columns else 0):
        own, own_runs = flat[line * columns :], runs[line * columns :]
        first, last = count + np.uint32(1), ~own[0]
        for x in range(columns):
            label = own[x]
            count = np.uint32(count + (label != last))
            own_runs[x], owners[count], last = count, label, label
        for run in range(first, count + np.uint32(1)):
            parents[run] = run if owners[run] else 0
        for back in (columns if line % rows else 0, rows * columns if line >= rows else 0):
            if back == 0:
                continue
            other, other_runs = flat[line * columns - back :], runs[line * columns - back :]
            is_contact[0] = (own[0] == other[0]) & (own[0] != 0)
            here, there, marks = own[1:], other[1:], is_contact[1:]
            for x in range(columns - 1):  # two runs first touch where one of them starts
                label = here[x]
                marks[x] = (label == there[x]) & (label != 0) & ((label != own[x]) | (label != other[x]))
            found = np.uint32(0)
            for word in range(len(words)):
                if words[word]:
                    for byte in range(8):
                        contacts[found] = at = np.uint32(8 * word + byte)
                        found = np.uint32(found + is_contact[at])
            for place in range(found):
                join(parents, own_runs[contacts[place]], other_runs[contacts[place]])
    areas = parents[: count + 1].copy()
    values = np.empty(number_sets(areas, len(areas)) + 1, np.int32)
    for run in range(len(areas)):
        values[np.uint32(areas[run])] = owners[run]
    return areas, values
