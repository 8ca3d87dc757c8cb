"""From an input and options to a segmentation."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.core import progress
from terrazzo.core.errors import InputError
from terrazzo.core.field import Field
from terrazzo.core.image import ChannelAxis, Image
from terrazzo.core.options import check_count
from terrazzo.core.sample import draw_sample
from terrazzo.core.threads import use_workers
from terrazzo.features.base import Feature
from terrazzo.features.choice import FeatureOption, choose_feature
from terrazzo.io.reading import as_image
from terrazzo.methods.base import Method, Outcome, Request
from terrazzo.methods.choice import choose_method
from terrazzo.methods.voting import Cluster, VotingMethod
from terrazzo.regions.components import partition_of
from terrazzo.segmentation import Segmentation


def segment(
    source: Any,
    *,
    method: str | Method = "fsd",
    features: FeatureOption = "auto",
    n_classes: int | None = None,
    n_regions: int | None = None,
    scale: float = 1.0,
    min_size: int | None = None,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
    workers: int | None = None,
    seed: int = 0,
) -> Segmentation:
    request = Request(n_classes, n_regions, scale, min_size, seed)
    grouping = choose_method(method)
    check_count("workers", workers)
    image = as_image(source, mask=mask, channel_axis=channel_axis)
    feature = choose_feature(features, image)
    with use_workers(workers):
        field = _encode(image, feature, seed)
        if field is None:
            outcome = Outcome(partition_of(np.zeros(image.shape, np.int32)), {})
        else:
            outcome = grouping.apply(field, request)
    parameters = {
        "method": grouping.name,
        "features": feature.name,
        **dataclasses.asdict(request),
        **outcome.chosen,
    }
    return Segmentation(image, outcome.partition, parameters)


def _encode(image: Image, feature: Feature, seed: int) -> Field | None:
    progress.report("features")
    prepared = feature.prepare(image)
    if not prepared.mask.any():
        return None
    field = feature.fit(draw_sample(prepared.cube, prepared.mask, feature.sample_size, seed)).encode(prepared)
    return dataclasses.replace(
        field, is_view=image.is_colour and image.georeference is None and len(image.shape) == 2
    )
