"""From an input and options to a result: in tiles, or on the same blocks in memory."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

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
from terrazzo.tiled.dispatch import depends_on_grid, is_large, on_blocks, why_whole
from terrazzo.tiled.fields import Fields
from terrazzo.tiled.hierarchy import BlockTree, LayersInMemory
from terrazzo.tiled.labels import BlockPartition
from terrazzo.tiled.plan import Plan
from terrazzo.tiled.runner import Runner
from terrazzo.tiled.source import NotInTilesError, Source, source_of


@dataclass(frozen=True, eq=False)
class TiledRun:
    """A job that is ready to run."""

    source: Source
    plan: Plan
    feature: Feature
    method: Method
    request: Request

    @classmethod
    def of(
        cls, source: Source, plan: Plan, method: Any, features: FeatureOption, request: Request
    ) -> "TiledRun":
        feature = choose_feature(features, source.first).at_scale(request.scale)
        if not feature.is_local:
            raise NotInTilesError(f"the {feature.name} feature looks at the whole image")
        return cls(plan.fitted(source), plan, feature, choose_method(method, feature), request)

    def run(self) -> "Found":
        with self.plan.running() as runner:
            fields = Fields.fit(self.source, self.feature, self.request.seed, runner)
            if fields is None:
                return Found(BlockPartition.empty(self.source.shape), self._parameters({}, None), 0)
            encoder = fields.encoding.encoder
            reason = why_whole(self.source.header, self.method, self.request)
            if reason is None and (outcome := on_blocks(fields, self.method, self.request, spooled=True)):
                return Found(
                    outcome.partition, self._parameters(outcome.chosen, encoder), fields.n_valid, outcome.tree
                )
            self._check_room(fields, reason or "so many regions")
            partition, chosen, layers = conformed(self.method, fields.whole(), self.request)
            return Found(
                BlockPartition.of(partition), self._parameters(chosen, encoder), fields.n_valid, None, layers
            )

    def _parameters(self, chosen: dict[str, Any], encoder: Encoder | None) -> dict[str, Any]:
        return parameters_of(self.method, self.feature, encoder, self.request, chosen, from_model=False)

    def _check_room(self, fields: Fields, reason: str) -> None:
        needed = math.prod(fields.shape) * (4 * len(fields.example.values) + SEGMENTATION_BYTES)
        if is_large(fields.shape) and needed > self.plan.limit:
            sizes = f"{readable_size(needed)}, against {readable_size(self.plan.limit)} left for data"
            raise NotInTilesError(f"{reason} needs the features of all pixels at once ({sizes})")


class Found(NamedTuple):
    partition: BlockPartition
    parameters: dict[str, Any]
    n_valid: int
    tree: BlockTree | None = None
    layers: Layers | None = None  # where the features were held whole


def on_blocks_in_memory(
    image: Image, feature: Feature, method: Method, request: Request, again: Callable[[Request], Partition]
) -> tuple[Outcome, Encoder] | None:
    """What tiles would give, without Dask. None if they give the same as working on the whole image."""
    if not (is_large(image.shape) and feature.is_local and depends_on_grid(method, request)):
        return None
    if why_whole(image, method, request):
        return None
    fields = Fields.fit(source_of(image), feature, request.seed, Runner(worker_count()))
    if fields is None or (outcome := on_blocks(fields, method, request, spooled=False)) is None:
        return None
    layers = LayersInMemory.of(outcome.tree, again) if outcome.tree else None
    return Outcome(outcome.partition.whole(), outcome.chosen, layers), fields.encoding.encoder
