"""The pixels that a picture shows: a plane or three cuts through a volume, at a chosen size."""

from collections.abc import Sequence

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.image import Image
from terrazzo.core.threads import map_spans

_GAP = 4  # pixels between the cuts through a volume
_LARGEST_CUTS = 4096  # bounds what a very uneven spacing would otherwise stretch without limit

View = tuple[int | None, int, Array, Array]  # the axis cut across, where, and the rows and columns shown


def checked_slice(shape: tuple[int, ...], slice_index: int) -> int:
    """The index of a slice of a volume, or an error that says which there are."""
    if len(shape) == 2:
        raise InputError("slice_index is for volumes, and this image is 2-D; leave it out")
    if not -shape[0] <= slice_index < shape[0]:
        raise InputError(f"there is no slice {slice_index}; give a slice_index from 0 to {shape[0] - 1}")
    return slice_index


def choose_views(image: Image, slice_index: int | None, min_size: int, max_size: int | None) -> list[View]:
    """Views whose longer side, laid in a row, is at most `max_size`; small ones grow towards `min_size`."""
    extent = np.array(image.shape, float)
    cuts: list[tuple[int | None, int]] = [(None, 0)]
    if slice_index is not None:
        cuts = [(0, checked_slice(image.shape, slice_index))]
    elif len(image.shape) == 3:
        cuts = [(axis, _middle(image, axis)) for axis in range(3)]
        max_size = max_size or _LARGEST_CUTS
        if image.spacing is not None and min(image.spacing) > 0:
            extent *= np.array(image.spacing) / min(image.spacing)
    planes = [[axis for axis in range(len(extent)) if axis != across] for across, _ in cuts]
    longest = max(sum(extent[columns] for _, columns in planes), *(extent[rows] for rows, _ in planes))
    zoom: float = max(1, min_size // max(extent[plane].max() for plane in planes))
    if max_size is not None:
        zoom = min(zoom, (max_size - _GAP * (len(cuts) - 1)) / longest)
    counts = np.maximum(extent * zoom + 1e-6, 1).astype(int)
    shown = [(2 * np.arange(n) + 1) * size // (2 * n) for n, size in zip(counts, image.shape, strict=True)]
    return [(*cut, shown[rows], shown[columns]) for cut, (rows, columns) in zip(cuts, planes, strict=True)]


def lay_out(array: Array, views: Sequence[View]) -> Array:
    """The views of a per-pixel array side by side, with zeros around them. It may be the array itself."""
    if views[0][0] is None:
        return _picked(array, *views[0][2:])
    height = max(len(rows) for _, _, rows, _ in views)
    width = sum(len(columns) + _GAP for *_, columns in views) - _GAP
    sheet = np.zeros((height, width, *array.shape[3:]), array.dtype)
    left = 0
    for across, position, rows, columns in views:
        plane = np.moveaxis(array, across or 0, 0)[position]
        top = (height - len(rows)) // 2
        sheet[top : top + len(rows), left : left + len(columns)] = _picked(plane, rows, columns)
        left += len(columns) + _GAP
    return sheet


def _picked(plane: Array, rows: Array, columns: Array) -> Array:
    if (len(rows), len(columns)) == plane.shape[:2]:
        return plane
    picked = np.empty((len(rows), len(columns), *plane.shape[2:]), plane.dtype)

    def pick(start: int, stop: int) -> None:
        plane[rows[start:stop]].take(columns, axis=1, out=picked[start:stop], mode="clip")

    map_spans(pick, len(rows), plane[0].size // 8 + 1)
    return picked


def _middle(image: Image, axis: int) -> int:
    """The cut that halves the valid pixels, and so meets some."""
    so_far = np.count_nonzero(image.mask, axis=tuple({0, 1, 2} - {axis})).cumsum()
    return int(np.argmax(2 * so_far > so_far[-1]))
