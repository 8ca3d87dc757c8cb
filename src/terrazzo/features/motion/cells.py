"""Between a flow field's pixels and a coarse grid of cells."""

import functools

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.features.motion.gaps import filled
from terrazzo.features.motion.models import terms_at
from terrazzo.features.motion.objects import Objects

_CELLS = 210  # along the longer side
_SMEAR = 4  # pixels by which a flow estimator spreads an object's motion beyond its outline
_LAG, _SMOOTH = 8, 0.4


def cell_size(shape: tuple[int, ...]) -> int:
    return max(1, round(max(shape) / _CELLS))


def smear_of(flow: Array, cell: int) -> int:
    """0 if the field has sharp edges or noise; if it is blurred, as estimated flow is, its smear in pixels.

    Across a step, the squared change grows with the lag; across a blur, with its square.
    """
    near = far = 0.0
    for lines in (flow[:: 4 * cell], flow[:, :: 4 * cell].swapaxes(0, 1)):
        near += np.nansum((lines[:, 1:] - lines[:, :-1]) ** 2, dtype=np.float64)
        far += np.nansum((lines[:, _LAG:] - lines[:, :-_LAG]) ** 2, dtype=np.float64)
    return min(_SMEAR, cell) if _LAG * near < _SMOOTH * far else 0


def relative_cells(flow: Array, camera: Array, cell: int) -> Array:
    """(2, rows, columns): the flow against the camera's, as the median of nine pixels about each cell."""
    shape = flow.shape[:2]
    rows, columns = (np.minimum(np.arange(0, length, cell) + cell // 2, length - 1) for length in shape)
    lines = [flow[(rows + step).clip(0, shape[0] - 1)] for step in (-1, 0, 1)]
    taps = [[line.take(columns + step, axis=1, mode="clip") for step in (-1, 0, 1)] for line in lines]
    middle = _median_of_nine(taps)
    relative = middle - terms_at(rows[:, None], columns, shape) @ camera
    if (is_missing := np.isnan(relative[..., 0])).all():
        relative[:] = 0
    elif is_missing.any():
        relative = filled(relative, is_missing)
    return np.ascontiguousarray(np.moveaxis(relative, -1, 0))


def _median_of_three(first: Array, second: Array, third: Array) -> Array:
    median: Array = np.fmax(np.fmin(first, second), np.fmin(np.fmax(first, second), third))
    return median


def _median_of_nine(triples: list[list[Array]]) -> Array:
    """NaN is passed over."""
    lows = functools.reduce(np.fmax, (functools.reduce(np.fmin, triple) for triple in triples))
    highs = functools.reduce(np.fmin, (functools.reduce(np.fmax, triple) for triple in triples))
    return _median_of_three(lows, _median_of_three(*(_median_of_three(*triple) for triple in triples)), highs)


def object_pixels(objects: Objects, parts: Labels, speeds: Array, cell: int, smear: int) -> Labels:
    """The label in `parts` of each pixel in an object, given every pixel's speed against the camera."""
    from scipy.ndimage import maximum_filter, minimum_filter

    height, width = speeds.shape
    near = maximum_filter(objects.cells, 3)
    parts = np.where(objects.cells > 0, parts, maximum_filter(parts, 3))

    def enlarged(cells: Array) -> Array:
        return cells.repeat(cell, axis=1)[:, :width].repeat(cell, axis=0)[:height]

    labels = enlarged(parts)
    rows, columns = np.divmod(
        np.flatnonzero(enlarged((near > 0) & (minimum_filter(objects.cells, 3) == 0))), width
    )
    steps = (-max(smear, 1), 0, max(smear, 1))
    starts, sides = (
        [(rows + s).clip(0, height - 1) * width for s in steps],
        [(columns + s).clip(0, width - 1) for s in steps],
    )
    taps = [[speeds.take(start + side) for side in sides] for start in starts]
    speed = np.fmin.reduce(taps, axis=(0, 1)) if smear else _median_of_nine(taps)
    is_slow = speed <= objects.thresholds[near[rows // cell, columns // cell]]
    labels[rows[is_slow], columns[is_slow]] = 0
    return labels
