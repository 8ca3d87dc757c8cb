"""Moving objects: compact areas that depart from the camera's motion, whatever their own."""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.features.morphology import dilated, eroded
from terrazzo.regions.components import connected_components

_SMALLEST = 9  # cells
_SIZE_POWER = 0.7  # below 1, so that a fast small area can beat a slow wide one
_HALO = 11  # cells across the window in which an object's motion fades
_CLUTTER_SHARE, _CLUTTER_PULL = 0.85, 0.6  # the background's high quantile, and its weight in the threshold
_PLATEAU, _SCATTERS = 0.95, 2.0  # a rigid object ends where its speed falls to this share, less its scatter
_MAIN, _MINOR = 0.4, 0.05  # of the weight of the heaviest object
_OUTLINE = 0.6  # the speed just outside an object is below this share of that on its rim
_CONTACT_POWER = 2.0  # what lies along the frame is more likely near background than an object
_FRAME = 5  # cells along the frame's edge, where flow fails as things leave the view


class Objects(NamedTuple):
    """The cells of each object, from 1; and by number, its least speed and whether it is a main one."""

    cells: Labels
    thresholds: Array
    is_main: Mask


def find_objects(relative: Array, speeds: Array, least_speed: float, is_fringe: Mask) -> Objects | None:
    """The objects, if there are any.

    Args:
        relative: each cell's flow against the camera's.
        speeds: the lengths of those, perhaps eroded.
        least_speed: what noise does not reach.
        is_fringe: cells whose motion has another explanation; an object must lie mostly elsewhere.
    """
    extent, level = _strongest_area(speeds)
    if level <= least_speed:
        return None
    lengths, worth = np.linalg.norm(relative, axis=0), np.minimum(speeds, 2 * level)
    for _ in range(2):  # the extent of the objects and the clutter outside them depend on each other
        outside = lengths[~dilated(extent, _HALO)]
        clutter = float(np.quantile(outside, _CLUTTER_SHARE)) if outside.size else 0.0
        threshold = max(least_speed, level * min(_PLATEAU, (clutter / level) ** _CLUTTER_PULL))
        areas, weights = _weighed(speeds > threshold, worth)
        extent = (weights >= _MAIN * weights.max())[areas]
    limits = np.full(len(weights), np.inf)
    for number in np.flatnonzero(weights > _MINOR * weights.max()):
        limits[number] = max(threshold, _plateau(relative.reshape(2, -1)[:, np.flatnonzero(areas == number)]))
    thresholds = limits[areas]
    is_moving = speeds > thresholds

    areas, weights = _weighed(_without_holes(is_moving), worth)
    weights *= _are_objects(areas, lengths, is_fringe)
    kept = np.flatnonzero(weights > _MINOR * weights.max())
    numbers = np.zeros(len(weights), np.int32)
    numbers[kept] = np.arange(1, len(kept) + 1)
    cells, limits = numbers[areas], np.zeros(len(kept) + 1)
    limits[cells[is_moving]] = thresholds[is_moving]
    is_main = np.append(False, weights[kept] >= _MAIN * weights.max())
    return Objects(cells, limits, is_main) if len(kept) else None


def _strongest_area(speeds: Array) -> tuple[Mask, float]:
    """Of the connected areas above any speed, the one best in speed and size together; and that speed."""
    ordered = np.sort(speeds, axis=None)
    levels = np.unique(ordered[((1 - np.geomspace(0.5, 0.001, 20)) * (len(ordered) - 1)).astype(int)])
    rises = levels - ordered[len(ordered) // 4]
    bounds = rises * (len(ordered) - np.searchsorted(ordered, levels)) ** _SIZE_POWER  # were all one area
    best, area, level = 0.0, np.zeros(speeds.shape, bool), 0.0
    for index in np.argsort(-bounds, kind="stable"):
        if bounds[index] > best:
            areas, weights = _weighed(speeds >= levels[index], None)
            if (strength := rises[index] * weights.max()) > best:
                best, area, level = strength, areas == weights.argmax(), float(levels[index])
    return area, level


def _weighed(chosen: Mask, worth: Array | None) -> tuple[Labels, Array]:
    """The connected areas, and their summed worth or else a power of their size; less if along the frame."""
    areas, _ = connected_components(chosen.astype(np.int32))
    sizes = np.bincount(areas.ravel())
    frame = np.concatenate([areas[0], areas[-1], areas[:, 0], areas[:, -1]])
    weights = sizes**_SIZE_POWER if worth is None else np.bincount(areas.ravel(), worth.ravel())
    contact = np.bincount(frame, minlength=len(sizes)) / np.sqrt(sizes + 1)  # in widths of the area
    weights *= (sizes >= _SMALLEST) / (1 + contact) ** _CONTACT_POWER
    weights[0] = 0
    return areas, weights


def _without_holes(chosen: Mask) -> Mask:
    outside = connected_components(np.pad(~chosen, 1, constant_values=True).astype(np.int32))[0] == 1
    return np.asarray(~outside[1:-1, 1:-1])


def _plateau(vectors: Array) -> float:
    """The speed below which a cell is no longer like these; low if they differ among themselves."""
    scatter = np.median(np.hypot(*(vectors - np.median(vectors, axis=1, keepdims=True))))
    return float(_PLATEAU * np.median(np.hypot(*vectors)) - _SCATTERS * scatter)


def _are_objects(areas: Labels, lengths: Array, is_fringe: Mask) -> Mask:
    """An object has an outline, unlike a part of the background that the camera's model fits poorly."""
    rim = (areas > 0) & (eroded(areas, 3) == 0)
    count, margin = int(areas.max()) + 1, min(_FRAME, min(areas.shape) // 16)
    beside, on_rim = (np.bincount(areas[rim], v[rim], count) for v in (eroded(lengths, _HALO), lengths))
    inner = np.s_[margin : len(areas) - margin, margin : areas.shape[1] - margin]
    clear = np.bincount(areas[inner][~is_fringe[inner]], minlength=count)
    return np.asarray((beside < _OUTLINE * on_rim) & (2 * clear > np.bincount(areas.ravel())))
