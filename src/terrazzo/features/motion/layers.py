"""Rigid layers: motions that their pixels follow as closely as the background follows the camera's.

Such a pixel needs no help from its neighbours, so layers may interleave, as under transparency.
"""

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.jit import inline, step
from terrazzo.core.threads import map_spans
from terrazzo.features.morphology import dilated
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


def label_layers(flow: Array, mask: Mask, motions: list[Array], noise: float) -> tuple[Array, Mask]:
    """Each pixel's motion as uint8, from 1 but 0 under the mask; and the pixels that follow one.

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
    fits_nearby = dilated(fits, 2 * _WINDOW - 1)
    believed = np.empty_like(best)

    def doubt(start: int, stop: int) -> None:
        # Far from every pixel that fits, the closest motion is a better guess than the closest pixel's.
        best[start:stop] *= (fits[start:stop] == 1) | (fits_nearby[start:stop] == 0)

    map_spans(doubt, len(mask), mask.shape[1] // 16 + 1)
    map_spans(
        _keep_accompanied,
        len(mask),
        mask.shape[1] // 4 + 1,
        best,
        np.require(mask, requirements=["C", "W"]),
        believed,
    )
    labels = filled(believed, believed == 0, mask) if believed.any() else np.ones_like(believed)
    return labels * mask, fits > 0


@step
def _keep_accompanied(labels: Array, mask: Mask, kept: Array, start: int, stop: int) -> None:
    """Copy the labels, but give 0 to a pixel with too little company among the valid ones in its window."""
    rows, columns = labels.shape
    for y in range(start, stop):
        line, above, out = labels[y], labels[max(y - 1, 0)], kept[y]
        out[0] = out[columns - 1] = 0
        for x in range(columns - 2):  # three like neighbours settle nearly every pixel
            own = line[x + 1]
            out[x + 1] = own * ((line[x] == own) & (line[x + 2] == own) & (above[x + 1] == own))
        for x in range(columns):
            if out[x] != line[x]:
                alike = valid = 0
                for down in range(_WINDOW):
                    for across in range(_WINDOW):
                        place = (
                            _mirrored(y + down - _WINDOW // 2, rows),
                            _mirrored(x + across - _WINDOW // 2, columns),
                        )
                        alike, valid = alike + (labels[place] == line[x]), valid + mask[place]
                out[x] = line[x] * (alike >= min((valid + 3) // 4, _COMPANY))


@inline
def _mirrored(index: int, length: int) -> int:
    reflected = min(max(index, -1 - index), 2 * length - 1 - index)
    return min(max(reflected, 0), length - 1)  # in a single line, the reflection is outside too
