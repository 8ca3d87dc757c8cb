"""A sparse histogram of any dimension: step 1 of Matas and Kittler's Algorithm 1."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.errors import InputError
from terrazzo.core.jit import kernel
from terrazzo.core.relabelling import relabel
from terrazzo.core.threads import map_spans, map_threads, spans

_REACH = 2**19  # bins either side of the origin; farther values share the outermost bin
_RADIX = 2**20 + 7  # exact keys in three dimensions; beyond, a 64-bit hash
_MAX_LINKS = 2**28
_MAX_NEIGHBOURS = 4096


class Grid(NamedTuple):
    """Per axis: where bin 0 starts, the size of a bin, and the bins in one turn (0 if not periodic)."""

    origin: Array
    size: Array
    turn: Array


class Histogram(NamedTuple):
    """The occupied bins, numbered from 1; bin 0 stands for nowhere and is always empty.

    `neighbours[b]` lists the occupied bins near `b`, and ends at the first 0.
    """

    counts: Array
    coordinates: Array
    neighbours: Array


def build_histogram(values: Array, mask: Mask, grid: Grid, radius: float) -> tuple[Histogram, Labels]:
    """The histogram of the planar `values` inside `mask`, and the bin of every pixel."""
    planes, valid = values.reshape(len(values), -1), mask.reshape(-1)
    powers = _powers(len(values))
    bins = np.empty(mask.size, np.int32)
    parts = map_spans(_count_span, mask.size, 1, planes, valid, grid, powers, bins)
    # Hashing first leaves only the distinct keys to sort, though in noise every span holds most of them.
    found, votes, voters = (np.concatenate(column) for column in zip(*parts, strict=True))
    lengths, numbers = [len(part[0]) for part in parts], np.empty(len(found), np.int32)
    del parts
    firsts = _number_keys(found, np.ones(len(found), bool), numbers)[1]
    order = np.argsort(found[firsts])
    keys, ranks = found[firsts[order]], np.zeros(len(order) + 1, np.int32)
    ranks[order + 1] = np.arange(1, len(order) + 1)
    relabel(numbers, ranks, out=numbers)
    counts = np.bincount(numbers, votes, len(ranks)).astype(np.int64)
    coordinates = np.zeros((len(ranks), len(values)), np.int32)
    coordinates[1:] = _places(planes.take(voters[firsts[order]], axis=1), grid, 0, len(keys)).T
    pieces = [bins[start:stop] for start, stop in spans(mask.size)]
    tables = [np.append(np.int32(0), table) for table in np.split(numbers, np.cumsum(lengths)[:-1])]
    map_threads(lambda span: relabel(pieces[span], tables[span], out=pieces[span]), range(len(pieces)))
    offsets = _offsets(len(values), radius)
    if len(keys) * len(offsets) > _MAX_LINKS:
        raise InputError(
            f"the histogram has {len(keys):,} bins with {len(offsets)} neighbours each, more than "
            f"{_MAX_LINKS:,} links; use a larger bin_size or a smaller neighbourhood"
        )
    neighbours = _find_neighbours(keys, coordinates, offsets, grid.turn, np.flatnonzero(grid.turn), powers)
    return Histogram(counts, coordinates, neighbours), bins.reshape(mask.shape)


def bin_keys(coordinates: Array) -> Array:
    """One number for each row of coordinates, by which a histogram's bins are in rising order."""
    return np.asarray(coordinates @ _powers(coordinates.shape[1]))


def _powers(dimensions: int) -> Array:
    return np.array([pow(_RADIX, n, 2**64) for n in range(dimensions)][::-1], np.uint64).view(np.int64)


def _offsets(dimensions: int, radius: float) -> Array:
    """The steps to the bins within `radius`."""

    def moves(first: int, left: int) -> Iterator[dict[int, int]]:
        """The non-zero parts of each step along the axes from `first`, of at most this squared length."""
        for axis in range(first, dimensions if left else 0):
            for length in range(1, math.isqrt(left) + 1):
                for rest in itertools.chain([{}], moves(axis + 1, left - length**2)):
                    yield from ({axis: length, **rest}, {axis: -length, **rest})

    found = list(itertools.islice(moves(0, int(radius**2 + 1e-6)), _MAX_NEIGHBOURS + 1))
    if len(found) > _MAX_NEIGHBOURS:
        raise InputError(
            f"a radius of {radius:g} bins in {dimensions} dimensions gives each bin more than "
            f"{_MAX_NEIGHBOURS} neighbours; use a smaller neighbourhood, or features='bands'"
        )
    offsets = np.zeros((len(found), dimensions), np.int64)
    for offset, parts in zip(offsets, found, strict=True):
        offset[list(parts)] = list(parts.values())
    return np.asarray(offsets[np.lexsort(offsets.T[::-1])])


@kernel
def _count_span(
    planes: Array, valid: Mask, grid: Grid, powers: Array, bins: Labels, start: int, stop: int
) -> tuple[Array, Array, Array]:
    """The key, count and first pixel of each bin in a span; `bins` gets their numbers within the span."""
    keys, places = np.zeros(stop - start, np.int64), _places(planes, grid, start, stop)
    for axis in range(len(planes)):
        place, power = places[axis], powers[axis]
        for i in range(len(keys)):
            keys[i] += place[i] * power
    counts, firsts = _number_keys(keys, valid[start:stop], bins[start:stop])
    found = np.empty(len(firsts), np.int64)
    for number in range(len(firsts)):
        found[number] = keys[firsts[number]]
        firsts[number] += start
    return found, counts, firsts


@kernel
def _places(planes: Array, grid: Grid, start: int, stop: int) -> Array:
    """The coordinates of some pixels' bins, axis by axis."""
    places = np.empty((len(planes), stop - start), np.int32)
    for axis in range(len(planes)):
        plane, place = planes[axis, start:stop], places[axis]
        origin, gain = grid.origin[axis], 1 / grid.size[axis]
        for i in range(len(place)):
            place[i] = np.int32(max(-_REACH, min(np.floor((plane[i] - origin) * gain), _REACH)))
        if grid.turn[axis]:
            for i in range(len(place)):
                place[i] %= grid.turn[axis]
    return places


@kernel
def _number_keys(keys: Array, valid: Mask, numbers: Labels) -> tuple[Array, Array]:
    """Number the valid keys from 1 by first appearance; give each number's count and first place."""
    shift = 63 - int(math.log2(len(keys) + 1) + 1)
    table = np.zeros(1 << (64 - shift), np.uint32)
    counts, firsts = np.empty(len(keys) + 1, np.int32), np.empty(len(keys) + 1, np.int32)
    total = 0
    for i in range(len(keys)):
        if not valid[i]:
            numbers[i] = 0
            continue
        slot = (np.uint64(keys[i]) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(shift)
        while table[slot] and keys[np.uint32(firsts[table[slot]])] != keys[i]:
            slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
        if table[slot] == 0:
            total += 1
            table[slot], counts[total], firsts[total] = total, 0, i
        counts[table[slot]] += 1
        numbers[i] = table[slot]
    return counts[1 : total + 1].copy(), firsts[1 : total + 1].copy()


@kernel
def _find_neighbours(
    keys: Array, coordinates: Array, offsets: Array, turn: Array, angles: Array, powers: Array
) -> Array:
    neighbours = np.zeros((len(coordinates), len(offsets)), np.int32)
    filled = np.zeros(len(coordinates), np.int32)
    for offset in offsets:
        place, previous, shift = 0, keys[0] if len(keys) else 0, 0
        for axis in range(len(offset)):
            shift += offset[axis] * powers[axis]
        for own in range(1, len(coordinates)):
            key = keys[own - 1] + shift
            for axis in angles:
                key -= (coordinates[own, axis] + offset[axis]) // turn[axis] * turn[axis] * powers[axis]
            # Neighbours' keys rise with the bins' own, except where an axis wraps.
            if key < previous or (place + 8 < len(keys) and keys[place + 8] < key):
                place = int(np.searchsorted(keys, key))
            while place < len(keys) and keys[place] < key:
                place += 1
            previous = key
            if place < len(keys) and keys[place] == key:
                neighbours[own, filled[own]] = place + 1
                filled[own] += 1
    return neighbours
