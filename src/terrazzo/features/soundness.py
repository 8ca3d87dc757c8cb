"""Whether an encoder that came from a file can be run: kernels index its arrays without checking."""

import numpy as np

from terrazzo.features.affine import Affine
from terrazzo.features.bands import ShapeAndBrightness
from terrazzo.features.base import Encoder
from terrazzo.features.chromaticity import ChromaticPlane
from terrazzo.features.colour import Lab
from terrazzo.features.depth.feature import Planes
from terrazzo.features.motion.feature import Motions
from terrazzo.features.quantised import Filtered
from terrazzo.features.spaces import InSpace


def is_sound(encoder: Encoder, n_bands: int) -> bool:
    """Whether its arrays suit each other, and an image of so many bands."""
    match encoder:
        case Lab() | InSpace() | ChromaticPlane():
            return n_bands == 3 and encoder.white > encoder.black
        case Affine(offset, weights, unit, periods):
            fits = offset.shape == weights.shape[1:] == (n_bands,) and unit > 0
            return fits and periods.shape == (len(weights) or n_bands,) and bool((periods >= 0).all())
        case ShapeAndBrightness(black, gains, weights, _, centre, places, _):
            fits = black.shape == gains.shape == weights.shape[1:] == (n_bands,) and weights.size > 0
            return (
                fits and centre.shape == places.shape and np.array_equal(np.sort(places), range(len(weights)))
            )
        case Filtered():
            return is_sound(encoder.inner, n_bands)
        case Planes():
            return n_bands in (1, 3)
        case Motions():
            return n_bands == 2
    return True  # the others use only NumPy, which checks for itself
