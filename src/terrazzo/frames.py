"""Optic flow from two frames."""

from typing import Any

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.extras import require
from terrazzo.core.flow import BAND_NAMES
from terrazzo.core.image import Image
from terrazzo.features.plain import grey_weights
from terrazzo.io.reading import as_image

_PRESETS = ("ultrafast", "fast", "medium")
_SMALLEST = 64  # pixels; DIS needs room for its pyramid, so smaller frames are padded


def optical_flow(first: Any, second: Any, *, preset: str = "medium") -> Image:
    """How far each pixel of `first` has moved in `second`, by OpenCV's DIS. Needs the `flow` extra.

    Args:
        first, second: Images, arrays or paths, of one size.
        preset: "ultrafast", "fast" or "medium"; later ones are slower and finer.

    Returns:
        An Image of two float32 bands, in pixels to the right and down, which `segment` reads as flow.
    """
    if preset not in _PRESETS:
        raise InputError(f"preset={preset!r} is not known; use {', '.join(_PRESETS)}")
    before, after = as_image(first), as_image(second)
    if len(before.shape) != 2 or len(after.shape) != 2:
        raise InputError("flow is computed between flat frames, not volumes; give one slice of each")
    if before.shape != after.shape:
        sizes = " and ".join(f"{image.shape[1]} x {image.shape[0]}" for image in (before, after))
        raise InputError(
            f"the frames differ in size, {sizes}; give two frames of one video, or crop them alike"
        )
    cv2 = require("cv2", "flow")
    margins = [(0, max(0, _SMALLEST - length)) for length in before.shape]
    frames = [np.pad(frame, margins, "edge") for frame in _as_bytes(before, after)]
    estimator = cv2.DISOpticalFlow_create(getattr(cv2, f"DISOPTICAL_FLOW_PRESET_{preset.upper()}"))
    return Image(
        estimator.calc(*frames, None)[: before.shape[0], : before.shape[1]],
        before.mask,
        channel_axis=-1,
        band_names=BAND_NAMES,
        georeference=before.georeference,
        spacing=before.spacing,
        files=(*before.files, *after.files),
        notes=(*before.notes, *after.notes),
    )


def _as_bytes(*frames: Image) -> list[Array]:
    """Brightness from 0 to 255, on one scale for all frames, and mid-grey where there is no data."""
    greys = [np.where(frame.mask, frame.cube @ grey_weights(frame.n_channels), np.nan) for frame in frames]
    if any(frame.data.dtype != np.uint8 for frame in frames) and any(frame.mask.any() for frame in frames):
        known = np.concatenate([grey[frame.mask] for grey, frame in zip(greys, frames, strict=True)])
        low, high = np.quantile(known, [0.001, 0.999])
        greys = [(grey - low) * (255 / (high - low or 1)) for grey in greys]
    return [np.rint(np.nan_to_num(grey, nan=128).clip(0, 255)).astype(np.uint8) for grey in greys]
