"""Measured and estimated spectra as features: SP, NSP, ESP and NESP of Song, Valero and Nieves (2014).

Each is held as coordinates along principal axes, which keep the distances between spectra.
"""

import dataclasses
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from terrazzo.colour.spaces import LINEAR_RGB
from terrazzo.core.arrays import Array
from terrazzo.core.blas import serial_blas
from terrazzo.core.errors import InputError
from terrazzo.core.field import FARTHEST, FULL_RANGE, Field
from terrazzo.core.image import Image
from terrazzo.core.options import check_count
from terrazzo.core.sample import Sample
from terrazzo.features.base import Encoder, Feature, encode_pixels
from terrazzo.features.colour import black_and_white
from terrazzo.features.spaces import in_true_colour
from terrazzo.spectra.estimator import Estimator, photo_estimator
from terrazzo.spectra.regression import Regression

_KEPT_VARIANCE = 0.999
_USUAL_RESPONSE = 0.3  # of white
_FEWEST_AXES = 8  # spare ones keep apart what is too rare to be in the sample
_LEAST_SPAN = 0.25  # of a spectrum's length; stretching less would make rounding look like structure
_GRAIN = 1024  # steps per unit of the field. Equal pixels must stay equal, however a matrix product is cut up


@dataclass(frozen=True)
class SP(Feature):
    """The spectrum of each pixel.

    Args:
        components: how many principal components to keep; by default those with 99.9% of the variance,
            and at least eight.
    """

    name = "sp"
    unit_length: ClassVar[bool] = False
    components: int | None = None

    def __post_init__(self) -> None:
        check_count("components", self.components)

    def prepare(self, image: Image) -> Image:
        if image.n_channels == 1:
            raise InputError(f"features={self.name!r} needs several bands; use features='grey' for one")
        return image

    @serial_blas()
    def fit(self, sample: Sample) -> Encoder:
        return self._with_axes(Coordinates(self.unit_length, np.empty(0), np.empty(0), 1.0), sample)

    def _with_axes(self, encoder: "Coordinates", sample: Sample) -> Encoder:
        vectors = encoder.vectors(sample.pixels.copy())
        offset = vectors.mean(axis=0)
        centred = (vectors - offset) / (abs(vectors).max() or 1.0)
        variances, axes = np.linalg.eigh(centred.T @ centred)
        variances, axes = variances[::-1], axes.T[::-1]
        needed = np.count_nonzero(np.cumsum(variances) < _KEPT_VARIANCE * variances.sum()) + 1
        axes = axes[: self.components or max(int(needed), _FEWEST_AXES)]
        axes = axes * np.sign(np.take_along_axis(axes, abs(axes).argmax(axis=1)[:, None], axis=1))
        span = float(Sample((vectors - offset) @ axes.T, sample.runs).spread.max())
        least = _LEAST_SPAN if self.unit_length else 1e-6 * float(abs(vectors).max())
        return dataclasses.replace(
            encoder, offset=offset, axes=axes, unit=max(span, least) / FULL_RANGE or 1.0
        )


@dataclass(frozen=True)
class NSP(SP):
    """The spectrum at unit length, which shading does not change. Black counts as a flat spectrum."""

    name = "nsp"
    unit_length = True


@dataclass(frozen=True)
class ESP(SP):
    """The spectrum estimated from a camera's responses.

    Args:
        estimator: from `fit_estimator`; by default the pseudo-inverse for an sRGB photo.
        linear: as for `ColourSpace`. It matters only where the estimator is for sRGB.
    """

    name = "esp"
    estimator: Estimator | None = dataclasses.field(default=None, kw_only=True)
    linear: bool = dataclasses.field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.estimator, Estimator | None):
            raise InputError(f"estimator={self.estimator!r} must be what fit_estimator returns")

    def prepare(self, image: Image) -> Image:
        estimator = self.estimator or photo_estimator()
        image = in_true_colour(image) if self.linear and estimator.is_srgb else image
        estimator.check_channels(image.n_channels)
        return image

    @serial_blas()
    def fit(self, sample: Sample) -> Encoder:
        estimator = self.estimator or photo_estimator()
        is_srgb = estimator.is_srgb and not self.linear
        black, white = black_and_white(sample)
        # Estimates lie in the span of the weights' rows: three dimensions for the pseudo-inverse of a photo.
        left, singular, _ = np.linalg.svd(estimator.weights, full_matrices=False)
        encoder = EstimatedCoordinates(
            self.unit_length,
            np.empty(0),
            np.empty(0),
            1.0,
            black=black if is_srgb else 0.0,
            white=white if is_srgb or white > 0 else 1.0,
            is_srgb=is_srgb,
            method=estimator.method,
            width=estimator.width,
            anchors=estimator.anchors,
            weights=left * singular,
        )
        return self._with_axes(encoder, sample)


@dataclass(frozen=True)
class NESP(ESP):
    """The estimated spectrum at unit length. Black counts as grey."""

    name = "nesp"
    unit_length = True


@dataclass(frozen=True, eq=False)
class Coordinates(Encoder):
    """`axes @ (vector - offset) / unit`, where a pixel's vector is its spectrum."""

    unit_length: bool
    offset: Array
    axes: Array
    unit: float

    def spectra(self, pixels: Array) -> Array:
        return pixels

    def vectors(self, pixels: Array) -> Array:
        """Of float64 (n, bands) pixels, which are overwritten."""
        spectra = self.spectra(pixels)
        if self.unit_length:
            spectra /= _lengths(spectra)[:, None]
        return spectra

    @serial_blas()
    def encode(self, image: Image) -> Field:
        weights = self.axes * (_GRAIN / self.unit)
        origin, limit = weights @ self.offset, FARTHEST * _GRAIN

        def convert(pixels: Array, planes: Array, first: int) -> None:
            with np.errstate(all="ignore"):  # anything may lie under the mask
                steps = weights @ self.vectors(pixels).T
                steps -= origin[:, None]
                np.rint(steps.clip(-limit, limit, out=steps), out=steps)
                np.multiply(steps, 1 / _GRAIN, out=planes[:, first : first + len(pixels)])

        values = encode_pixels(image, len(self.axes), convert)
        return Field(
            values, image.mask, self.axes @ self.offset, self.unit, np.zeros(len(values)), ranked=True
        )


@dataclass(frozen=True, eq=False)
class EstimatedCoordinates(Coordinates):
    """The same, where a regression gives the spectrum in an orthonormal basis."""

    black: float
    white: float
    is_srgb: bool
    method: str
    anchors: Array
    width: float
    weights: Array

    def spectra(self, pixels: Array) -> Array:
        responses = linear_responses(pixels, self.black, self.white, self.is_srgb)
        if self.unit_length:
            # One exposure for all, since the kernel's estimate of a shape would otherwise depend on shading.
            exposures = _lengths(responses) / (_USUAL_RESPONSE * responses.shape[1] ** 0.5)
            responses /= exposures[:, None]
        return Regression(self.method, self.anchors, self.width, self.weights).predict(responses)


def _lengths(vectors: Array) -> Array:
    """The length of each row, after black ones have been made flat in place."""
    lengths: Array = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    black = lengths == 0
    vectors[black], lengths[black] = 1, vectors.shape[1] ** 0.5
    return lengths


def linear_responses(pixels: Array, black: float, white: float, is_srgb: bool) -> Array:
    """Float64 (n, channels) values as linear light, with white at 1."""
    if not is_srgb:
        return pixels / white
    planes = np.empty((3, len(pixels)), np.float32)
    LINEAR_RGB.convert(pixels, black, white, False, planes, 0)
    return planes.astype(np.float64).T
