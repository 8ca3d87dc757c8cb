"""From an input and options to a segmentation."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.core import progress
from terrazzo.core.errors import InputError
from terrazzo.core.field import Field
from terrazzo.core.image import ChannelAxis, Image
from terrazzo.core.partition import Partition
from terrazzo.core.threads import use_workers
from terrazzo.features.base import Encoder, Feature
from terrazzo.features.choice import FeatureOption, choose_feature
from terrazzo.features.setting import in_setting
from terrazzo.io.coordinates import origin_of
from terrazzo.io.reading import as_image
from terrazzo.methods.ballot import Cluster
from terrazzo.methods.base import Method, Outcome, Request
from terrazzo.methods.choice import choose_method
from terrazzo.methods.voting import VotingMethod
from terrazzo.model import Model
from terrazzo.regions.components import partition_of
from terrazzo.segmentation import Segmentation
from terrazzo.tiled.engine import Task, on_blocks_in_memory
from terrazzo.tiled.inputs.opening import open_source
from terrazzo.tiled.plan import Plan
from terrazzo.tiled.result import TiledSegmentation


def segment(
    source: Any,
    *,
    method: str | Method | None = None,
    features: FeatureOption = "auto",
    n_classes: int | None = None,
    n_regions: int | None = None,
    scale: float = 1.0,
    min_size: int | None = None,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
    workers: int | None = None,
    seed: int = 0,
    model: Model | None = None,
    tile_size: int | None = None,
    memory: int | str | None = None,
    scheduler: str | None = None,
) -> Segmentation:
    """Split an image into regions and classes.

    Args:
        source: an Image, an array, a masked array, an xarray object or a path. A Dask or Zarr array,
            chunked xarray object or raster too large for `memory` runs in tiles, and gives Dask labels.
        method: "hierarchy", "fsd", "gt", "kmeans", "spectral", "meanshift", or a settings object such as
            `FSD(bin_size=4)`. By default the hierarchy, unless the feature is better served by another.
        features: a feature's name, a settings object, or a function from the image's data to a value or
            vector per pixel. "auto" reads one channel as grey, three as colour and more as bands.
        n_classes, n_regions: exactly so many, where the data has that many.
        scale: larger is coarser.
        min_size: the smallest region, in pixels.
        mask: True where a pixel is valid.
        channel_axis: where the channels are; None for a grey volume.
        workers: threads; by default the cores this process may use. It changes no label.
        seed: chooses the sample that everything global is learned from.
        model: from `fit` or `load_model`. It stands for the options from `method` to `min_size`, and `seed`.
        tile_size: work in tiles, reading at most this many pixels squared at a time. It changes no label.
        memory: what a file's work should fit in, in bytes or as "4GB"; by default 2 GiB, where tiles serve.
        scheduler: the address of a Dask cluster for the tiles; by default the active client, or threads.
    """
    request = Request(n_classes, n_regions, scale, min_size, seed)
    plan, origin = Plan(tile_size, memory, scheduler, workers), origin_of(source, channel_axis)
    if model is not None and not isinstance(model, Model):
        raise InputError(f"model={model!r} is not a model; give the result of fit() or load_model(path)")
    if model is not None and (method is not None or features != "auto" or request != Request()):
        raise InputError(
            "a model fixes the method, features, counts, sizes and seed; give those when fitting"
        )

    def in_tiles() -> Segmentation:
        opened = open_source(source, mask, channel_axis)
        task = Task.of(opened.first, method, features, request, model)
        return TiledSegmentation(opened, plan, task, origin)

    if (tiled := plan.attempt(source, {"channel_axis": channel_axis}, in_tiles)) is not None:
        return tiled
    image = as_image(source, mask=mask, channel_axis=channel_axis)
    task = Task.of(image, method, features, request, model)
    with use_workers(workers):
        outcome, encoder = _in_memory(model.sensor.matched(image) if model else image, task)
    parameters = task.parameters(encoder, outcome.chosen)
    return Segmentation(
        task.feature.titled(image), outcome.partition, parameters, task.feature, outcome.layers, origin
    )


def _in_memory(image: Image, task: Task) -> tuple[Outcome, Encoder | None]:
    if found := on_blocks_in_memory(image, task, partial(_partition_of, image)):
        return found
    field, encoder = _encode(image, task.feature, task.request.seed, task.encoder)
    return _nothing_in(image) if field is None else task.on_whole(field), encoder


def _partition_of(image: Image, task: Task) -> Partition:
    return _in_memory(image, task)[0].partition


def _nothing_in(image: Image) -> Outcome:
    return Outcome(partition_of(np.zeros(image.shape, np.int32)), {})


def clusters(
    source: Any,
    *,
    method: str | Method = "fsd",
    features: FeatureOption = "auto",
    scale: float = 1.0,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
    seed: int = 0,
) -> Iterator[Cluster]:
    """The clusters of "fsd" or "gt" from the most salient down, each found only when it is asked for.

    The options are as for `segment`. Stop when you have what you need; the rest is never computed.
    """
    request = Request(scale=scale, seed=seed)
    image = as_image(source, mask=mask, channel_axis=channel_axis)
    feature = choose_feature(features, image).at_scale(scale)
    grouping = choose_method(method)
    if not isinstance(grouping, VotingMethod):
        raise InputError(f"{grouping.name} finds its classes all at once; use method='fsd' or 'gt'")
    field, _ = _encode(image, feature, request.seed)
    return iter(()) if field is None else grouping.salient_clusters(field, request)


def _encode(
    image: Image, feature: Feature, seed: int, encoder: Encoder | None = None
) -> tuple[Field | None, Encoder | None]:
    progress.report("features")
    prepared = feature.prepare(image)
    if not prepared.mask.any():
        return None, encoder
    encoder = encoder or feature.fit_to(prepared, seed)
    field = encoder.encode(prepared)
    return in_setting(field, image) if field.mask.any() else None, encoder
