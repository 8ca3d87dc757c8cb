"""Mean-shift filtering in the joint space of position and value (Comaniciu and Meer, 2002).

Each pixel's window, a ball in space and a ball in value, moves to the mean of the pixels inside it until it
rests. The window's centre is kept on a pixel, so that its rows can be read as whole vectors.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from terrazzo.clustering.lanes import LANES, if_at_most, load, splat, store, total
from terrazzo.core.arrays import Array, Mask, as_volume
from terrazzo.core.errors import InputError
from terrazzo.core.jit import inline, kernel
from terrazzo.core.options import check_count, check_positive
from terrazzo.core.sample import Sample
from terrazzo.core.threads import map_spans

_FAR = 1e15  # the value of no data. Its square still fits float32
_WIDEST = 1e10  # range radius; well short of that
_REST = 0.05**2  # the squared step, in range radii, at which a window that stays in place has arrived
_MOST_WINDOW = 100_000  # pixels in the box around the ball
_FUSED = 3  # channels that the main pass holds in registers
_SPREAD_SHARE = 0.1
_NOISE_FACTOR = 2.0
f32 = np.float32


class _Window(NamedTuple):
    """The spatial ball, cut into strips of `LANES` pixels along rows."""

    offsets: Array  # of each strip's first pixel from the centre, as a flat index
    steps: Array  # (strips, 3): the same as slice, row and column
    outside: Array  # (strips, LANES): 0 within the ball, and infinity beyond it


@dataclass(frozen=True, kw_only=True)
class Shift:
    """The settings of mean shift.

    Args:
        spatial_radius: in pixels; by default 7, or 3 in a volume.
        range_radius: in the feature's units; larger is coarser. By default it follows spread and noise.
        iterations: the most steps that a pixel's window takes.
    """

    spatial_radius: float | None = None
    range_radius: float | None = None
    iterations: int = 5

    def __post_init__(self) -> None:
        check_positive("spatial_radius", self.spatial_radius, most=1e6)
        check_positive("range_radius", self.range_radius)
        check_count("iterations", self.iterations or 0, most=10_000)

    def reach(self, ndim: int) -> float:
        """The spatial radius. Either default holds about 140 pixels."""
        return float(self.spatial_radius or (7 if ndim == 2 else 3))

    def filter(self, planes: Array, mask: Mask, radius: float) -> Array:
        """Float32 (channels, *shape) modes, 0 where not `mask`. `radius` is in the planes' units."""
        shape, reach = as_volume(mask).shape, self.reach(mask.ndim)
        margins = np.minimum(int(reach), np.array(shape) - 1)
        if np.prod(2.0 * margins + 1) > _MOST_WINDOW:
            raise InputError(
                f"spatial_radius={reach:g} gives every pixel a window of over {_MOST_WINDOW:,} pixels; "
                "give at most 157, or 22 in a volume, or shrink the image"
            )
        inside = tuple(slice(margin, margin + length) for margin, length in zip(margins, shape, strict=True))
        padded = np.zeros((max(len(planes), _FUSED), *(shape + 2 * margins + (0, 0, LANES))), f32)
        padded[0] = _FAR
        for plane, target in zip(planes, padded, strict=False):
            np.copyto(target[inside], as_volume(plane), where=as_volume(mask))
        window = _window(reach, margins, padded.shape[1:])
        modes = np.zeros((len(planes), *shape), f32)
        arguments = (padded, margins, *window, int(self.iterations), f32(min(radius, _WIDEST) ** 2), modes)
        map_spans(_shift_rows, shape[0] * shape[1], shape[2] * len(window.offsets), *arguments)
        return modes.reshape(planes.shape)


def choose_range_radius(sample: Sample) -> float:
    """A share of the data's spread, widened to span the noise.

    Neither comes from the distance to a nearest neighbour, which is 0 among quantised values.
    """
    spread, noise = np.linalg.norm(sample.spread), np.linalg.norm(sample.noise)
    # Noise lies on a shell, which is thinner the more channels share it.
    reach = _NOISE_FACTOR * (noise + sample.noise.max())
    return float(max(_SPREAD_SHARE * spread, reach)) or 1.0


def _window(radius: float, margins: Array, shape: tuple[int, ...]) -> _Window:
    slices, rows, columns = (np.arange(-margin, margin + 1) for margin in margins)
    steps = np.stack(np.meshgrid(slices, rows, columns[::LANES], indexing="ij"), axis=-1).reshape(-1, 3)
    across = steps[:, 2:] + np.arange(LANES)
    within = ((steps[:, :2] ** 2).sum(axis=1, keepdims=True) + across**2 <= radius**2) & (
        across <= margins[2]
    )
    used = within.any(axis=1)
    offsets = steps[used] @ (shape[1] * shape[2], shape[2], 1)
    return _Window(offsets, steps[used].astype(f32), np.where(within[used], f32(0), f32(np.inf)))


@kernel
def _shift_rows(
    padded: Array,
    margins: Array,
    offsets: Array,
    steps: Array,
    outside: Array,
    iterations: int,
    squared_radius: float,
    modes: Array,
    start: int,
    stop: int,
) -> None:
    """Take one step for every moving window of a row, then the next: steps of one window cannot overlap."""
    channels, _, height, width = padded.shape
    size, (_, _, rows, columns) = padded[0].size, modes.shape
    flat = padded.reshape(-1)
    values, places = np.empty((columns, channels), f32), np.empty(columns, np.intp)
    moving = np.empty(columns, np.intp)
    further, weights = outside.copy(), np.empty_like(outside)
    lane_numbers = np.arange(LANES).astype(f32)
    zero, limit = splat(0), splat(squared_radius)
    for line in range(start, stop):
        depth, row = divmod(line, rows)
        first = ((depth + margins[0]) * height + row + margins[1]) * width + margins[2]
        count = 0
        for column in range(columns):
            for channel in range(channels):
                values[column, channel] = flat[channel * size + first + column]
            places[column], moving[count] = first + column, column
            count += values[column, 0] != f32(_FAR)
        for _ in range(iterations):
            remaining = 0
            for turn in range(count):
                column = moving[turn]
                place = places[column]
                for channel in range(_FUSED, channels):
                    centre, earlier = splat(values[column, channel]), further if channel > _FUSED else outside
                    for strip in range(len(offsets)):
                        apart = load(flat, channel * size + place + offsets[strip]) - centre
                        store(further, strip * LANES, load(earlier, strip * LANES) + apart * apart)

                a, b, c = splat(values[column, 0]), splat(values[column, 1]), splat(values[column, 2])
                sum_a = sum_b = sum_c = mass = sum_z = sum_y = sum_x = zero
                for strip in range(len(offsets)):
                    at = place + offsets[strip]
                    p, q, r = load(flat, at) - a, load(flat, size + at) - b, load(flat, 2 * size + at) - c
                    weight = if_at_most(load(further, strip * LANES) + p * p + q * q + r * r, limit, 1, 0)
                    store(weights, strip * LANES, weight)
                    sum_a, sum_b, sum_c = sum_a + weight * p, sum_b + weight * q, sum_c + weight * r
                    mass = mass + weight
                    sum_z = sum_z + weight * splat(steps[strip, 0])
                    sum_y = sum_y + weight * splat(steps[strip, 1])
                    sum_x = sum_x + weight * splat(steps[strip, 2])
                share = f32(1) / max(total(mass), f32(1))  # an empty window stays where it is
                move_a, move_b, move_c = total(sum_a) * share, total(sum_b) * share, total(sum_c) * share
                values[column, 0] += move_a
                values[column, 1] += move_b
                values[column, 2] += move_c
                moved = move_a * move_a + move_b * move_b + move_c * move_c

                for channel in range(_FUSED, channels):
                    centre, pull = splat(values[column, channel]), zero
                    for strip in range(len(offsets)):
                        apart = load(flat, channel * size + place + offsets[strip]) - centre
                        pull = pull + load(weights, strip * LANES) * apart
                    move = total(pull) * share
                    values[column, channel] += move
                    moved += move * move

                # The mean of pixels of the image lies in the image, so the window stays within the padding.
                jump = _nearest(total(sum_z) * share) * height + _nearest(total(sum_y) * share)
                jump = jump * width + _nearest(total(sum_x + mass * load(lane_numbers, 0)) * share)
                places[column], moving[remaining] = place + jump, column
                remaining += (jump != 0) | (moved > f32(_REST) * squared_radius)
            count = remaining
        for channel in range(len(modes)):
            for column in range(columns):
                if values[column, 0] != f32(_FAR):
                    modes[channel, depth, row, column] = values[column, channel]


@inline
def _nearest(value: float) -> int:
    """Halves go towards 0 whichever way they were rounded."""
    return int(np.rint(value * f32(0.99999)))
