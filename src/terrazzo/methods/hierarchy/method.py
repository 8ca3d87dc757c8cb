"""The hierarchy's settings, and the steps from a field to its tree."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from terrazzo.core import progress
from terrazzo.core.arrays import Labels
from terrazzo.core.errors import InputError
from terrazzo.core.field import Field
from terrazzo.core.threads import alongside
from terrazzo.methods.base import Method, Outcome, Request
from terrazzo.methods.hierarchy.backdrop import Backdrop
from terrazzo.methods.hierarchy.costs import Context, Weights, price
from terrazzo.methods.hierarchy.cues import measure_cues
from terrazzo.methods.hierarchy.enlarge import enlarge_leaves, enlarge_nodes
from terrazzo.methods.hierarchy.graph import describe_leaves, learn_codebooks, words_of
from terrazzo.methods.hierarchy.layers import TreeLayers
from terrazzo.methods.hierarchy.leaves import find_leaves
from terrazzo.methods.hierarchy.scene import Scene
from terrazzo.regions.adjacency import Edges, find_edges
from terrazzo.regions.components import connected_components
from terrazzo.regions.merging import Merges, merge_regions
from terrazzo.regions.nodes import SIZE, Nodes, label_sizes
from terrazzo.regions.tree import Tree

RUNG = 0.4
_LEAF_LIMIT = 9.3
_MAP_LEAF_LIMIT, _MAP_LEVEL = 7.2, -5.0
_VIEW_SPECK = 16  # pixels of a reference photograph; anything smaller is a glint


@dataclass(frozen=True)
class Hierarchy(Method):
    """Regions merged bottom-up by their colour and texture histograms and the boundaries between them.

    Args:
        kind: what sets the default scale. "photo": objects are a share of the frame, whatever its
            resolution. "map": they are fields and stands, tens of pixels across, whatever its extent.
            "plain": they are as large in pixels as a small photo's. By default, colour is a photo, and
            anything georeferenced or with many bands is a map.
    """

    name = "hierarchy"
    kind: str | None = None

    def __post_init__(self) -> None:
        if self.kind not in (None, "photo", "map", "plain"):
            raise InputError(f"kind={self.kind!r} is not known; use photo, map or plain")

    def in_kind(self, field: Field) -> Field:
        if self.kind is None:
            return field
        return replace(
            field, is_view=self.kind == "photo" and field.mask.ndim == 2, is_map=self.kind == "map"
        )

    def apply(self, field: Field, request: Request) -> Outcome:
        field = self.in_kind(field)
        scene = Scene.of(field, request.seed)
        context = context_of(scene, field)
        leaves, nodes, edges = leaf_graph(
            scene, field, context, max(request.n_regions or 0, request.n_classes or 0)
        )
        merges = merge_all(nodes, edges, context)
        sources, sizes = np.arange(len(nodes.moments), dtype=np.int32), nodes.moments[:, SIZE].copy()
        if scene.factor > 1:
            progress.report("following boundaries")
            leaves, sources = connected_components(enlarge_leaves(scene, leaves))
            edges, sizes = find_edges(leaves), label_sizes(leaves, len(sources))
            nodes = enlarge_nodes(nodes, sources, sizes)
        tree = Tree.of(leaves.reshape(field.mask.shape), edges, merges, sizes, sources)
        layers = TreeLayers(tree, nodes, edges, scene, context)
        chosen = {
            "kind": "photo" if field.is_view else "map" if field.is_map else "plain",
            "shrunk_by": scene.factor,
            "noise": scene.noise * field.unit,
            "leaves": len(sizes) - 1,
        }
        return Outcome(layers.cut(request), chosen, layers)


def merge_all(nodes: Nodes, edges: Edges, context: Context) -> Merges:
    progress.report("merging")
    scratch = Nodes(nodes.moments.copy(), nodes.roots.copy())
    return merge_regions(scratch, edges, functools.partial(price, Weights(), context), RUNG)


def context_of(scene: Scene, field: Field) -> Context:
    return Context(
        area=scene.area,
        power=2 / 3 if scene.is_volume else 1.0,
        noise=scene.noise**2,
        speck=_VIEW_SPECK / scene.area if field.is_view else 1.0,
        level=_MAP_LEVEL if field.is_map else 0.0,
        backdrop=Backdrop() if field.is_view or field.is_map else Backdrop.of(scene.sample),
    )


def leaf_limit(field: Field) -> float:
    return _MAP_LEAF_LIMIT if field.is_map else _LEAF_LIMIT


def leaf_graph(
    scene: Scene, field: Field, context: Context, at_least: int = 0
) -> tuple[Labels, Nodes, Edges]:
    progress.report("finding pieces")
    cues = measure_cues(scene.sheet)
    leaves, words = alongside(
        lambda: find_leaves(scene, cues, context, leaf_limit(field), at_least),
        lambda: words_of(cues, learn_codebooks(scene, cues)),
    )
    progress.report("describing pieces")
    return leaves[0], *describe_leaves(scene, cues, words, *leaves)
