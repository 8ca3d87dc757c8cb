"""From an input and options to a result: in tiles, or on the same blocks in memory."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from terrazzo.core.field import Field
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.core.threads import worker_count
from terrazzo.features.base import Encoder, Feature
from terrazzo.features.choice import FeatureOption, choose_feature
from terrazzo.io.reading.memory import SEGMENTATION_BYTES, readable_size
from terrazzo.methods.base import Layers, Method, Outcome, Request
from terrazzo.methods.choice import choose_method
from terrazzo.methods.counts import conformed
from terrazzo.methods.records import parameters_of
from terrazzo.model import Model
from terrazzo.tiled import grid
from terrazzo.tiled.fields import Fields
from terrazzo.tiled.inputs.sensors import matched
from terrazzo.tiled.inputs.source import NotInTilesError, Source, source_of
from terrazzo.tiled.labels import BlockPartition
from terrazzo.tiled.methods.block_tree import BlockTree, LayersInMemory
from terrazzo.tiled.methods.counts import merges_regions
from terrazzo.tiled.methods.dispatch import BlockOutcome, depends_on_grid, on_blocks, why_whole
from terrazzo.tiled.methods.modelled import apply_on_blocks
from terrazzo.tiled.plan import Plan
from terrazzo.tiled.runner import Runner


@dataclass(frozen=True, eq=False)
class Task:
    """All that decides an image's labels. A `model` brings its own feature, method and request."""

    feature: Feature
    method: Method
    request: Request
    model: Model | None = None

    @classmethod
    def of(
        cls, image: Image, method: Any, features: FeatureOption, request: Request, model: Model | None
    ) -> "Task":
        if model is not None:
            return cls(model.feature, model.method, model.request, model)
        feature = choose_feature(features, image).at_scale(request.scale)
        return cls(feature, choose_method(method, feature), request)

    @property
    def encoder(self) -> Encoder | None:
        """One that needs no fitting."""
        return self.model.encoder if self.model else None

    @property
    def depends_on_grid(self) -> bool:
        if self.model:
            return not self.model.by_pixel or merges_regions(self.request)
        return depends_on_grid(self.method, self.request)

    def why_whole(self, shape: tuple[int, ...]) -> str | None:
        """What makes it need all the features at once, or None if it runs on blocks."""
        if self.depends_on_grid and not grid.is_large(shape):
            return "a raster of so few pixels"
        return None if self.model and self.model.by_pixel else why_whole(self.method)

    def on_whole(self, field: Field) -> Outcome:
        return self.model.apply(field) if self.model else conformed(self.method, field, self.request)

    def on_blocks(self, fields: Fields, spooled: bool) -> BlockOutcome | None:
        """None if it asks for more regions than blocks can give."""
        if self.model:
            outcome = apply_on_blocks(fields, self.model, spooled)
        else:
            outcome = on_blocks(fields, self.method, self.request, spooled)
        return outcome and outcome._replace(chosen=outcome.chosen | {"block_size": grid.BLOCK})

    def parameters(self, encoder: Encoder | None, chosen: dict[str, Any]) -> dict[str, Any]:
        from_model = self.model is not None
        return parameters_of(self.method, self.feature, encoder, self.request, chosen, from_model=from_model)


class Found(NamedTuple):
    partition: BlockPartition
    parameters: dict[str, Any]
    fields: Fields | None = None  # None if no pixel is valid
    tree: BlockTree | None = None
    layers: Layers | None = None  # where the features were held whole


def in_tiles(source: Source, plan: Plan, task: Task) -> Found:
    if not task.feature.is_local:
        raise NotInTilesError(f"the {task.feature.name} feature looks at the whole image")
    with plan.running() as runner:
        source = matched(source, task.model.sensor, runner) if task.model else source
        fields = Fields.fit(source, task.feature, task.request.seed, runner, task.encoder)
        if fields is None:
            return Found(BlockPartition.empty(source.shape), task.parameters(task.encoder, {}))
        encoder, reason = fields.encoding.encoder, task.why_whole(source.shape)
        if reason is None and (outcome := task.on_blocks(fields, spooled=True)):
            return Found(outcome.partition, task.parameters(encoder, outcome.chosen), fields, outcome.tree)
        _check_room(fields, plan, reason or "so many regions")
        partition, chosen, layers = task.on_whole(fields.whole())
        return Found(BlockPartition.of(partition), task.parameters(encoder, chosen), fields, None, layers)


def on_blocks_in_memory(
    image: Image, task: Task, again: Callable[[Task], Partition]
) -> tuple[Outcome, Encoder] | None:
    """What tiles would give, without Dask. None if they give the same as working on the whole image."""
    if not (task.feature.is_local and task.depends_on_grid) or task.why_whole(image.shape):
        return None
    runner = Runner(worker_count())
    fields = Fields.fit(source_of(image), task.feature, task.request.seed, runner, task.encoder)
    if fields is None or (outcome := task.on_blocks(fields, spooled=False)) is None:
        return None
    tree = outcome.tree
    layers = LayersInMemory(tree, partial(_recut, tree, fields, task, again)) if tree else None
    return Outcome(outcome.partition.whole(), outcome.chosen, layers), fields.encoding.encoder


def _recut(
    tree: BlockTree, fields: Fields, task: Task, again: Callable[[Task], Partition], request: Request
) -> Partition:
    if tree.serves(request):
        return tree.cut(fields, request, spooled=False).whole()
    return again(replace(task, request=request))


def _check_room(fields: Fields, plan: Plan, reason: str) -> None:
    needed = math.prod(fields.shape) * (4 * len(fields.example.values) + SEGMENTATION_BYTES)
    if grid.is_large(fields.shape) and needed > plan.limit:
        sizes = f"{readable_size(needed)}, against {readable_size(plan.limit)} left for data"
        raise NotInTilesError(f"{reason} needs the features of all pixels at once ({sizes})")
