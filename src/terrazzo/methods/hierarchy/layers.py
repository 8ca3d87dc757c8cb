"""Cuts of the tree, as partitions."""

import math
from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.partition import Partition
from terrazzo.methods.base import Request
from terrazzo.methods.hierarchy.costs import Context
from terrazzo.methods.hierarchy.scene import Scene
from terrazzo.regions.adjacency import Edges
from terrazzo.regions.merging import Nodes
from terrazzo.regions.tree import Tree, relabel

_LEVELS_PER_OCTAVE = 2.0  # so that doubling `scale` about doubles the regions' width


@dataclass(frozen=True, eq=False)
class TreeLayers:
    tree: Tree
    nodes: Nodes  # of the leaves
    edges: Edges
    scene: Scene
    context: Context

    def cut(self, request: Request) -> Partition:
        level = self.context.level + _LEVELS_PER_OCTAVE * math.log2(request.scale)
        groups = self.tree.groups(level, request.n_regions, request.min_size)
        return Partition.classified(
            relabel(self.tree.leaves, groups), np.arange(groups.max() + 1, dtype=np.int32)
        )

    def finest(self) -> Partition:
        return Partition.classified(self.tree.leaves, np.arange(len(self.tree.sizes), dtype=np.int32))

    def strength(self) -> Array:
        return np.exp2((self.tree.strength() - self.context.level) / _LEVELS_PER_OCTAVE)
