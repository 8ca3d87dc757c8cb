"""What is learned once from some images, so that a class has the same number in all."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from terrazzo.clustering.classifier import Classifier
from terrazzo.clustering.points import points_of
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.errors import ReadError, shortened
from terrazzo.core.field import Field
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.core.relabelling import relabel
from terrazzo.features.base import Encoder, Feature
from terrazzo.io.model_file import read_model, write_model
from terrazzo.io.reading.axes import MOST_BANDS
from terrazzo.methods.base import Method, Outcome, Request
from terrazzo.methods.counts import conform
from terrazzo.methods.hierarchy.classes.recognition import Exposure, outlined
from terrazzo.regions.components import connected_components, partition_of
from terrazzo.sensor import Sensor

_TRIAL_SIDE = 4
_FARTHEST = 1e15  # of a feature's values, whose squares must fit float32


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Features and classes fitted by `terrazzo.fit`. Apply it with `terrazzo.segment(image, model=model)`."""

    sensor: Sensor
    feature: Feature
    encoder: Encoder
    method: Method
    request: Request
    classifier: Classifier
    by_pixel: bool = False  # whether each pixel is classified on its own, and not each region
    levels: Array | None = None  # if given, each image's darkest and brightest tone are first moved to these

    @property
    def n_classes(self) -> int:
        return len(self.classifier.priors)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model as JSON."""
        write_model(Path(path), self, _storable_types(), overwrite)

    def apply(self, field: Field) -> Outcome:
        """The method's regions, each given the class that it most resembles."""
        if self.levels is not None and (exposure := Exposure.of(field, self.request)):
            field = exposure.matched(self.levels, field)
        request = replace(self.request, n_classes=None)
        merges = bool(request.min_size or request.n_regions)
        if self.by_pixel and not merges:
            return Outcome(_connected(self.label_pixels(field)), {})
        pieces, chosen, layers = (
            Outcome(partition_of(self.label_pixels(field)), {})
            if self.by_pixel
            else self.method.apply(field, request)
        )
        if layers is None:
            pieces = conform(pieces, field, request)
        elif self.request.n_classes and not merges:
            pieces = layers.finest()
        classes = self.label_regions(field, pieces)
        if self.request.n_classes and not request.n_regions:
            return Outcome(_connected(relabel(pieces.regions, classes)), chosen)
        return Outcome(Partition.classified(pieces.regions, classes), chosen)

    def label_pixels(self, field: Field) -> Labels:
        """The class of each pixel, by its own value and, for the hierarchy, by those around it."""
        classes = self.classifier.label_points(points_of(field)).reshape(field.mask.shape) * field.mask
        if self.method.is_pixelwise:
            return classes
        return outlined(classes, field, self.classifier, self.request.scale)

    def label_regions(self, field: Field, pieces: Partition) -> Labels:
        """The class of each region number."""
        return self.classifier.label_groups(points_of(field), pieces.regions.reshape(-1), pieces.n_regions)

    def __repr__(self) -> str:
        return f"<Model: {self.n_classes} class(es), {self.feature.name} features, {self.method.name}>"


def _connected(classes: Labels) -> Partition:
    """The classes keep their numbers."""
    return Partition.classified(*connected_components(classes))


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote."""
    model = read_model(Path(path), _storable_types())
    if not isinstance(model, Model):
        raise ReadError(f"{path} holds no model; name a model.json")
    try:
        _try_out(model)
    except Exception as error:
        raise ReadError(
            f"the numbers in {path} do not make a model ({shortened(error, 200)}); fit it again"
        ) from error
    return model


def _try_out(model: Model) -> None:
    """Raise unless the parts fit together. A digest shows damage, but anyone can compute another."""
    from terrazzo.features.soundness import is_sound

    sensor, classifier = model.sensor, model.classifier
    words, shares, priors = classifier.words, classifier.shares, classifier.priors
    if not (
        words.ndim == 2 and priors.ndim == 1 and shares.shape == (len(words), len(priors)) and shares.size
    ):
        raise ValueError("the classes' arrays differ in size")
    if shares.min() < 0 or shares.max() > 1 or priors.min() <= 0 or abs(words).max() > _FARTHEST:
        raise ValueError("the classes' numbers are out of range")
    if (levels := model.levels) is not None and not (
        levels.shape == (2,) and -_FARTHEST < levels[0] < levels[1] < _FARTHEST
    ):
        raise ValueError("the levels are out of range")
    if not 0 < sensor.n_channels <= MOST_BANDS or (sensor.is_colour and sensor.n_channels != 3):
        raise ValueError(f"{sensor.n_channels} bands")
    if sensor.wavelengths is not None and sensor.wavelengths.shape != (sensor.n_channels,):
        raise ValueError("the wavelengths do not match the bands")
    shape = (*[_TRIAL_SIDE] * (2 + sensor.is_volume), sensor.n_channels)
    flat = Image(
        np.broadcast_to(np.ones((), sensor.dtype), shape), channel_axis=-1, is_colour=sensor.is_colour
    )
    flat.wavelengths = sensor.wavelengths
    prepared = model.feature.prepare(flat)
    if not is_sound(model.encoder, prepared.n_channels):
        raise ValueError("the feature does not suit the bands")
    with np.errstate(all="ignore"):
        field = model.encoder.encode(prepared)
        is_bounded = abs(field.values).max() <= _FARTHEST and np.isfinite(field.origin / field.unit).all()
        if not (is_bounded and field.unit > 0 and len(points_of(field)) == words.shape[1]):
            raise ValueError("the feature does not suit the classes")


def _storable_types() -> dict[str, type]:
    """The classes a model file may name: terrazzo's own, and no others."""
    import terrazzo.features.choice
    import terrazzo.methods.choice  # noqa: F401 - they define the features and methods

    found: list[type] = [Model, Sensor, Request, Classifier, Feature, Encoder, Method]
    for kind in found:
        found.extend(kind.__subclasses__())
    return {kind.__name__: kind for kind in found if kind.__module__.startswith("terrazzo.")}
