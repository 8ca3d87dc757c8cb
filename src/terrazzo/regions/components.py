"""Face-connected components, and the canonical numbering of labels."""

import numpy as np

from terrazzo.core.arrays import Array, Labels, as_volume
from terrazzo.core.jit import inline, kernel
from terrazzo.core.partition import Partition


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


def connected_components(labels: Labels) -> tuple[Labels, Labels]:
    """Number the connected areas of equal, non-zero label in scan order; also give each area's label."""
    components, values = _components(as_volume(np.ascontiguousarray(labels, np.int32)))
    return components.reshape(labels.shape), values


def in_scan_order(labels: Array) -> Labels:
    """Renumber a 1-D array from 1 by first appearance, after its entry 0, which becomes 0."""
    _, first, inverse = np.unique(labels[1:], return_index=True, return_inverse=True)
    return np.concatenate([[0], first.argsort().argsort()[inverse] + 1]).astype(np.int32)


def partition_of(classes: Labels) -> Partition:
    """The partition whose regions are the connected areas of a class map."""
    regions, region_classes = connected_components(classes)
    return Partition.classified(regions, in_scan_order(region_classes))


@kernel
def _components(labels: Labels) -> tuple[Labels, Labels]:
    slices, rows, columns = labels.shape
    flat = labels.reshape(-1)
    components = np.empty(flat.size, np.int32)
    parents = np.empty(flat.size + 1, np.int32)
    parents[0] = 0
    count = 1
    for line in range(slices * rows):
        start, end = line * columns, (line + 1) * columns
        steps = (columns if line % rows else 0, rows * columns if line >= rows else 0)
        while start < end:
            label, stop = flat[start], start + 1
            while stop < end and flat[stop] == label:
                stop += 1
            component = 0
            for back in steps:
                if back == 0 or label == 0:
                    continue
                last, earlier, values = 0, components[start - back : stop - back], flat[start - back :]
                for i in range(len(earlier)):
                    if earlier[i] != last and values[i] == label:
                        last = earlier[i]
                        component = join(parents, component, last) if component else last
            if component == 0 and label != 0:
                component = parents[count] = count
                count += 1
            run = components[start:stop]
            for i in range(len(run)):
                run[i] = component
            start = stop
    owners = np.zeros(number_sets(parents, count) + 1, np.int32)
    for pixel in range(flat.size):
        component = parents[np.uint32(components[pixel])]
        components[pixel], owners[np.uint32(component)] = component, flat[pixel]
    return components, owners
