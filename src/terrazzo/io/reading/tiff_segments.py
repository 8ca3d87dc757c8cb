"""Windows of a large compressed TIFF, such as a slide scan, from only the tiles or strips under them."""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.threads import map_threads
from terrazzo.io.reading.axes import Key, Stored

_LEAST_BYTES = 16 << 20  # of a page; a smaller one is as well decoded whole
_FEWEST_SEGMENTS = 4
_CACHE_BYTES = 64 << 20  # neighbouring windows share segments, and all along a row share strips


def by_segments(whole: Stored, series: Any) -> Stored:
    """`whole`, which decodes the series, made sliceable if its layout allows."""
    page = series.keyframe
    n_leading = len(whole.shape) - len(page.shape)
    if not (
        page.nbytes >= _LEAST_BYTES
        and whole.shape[n_leading:] == page.shape
        and page.axes in ("YX", "YXS", "SYX")
        and math.prod(page.chunked) >= _FEWEST_SEGMENTS * page.shaped[0]
        and len(series) == math.prod(whole.shape[:n_leading])
        and not series.is_multifile
        and all(
            one and len(one.dataoffsets) == len(one.databytecounts) == math.prod(page.chunked)
            for one in series
        )
    ):
        return whole
    segment = functools.lru_cache(_CACHE_BYTES // (math.prod(page.chunks) * page.dtype.itemsize))(_decoded)
    page.parent.filehandle.set_lock(True)
    rows = n_leading + page.axes.index("Y")

    def take(key: Key) -> Array:
        if key == tuple(slice(0, size) for size in whole.shape):
            return whole.take(key)
        numbers = np.arange(len(series)).reshape(whole.shape[:n_leading])[key[:n_leading]]
        parts = [_window(series[int(n)], segment, *key[rows : rows + 2]) for n in np.ravel(numbers)]
        stacked = np.reshape(parts, np.shape(numbers) + parts[0].shape)
        done = {*range(n_leading), rows, rows + 1}
        return stacked[*(slice(None) if axis in done else part for axis, part in enumerate(key))]

    return replace(whole, take=take, is_sliceable=True)


def _window(page: Any, segment: Callable[[Any, int], Array | None], rows: Any, columns: Any) -> Array:
    """All samples, along the page's own axes."""
    layout = page.keyframe
    planes, _, length, width, samples = layout.shaped
    high, wide = (layout.tilelength, layout.tilewidth) if layout.is_tiled else (layout.rowsperstrip, width)
    out = np.full(
        (planes, rows.stop - rows.start, columns.stop - columns.start, samples), layout.nodata, layout.dtype
    )

    def copy(place: tuple[int, ...]) -> None:
        plane, down, across = place
        values = segment(page, (plane * -(-length // high) + down) * -(-width // wide) + across)
        if values is not None:
            top, left = down * high - rows.start, across * wide - columns.start
            part = values[0, max(-top, 0) : out.shape[1] - top, max(-left, 0) : out.shape[2] - left]
            out[plane, max(top, 0) :, max(left, 0) :][: len(part), : part.shape[1]] = part

    under = (
        range(span.start // side, -(-span.stop // side)) for span, side in ((rows, high), (columns, wide))
    )
    map_threads(copy, list(itertools.product(range(planes), *under)))
    return out[0] if layout.axes == "YXS" else out[..., 0] if layout.axes == "SYX" else out[0, ..., 0]


def _decoded(page: Any, index: int) -> Array | None:
    """(1, rows, columns, samples), or None for a segment that the file leaves out."""
    file, offset, count = page.parent.filehandle, page.dataoffsets[index], page.databytecounts[index]
    if not (offset and count):
        return None
    with file.lock:
        # These too may read the file, the first time that they are asked for.
        decode, tables = (
            page.keyframe.decode,
            {"jpegtables": page.jpegtables, "jpegheader": page.keyframe.jpegheader},
        )
        file.seek(offset)
        data = file.read(count)
    if len(data) < count:
        raise ValueError("it ends before its last tile or strip")
    values: Array = decode(data, index, **tables)[0]
    return values
