"""The hierarchy's tree over leaves that are kept in blocks, and its cuts."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.lazy import cached_property
from terrazzo.core.partition import Partition
from terrazzo.core.sample import sample_places
from terrazzo.methods.base import Request
from terrazzo.methods.hierarchy.classes.glimpse import neighbours_of
from terrazzo.methods.hierarchy.costs import Context
from terrazzo.methods.hierarchy.layers import TreeLayers
from terrazzo.methods.hierarchy.scene import Scene, Sheet
from terrazzo.regions.merging import Merges
from terrazzo.regions.nodes import SIZE
from terrazzo.regions.tree import Tree
from terrazzo.tiled.fields import Fields
from terrazzo.tiled.labels import BlockPartition, assembled
from terrazzo.tiled.methods.painting import paint_classes
from terrazzo.tiled.stitching import Graph

HEADROOM = 1.0  # levels between where the blocks stop and the cut, in which merging sees across seams
_GLIMPSE = 32768  # pixels, from which classes are learned


class Glimpse(NamedTuple):
    """A block's share of the pixels from which classes are learned."""

    pieces: Labels  # (2, n): that each lies in, and that a neighbour does
    values: Array  # (channels, 2, n)
    positions: Array  # (n, 2), in the block
    roots: Array | None = None  # of the leaf that each lies in, where a piece is many leaves

    @classmethod
    def of(cls, pieces: Labels, planes: Array, n_valid: int, seed: int) -> "Glimpse":
        """`n_valid` counts the pixels of the whole raster."""
        valid = pieces > 0
        places = sample_places(valid, math.ceil(_GLIMPSE * int(np.count_nonzero(valid)) / n_valid), seed)
        rows, columns = np.divmod([places, neighbours_of(places, valid[None])], pieces.shape[1])
        return cls(pieces[rows, columns], planes[:, rows, columns], np.column_stack([rows[0], columns[0]]))


@dataclass(frozen=True, eq=False)
class BlockTree:
    """The tree above `floor`. `layers` knows it by a sample of pixels, which is all that classes need."""

    graph: Graph
    layers: TreeLayers
    floor: float

    @classmethod
    def of(
        cls, graph: Graph, merges: Merges, sources: Labels, scene: Scene, context: Context, floor: float
    ) -> "BlockTree":
        """The graph's extras are glimpses. `sources` is as for `Tree.of`."""
        glimpsed = [(block, extra) for block, extra in zip(graph.blocks, graph.extras, strict=True) if extra]
        owners = np.concatenate([block.numbers[glimpse.pieces] for block, glimpse in glimpsed], axis=1)
        pixels = np.concatenate([glimpse.values for _, glimpse in glimpsed], axis=-1)
        sheet = Sheet(np.ascontiguousarray(pixels[:, None]), None, scene.sheet.steps)
        sizes = graph.nodes.moments[:, SIZE].copy()
        tree = Tree.of(owners, graph.edges, merges, sizes, sources)
        positions = np.concatenate(
            [glimpse.positions + [span.start for span in block.window] for block, glimpse in glimpsed]
        )
        roots = [glimpse.roots for _, glimpse in glimpsed if glimpse.roots is not None]
        scene = replace(
            scene,
            full=sheet,
            sheet=sheet,
            sampled_at=np.pad(positions, [(0, 0), (1, 0)]),
            sampled_roots=np.concatenate(roots) if roots else None,
        )
        return cls(
            graph._replace(extras=[]), TreeLayers(tree, graph.nodes, graph.edges, scene, context), floor
        )

    def serves(self, request: Request) -> bool:
        if request.n_regions:
            return request.n_regions < len(self.graph.keys)
        return self.floor <= floor_for(self.layers.context, request)

    def cut(self, fields: Fields, request: Request, spooled: bool) -> BlockPartition:
        tree, level = self.layers.tree, self.layers.context.level_at(request.scale)
        groups = tree.groups(level, request.n_regions, request.min_size)
        if request.n_classes and not request.n_regions:
            return paint_classes(fields, self.graph, self.layers, groups, request, spooled)
        count = int(groups.max())
        same_regions = replace(
            request, n_regions=count, n_classes=request.n_classes and min(request.n_classes, count)
        )
        return self.graph.partition(groups, partial(self._classes, same_regions))

    def _classes(self, request: Request) -> Labels:
        return self.layers.cut(request).region_classes


class LayersInMemory(TreeLayers):
    """A block tree whose leaves become one array when they are asked for."""

    _blocks: BlockTree
    _recut: Callable[[Request], Partition]

    def __init__(self, blocks: BlockTree, recut: Callable[[Request], Partition]) -> None:
        """`recut` gives any cut, if need be by segmenting anew."""
        vars(self).update(vars(blocks.layers), _blocks=blocks, _recut=recut)
        del vars(self)["tree"]

    @cached_property
    def tree(self) -> Tree:
        return replace(self._blocks.layers.tree, leaves=assembled(self._blocks.graph.blocks))

    def cut(self, request: Request) -> Partition:
        return self._recut(request)


def floor_for(context: Context, request: Request) -> float:
    """Every scale from 1 up shares one floor, and so one tree."""
    return context.level_at(min(request.scale, 1.0)) - HEADROOM
