"""An image as colours: its bands as they are, depth as a lit relief, and flow on a colour wheel."""

from collections.abc import Sequence

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.flow import BAND_NAMES
from terrazzo.core.image import Image
from terrazzo.core.sample import sample_places
from terrazzo.features.base import Feature
from terrazzo.features.depth.feature import Range
from terrazzo.features.depth.slopes import Slopes
from terrazzo.features.motion.input import FlowFeature
from terrazzo.features.quantised import Quantised
from terrazzo.report.display import SAMPLE_SIZE, shown_bands, to_rgb
from terrazzo.report.views import View, lay_out

_LOW_TO_HIGH = np.array([(250, 190, 150), (215, 100, 100), (140, 75, 160), (60, 100, 190), (60, 175, 190)])
_FEW_BANDS = 8  # up to which whole pixels are picked faster than three bands
_LIGHT_SIGMA = 2.0  # pixels; at less, a sensor's noise would hide the relief


def appearance(image: Image, views: Sequence[View], feature: Feature | None = None) -> Array:
    """The views as RGB uint8, black where there is no data. `feature` tells depth and flow from bands."""
    meaning = feature.feature if isinstance(feature, Quantised) else feature

    def planes(bands: Sequence[int]) -> Array:
        if image.n_channels <= _FEW_BANDS and image.cube.flags.c_contiguous:
            pixels = lay_out(image.cube, views)
            return pixels if list(bands) == list(range(image.n_channels)) else pixels[..., bands]
        return np.moveaxis(np.array([lay_out(image.cube[..., band], views) for band in bands]), 0, -1)

    if isinstance(meaning, Range | Slopes | FlowFeature):
        image = meaning.prepare(image)  # it knows which values stand for "not measured"
    valid = lay_out(image.mask, views)
    if valid.any() and isinstance(meaning, Range | Slopes):
        return _relief(planes([image.n_channels - 1]), valid)
    if valid.any() and (isinstance(meaning, FlowFeature) or image.band_names == BAND_NAMES):
        return _wheel(planes([0, 1]), valid)
    bands, sample = shown_bands(image), None
    # One range for all slices, or an empty one's noise would fill it.
    if len(image.shape) == 3 and valid.any():
        places = np.unravel_index(sample_places(image.mask, SAMPLE_SIZE), image.shape)
        sample = np.stack([image.cube[..., band][places] for band in bands], axis=1).astype(float)
    return to_rgb(planes(bands), valid, image.is_colour, sample)


def _relief(depth: Array, valid: Mask) -> Array:
    """Warm where depth is small and cool where it is large, lit from the top left."""
    from scipy.ndimage import gaussian_filter

    place = to_rgb(depth, valid, False)[..., 0] / 255
    stops = np.linspace(0, 1, len(_LOW_TO_HIGH))
    colours = np.stack([np.interp(place, stops, channel) for channel in _LOW_TO_HIGH.T], axis=-1)
    weights = np.maximum(gaussian_filter(valid.astype(float), _LIGHT_SIGMA), 1e-9)
    smooth = gaussian_filter(np.where(valid, depth[..., 0], 0).astype(float), _LIGHT_SIGMA) / weights
    slope = sum(np.diff(smooth, axis=axis, append=smooth.take([-1], axis)) for axis in (0, 1))
    usual = float(np.quantile(np.abs(slope)[valid], 0.75)) or 1.0
    light = valid * (0.8 - 0.2 * np.tanh(slope / usual))
    return np.array(np.rint(colours * light[..., None]), np.uint8)


def _wheel(flow: Array, valid: Mask) -> Array:
    """Direction as hue, from red for rightwards through yellow-green for downwards; white is at rest."""
    u, v = np.moveaxis(np.where(valid[..., None], flow, 0).astype(float), -1, 0)
    speed = np.hypot(u, v)
    strength = np.minimum(speed / (np.quantile(speed[valid], 0.99) or speed.max() or 1), 1)
    sixths = (np.arctan2(v, u)[..., None] * 3 / np.pi + [5, 3, 1]) % 6
    absent = np.clip(np.minimum(sixths, 4 - sixths), 0, 1)
    colours: Array = np.rint(255 * (1 - strength[..., None] * absent) * valid[..., None]).astype(np.uint8)
    return colours
