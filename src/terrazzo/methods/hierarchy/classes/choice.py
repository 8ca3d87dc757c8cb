"""Classes are sets of whole areas or ranges of values, whichever describes the image more briefly."""

import numpy as np

from terrazzo.clustering.groups import group_means
from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.methods.hierarchy.classes.areas import FLAT
from terrazzo.methods.hierarchy.classes.glimpse import Glimpse
from terrazzo.methods.hierarchy.classes.painters import TonePainter
from terrazzo.methods.hierarchy.scene import Scene

_TEXTURE_WEIGHT = 0.75
_FINER = 2.5  # areas group several materials better, unless tones show so many times the boundaries

# Nats for a pixel whose next neighbour is in another class.
_MOST_COST = 8.0  # for each class after the first
_SHARPNESS_COST = 0.021
_VOLUME_COST = 1.6  # tissues interleave as finely as a texture's tones
_COST_PER_MATERIAL = 0.2  # a few classes of spectra are materials, which mingle; many are uses of land


def tones_fit_better(
    painter: TonePainter, areas: Labels, glimpse: Glimpse, textures: Array, scene: Scene
) -> bool:
    """Than `areas`, the (2, n) classes of the glimpse's pairs. `textures` has a histogram for each pair."""
    tones, even, gains = painter.label_glimpse(glimpse)
    parted, rough = areas[0] != areas[1], np.mean(tones[0] != tones[1])
    k = len(painter.tones.centres)
    if scene.has_spectra and k > 2 and rough < _FINER * parted.mean():
        return False
    by_areas = _nats(glimpse.pixels, 1.0, textures, areas[0])
    if painter.lighting is not None:  # what the correction explains is not the tones' doing
        by_areas = min(by_areas, _nats(even, gains, textures, areas[0]))
    gain = by_areas - _nats(even, gains, textures, tones[0])
    cost = _boundary_cost(glimpse, parted, k, scene) * painter.scale
    return bool(gain > cost * (rough - parted.mean()))


def _boundary_cost(glimpse: Glimpse, parted: Mask, k: int, scene: Scene) -> float:
    """Dear where the areas have few boundaries and sharp ones, for then the image is truly made of areas."""
    if scene.is_volume:
        return _VOLUME_COST
    if scene.has_spectra:
        return _COST_PER_MATERIAL * k
    cost, steps = np.inf, np.linalg.norm(glimpse.pairs[1] - glimpse.pairs[0], axis=1)
    if steps[parted].any():
        sharpness = steps[parted].mean() / steps.mean()
        cost = _SHARPNESS_COST * np.log(max(k, 3)) * sharpness / parted.mean()
    return min(cost, _MOST_COST * (k - 1) * scene.factor)


def _nats(pixels: Array, gains: Array | float, textures: Array, classes: Labels) -> float:
    """What it takes to describe a pixel, and the texture around it, once its class is known."""
    misfit = np.linalg.norm((pixels - group_means(pixels, classes)[classes]) * gains, axis=1).mean()
    words = group_means(textures, classes)
    surprise = -(words * np.log(words + 1e-9)).sum(axis=1) @ np.bincount(classes) / len(classes)
    return float(np.log(misfit + FLAT) + _TEXTURE_WEIGHT * surprise)
