"""Rigid layers: motions that their pixels follow as closely as the background follows the camera's.

Such a pixel needs no help from its neighbours, so layers may interleave, as under transparency.
"""

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.threads import map_spans
from terrazzo.features.morphology import dilated, window_counts
from terrazzo.features.motion.gaps import filled
from terrazzo.features.motion.models import (
    AFFINE,
    Vectors,
    candidates,
    errors_in_rows,
    fitted,
    model_error,
    tukey,
)

_REACH = 4.0  # deviations
_MOST_LAYERS, _MOST_FAILURES = 16, 2
_FEWEST_VECTORS = 16
_MOAT, _PURITY = 2.5, 0.8  # of the free vectors within so many reaches, this share lies within one
_WINDOW, _COMPANY = 5, 4  # a pixel is believed if so many in its window, itself included, share its layer


def find_layers(vectors: Vectors, camera: Array, noise: float) -> list[Array]:
    """The motions besides the camera's."""
    reach = _REACH * noise
    layers: list[Array] = []
    free = untried = vectors.where(vectors.errors(camera) > reach)
    failures = 0
    while len(untried.flow) >= _FEWEST_VECTORS and len(layers) < _MOST_LAYERS and failures < _MOST_FAILURES:
        trials = candidates(untried)
        jury = untried.at_most(256)
        motion = trials[tukey(jury.errors(trials), reach).sum(axis=1).argmax()]
        for width in (2, 1.5, 1.2, 1.2):
            motion = fitted(untried, tukey(untried.errors(motion), width * reach), AFFINE)
        errors = free.errors(motion)
        members = free.where(errors <= reach)
        # A slice through a smooth field or through noise has as many vectors just beside it as on it.
        is_layer = len(members.flow) >= max(
            _FEWEST_VECTORS, _PURITY * np.count_nonzero(errors <= _MOAT * reach)
        )
        if is_layer and np.median(members.errors(camera)) > max(_MOAT * reach, model_error(camera)):
            layers.append(motion)
            free = free.where(errors > reach)
        else:
            failures += 1
        untried = untried.where(untried.errors(motion) > reach)
    return layers


def label_layers(flow: Array, mask: Mask, motions: list[Array], noise: float) -> tuple[Labels, Mask]:
    """Each pixel's motion, from 1; and the pixels that follow one.

    Outliers, and pixels where two motions agree, take the label of the nearest pixel that is sure.
    """
    best, fits = np.zeros((2, *mask.shape), np.uint8)

    def compare(start: int, stop: int) -> None:
        rows = slice(start, stop)
        least = np.full(mask[rows].shape, np.inf, np.float32)
        for number, motion in enumerate(motions, start=1):
            errors = errors_in_rows(flow, motion, start, stop)
            np.maximum(best[rows], (errors < least) * np.uint8(number), out=best[rows])
            np.fmin(least, errors, out=least)
            fits[rows] += errors <= max(_REACH * noise, model_error(motion))

    map_spans(compare, len(mask), mask.shape[1] // 2 + 1)
    # Far from every pixel that fits, the closest motion is a better guess than the closest pixel's.
    labels = best * ((fits == 1) | ~dilated(fits > 0, 2 * _WINDOW - 1))
    needed = np.minimum((window_counts(mask, _WINDOW) + 3) // 4, _COMPANY)
    for number in range(1, len(motions) + 1):
        own = labels == number
        labels *= ~own | (window_counts(own, _WINDOW) >= needed)
    labels = filled(labels, labels == 0, mask) if labels.any() else np.ones_like(labels)
    return labels.astype(np.int32), fits > 0
