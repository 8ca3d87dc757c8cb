"""The result that users hold."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from terrazzo.core.arrays import Labels
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """An image split into regions and classes.

    Labels are int32 and run from 1 in the order in which a raster scan first meets them; 0 is no data,
    or left unassigned. `parameters` records the options given and the values chosen from the data.
    """

    image: Image
    partition: Partition
    parameters: Mapping[str, Any]

    @property
    def regions(self) -> Labels:
        """The face-connected area that each pixel lies in."""
        return self.partition.regions

    @property
    def classes(self) -> Labels:
        """The kind of surface that each pixel shows; a class may lie in many places."""
        return self.partition.classes

    @property
    def n_regions(self) -> int:
        return self.partition.n_regions

    @property
    def n_classes(self) -> int:
        return self.partition.n_classes

    def __repr__(self) -> str:
        size = " x ".join(map(str, self.image.shape))
        return f"<Segmentation of {size}: {self.n_regions} region(s), {self.n_classes} class(es)>"
