"""The bounded sample of pixels from which classes are learned."""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.sample import sample_places
from terrazzo.methods.hierarchy.scene import Scene, Sheet


class Glimpse(NamedTuple):
    """Pixels, each with a neighbour. Values are in the units of the leaves' moments."""

    places: Array  # (2, n) flat indices: of each pixel, and of a valid one next to it or else its own
    pairs: Array  # (2, n, channels)
    positions: Array  # (n, 3): slice, row and column

    @classmethod
    def of(cls, scene: Scene, size: int) -> "Glimpse":
        sheet, gains = (scene.sheet, 1.0) if scene.factor == 1 else (scene.full, scene.gains)
        if scene.sampled_at is None:
            places = sample_places(valid := sheet.valid, size, scene.seed)
            neighbours = neighbours_of(places, valid)
            positions = np.transpose(np.unravel_index(places, valid.shape))
        else:
            places = sample_places(sheet.valid[:, :1], size, scene.seed)
            neighbours, positions = places + len(scene.sampled_at), scene.sampled_at[places]
        both = np.stack([places, neighbours])
        pairs = np.moveaxis(sheet.planes.reshape(len(sheet.planes), -1).take(both, axis=1), 0, -1) * gains
        return cls(both, np.ascontiguousarray(pairs, np.float64), positions)

    @property
    def pixels(self) -> Array:
        return np.asarray(self.pairs[0])


def neighbours_of(places: Array, valid: Mask) -> Array:
    """The flat place of a valid pixel next to each, along the axes in turn; or else its own."""
    _, rows, columns = valid.shape
    axes = np.arange(len(places)) % (3 if min(valid.shape) > 1 else 2)
    strides, lengths = np.array([1, columns, rows * columns])[axes], np.array(valid.shape[::-1])[axes]
    neighbours = places + strides * (places // strides % lengths < lengths - 1)
    return np.where(valid.reshape(-1)[neighbours], neighbours, places)


def detailed_sheet(scene: Scene) -> Sheet:
    """All pixels at full resolution, in a glimpse's units."""
    if scene.factor == 1:
        return scene.sheet
    return scene.full.holding(scene.full.planes * scene.gains[:, None, None, None])
