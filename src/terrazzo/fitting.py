"""Fitting one model to many images."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.clustering.classifier import Classifier
from terrazzo.clustering.points import points_of
from terrazzo.core import progress
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.errors import InputError
from terrazzo.core.field import Field
from terrazzo.core.image import ChannelAxis, Image
from terrazzo.core.options import check_count
from terrazzo.core.partition import Partition
from terrazzo.core.relabelling import relabel
from terrazzo.core.sample import Sample
from terrazzo.core.threads import use_workers, worker_count
from terrazzo.features.choice import FeatureOption, choose_feature
from terrazzo.io.reading import as_image
from terrazzo.methods.base import Layers, Method, Request
from terrazzo.methods.choice import choose_method
from terrazzo.methods.counts import conform
from terrazzo.methods.hierarchy.classes.recognition import Exposure, usual_levels
from terrazzo.methods.hierarchy.method import Hierarchy
from terrazzo.model import Model
from terrazzo.sensor import Sensor
from terrazzo.tiled.examples import Example, example_of
from terrazzo.tiled.inputs.opening import open_source
from terrazzo.tiled.inputs.sensors import sensor_of
from terrazzo.tiled.inputs.source import Source, header_of, is_lazy
from terrazzo.tiled.plan import Plan
from terrazzo.tiled.runner import Runner

_MOSAIC_PIXELS = 4_000_000
_LEAST_PIXELS = 64 * 64  # of one image in the mosaic
_MOST_CLASSES = 1024


def fit(
    sources: Sequence[Any],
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
) -> Model:
    """Learn features and classes from some images, to apply to them and to others of their kind.

    `sources` are as for `segment`; each is read twice, and at most one is held at a time. The options
    are those of `segment`. `n_classes` counts the classes of all images together, `n_regions` those of each.
    """
    request = Request(n_classes, n_regions, scale, min_size, seed)
    check_count("workers", workers)
    if isinstance(sources, str | os.PathLike | Image | np.ndarray) or is_lazy(sources):
        sources = [sources]
    if not isinstance(sources, Sequence) or len(sources) == 0:
        raise InputError("there are no images to fit to; give a list of images or paths")

    def opened(source: Any) -> Image | Source:
        tiled = Plan(workers=workers).attempt(
            source, {"channel_axis": channel_axis}, lambda: in_tiles(source)
        )
        return tiled or as_image(source, mask=mask, channel_axis=channel_axis)

    def in_tiles(source: Any) -> Source:
        return (
            source if isinstance(source, Source) else Plan().fitted(open_source(source, mask, channel_axis))
        )

    def examples(stage: str) -> Iterator[Example]:
        for done, source in enumerate(sources):
            progress.report(stage, done / len(sources))
            yield example_of(opened(source), sensor, feature, request.seed)

    with use_workers(workers):
        first = opened(sources[0])
        sensor = Sensor.of(first) if isinstance(first, Image) else sensor_of(first, Runner(worker_count()))
        feature = choose_feature(features, header_of(first)).at_scale(scale)
        grouping = choose_method(method, feature)
        del first
        size = max(256, min(feature.sample_size, 8 * feature.sample_size // len(sources)))
        samples = [sample for example in examples("sampling") if (sample := example.sample(size))]
        if not samples:
            raise InputError("no image has a valid pixel, so there is nothing to fit; check the masks")
        encoder = feature.fit(Sample.joined(samples))
        share = max(_LEAST_PIXELS, _MOSAIC_PIXELS // len(samples))
        fields = [field for example in examples("fitting") if (field := example.thinned(encoder, share))]
        levels = _match_exposures(fields, request) if isinstance(grouping, Hierarchy) else None
        mosaic = _mosaic(fields)
        del fields
        classes, layers = _classes_of(mosaic, grouping, request)
        classifier = Classifier.learn(points_of(mosaic), classes.reshape(-1), request.seed)
        model = Model(sensor, feature, encoder, grouping, request, classifier, grouping.is_pixelwise, levels)
        if layers is not None and n_classes:
            return replace(model, by_pixel=_pixels_do_better(model, mosaic, classes, layers.finest()))
        return model


def _match_exposures(fields: list[Field], request: Request) -> Array | None:
    """If the images were exposed differently, match them in place, and give their new levels."""
    exposures = [Exposure.of(field, request) for field in fields]
    if (levels := usual_levels(exposures)) is not None:
        for index, exposure in enumerate(exposures):
            fields[index] = exposure.matched(levels, fields[index]) if exposure else fields[index]
    return levels


def _classes_of(mosaic: Field, method: Method, request: Request) -> tuple[Labels, Layers | None]:
    request = replace(request, n_regions=None, min_size=None)
    partition, _, layers = method.apply(mosaic, request)
    partition = conform(partition, mosaic, request)
    if not 0 < partition.n_classes <= _MOST_CLASSES:
        raise InputError(
            f"{partition.n_classes:,} classes were found, and a model holds 1 to {_MOST_CLASSES:,}; "
            "give n_classes"
        )
    return partition.classes, layers


def _pixels_do_better(model: Model, mosaic: Field, classes: Labels, leaves: Partition) -> bool:
    """Whether single pixels give the classes clearly better than leaves, as where outlines are blurred."""
    by_pixel, by_leaf = (
        model.label_pixels(mosaic),
        relabel(leaves.regions, model.label_regions(mosaic, leaves)),
    )
    return bool(np.count_nonzero(by_pixel != classes) < 0.8 * np.count_nonzero(by_leaf != classes))


def _mosaic(fields: Sequence[Field]) -> Field:
    """The fields one below another, with masked gaps between them."""
    if len(fields) == 1:
        return replace(fields[0], is_mosaic=True)
    axes = fields[0].mask.ndim
    widths = np.max([field.mask.shape for field in fields], axis=0)[1:]

    def stacked(arrays: Sequence[Array]) -> Array:
        padded = []
        for array in arrays:
            margins = [0] * (array.ndim - axes) + [2, *(widths - array.shape[1 - axes :])]
            padded.append(np.pad(array, [(0, margin) for margin in margins]))
        return np.concatenate(padded, axis=-axes)

    mask = stacked([field.mask for field in fields])
    uncertain = None if fields[0].uncertain is None else mask & ~stacked([field.voters for field in fields])
    values = stacked([field.values for field in fields])
    return replace(fields[0], values=values, mask=mask, uncertain=uncertain, is_view=False, is_mosaic=True)
