"""What each pixel says about boundaries and texture."""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.fastlog import log2
from terrazzo.core.jit import step
from terrazzo.core.threads import map_spans
from terrazzo.methods.hierarchy.scene import Sheet

f32 = np.float32
_COARSE_RELIEF = 1.0  # the weight of the coarse gradient in the watershed's relief
_TEXTURE_FLOOR = 0.5  # variation below this is no texture
_TEXTURE_POOLING = 2.5


class Cues(NamedTuple):
    """Gradients are in field units per deviation of the smoothing. The last three are at half size."""

    fine: Array  # the gradient at a deviation of 1 pixel
    relief: Array
    contrast: Array  # `fine` against its average over 8 pixels
    coarse: Array  # the gradient at 2.5 pixels
    colours: Sheet
    textures: Sheet


def measure_cues(sheet: Sheet) -> Cues:
    fine = sheet.blurred(1.0).gradient(1.0)
    half = sheet.shrunk(2)
    coarse = half.blurred(1.2).gradient(1.25)
    busyness = sheet.holding(fine[None]).shrunk(2).blurred(4.0).planes[0]
    relief, contrast = np.empty_like(fine), np.empty_like(fine)
    map_spans(_combine, fine[..., 0].size, fine.shape[2] // 4 + 1, fine, coarse, busyness, relief, contrast)
    return Cues(fine, relief, contrast, coarse, half, _textures(sheet, half))


def _textures(sheet: Sheet, half: Sheet) -> Sheet:
    """The logarithm of the first plane's variation in four directions, at two scales."""
    first = sheet.holding(sheet.planes[:1])
    if sheet.mask is not None:  # the rim of the mask is no texture
        first = first.holding(np.where(sheet.mask, first.planes, first.blurred(1.0).planes))
    planes = np.zeros((8, *half.planes.shape[1:]), f32)
    lines, width = planes[0, ..., 0].size, planes.shape[3]
    map_spans(_add_variation, lines, 2 * width, first.planes[0], 2, planes[:4])
    map_spans(
        _add_variation, lines, width, half.holding(half.planes[:1]).blurred(0.7).planes[0], 1, planes[4:]
    )
    pooled = half.holding(planes).blurred(_TEXTURE_POOLING)
    map_spans(_take_logarithm, 8 * lines, width // 4 + 1, pooled.planes.reshape(-1, width))
    return pooled


@step
def _combine(
    fine: Array, coarse: Array, busyness: Array, relief: Array, contrast: Array, start: int, stop: int
) -> None:
    for line in range(start, stop):
        z, y = divmod(line, fine.shape[1])
        own, wide, busy = fine[z, y], coarse[z >> 1, y >> 1], busyness[z >> 1, y >> 1]
        heights, ratios = relief[z, y], contrast[z, y]
        for x in range(len(own)):
            heights[x] = own[x] + f32(_COARSE_RELIEF) * wide[x >> 1]
            ratios[x] = own[x] / (f32(1) + busy[x >> 1])


@step
def _add_variation(plane: Array, stride: int, out: Array, start: int, stop: int) -> None:
    """Mean absolute differences across, down and along both diagonals, over blocks of `stride` pixels."""
    _, rows, columns = plane.shape
    if columns < 3:
        return
    straight, slanted = f32(1 / stride**2), f32(0.7 / stride**2)
    for line in range(start, stop):
        z, y = divmod(line, out.shape[2])
        layer = plane[z * stride]
        for row in range(y * stride, (y + 1) * stride):
            up, own, down = layer[max(row - 1, 0)], layer[min(row, rows - 1)], layer[min(row + 1, rows - 1)]
            _add_differences(out[0, z, y], straight, own, own[2:], stride, columns - 2)
            _add_differences(out[1, z, y], straight, up[1:], down[1:], stride, columns - 2)
            _add_differences(out[2, z, y], slanted, up, down[2:], stride, columns - 2)
            _add_differences(out[3, z, y], slanted, down, up[2:], stride, columns - 2)


@step
def _add_differences(out: Array, weight: f32, first: Array, second: Array, stride: int, count: int) -> None:
    if stride == 1:
        inner = out[1:]
        for i in range(count):
            inner[i] += weight * abs(first[i] - second[i])
        out[0] = out[1]
    else:
        for i in range(count // 2):
            out[i] += weight * (abs(first[2 * i] - second[2 * i]) + abs(first[2 * i + 1] - second[2 * i + 1]))
    done = count + 1 if stride == 1 else max(count // 2, 1)
    for i in range(done, len(out)):
        out[i] = out[done - 1]


@step
def _take_logarithm(lines: Array, start: int, stop: int) -> None:
    for line in lines[start:stop]:
        for i in range(len(line)):
            line[i] = log2(line[i] + f32(_TEXTURE_FLOOR))
