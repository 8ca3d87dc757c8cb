"""What each pixel says about boundaries and texture."""

from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.fastlog import log2
from terrazzo.core.jit import step
from terrazzo.core.lazy import cached_property
from terrazzo.core.threads import map_spans
from terrazzo.methods.hierarchy.scene import Sheet

f32 = np.float32
_TEXTURE_FLOOR = 0.6  # variation below this is no texture
_TEXTURE_POOLING = 2.3


@dataclass(frozen=True, eq=False)
class Cues:
    """Gradients are in field units per deviation of the smoothing.

    The large planes are made only when they are asked for, so that few are in memory at once.
    """

    sheet: Sheet
    fine: Array  # the gradient at a deviation of 1 pixel
    coarse: Array  # the gradient at 2.7 pixels, at half size
    colours: Sheet  # at half size

    @property
    def relief(self) -> Array:
        return self._combined(self.coarse, as_ratio=False)

    @property
    def contrast(self) -> Array:
        """`fine` against its average over 8 pixels."""
        return self._combined(
            self.sheet.holding(self.fine[None]).shrunk(2).blurred(4.0).planes[0], as_ratio=True
        )

    @cached_property
    def textures(self) -> Sheet:
        """At half size."""
        return _textures(self.sheet, self.colours)

    def _combined(self, half: Array, as_ratio: bool) -> Array:
        out = np.empty_like(self.fine)
        map_spans(_combine, out[..., 0].size, out.shape[2] // 4 + 1, self.fine, half, as_ratio, out)
        return out


def measure_cues(sheet: Sheet) -> Cues:
    half = sheet.shrunk(2)
    return Cues(sheet, sheet.blurred(1.0).gradient(1.0), half.blurred(1.3).gradient(1.3), half)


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
def _combine(fine: Array, half: Array, as_ratio: bool, out: Array, start: int, stop: int) -> None:
    for line in range(start, stop):
        z, y = divmod(line, fine.shape[1])
        own, wide, target = fine[z, y], half[z >> 1, y >> 1], out[z, y]
        for x in range(len(own)):
            target[x] = own[x] / (f32(1) + wide[x >> 1]) if as_ratio else own[x] + wide[x >> 1]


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
