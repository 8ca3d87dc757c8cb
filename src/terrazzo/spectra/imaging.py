"""Whole images through a camera, pixel by pixel."""

from collections.abc import Callable

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.blas import serial_blas
from terrazzo.core.errors import InputError
from terrazzo.core.image import Image
from terrazzo.core.threads import map_spans
from terrazzo.spectra.camera import Camera


@serial_blas()
def map_pixels(image: Image, channels: int, convert: Callable[[Array], Array]) -> Array:
    """Float32 (*shape, channels) from `convert` of float64 (n, bands) pieces; NaN where there is no data."""
    result = np.empty((*image.shape, channels), np.float32)

    def convert_rows(start: int, stop: int) -> None:
        pixels, missing = np.array(image.cube[start:stop], np.float64, order="C"), ~image.mask[start:stop]
        pixels[missing] = 0
        rows = result[start:stop]
        rows[...] = convert(pixels.reshape(-1, image.n_channels)).reshape(rows.shape)
        rows[missing] = np.nan

    map_spans(convert_rows, len(result), image.mask[0].size * max(image.n_channels, channels) // 4 + 1)
    return result


def responses_to(cube: Image, camera: Camera, white_level: float = 1.0) -> Array:
    """The camera's linear responses, where `white_level` in the cube is a perfect white."""
    if cube.wavelengths is None:
        raise InputError(
            f"the {cube.n_channels} band(s) have no wavelengths; give them, as with --wavelengths 400:700:10"
        )
    matrix = camera.matrix(cube.wavelengths).T / white_level
    return map_pixels(cube, camera.n_channels, lambda spectra: spectra @ matrix)
