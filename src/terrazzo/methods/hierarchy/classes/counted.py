"""A given number of classes: sets of areas or ranges of values, whichever describes the image more briefly."""

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.methods.hierarchy.classes.areas import Glimpse, pixels_at, sum_rows
from terrazzo.methods.hierarchy.classes.outlines import follow_outlines
from terrazzo.methods.hierarchy.classes.tones import Tones
from terrazzo.methods.hierarchy.scene import Scene, Sheet
from terrazzo.regions.tree import label_sizes

_SPECKLE = 3.0  # nats for each pixel whose next neighbour is in another class
_TONE_STIFFNESS, _AREA_STIFFNESS = 0.5, 2.0  # nats for each face of a boundary
_FLAT = 0.25
_TEXTURE_WEIGHT = 1.5


def class_map(
    by_areas: Labels, scene: Scene, glimpse: Glimpse, textures: Array, k: int, scale: float
) -> Labels:
    """The class of each pixel, given the best classes of whole areas, which are numbered from 1 without gaps."""
    tones = Tones.fit(glimpse.pixels, k, scene.seed)
    own, beside = (by_areas.reshape(-1)[places] - 1 for places in (glimpse.places, glimpse.neighbours))
    own_tones = tones.label(glimpse.pixels.T)
    beside_tones = tones.label(pixels_at(scene, glimpse.neighbours).T)
    found, toned = int(by_areas.max()), len(np.unique(own_tones))
    penalty = scale * _SPECKLE * scene.factor
    gain = _nats(glimpse.pixels, textures, own) - _nats(glimpse.pixels, textures, own_tones)
    speckle = np.mean(own_tones != beside_tones) - np.mean(own != beside)
    if (toned, gain) > (found, penalty * speckle):
        sheet = _sheet_of(scene)
        classes = tones.label(sheet.planes.reshape(len(sheet.planes), -1)).reshape(sheet.valid.shape)
        classes += 1
        classes *= sheet.valid
        return _outlined(sheet, classes, tones, scale * _TONE_STIFFNESS)
    if scene.is_view:  # a photo's surfaces are too varied for a mean, and its leaves follow its edges
        return by_areas
    tones = Tones.of(glimpse.pixels, own, _means_of(by_areas, scene, own, found))
    variances = ((glimpse.pixels - tones.centres[own]) ** 2).mean(axis=0) + _FLAT
    tones = tones._replace(weights=(0.5 / variances).astype(np.float32), rarity=0 * tones.rarity)
    return _outlined(scene.sheet, by_areas.reshape(scene.sheet.valid.shape), tones, scale * _AREA_STIFFNESS)


def _means_of(classes: Labels, scene: Scene, seen: Labels, count: int) -> Array:
    """The mean of each class that the glimpse missed."""
    means = np.zeros((count, len(scene.gains)))
    missed = np.bincount(seen, minlength=count) == 0
    if missed.any():
        places = np.flatnonzero(np.concatenate([[False], missed])[classes])
        owners = classes.reshape(-1)[places] - 1
        means = sum_rows(pixels_at(scene, places), owners, count)
        means /= np.maximum(np.bincount(owners, minlength=count), 1)[:, None]
    return means


def _sheet_of(scene: Scene) -> Sheet:
    if scene.factor == 1:
        return scene.sheet
    return scene.full.holding(scene.full.planes * scene.gains[:, None, None, None])


def _class_means(rows: Array, classes: Labels) -> Array:
    sizes = np.bincount(classes)
    return sum_rows(rows, classes, len(sizes)) / np.maximum(sizes, 1)[:, None]


def _nats(pixels: Array, textures: Array, classes: Labels) -> float:
    """What it takes to describe a pixel, and the texture around it, once its class is known."""
    misfit = np.linalg.norm(pixels - _class_means(pixels, classes)[classes], axis=1).mean()
    words = _class_means(textures, classes)
    surprise = -(words * np.log(words + 1e-9)).sum(axis=1) @ np.bincount(classes) / len(classes)
    return float(np.log(misfit + _FLAT) + _TEXTURE_WEIGHT * surprise)


def _outlined(sheet: Sheet, classes: Labels, tones: Tones, stiffness: float) -> Labels:
    """The classes with their outlines moved; one that would vanish keeps its pixels."""
    moved, count = classes.copy(), len(tones.centres) + 1
    follow_outlines(sheet, moved, tones, stiffness)
    lost = np.zeros(count, bool)
    while (vanished := (label_sizes(moved, count) == 0) & ~lost)[1:].any():
        lost |= vanished
        np.copyto(moved, classes, where=lost[classes])
    return moved
