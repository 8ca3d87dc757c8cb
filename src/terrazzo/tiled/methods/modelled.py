"""A model on blocks, step for step as in `Model.apply`."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from terrazzo.clustering.classifier import Classifier
from terrazzo.clustering.points import points_of
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.field import Field
from terrazzo.core.relabelling import relabel
from terrazzo.methods.hierarchy.classes.recognition import Exposure
from terrazzo.methods.hierarchy.method import Hierarchy
from terrazzo.model import Model
from terrazzo.tiled.fields import Encoding, Fields
from terrazzo.tiled.grid import HALO
from terrazzo.tiled.labels import BlockLabels, BlockPartition, renumbered
from terrazzo.tiled.methods.class_maps import anywhere, areas_of_labels, class_areas
from terrazzo.tiled.methods.counts import conformed_on_blocks, merges_regions
from terrazzo.tiled.methods.dispatch import BlockOutcome, on_blocks
from terrazzo.tiled.methods.hierarchy import Rules
from terrazzo.tiled.stitching import Graph

_EXPOSURE_PIXELS = 4_000_000


def apply_on_blocks(fields: Fields, model: Model, spooled: bool) -> BlockOutcome | None:
    """None where `on_blocks` gives none."""
    request, method, classifier = replace(model.request, n_classes=None), model.method, model.classifier
    by_leaf = model.request.n_classes and not merges_regions(request) and isinstance(method, Hierarchy)
    fields = _with_matched_exposure(fields, model)
    if model.by_pixel:
        to_meet = request if merges_regions(request) else None
        halo = 0 if method.is_pixelwise else HALO
        graph = class_areas(fields, anywhere(model.label_pixels), spooled, to_meet=to_meet, halo=halo)
        if to_meet is None:
            return BlockOutcome(_as_classified(graph), {})
        outcome: BlockOutcome | None = BlockOutcome(conformed_on_blocks(fields, graph, request, spooled), {})
    elif by_leaf and isinstance(method, Hierarchy) and not method.in_kind(fields.example).is_view:
        rules = Rules.learn(fields, method, request.seed)
        graph = class_areas(fields, anywhere(partial(_of_leaves, rules, classifier)), spooled, halo=HALO)
        return BlockOutcome(_as_classified(graph), rules.chosen)
    else:
        outcome = on_blocks(fields, method, request, spooled)
    if outcome is None:
        return None
    blocks, count = outcome.partition.regions, outcome.partition.n_regions
    if by_leaf and outcome.tree:
        blocks, count = outcome.tree.graph.blocks, len(outcome.tree.graph.keys) - 1
    classes = _of_regions(fields, classifier, blocks, count)
    if model.request.n_classes and not request.n_regions:
        graph = areas_of_labels(fields, renumbered(blocks, classes), spooled)
        return BlockOutcome(_as_classified(graph), outcome.chosen)
    return BlockOutcome(BlockPartition(blocks, count, classes.copy), outcome.chosen)


def _as_classified(graph: Graph) -> BlockPartition:
    """Classes keep the model's numbers."""
    return BlockPartition(graph.blocks, len(graph.keys) - 1, graph.keys.copy)


def _with_matched_exposure(fields: Fields, model: Model) -> Fields:
    if model.levels is None:
        return fields
    stride = math.ceil((math.prod(fields.shape) / _EXPOSURE_PIXELS) ** 0.5)
    thinned = fields.encoding.thinned(stride, fields.runner)
    if not thinned.mask.any() or (exposure := Exposure.of(thinned, model.request, stride)) is None:
        return fields
    return replace(fields, encoding=replace(fields.encoding, correct=partial(exposure.matched, model.levels)))


def _of_leaves(rules: Rules, classifier: Classifier, field: Field) -> Labels:
    leaves, count = rules.leaves(field)
    return relabel(leaves[0], classifier.label_groups(points_of(field), leaves.reshape(-1), count))


def _of_regions(fields: Fields, classifier: Classifier, blocks: list[BlockLabels], count: int) -> Labels:
    """As `Classifier.label_groups`."""
    scores = np.tile(np.log(classifier.priors), (count + 1, 1))
    found = fields.runner.map("classifying", partial(_evidence, fields.encoding, classifier), blocks)
    for regions, evidence in found:
        scores[regions] += evidence
    classes: Labels = scores.argmax(axis=1).astype(np.int32) + 1
    classes[0] = 0
    return classes


def _evidence(encoding: Encoding, classifier: Classifier, block: BlockLabels) -> tuple[Labels, Array]:
    regions, labels = block.compact()
    return regions, classifier.evidence(
        points_of(encoding.field(block.window)), labels.reshape(-1), len(regions)
    )
