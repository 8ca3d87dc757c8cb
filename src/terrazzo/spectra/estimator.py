"""Reflectance from a camera's responses."""

import dataclasses
import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.core.arrays import Array
from terrazzo.core.blas import serial_blas
from terrazzo.core.errors import InputError
from terrazzo.core.options import check_count, check_positive
from terrazzo.spectra.camera import Camera, as_camera
from terrazzo.spectra.catalogue import SRGB, CurveSource, reflectances_from
from terrazzo.spectra.curves import VISIBLE, checked_wavelengths
from terrazzo.spectra.regression import METHODS, Regression, fit_regression, representatives


@dataclass(frozen=True, eq=False)
class Estimator(Regression):
    """What `fit_estimator` learned. `predict` takes linear (n, channels) responses, with white at 1.

    Attributes:
        wavelengths: of the estimates, in nanometres.
        is_srgb: whether images hold sRGB's encoded values, which are decoded first.
    """

    wavelengths: Array
    n_channels: int
    is_srgb: bool

    def check_channels(self, count: int) -> None:
        if count != self.n_channels:
            raise InputError(
                f"the image has {count} channel(s) but the camera of the estimator has {self.n_channels}; "
                "choose the matching bands, or give the camera that took the image"
            )


@serial_blas()
def fit_estimator(
    method: str = "pseudo-inverse",
    *,
    camera: Camera | CurveSource | None = None,
    training: CurveSource | None = None,
    responses: ArrayLike | None = None,
    wavelengths: ArrayLike | None = None,
    n_training: int | None = None,
    components: int | None = None,
    noise: float = 0.0,
) -> Estimator:
    """Learn to estimate reflectances.

    Args:
        method: "pseudo-inverse", "root-polynomial", "kernel" or "local".
        camera: whose responses to the training set are simulated; by default sRGB, for ordinary photos.
        training: reflectances from 0 to 1, as a file or `Curves`; by default 289 from colour-science.
        responses: in place of a camera, measured linear responses to the training set, (samples, channels).
        wavelengths: of the estimates; by default 400 to 700 nm in steps of 10.
        n_training: use only so many representative samples.
        components: confine the estimates to so many principal components of the training set.
        noise: the standard deviation, as a share of white, of noise added to the training responses.
    """
    if method not in METHODS:
        raise InputError(f"the estimator {method!r} is not known; use {', '.join(METHODS)}")
    check_count("n_training", n_training)
    check_count("components", components)
    check_positive("noise", noise or None)
    grid = VISIBLE.copy() if wavelengths is None else checked_wavelengths(wavelengths)
    reflectances = reflectances_from(training)
    if responses is None:
        device = as_camera(SRGB if camera is None else camera)
        seen, is_srgb = reflectances.values @ device.matrix(reflectances.wavelengths).T, device.is_srgb
    elif camera is None and training is not None:
        seen, is_srgb = _checked_responses(responses, len(reflectances)), False
    else:
        raise InputError("measured responses need the training reflectances they belong to, and no camera")
    if noise:
        seen = seen + np.random.default_rng(0).normal(0, noise, seen.shape)
    spectra = reflectances.at(grid)
    if min(len(seen), n_training or len(seen)) < seen.shape[1] or not seen.any():
        raise InputError(f"{seen.shape[1]} channels need at least as many training samples; give more")
    if components:
        basis = np.linalg.svd(spectra, full_matrices=False)[2][:components]
        spectra = spectra @ basis.T @ basis
    kept = representatives(seen, spectra, n_training) if n_training else slice(None)
    fitted = dataclasses.asdict(fit_regression(method, seen[kept], spectra[kept]))
    return Estimator(**fitted, wavelengths=grid, n_channels=seen.shape[1], is_srgb=is_srgb)


@functools.cache
def photo_estimator() -> Estimator:
    """The default: pseudo-inverse, for sRGB under D65."""
    return fit_estimator()


def _checked_responses(responses: ArrayLike, n_samples: int) -> Array:
    seen = np.array(responses, np.float64)
    if seen.ndim != 2 or len(seen) != n_samples or not np.isfinite(seen).all():
        raise InputError(
            f"the responses have shape {seen.shape}; give a row of finite numbers for each of the "
            f"{n_samples} training reflectances"
        )
    return seen
