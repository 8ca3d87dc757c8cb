"""Cuts of the tree, as partitions."""

import math
from dataclasses import dataclass

import numpy as np

from terrazzo.clustering.codebook import cluster_points
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.partition import Partition
from terrazzo.methods.base import Request
from terrazzo.methods.hierarchy.classes.alike import classes_of_regions
from terrazzo.methods.hierarchy.classes.areas import Areas
from terrazzo.methods.hierarchy.costs import Context
from terrazzo.methods.hierarchy.scene import Scene
from terrazzo.regions.adjacency import Edges
from terrazzo.regions.components import in_scan_order, partition_of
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
        if request.n_classes:
            return self._counted(request, request.n_classes, groups)
        regions = relabel(self.tree.leaves, groups)

        def classify() -> Labels:
            return classes_of_regions(
                regions, Areas.of(self.nodes, groups, not self.scene.is_volume), self.scene
            )

        return Partition(regions, int(groups.max()), classify)

    def _counted(self, request: Request, k: int, groups: Labels) -> Partition:
        if not request.n_regions:
            groups = self.tree.groups(count=max(int(groups.max()), 4 * k), min_size=request.min_size)
        areas = Areas.of(self.nodes, groups, False)
        points = np.ascontiguousarray(areas.means.T, np.float32)
        valid = np.ones(len(areas.sizes), bool)
        found = cluster_points(points, valid, k, seed=request.seed, restarts=12, weights=areas.sizes)[1]
        classes = in_scan_order(np.concatenate([[0], found]))
        if request.n_regions:
            return Partition.classified(relabel(self.tree.leaves, groups), classes)
        return partition_of(relabel(self.tree.leaves, classes[groups]))

    def finest(self) -> Partition:
        return Partition.classified(self.tree.leaves, np.arange(len(self.tree.sizes), dtype=np.int32))

    def strength(self) -> Array:
        return np.exp2((self.tree.strength() - self.context.level) / _LEVELS_PER_OCTAVE)
