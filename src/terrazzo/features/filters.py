"""Smoothing, gradients and shrinking of float32 planes shaped (planes, slices, rows, columns)."""

import functools
from collections.abc import Sequence

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.jit import inline, kernel, step
from terrazzo.core.threads import map_spans

f32 = np.float32


def blur(planes: Array, sigmas: Sequence[float], mask: Mask | None = None) -> Array:
    """Gaussian smoothing, with a deviation per axis. With a mask, only valid pixels count."""
    if mask is not None:
        weight = mask[None].astype(f32)
        smooth = blur(planes * weight, sigmas)
        smooth /= np.maximum(blur(weight, sigmas), f32(1e-12))
        return smooth
    _, slices, rows, columns = planes.shape
    if slices > 1:  # across slices first: each slice is one long row
        stacked = planes.reshape(len(planes), 1, slices, rows * columns)
        planes = blur(stacked, (0, sigmas[0], 0)).reshape(planes.shape)
    smooth = np.empty_like(planes)
    source, target = planes.reshape(-1, rows, columns), smooth.reshape(-1, rows, columns)
    map_spans(_blur_lines, len(source) * rows, columns // 3 + 1, source, *map(_taps, sigmas[1:]), target)
    return smooth


def squared_gradient(planes: Array, weight: float, steps: Sequence[float]) -> Array:
    """The squared gradient summed over the planes, times `weight`; `steps` is the pixel size per axis."""
    total = np.zeros(planes.shape[1:], f32)
    gains = (0.25 * weight / np.square(steps)).astype(f32)
    map_spans(_add_gradients, total[..., 0].size, planes.shape[3] // 2 + 1, planes, gains, total)
    return total


def shrink(planes: Array, factor: int, mask: Mask | None = None) -> tuple[Array, Mask | None]:
    """The mean of the valid pixels in each block, and the blocks that have any. Masked values must be 0."""
    small = np.zeros((len(planes), *(-(-size // factor) for size in planes.shape[1:])), f32)
    lines = small.shape[1] * small.shape[2]
    map_spans(_block_means, lines, planes.shape[3] * factor // 2 + 1, planes, factor, small)
    if mask is None:
        return small, None
    weight = shrink(mask[None].astype(f32), factor)[0][0]
    small /= np.maximum(weight, f32(1e-12))
    return small, weight > 0


@functools.cache
def _taps(sigma: float) -> Array:
    """One side of a Gaussian, centre first."""
    taps = np.exp(-0.5 * np.square(np.arange(int(2.5 * sigma + 0.5) + 1) / max(sigma, 1e-3)))
    return np.asarray(taps / (2 * taps.sum() - 1), f32)


@inline
def _set_scaled(out: Array, weight: float, values: Array) -> None:
    for i in range(len(out)):
        out[i] = weight * values[i]


@inline
def _add_pair(out: Array, weight: float, before: Array, after: Array) -> None:
    for i in range(len(out)):
        out[i] += weight * (before[i] + after[i])


@kernel
def _blur_lines(source: Array, down: Array, along: Array, target: Array, start: int, stop: int) -> None:
    _, rows, columns = source.shape
    reach = len(along) - 1
    padded = np.empty(columns + 2 * reach, f32)
    middle = padded[reach : reach + columns]
    for line in range(start, stop):
        plane, row = source[line // rows], line % rows
        _set_scaled(middle, down[0], plane[row])
        for tap in range(1, len(down)):
            _add_pair(middle, down[tap], plane[max(row - tap, 0)], plane[min(row + tap, rows - 1)])
        for i in range(reach):
            padded[i], padded[reach + columns + i] = middle[0], middle[-1]
        out = target[line // rows, row]
        _set_scaled(out, along[0], middle)
        for tap in range(1, reach + 1):
            _add_pair(out, along[tap], padded[reach - tap :], padded[reach + tap :])


@inline
def add_squared_difference(out: Array, weight: float, before: Array, after: Array) -> None:
    for i in range(len(out)):
        out[i] += weight * (after[i] - before[i]) * (after[i] - before[i])


@step
def _add_gradients(planes: Array, gains: Array, total: Array, start: int, stop: int) -> None:
    slices, rows, columns = total.shape
    for line in range(start, stop):
        z, y = line // rows, line % rows
        out = total[z, y]
        for plane in planes:
            if slices > 1:
                add_squared_difference(
                    out, gains[0], plane[max(z - 1, 0), y], plane[min(z + 1, slices - 1), y]
                )
            add_squared_difference(out, gains[1], plane[z, max(y - 1, 0)], plane[z, min(y + 1, rows - 1)])
            if columns > 1:
                row = plane[z, y]
                add_squared_difference(out[1:-1], gains[2], row, row[2:])
                out[0] += gains[2] * (row[1] - row[0]) ** 2
                out[-1] += gains[2] * (row[-1] - row[-2]) ** 2


@kernel
def _block_means(planes: Array, factor: int, small: Array, start: int, stop: int) -> None:
    count, slices, rows, columns = planes.shape
    sums = np.empty(small.shape[3] * factor, f32)
    for line in range(start, stop):
        z, y = line // small.shape[2], line % small.shape[2]
        depth, height = min(factor, slices - z * factor), min(factor, rows - y * factor)
        for index in range(count):
            sums[:] = 0
            for k in range(depth * height):
                row = planes[index, z * factor + k // height, y * factor + k % height]
                for i in range(columns):
                    sums[i] += row[i]
            out, gain = small[index, z, y], f32(1 / (depth * height * factor))
            if factor == 2:
                for i in range(len(out)):
                    out[i] = gain * (sums[2 * i] + sums[2 * i + 1])
            else:
                for i in range(len(out)):
                    for k in range(factor):
                        out[i] += gain * sums[i * factor + k]
            out[-1] *= factor / (columns - (len(out) - 1) * factor)
