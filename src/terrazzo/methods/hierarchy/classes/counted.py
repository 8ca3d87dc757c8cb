"""The steps from a tree to a given number of classes."""

from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Labels
from terrazzo.core.blas import serial_blas
from terrazzo.core.field import Field
from terrazzo.core.lazy import cached_property
from terrazzo.core.partition import Partition
from terrazzo.core.relabelling import relabel
from terrazzo.methods.base import Request
from terrazzo.methods.counts import conform
from terrazzo.methods.hierarchy.classes.areas import Areas, Glimpse, has_texture
from terrazzo.methods.hierarchy.classes.choice import tones_fit_better
from terrazzo.methods.hierarchy.classes.leaves import reconsider_leaves
from terrazzo.methods.hierarchy.classes.outlines import outline_areas, outline_tones, steadied
from terrazzo.methods.hierarchy.classes.surfaces import MOST_GAUSSIANS, group_areas
from terrazzo.methods.hierarchy.classes.tones import Tones
from terrazzo.methods.hierarchy.costs import COLOUR_WORDS
from terrazzo.methods.hierarchy.scene import Scene, Sheet
from terrazzo.methods.kmeans import KMeans
from terrazzo.regions.adjacency import Edges
from terrazzo.regions.class_map import ClassMap
from terrazzo.regions.components import in_scan_order, partition_of
from terrazzo.regions.merging import Nodes
from terrazzo.regions.tree import Tree

_GLIMPSE = 32768  # pixels
_FEWEST_AREAS = 36  # from which classes are formed
_BORDER_COST = 6.0  # nats for each face of a boundary between areas of different classes
_SMALL_IMAGE = 20_000  # pixels; in a smaller map, the full cost would outweigh all that its pixels say
_LEAF_BORDER_COST, _TEXTURED_LEAF_BORDER_COST = 3.0, 7.0  # one leaf is too small to show a texture


@dataclass(frozen=True, eq=False)
class ClassCounter:
    """Meets a request that has `n_classes`, given each leaf's region in the cut for that request."""

    tree: Tree
    nodes: Nodes
    edges: Edges
    scene: Scene
    request: Request

    @serial_blas()
    def partition(self, groups: Labels, k: int) -> Partition:
        request, leaves = self.request, self.tree.leaves
        if request.n_regions:
            return Partition.classified(relabel(leaves, groups), self._group(groups, k, 0.0))
        enough = max(round(_FEWEST_AREAS / request.scale**2), 2 * k)
        if groups.max() < enough:
            groups = self.tree.groups(count=min(enough, len(groups)), min_size=request.min_size)
        classes = self._group(groups, k, _BORDER_COST)[groups]
        if k == 1:
            return partition_of(relabel(leaves, classes))
        mask = self.scene.full.valid.reshape(leaves.shape)
        found: Partition = ClassMap(self._class_map(classes, k).reshape(-1), k + 1, mask)
        if found.n_classes < k:  # the image has few values, or the others are too rare for the sample
            by_pixels = KMeans().apply(self._field, request).partition
            found = by_pixels if by_pixels.n_classes >= found.n_classes else found
        if request.min_size:
            found = conform(found, self._field, request)
            if found.n_classes < classes.max():  # a class lay in specks alone, which the cut has none of
                return partition_of(relabel(leaves, classes))
        return found

    def _group(self, groups: Labels, k: int, border_cost: float) -> Labels:
        """The class of each group number."""
        areas = Areas.of(self.nodes, groups, has_texture(self.scene))
        borders, owners = self._borders(groups, border_cost), groups[self._glimpsed_leaves] - 1
        found = group_areas(areas, borders, self._glimpse, owners, k, self.scene)
        return in_scan_order(np.concatenate([[0], found]))

    def _class_map(self, classes: Labels, k: int) -> Labels:
        """The class of each pixel, from that of each leaf."""
        scene, glimpse, scale = self.scene, self._glimpse, self.request.scale
        tones = Tones.fit(glimpse.pixels, k, scene.seed)
        textures = self.nodes.roots[self._glimpsed_leaves, COLOUR_WORDS:] ** 2
        if tones_fit_better(tones, self.tree.leaves, classes, scene, glimpse, textures, scale):
            sheet = steadied(self._sheet, tones, scene.noise)
            if sheet is not self._sheet:
                pixels = sheet.planes.reshape(len(sheet.planes), -1)[:, glimpse.places].T
                tones = Tones.fit(pixels.astype(np.float64), k, scene.seed)
            return outline_tones(sheet, tones, scale)
        if scene.is_view:  # a photo's surfaces are too varied for a Gaussian, and its leaves follow its edges
            return relabel(self.tree.leaves, classes)
        if k <= MOST_GAUSSIANS:
            own = np.arange(len(classes), dtype=np.int32)
            borders = self._borders(
                own, _TEXTURED_LEAF_BORDER_COST if has_texture(scene) else _LEAF_BORDER_COST
            )
            leaves, owners = Areas.of(self.nodes, own, False), self._glimpsed_leaves - 1
            classes = np.insert(
                reconsider_leaves(leaves, classes[1:] - 1, borders, glimpse, owners) + 1, 0, 0
            )
        surfaces = Areas.of(self.nodes, classes, False)
        residuals = glimpse.pixels - surfaces.means[classes[self._glimpsed_leaves] - 1]
        by_areas = relabel(self.tree.leaves, classes).reshape(self._sheet.planes.shape[1:])
        return outline_areas(self._sheet, by_areas, Tones.around(surfaces.means, residuals), scale)

    def _borders(self, groups: Labels, cost: float) -> Edges:
        """The edges between groups, numbered from 0, with what each costs as a boundary between classes."""
        cost *= self.request.scale * self.scene.factor / self.scene.area**0.5
        cost *= min(1.0, self.tree.leaves.size / _SMALL_IMAGE) ** 0.5 if self.scene.area == 1 else 1.0
        return Edges(groups[self.edges.ends] - 1, self.edges.sums[:, :1] * np.float32(cost))

    @cached_property
    def _glimpse(self) -> Glimpse:
        return Glimpse.of(self.scene, _GLIMPSE)

    @cached_property
    def _glimpsed_leaves(self) -> Labels:
        return np.take(self.tree.leaves, self._glimpse.places)

    @cached_property
    def _sheet(self) -> Sheet:
        """At full resolution, in the units of the leaves' moments."""
        scene = self.scene
        if scene.factor == 1:
            return scene.sheet
        return scene.full.holding(scene.full.planes * scene.gains[:, None, None, None])

    @cached_property
    def _field(self) -> Field:
        shape, zeros = self.tree.leaves.shape, np.zeros(len(self.scene.gains))
        return Field(self.scene.full.planes.reshape(-1, *shape), self.tree.leaves > 0, zeros, 1.0, zeros)
