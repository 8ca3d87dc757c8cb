"""The fixed grid of blocks. It depends on the raster's shape alone, so no option can change a label."""

import math
from collections.abc import Sequence
from typing import Generic, TypeVar

from terrazzo.io.reading.raster import Window

BLOCK = 1024  # even, like HALO, since the hierarchy also works at half size
HALO = 48
# Pixels. The halo shows enough of smaller regions for two blocks to agree on them; larger ones merge later.
LOCAL = 400
LARGEST_WHOLE = 2200 * 2200  # pixels; a raster up to this size is segmented in one piece
FEW_NODES = 30_000  # a graph up to this size is not merged until the last block has come

Side = TypeVar("Side")


def is_large(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and math.prod(shape) > LARGEST_WHOLE


def blocks_of(shape: tuple[int, ...], cell: int = 1) -> list[Window]:
    """The blocks, row by row; or windows of about their size that hold whole cells of this side."""
    side = max(1, BLOCK // cell) * cell
    rows, columns = ([slice(at, min(at + side, size)) for at in range(0, size, side)] for size in shape)
    return [(down, across) for down in rows for across in columns]


def blocks_under(window: Window, shape: tuple[int, ...]) -> list[int]:
    """The places in `blocks_of` of the blocks that a window overlaps."""
    rows, columns = (range(span.start, span.stop) for span in in_cells(window, BLOCK))
    return [row * -(-shape[1] // BLOCK) + column for row in rows for column in columns]


def in_cells(window: Window, cell: int) -> Window:
    """The cells of this side that a window overlaps."""
    rows, columns = (slice(span.start // cell, -(-span.stop // cell)) for span in window)
    return rows, columns


def overlap(first: Window, second: Window) -> Window:
    rows, columns = (
        slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True)
    )
    return rows, columns


class OpenSeams(Generic[Side]):
    """For blocks that come row by row: what each left at its lower and right side, until the next comes."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        self.waiting: dict[tuple[int, int], Side] = {}

    def advance(self, block: Window, sides: Sequence[Side] | None) -> list[tuple[int, Side]]:
        """Keep a block's far side along each axis; give (axis, side) of the earlier blocks that it meets."""
        met = []
        for axis in range(2):
            lane = axis, block[1 - axis].start
            if lane in self.waiting:
                met.append((axis, self.waiting.pop(lane)))
            if sides is not None and block[axis].stop < self._shape[axis]:
                self.waiting[lane] = sides[axis]
        return met


def shape_of(window: Window) -> tuple[int, int]:
    return window[0].stop - window[0].start, window[1].stop - window[1].start


def padded(window: Window, margins: tuple[int, int], shape: tuple[int, ...]) -> Window:
    """The window with margins, as far as the raster reaches."""
    rows, columns = (
        slice(max(span.start - margin, 0), min(span.stop + margin, size))
        for span, margin, size in zip(window, margins, shape, strict=True)
    )
    return rows, columns


def moved(window: Window, origin: Window, sign: int) -> Window:
    """From the raster's coordinates into those of `origin` (sign -1), or back (sign 1)."""
    rows, columns = (
        slice(span.start + sign * base.start, span.stop + sign * base.start)
        for span, base in zip(window, origin, strict=True)
    )
    return rows, columns


def within(window: Window, outer: Window) -> Window:
    return moved(window, outer, -1)


def strips_of(window: Window, pixels: int) -> list[Window]:
    """Whole rows of the window, about so many pixels at a time."""
    rows, columns = window
    height = max(1, pixels // shape_of(window)[1])
    return [
        (slice(top, min(top + height, rows.stop)), columns) for top in range(rows.start, rows.stop, height)
    ]
