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
from terrazzo.methods.hierarchy.classes.areas import FLAT, Areas, has_texture, textures_of
from terrazzo.methods.hierarchy.classes.choice import tones_fit_better
from terrazzo.methods.hierarchy.classes.glimpse import Glimpse, detailed_sheet
from terrazzo.methods.hierarchy.classes.leaves import reconsider_leaves
from terrazzo.methods.hierarchy.classes.painters import AreaPainter, TonePainter
from terrazzo.methods.hierarchy.classes.surfaces import MOST_GAUSSIANS, group_areas
from terrazzo.methods.hierarchy.classes.tones import Tones
from terrazzo.methods.hierarchy.scene import Scene, Sheet
from terrazzo.methods.kmeans import KMeans
from terrazzo.regions.adjacency import Edges
from terrazzo.regions.class_map import ClassMap
from terrazzo.regions.components import in_scan_order, partition_of
from terrazzo.regions.nodes import Nodes
from terrazzo.regions.tree import Tree

_GLIMPSE = 32768  # pixels
_FEWEST_AREAS = 36  # from which classes are formed
_BORDER_COST = 9.0  # nats for each face of a boundary between areas of different classes
_LEAF_COST, _TEXTURED_LEAF_COST = 3.0, 7.0  # the same between leaves, which are too small to show a texture
_SMALL_IMAGE = 20_000  # pixels; in a smaller map, the full cost would outweigh all that its pixels say


@dataclass(frozen=True, eq=False)
class ClassCounter:
    """Meets a request that has `n_classes`. `groups` is each leaf's region in the cut for that request."""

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
        classes, sheet = self.leaf_classes(groups, k), detailed_sheet(self.scene)
        painter = self.painter(classes, k, sheet)
        painted = painter.paint(sheet, leaves) if isinstance(painter, AreaPainter) else painter.paint(sheet)
        found: Partition = ClassMap(painted.reshape(-1), k + 1, sheet.valid.reshape(leaves.shape))
        if found.n_classes < k:  # the image has few values, or the others are too rare for the sample
            by_pixels = KMeans().apply(self._field, request).partition
            found = by_pixels if by_pixels.n_classes >= found.n_classes else found
        if request.min_size:
            found = conform(found, self._field, request)
            if found.n_classes < classes.max():  # a class lay in specks alone, which the cut has none of
                return partition_of(relabel(leaves, classes))
        return found

    @serial_blas()
    def leaf_classes(self, groups: Labels, k: int) -> Labels:
        """The class of each leaf, if classes are sets of whole areas."""
        enough = max(round(_FEWEST_AREAS / self.request.scale**2), 2 * k)
        if groups.max() < enough:
            groups = self.tree.groups(count=min(enough, len(groups)), min_size=self.request.min_size)
        return self._group(groups, k, _BORDER_COST)[groups]

    @serial_blas()
    def painter(self, classes: Labels, k: int, example: Sheet) -> AreaPainter | TonePainter:
        """For the leaves' `classes`, or for tones if they do better. `example` is as for `steadied`."""
        scene, glimpse, scale = self.scene, self._glimpse, self.request.scale
        if k == 1:
            return AreaPainter(classes, None, scale)
        by_tones, areas = TonePainter.learn(glimpse, k, scale, scene), classes[self._owners]
        leaves, rows = self.nodes, self._owners[0]
        if scene.sampled_roots is not None:  # an area's own texture would always speak for the areas
            leaves, rows = leaves._replace(roots=scene.sampled_roots), glimpse.places[0]
        textures = textures_of(leaves, has_texture(scene))[rows] ** 2
        more = len(by_tones.tones.centres) - int(classes.max())
        if more > 0 or (more == 0 and tones_fit_better(by_tones, areas, glimpse, textures, scene)):
            return by_tones.steadied(example, scene)
        if scene.is_view:  # a photo's surfaces are too varied for a Gaussian, and its leaves follow its edges
            return AreaPainter(classes, None, scale)
        if k <= MOST_GAUSSIANS:
            classes = self._reconsidered(classes)
        means = Areas.of(self.nodes, classes, False).means
        variances = np.mean((glimpse.pixels - means[classes[self._owners[0]] - 1]) ** 2, axis=0) + FLAT
        return AreaPainter(classes, Tones.around(means, variances), scale)

    def _group(self, groups: Labels, k: int, border_cost: float) -> Labels:
        """The class of each group number."""
        areas = Areas.of(self.nodes, groups, has_texture(self.scene))
        borders = self._borders(groups, border_cost)
        found = group_areas(areas, borders, self._glimpse.pixels, groups[self._owners[0]] - 1, k, self.scene)
        return in_scan_order(np.concatenate([[0], found]))

    def _reconsidered(self, classes: Labels) -> Labels:
        own = np.arange(len(classes), dtype=np.int32)
        borders = self._borders(own, _TEXTURED_LEAF_COST if has_texture(self.scene) else _LEAF_COST)
        leaves, owners = Areas.of(self.nodes, own, False), self._owners[0] - 1
        moved = reconsider_leaves(leaves, classes[1:] - 1, borders, self._glimpse.pixels, owners)
        return np.insert(moved + 1, 0, 0)

    def _borders(self, groups: Labels, cost: float) -> Edges:
        """The edges between groups, numbered from 0, with what each costs as a boundary between classes."""
        scene, pixels = self.scene, self.tree.leaves.size
        cost *= self.request.scale * scene.factor / scene.area**0.5
        cost *= min(1.0, pixels / _SMALL_IMAGE) ** 0.5 if scene.area == 1 else 1.0
        return Edges(groups[self.edges.ends] - 1, self.edges.sums[:, :1] * np.float32(cost))

    @cached_property
    def _glimpse(self) -> Glimpse:
        return Glimpse.of(self.scene, _GLIMPSE)

    @cached_property
    def _owners(self) -> Labels:
        """(2, n): the leaves of the glimpse's pairs."""
        return np.take(self.tree.leaves, self._glimpse.places)

    @cached_property
    def _field(self) -> Field:
        shape, zeros = self.tree.leaves.shape, np.zeros(len(self.scene.gains))
        return Field(self.scene.full.planes.reshape(-1, *shape), self.tree.leaves > 0, zeros, 1.0, zeros)
