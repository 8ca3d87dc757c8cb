"""A camera under a light: responses as the integral of reflectance x illuminant x sensitivity."""

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.core.arrays import Array
from terrazzo.core.blas import serial_blas
from terrazzo.core.errors import InputError, shortened
from terrazzo.spectra.catalogue import SRGB, CurveSource, illuminant_from, sensitivities_from
from terrazzo.spectra.curves import checked_wavelengths, covered, interpolation_matrix, span_of

_MOST_UNSEEN = 0.02  # of a channel's weight
_MOST_STEPS = 20_000


class Camera:
    """Any number of channels, each balanced so that a perfect white gives 1.

    Args:
        sensitivities: "nikon" (a D5100, measured by NPL), "sigma" (an SD Merrill), "srgb" (the CIE 1931
            observer with sRGB's primaries), a CSV or rawtoaces JSON file, or `Curves`.
        illuminant: a CIE name, a file or `Curves`.

    Attributes:
        is_srgb: whether its pictures hold sRGB's encoded values. All others are linear in light.
    """

    @serial_blas()
    def __init__(self, sensitivities: CurveSource = "nikon", illuminant: CurveSource = "D65") -> None:
        self.sensitivities = sensitivities_from(sensitivities)
        self.illuminant = illuminant_from(illuminant)
        self.is_srgb = isinstance(sensitivities, str) and sensitivities.casefold() == SRGB
        known = self.sensitivities.wavelengths
        first, last = known[[0, -1]]
        step = np.ceil((last - first) / _MOST_STEPS)
        # Whole nanometres catch the lines of a fluorescent lamp, which a cube's own grid would miss.
        self._grid = np.union1d(np.arange(np.ceil(first), last, step), known)
        sensitivity = self.sensitivities.values @ interpolation_matrix(known, self._grid).T
        self._check_coverage(sensitivity, self.illuminant.wavelengths, "the illuminant")
        light = np.interp(self._grid, self.illuminant.wavelengths, self.illuminant.values[0])
        weights = sensitivity * light * np.gradient(self._grid)
        white = weights.sum(axis=1, keepdims=True)
        if (white <= 0).any():
            name = shortened(self.sensitivities.names[white.argmin()])
            raise InputError(f"channel {name} gets no light; check its sensitivity and the illuminant")
        self._weights: Array = weights / white

    @property
    def n_channels(self) -> int:
        return len(self.sensitivities)

    @serial_blas()
    def matrix(self, wavelengths: ArrayLike) -> Array:
        """(channels, bands) weights that turn reflectances at these wavelengths into linear responses."""
        bands = checked_wavelengths(wavelengths)
        self._check_coverage(self._weights, bands, "the spectra")
        matrix: Array = self._weights @ interpolation_matrix(bands, self._grid)
        return matrix

    def _check_coverage(self, weights: Array, wavelengths: Array, subject: str) -> None:
        unseen = abs(weights) @ ~covered(wavelengths, self._grid)
        share = unseen / np.maximum(abs(weights).sum(axis=1), np.finfo(float).tiny)
        if share.max() > _MOST_UNSEEN:
            name = shortened(self.sensitivities.names[share.argmax()])
            raise InputError(
                f"the {len(wavelengths)} wavelengths of {subject} ({span_of(wavelengths)}) miss "
                f"{share.max():.0%} of the camera's channel {name}; "
                "give data that covers its range without gaps, or another camera"
            )

    def __repr__(self) -> str:
        return f"<Camera, {self.n_channels} channel(s), {span_of(self._grid)}>"


def as_camera(camera: Camera | CurveSource) -> Camera:
    return camera if isinstance(camera, Camera) else Camera(camera)
