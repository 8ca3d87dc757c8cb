"""The partition of a method that labels pixels by class, whose regions many callers never ask for."""

import numpy as np

from terrazzo.core.arrays import Labels, Mask
from terrazzo.core.jit import step
from terrazzo.core.lazy import cached_property
from terrazzo.core.partition import Partition
from terrazzo.core.threads import map_spans
from terrazzo.regions.components import partition_of


class ClassMap(Partition):
    """Equal to `partition_of` the classes, but the regions are found only on first use."""

    _count: int

    def __init__(self, labels: Labels, count: int, mask: Mask) -> None:
        """Take over flat labels, each from 0 to `count - 1`, and keep those within the mask."""
        valid, numbers = np.require(mask, requirements=["C", "W"]).reshape(-1), np.zeros(count, np.int32)
        found = _number_classes(labels, valid, numbers)
        map_spans(_renumber, len(labels) // 8 + 1, 1, labels, valid, numbers)
        vars(self).update(classes=labels.reshape(mask.shape), _count=found)

    @cached_property
    def _whole(self) -> Partition:
        return partition_of(self.classes)

    @property
    def regions(self) -> Labels:
        return self._whole.regions

    @property
    def n_regions(self) -> int:
        return self._whole.n_regions

    @property
    def n_classes(self) -> int:
        return self._count

    def classify(self) -> Labels:
        return self._whole.region_classes


@step
def _number_classes(labels: Labels, valid: Mask, numbers: Labels) -> int:
    """Number the labels from 1 by first appearance, and give the highest number."""
    found = 0
    for pixel in range(len(labels)):
        label = np.uint32(labels[pixel])
        if numbers[label] == 0 and valid[pixel]:
            found += 1
            numbers[label] = found
            if found == len(numbers):
                break
    return found


@step
def _renumber(labels: Labels, valid: Mask, numbers: Labels, start: int, stop: int) -> None:
    own, is_kept = labels[8 * start : 8 * stop], valid[8 * start : 8 * stop]
    for pixel in range(len(own)):
        own[pixel] = numbers[np.uint32(own[pixel])] * is_kept[pixel]
