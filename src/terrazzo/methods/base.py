"""What every method has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.field import Field
from terrazzo.core.limits import MOST_CLASSES
from terrazzo.core.options import check_count, check_positive
from terrazzo.core.partition import Partition


@dataclass(frozen=True)
class Request:
    """The options that mean the same for every method."""

    n_classes: int | None = None
    n_regions: int | None = None
    scale: float = 1.0
    min_size: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("scale", "seed"):
            if getattr(self, name) is None:
                raise InputError(f"{name}=None is not a number; give one, or leave it out")
        check_count("n_classes", self.n_classes, most=MOST_CLASSES)
        check_count("n_regions", self.n_regions, most=10**18)  # kernels take them as int64
        check_count("min_size", self.min_size, most=10**18)
        check_count("seed", self.seed, least=0)
        check_positive("scale", self.scale, least=1e-6, most=1e6)
        for name, value in list(vars(self).items()):
            if isinstance(value, np.generic):  # a narrow NumPy integer would overflow in later sums
                object.__setattr__(self, name, value.item())
        if self.n_classes and self.n_regions and self.n_classes > self.n_regions:
            raise InputError(
                f"n_classes={self.n_classes} is more than n_regions={self.n_regions}; "
                "each class needs a region, so raise n_regions or leave it out"
            )


class Layers(Protocol):
    """Nested segmentations, from which any one is quickly taken."""

    def cut(self, request: Request) -> Partition: ...

    def finest(self) -> Partition: ...

    def strength(self) -> Array:
        """Per pixel, the largest `scale` at which a boundary runs between it and a next neighbour."""


class Outcome(NamedTuple):
    partition: Partition
    chosen: dict[str, Any]  # what the method chose from the data
    layers: Layers | None = None


class Method(ABC):
    """A frozen settings object that knows how to group a field's vectors."""

    name: ClassVar[str]
    is_pixelwise: ClassVar[bool] = False  # whether a pixel's class depends on its vector alone

    @abstractmethod
    def apply(self, field: Field, request: Request) -> Outcome:
        """Segment a field that has at least one valid pixel."""
