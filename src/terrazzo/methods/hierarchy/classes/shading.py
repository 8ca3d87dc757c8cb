"""Telling whether a scene is shaded, and so whether its brightness says anything about materials."""

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.methods.hierarchy.classes.areas import FLAT, Areas, Glimpse, pixels_at
from terrazzo.methods.hierarchy.scene import Scene

_DRIFT, _CHANCE_DRIFT = 2.5, 0.04  # a plane shows shading if it drifts so many times more than most do
_REACH = 30.0  # of that drift: the differences between distant regions that shading may explain
TOUCHING_GAIN = 8.0  # light changes slowly, so between regions that touch it explains so many times less


def shading_gains(regions: Labels, areas: Areas, scene: Scene) -> tuple[Array, float]:
    """For each plane 1, or less if it drifts within regions while the others stay put.

    Also give the share of the regions' variance that is left under these gains.
    """
    if len(scene.gains) <= 3:  # only spectra say enough without their brightness
        return np.ones(len(scene.gains)), 1.0
    places, pixels, neighbours = Glimpse.of(scene, 4096)
    means = areas.means[regions.take(places) - 1]
    residuals, beside = pixels - means, pixels_at(scene, neighbours) - means
    # Neighbours fall on the same side of their region's mean only as far as it is not noise that moves them.
    drifts = np.mean(np.sign(residuals.round(2) * beside.round(2)), axis=0)
    shaded = drifts > _DRIFT * max(float(np.median(drifts)), _CHANCE_DRIFT)
    within = np.quantile(abs(residuals), 0.85, axis=0) + 1e-3
    gains = np.where(shaded, np.minimum(1, max(scene.noise, FLAT**0.5) / (_REACH * within)), 1)
    return gains, float(np.sum((gains * within) ** 2) / np.sum(within**2))
