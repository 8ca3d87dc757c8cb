"""Labels for every pixel, as a method hands them over."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from terrazzo.core.arrays import Labels
from terrazzo.core.lazy import cached_property
from terrazzo.core.relabelling import relabel


@dataclass(frozen=True, eq=False)
class Partition:
    """Regions, and the class of each.

    Both are numbered from 1, without gaps, in the order in which a raster scan first meets them.
    0 is no data, or unassigned. `classify` gives the class of each region number, 0 included;
    it runs only when classes are first asked for.
    """

    regions: Labels
    n_regions: int
    classify: Callable[[], Labels]

    @classmethod
    def classified(cls, regions: Labels, region_classes: Labels) -> "Partition":
        """The partition of regions whose classes are already known."""
        return cls(regions, len(region_classes) - 1, region_classes.copy)

    def __reduce__(self) -> tuple[Any, ...]:
        """Classes are found before pickling, as for `multiprocessing`, since `classify` may be a closure."""
        return Partition.classified, (self.regions, self.region_classes)

    @cached_property
    def region_classes(self) -> Labels:
        """The class of each region, indexed by region number."""
        return self.classify()

    @cached_property
    def classes(self) -> Labels:
        """The class of each pixel."""
        return relabel(self.regions, self.region_classes)

    @property
    def n_classes(self) -> int:
        return int(self.region_classes.max())
