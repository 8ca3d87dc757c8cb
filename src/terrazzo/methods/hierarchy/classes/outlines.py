"""Moving the boundaries between classes to the pixel."""

import math

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import inline, step
from terrazzo.core.threads import map_spans
from terrazzo.features.filters import blur
from terrazzo.methods.hierarchy.classes.tones import Tones
from terrazzo.methods.hierarchy.scene import Sheet
from terrazzo.regions.nodes import label_sizes

f32 = np.float32
_ROUNDS = 4
_BLOCK = 4  # pixels across; more where there are so many classes that their means would outweigh the image
_REACH = 6.0  # pixels: the deviation of the window in which means are taken
_ANCHOR = 0.05  # the share of that window from which a class's local mean outweighs its centre
_TONE_STIFFNESS, _AREA_STIFFNESS = 0.5, 2.0  # nats for each face of a boundary


def outline_areas(sheet: Sheet, classes: Labels, tones: Tones, scale: float) -> Labels:
    """The (slices, rows, columns) classes, numbered from 1, with each boundary pixel on the side it suits."""
    moved, means = classes.copy(), tones.centres[:, :, None, None, None]
    for _ in range(_ROUNDS):
        _sweep(sheet, moved, tones, means, max(classes.shape), scale * _AREA_STIFFNESS)
    return moved


def outline_tones(sheet: Sheet, classes: Labels, tones: Tones, scale: float) -> Labels:
    """The same, where a pixel is judged by how the classes look nearby.

    That puts an outline halfway up the local step, whether the object is dim or bright, and it cancels slow
    changes of light or of a scanner's gain.
    """
    moved, k, axes = classes.copy(), len(tones.centres), max(1, 3 - classes.shape.count(1))
    block = max(_BLOCK, math.ceil((2 * k) ** (1 / axes)))
    for _ in range(_ROUNDS):
        means = _local_means(sheet, moved, tones.centres, block, axes)
        _sweep(sheet, moved, tones, means, block, scale * _TONE_STIFFNESS)
    return moved


def _local_means(sheet: Sheet, classes: Labels, centres: Array, block: int, axes: int) -> Array:
    """(classes, channels, *blocks) means, which tend to the centres where a class is scarce."""
    grid = [-(-size // block) for size in classes.shape]
    sums = np.zeros((len(centres), centres.shape[1] + 1, *grid), f32)
    map_spans(
        _add_blocks, grid[0] * grid[1], classes.shape[2] * block, sheet.planes, classes, centres, block, sums
    )
    sigmas = [_REACH / (block * size) for size in sheet.steps]
    sums = blur(sums.reshape(-1, *grid), sigmas).reshape(sums.shape)
    means: Array = sums[:, :-1] / (sums[:, -1:] + f32(_ANCHOR * block**axes))
    means += centres[:, :, None, None, None]
    return means


def _sweep(sheet: Sheet, classes: Labels, tones: Tones, means: Array, block: int, stiffness: float) -> None:
    faces = (stiffness / np.array(sheet.steps)).astype(f32)
    arguments = (sheet.planes, classes, tones, np.ascontiguousarray(means), block, faces)
    for turn in range(2):  # as on a chessboard, no two pixels of one turn touch, so their order is free
        map_spans(_move_pixels, classes[..., 0].size, classes.shape[2], *arguments, turn)


def with_every_class(moved: Labels, before: Labels, k: int) -> Labels:
    """Give a class that has vanished its pixels back."""
    lost = np.zeros(k + 1, bool)
    while (vanished := (label_sizes(moved, k + 1) == 0) & ~lost)[1:].any():
        lost |= vanished
        np.copyto(moved, before, where=lost[before])
    return moved


@step
def _add_blocks(
    planes: Array, classes: Labels, centres: Array, block: int, sums: Array, start: int, stop: int
) -> None:
    """For each class and block, the sum of its pixels' departures from its centre, then their number."""
    slices, rows, columns = classes.shape
    for line in range(start, stop):
        depth, height = divmod(line, sums.shape[3])
        for z in range(depth * block, min((depth + 1) * block, slices)):
            for y in range(height * block, min((height + 1) * block, rows)):
                for place in range(sums.shape[4]):
                    for x in range(place * block, min((place + 1) * block, columns)):
                        index = classes[z, y, x] - 1
                        if index < 0:
                            continue
                        for channel in range(len(planes)):
                            departure = planes[channel, z, y, x] - centres[index, channel]
                            sums[index, channel, depth, height, place] += departure
                        sums[index, len(planes), depth, height, place] += 1


@inline
def _agreement(label: np.int32, around: tuple[np.int32, ...], faces: Array) -> np.float32:
    total = f32(0)
    for side in range(6):
        total += faces[side >> 1] * f32(around[side] == label)
    return total


@step
def _move_pixels(
    planes: Array,
    classes: Labels,
    tones: Tones,
    means: Array,
    block: int,
    faces: Array,
    turn: int,
    start: int,
    stop: int,
) -> None:
    """Give every other pixel the cheapest of its own class and its neighbours'."""
    slices, rows, columns = classes.shape
    none = np.int32(0)
    for line in range(start, stop):
        z, y = divmod(line, rows)
        row, depth, height = classes[z, y], z // block, y // block
        for x in range((z + y + turn) & 1, columns, 2):
            own = row[x]
            if own == 0:
                continue
            around = (
                classes[z - 1, y, x] if z else none,
                classes[z + 1, y, x] if z + 1 < slices else none,
                classes[z, y - 1, x] if y else none,
                classes[z, y + 1, x] if y + 1 < rows else none,
                row[x - 1] if x else none,
                row[x + 1] if x + 1 < columns else none,
            )
            differing = False
            for label in around:
                differing |= (label != own) & (label != 0)
            if not differing:
                continue
            least, last, place = f32(np.inf), none, x // block
            candidates = (own, *around)  # Python 3.14 would build a list for this in a for statement
            for label in candidates:
                if label in (none, last) or (label == own and last != none):
                    continue
                last, total = label, f32(0)
                for channel in range(len(planes)):
                    mean = means[label - 1, channel, depth, height, place]
                    total += tones.weights[channel] * (planes[channel, z, y, x] - mean) ** 2
                cost = tones.sharpness[label - 1] * total + tones.rarity[label - 1]
                cost -= _agreement(label, around, faces)
                if cost < least:
                    row[x], least = label, cost
