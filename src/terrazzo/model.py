"""What is learned once from some images, so that a class has the same number in all."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.clustering.classifier import Classifier
from terrazzo.clustering.points import planes_of
from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError, ReadError, shortened
from terrazzo.core.field import Field
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.core.relabelling import relabel
from terrazzo.features.base import Encoder, Feature
from terrazzo.features.colour import usual_white
from terrazzo.io.model_file import read_model, write_model
from terrazzo.io.reading.axes import MOST_BANDS
from terrazzo.methods.base import Method, Outcome, Request
from terrazzo.methods.counts import conform
from terrazzo.regions.components import connected_components, partition_of

_TRIAL_SIDE = 4
_FARTHEST = 1e15  # of a feature's values, whose squares must fit float32


@dataclass(frozen=True, eq=False)
class Sensor:
    """The kind of image that a model was fitted to."""

    n_channels: int
    is_colour: bool
    is_volume: bool
    dtype: str
    white: float | None
    wavelengths: Array | None

    @classmethod
    def of(cls, image: Image) -> "Sensor":
        white = None
        if image.is_colour and image.mask.any():
            white = (
                255.0 if image.data.dtype == np.uint8 else usual_white(float(image.data[image.mask].max()))
            )
        dtype, is_volume = image.data.dtype.name, len(image.shape) == 3
        return cls(image.n_channels, image.is_colour, is_volume, dtype, white, image.wavelengths)

    def matched(self, image: Image, white: float | None = None) -> Image:
        """The image as this sensor would have given it, or an error if it is of another kind.

        For a part of an image, `white` is that of the whole.
        """
        ours, theirs = self.wavelengths, image.wavelengths
        if self.is_colour and image.n_channels == 1:
            image = grey_as_colour(image)
        elif image.n_channels != self.n_channels:
            raise InputError(
                f"the model is for {self.n_channels} band(s) and this image has {image.n_channels}; "
                "choose the same bands, or fit another model"
            )
        if (len(image.shape) == 3) != self.is_volume:
            raise InputError("a model serves either volumes or flat images; fit another one for this input")
        if ours is not None and theirs is not None and not np.allclose(ours, theirs, rtol=0.02):
            raise InputError("the image's wavelengths are not the model's; resample it, or fit another model")
        if not self.white or image.data.dtype.name == self.dtype:
            return image
        # The same photo at another bit depth.
        white = white or Sensor.of(Image(image.data, image.mask, channel_axis=-1)).white
        data = image.data * (self.white / (white or self.white))
        kept = {"georeference": image.georeference, "spacing": image.spacing, "files": image.files}
        return Image(data, image.mask, channel_axis=-1, **kept)  # type: ignore[arg-type]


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

    @property
    def n_classes(self) -> int:
        return len(self.classifier.priors)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model as JSON."""
        write_model(Path(path), self, _storable_types(), overwrite)

    def apply(self, field: Field) -> Outcome:
        """The method's regions, each given the class that it most resembles."""
        planes = planes_of(field)
        points = planes.reshape(len(planes), -1)
        request = replace(self.request, n_classes=None)
        chosen: dict[str, Any] = {}
        if self.by_pixel:
            classes = self.classifier.label_points(points).reshape(field.mask.shape) * field.mask
            if request.min_size or request.n_regions:
                pieces = conform(partition_of(classes), field, request)
            else:
                return Outcome(Partition.classified(*connected_components(classes)), {})
        else:
            pieces, chosen, layers = self.method.apply(field, request)
            if layers is not None and self.request.n_classes and not (request.n_regions or request.min_size):
                pieces = layers.finest()
            elif layers is None:
                pieces = conform(pieces, field, request)
        classes = self.classifier.label_groups(points, pieces.regions.reshape(-1), pieces.n_regions)
        if self.request.n_classes and not request.n_regions:
            return Outcome(
                Partition.classified(*connected_components(relabel(pieces.regions, classes))), chosen
            )
        return Outcome(Partition.classified(pieces.regions, classes), chosen)

    def __repr__(self) -> str:
        return f"<Model: {self.n_classes} class(es), {self.feature.name} features, {self.method.name}>"


def grey_as_colour(image: Image) -> Image:
    """A black-and-white photo reads as one band, but belongs with the colour ones around it."""
    return Image(
        np.repeat(image.cube, 3, axis=-1),
        image.mask,
        channel_axis=-1,
        georeference=image.georeference,
        spacing=image.spacing,
        files=image.files,
        notes=[*image.notes, "read this grey image as colour, like most of the others"],
    )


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
        if len(planes_of(field)) != words.shape[1] or not (
            field.unit > 0 and abs(field.values).max() <= _FARTHEST
        ):
            raise ValueError("the feature does not suit the classes")


def _storable_types() -> dict[str, type]:
    """The classes a model file may name: terrazzo's own, and no others."""
    import terrazzo.features.choice
    import terrazzo.methods.choice  # noqa: F401 - they define the features and methods

    found: list[type] = [Model, Sensor, Request, Classifier, Feature, Encoder, Method]
    for kind in found:
        found.extend(kind.__subclasses__())
    return {kind.__name__: kind for kind in found if kind.__module__.startswith("terrazzo.")}
