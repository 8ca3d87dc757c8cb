"""Between a flow field's pixels and a coarse grid of cells."""

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import inline, kernel, step
from terrazzo.core.threads import map_spans
from terrazzo.features.morphology import dilated, eroded
from terrazzo.features.motion.gaps import filled
from terrazzo.features.motion.models import motion_at
from terrazzo.features.motion.objects import Objects

_CELLS = 210  # along the longer side
_SMEAR = 4  # pixels by which a flow estimator spreads an object's motion beyond its outline
_LAG, _SMOOTH = 8, 0.4
_LINES = 24  # rows, and columns, from which the smear is judged


def cell_size(shape: tuple[int, ...]) -> int:
    return max(1, round(max(shape) / _CELLS))


def smear_of(flow: Array, cell: int) -> int:
    """0 if the field has sharp edges or noise; if it is blurred, as estimated flow is, its smear in pixels.

    Across a step, the squared change grows with the lag; across a blur, with its square.
    """
    near = far = 0.0
    for oriented in (flow, flow.swapaxes(0, 1)):
        lines = np.ascontiguousarray(oriented[:: len(oriented) // _LINES + 1])
        near += float(np.nansum((lines[:, 1:] - lines[:, :-1]) ** 2))
        far += float(np.nansum((lines[:, _LAG:] - lines[:, :-_LAG]) ** 2))
    return min(_SMEAR, cell) if _LAG * near < _SMOOTH * far else 0


def relative_cells(flow: Array, camera: Array, cell: int) -> Array:
    """(2, rows, columns): the flow against the camera's, as the median of nine pixels in each cell."""
    relative = _relative_cells(flow, camera, cell)
    is_missing = np.isnan(relative[0])
    if is_missing.all():
        return np.zeros_like(relative)
    return np.stack([filled(plane, is_missing) for plane in relative]) if is_missing.any() else relative


@kernel
def _relative_cells(flow: Array, camera: Array, cell: int) -> Array:
    height, width, _ = flow.shape
    relative = np.empty((2, -(-height // cell), -(-width // cell)), np.float32)
    for row in range(relative.shape[1]):
        for column in range(relative.shape[2]):
            y, x = min(row * cell + cell // 2, height - 1), min(column * cell + cell // 2, width - 1)
            expected = motion_at(camera, y, x, (height, width))
            for axis in range(2):
                relative[axis, row, column] = _nine(flow[:, :, axis], y, x, 1)[1] - expected[axis]
    return relative


@inline
def _sorted(first: float, second: float, third: float) -> tuple[float, float, float]:
    """The least, the median and the greatest, passing over NaN."""
    low, high = np.fmin(first, second), np.fmax(first, second)
    return np.fmin(low, third), np.fmax(low, np.fmin(high, third)), np.fmax(high, third)


@inline
def _three(line: Array, x: int, spacing: int) -> tuple[float, float, float]:
    before, after = np.uint32(max(x - spacing, 0)), np.uint32(min(x + spacing, len(line) - 1))
    return _sorted(line[before], line[np.uint32(x)], line[after])


@inline
def _nine(plane: Array, y: int, x: int, spacing: int) -> tuple[float, float]:
    """The least and the median of three by three values."""
    up, own = _three(plane[max(y - spacing, 0)], x, spacing), _three(plane[y], x, spacing)
    down = _three(plane[min(y + spacing, len(plane) - 1)], x, spacing)
    lows, middles = _sorted(up[0], own[0], down[0]), _sorted(up[1], own[1], down[1])
    return lows[0], _sorted(lows[2], middles[1], _sorted(up[2], own[2], down[2])[0])[1]


def object_pixels(objects: Objects, parts: Labels, speeds: Array, cell: int, smear: int) -> Labels:
    """The label in `parts` of each pixel in an object, given every pixel's speed against the camera."""
    # Inside an object every pixel belongs; on both sides of its outline, only those that are fast enough.
    limits = objects.thresholds[dilated(objects.cells, 3)]
    limits[eroded(objects.cells, 3) > 0] = -1
    parts = np.where(parts > 0, parts, dilated(parts, 3))
    labels = np.zeros(speeds.shape, np.int32)
    map_spans(_settle, len(speeds), speeds.shape[1] // 16, parts, limits, speeds, cell, smear, labels)
    return labels


@step
def _settle(
    parts: Labels, limits: Array, speeds: Array, cell: int, smear: int, labels: Labels, start: int, stop: int
) -> None:
    for y in range(start, stop):
        row_parts, row_limits = parts[y // cell], limits[y // cell]
        for column, part in enumerate(row_parts):
            for x in range(column * cell, min((column + 1) * cell, speeds.shape[1]) if part else 0):
                limit = row_limits[column]
                if limit < 0 or _nine(speeds, y, x, max(smear, 1))[0 if smear else 1] > limit:
                    labels[y, x] = part
