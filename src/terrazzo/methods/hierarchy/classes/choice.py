"""Classes are sets of whole areas or ranges of values, whichever describes the image more briefly."""

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.methods.hierarchy.classes.areas import FLAT, Glimpse, class_means, pixels_at
from terrazzo.methods.hierarchy.classes.tones import Tones
from terrazzo.methods.hierarchy.scene import Scene

_SPECKLE_COST = 3.0  # nats for each pixel whose next neighbour is in another class
_VIEW_SPECKLE_COST = 20.0  # a photo's grain is never what its classes are wanted for
_TEXTURE_WEIGHT = 1.5
# Tissues interleave as finely as a texture's tones, and a volume's textures are seen in its slices alone.
_VOLUME_SPECKLE_COST = 1.6


def tones_fit_better(
    tones: Tones,
    leaves: Labels,
    classes: Labels,
    scene: Scene,
    glimpse: Glimpse,
    textures: Array,
    scale: float,
) -> bool:
    """Than the leaves' `classes`. `textures` has the histogram around each glimpsed pixel."""
    own_areas, next_areas = (classes[leaves.take(places)] for places in (glimpse.places, glimpse.neighbours))
    own_tones, next_tones = tones.label(glimpse.pixels.T), tones.label(pixels_at(scene, glimpse.neighbours).T)
    more_classes = np.count_nonzero(np.bincount(own_tones)) - int(classes.max())
    cost = _VIEW_SPECKLE_COST * scene.factor if scene.is_view else _SPECKLE_COST
    if scene.is_volume:
        cost, textures = _VOLUME_SPECKLE_COST, textures[:, :0]
    gain = _nats(glimpse.pixels, textures, own_areas) - _nats(glimpse.pixels, textures, own_tones)
    speckle = np.mean(own_tones != next_tones) - np.mean(own_areas != next_areas)
    return bool(more_classes > 0 if more_classes else gain > cost * scale * speckle)


def _nats(pixels: Array, textures: Array, classes: Labels) -> float:
    """What it takes to describe a pixel, and the texture around it, once its class is known."""
    misfit = np.linalg.norm(pixels - class_means(pixels, classes)[classes], axis=1).mean()
    words = class_means(textures, classes)
    surprise = -(words * np.log(words + 1e-9)).sum(axis=1) @ np.bincount(classes) / len(classes)
    return float(np.log(misfit + FLAT) + _TEXTURE_WEIGHT * surprise)
