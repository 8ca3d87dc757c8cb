"""Cuts of the tree, as partitions."""

from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.partition import Partition
from terrazzo.core.relabelling import relabel
from terrazzo.methods.base import Request
from terrazzo.methods.hierarchy.classes.alike import classes_of_regions
from terrazzo.methods.hierarchy.classes.counted import ClassCounter
from terrazzo.methods.hierarchy.costs import LEVELS_PER_OCTAVE, Context
from terrazzo.methods.hierarchy.scene import Scene
from terrazzo.regions.adjacency import Edges
from terrazzo.regions.nodes import Nodes
from terrazzo.regions.tree import Tree


@dataclass(frozen=True, eq=False)
class TreeLayers:
    tree: Tree
    nodes: Nodes  # of the leaves
    edges: Edges
    scene: Scene
    context: Context

    def cut(self, request: Request) -> Partition:
        level = self.context.level_at(request.scale)
        groups = self.tree.groups(level, request.n_regions, request.min_size)
        if request.n_classes:
            counter = ClassCounter(self.tree, self.nodes, self.edges, self.scene, request)
            return counter.partition(groups, request.n_classes)
        regions = relabel(self.tree.leaves, groups)
        count = int(groups.max())
        return Partition(
            regions, count, lambda: classes_of_regions(regions, self.nodes, self.edges, groups, self.scene)
        )

    def finest(self) -> Partition:
        return Partition.classified(self.tree.leaves, np.arange(len(self.tree.sizes), dtype=np.int32))

    def strength(self) -> Array:
        return np.exp2((self.tree.strength() - self.context.level) / LEVELS_PER_OCTAVE)
