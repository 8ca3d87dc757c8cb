"""Cuts of the tree, as partitions."""

import math
from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.blas import serial_blas
from terrazzo.core.partition import Partition
from terrazzo.methods.base import Request
from terrazzo.methods.hierarchy.classes.alike import classes_of_regions
from terrazzo.methods.hierarchy.classes.areas import Areas, Glimpse
from terrazzo.methods.hierarchy.classes.counted import class_map
from terrazzo.methods.hierarchy.classes.surfaces import group_areas
from terrazzo.methods.hierarchy.costs import COLOUR_WORDS, Context
from terrazzo.methods.hierarchy.scene import Scene
from terrazzo.regions.adjacency import Edges
from terrazzo.regions.class_map import ClassMap
from terrazzo.regions.components import in_scan_order, partition_of
from terrazzo.regions.merging import Nodes
from terrazzo.regions.tree import Tree, relabel

_LEVELS_PER_OCTAVE = 2.0  # so that doubling `scale` about doubles the regions' width
_GLIMPSE = 32768  # pixels
_FEWEST_AREAS = 80  # from which a given number of classes is formed
_BORDER_COST = 4.0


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
            with serial_blas():
                return self._counted(groups, request, request.n_classes)
        regions = relabel(self.tree.leaves, groups)
        return Partition(
            regions, int(groups.max()), lambda: classes_of_regions(regions, self._areas(groups), self.scene)
        )

    def _areas(self, groups: Labels) -> Areas:
        # Among many bands, or many slices, the first plane's texture says little.
        with_texture = len(self.scene.gains) <= 3 and not self.scene.is_volume
        return Areas.of(self.nodes, groups, with_texture)

    def _counted(self, groups: Labels, request: Request, k: int) -> Partition:
        glimpse = Glimpse.of(self.scene, _GLIMPSE)
        if request.n_regions:
            classes = self._grouped(groups, glimpse, k, 0.0)
            return Partition.classified(relabel(self.tree.leaves, groups), classes)
        enough = max(round(_FEWEST_AREAS / request.scale**2), 2 * k)
        if groups.max() < enough:
            groups = self.tree.groups(count=enough, min_size=request.min_size)
        classes = self._grouped(groups, glimpse, k, request.scale * _BORDER_COST)
        by_areas = relabel(self.tree.leaves, classes[groups])
        if k == 1:
            return partition_of(by_areas)
        under = self.tree.leaves.reshape(-1)[glimpse.places]
        textures = self.nodes.roots[under, COLOUR_WORDS:] ** 2
        found = class_map(by_areas, self.scene, glimpse, textures, k, request.scale).reshape(by_areas.shape)
        partition = ClassMap(found.reshape(-1), k + 1, found > 0)
        return partition

    def _grouped(self, groups: Labels, glimpse: Glimpse, k: int, border_cost: float) -> Labels:
        """The class of each group number, when a face of a boundary in a small photo costs so many nats."""
        cost = border_cost * self.scene.factor / self.scene.area**0.5
        borders = Edges(groups[self.edges.ends] - 1, self.edges.sums[:, :1] * cost)
        owners = groups[self.tree.leaves.reshape(-1)[glimpse.places]] - 1
        found = group_areas(self._areas(groups), borders, glimpse, owners, k, self.scene.seed)
        return in_scan_order(np.concatenate([[0], found]))

    def finest(self) -> Partition:
        return Partition.classified(self.tree.leaves, np.arange(len(self.tree.sizes), dtype=np.int32))

    def strength(self) -> Array:
        return np.exp2((self.tree.strength() - self.context.level) / _LEVELS_PER_OCTAVE)
