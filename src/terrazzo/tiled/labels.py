"""Labels that are kept block by block."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import imagecodecs
import numpy as np

from terrazzo.core.arrays import Labels
from terrazzo.core.lazy import cached_property
from terrazzo.core.partition import Partition
from terrazzo.core.relabelling import relabel
from terrazzo.core.threads import map_threads
from terrazzo.io.reading.raster import Window
from terrazzo.regions.components import connected_components
from terrazzo.tiled.grid import blocks_of, blocks_under, overlap, padded, shape_of, within
from terrazzo.tiled.spool import Spool

Packed = Labels | bytes


def pack(labels: Labels) -> bytes:
    return bytes(imagecodecs.zstd_encode(np.ascontiguousarray(labels), level=1))


def blank(window: Window) -> Callable[[], Packed]:
    return partial(_zeros, window)


def _zeros(window: Window) -> Labels:
    return np.zeros(shape_of(window), np.int32)


@dataclass(frozen=True, eq=False)
class BlockLabels:
    """A block's connected pieces, numbered within the block, and the label of each."""

    window: Window
    load: Callable[[], Packed]
    numbers: Labels

    def pieces(self) -> Labels:
        packed = self.load()
        if not isinstance(packed, bytes):
            return packed
        pieces = np.empty(shape_of(self.window), np.int32)
        imagecodecs.zstd_decode(packed, out=pieces.reshape(-1).view(np.uint8))
        return pieces

    def __call__(self) -> Labels:
        return relabel(self.pieces(), self.numbers)

    def compact(self) -> tuple[Labels, Labels]:
        """The labels that occur, from 0, and each pixel's place among them."""
        present, places = np.unique(self.numbers, return_inverse=True)
        return present, relabel(self.pieces(), places.astype(np.int32))


@dataclass(frozen=True, eq=False)
class Surroundings:
    """A block, a window around it, and those blocks of some earlier labels that the window overlaps."""

    block: Window
    window: Window
    sources: list[BlockLabels]

    @classmethod
    def of(
        cls, block: Window, halo: int, shape: tuple[int, ...], earlier: list[BlockLabels]
    ) -> "Surroundings":
        window = padded(block, (halo, halo), shape)
        return cls(
            block, window, [earlier[index] for index in blocks_under(window, shape)] if earlier else []
        )

    def labels(self) -> Labels:
        labels = np.empty(shape_of(self.window), np.int32)
        for source in self.sources:
            shared = overlap(source.window, self.window)
            pieces = np.ascontiguousarray(source.pieces()[within(shared, source.window)])
            labels[within(shared, self.window)] = relabel(pieces, source.numbers)
        return labels


def renumbered(blocks: list[BlockLabels], numbers: Labels) -> list[BlockLabels]:
    return [replace(block, numbers=numbers[block.numbers]) for block in blocks]


def assembled(blocks: list[BlockLabels]) -> Labels:
    """The labels of the whole raster."""
    labels = np.empty([span.stop for span in blocks[-1].window], np.int32)
    map_threads(lambda block: np.copyto(labels[block.window], block()), blocks)
    return labels


@dataclass(frozen=True, eq=False)
class BlockPartition:
    """A `Partition` in blocks."""

    regions: list[BlockLabels]
    n_regions: int
    classify: Callable[[], Labels]

    @classmethod
    def of(cls, partition: Partition) -> "BlockPartition":
        spool, blocks = Spool(), []
        for window in blocks_of(partition.regions.shape):
            pieces, numbers = connected_components(partition.regions[window])
            blocks.append(BlockLabels(window, spool.keep(pack(pieces)), numbers))
        return cls(blocks, partition.n_regions, partition.region_classes.copy)

    @classmethod
    def empty(cls, shape: tuple[int, ...]) -> "BlockPartition":
        nothing = np.zeros(1, np.int32)
        return cls(
            [BlockLabels(window, blank(window), nothing) for window in blocks_of(shape)], 0, nothing.copy
        )

    @cached_property
    def region_classes(self) -> Labels:
        return self.classify()

    @property
    def classes(self) -> list[BlockLabels]:
        return renumbered(self.regions, self.region_classes)

    @property
    def n_classes(self) -> int:
        return int(self.region_classes.max())

    def whole(self) -> Partition:
        return Partition(assembled(self.regions), self.n_regions, self.classify)
