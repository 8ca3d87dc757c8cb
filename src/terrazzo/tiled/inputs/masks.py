"""A file that says which pixels are valid."""

import contextlib
from pathlib import Path
from typing import Any

from terrazzo.core.arrays import Array
from terrazzo.core.errors import TerrazzoError
from terrazzo.io.labels import read_one_labelling
from terrazzo.io.reading.raster import Request
from terrazzo.io.reading.reader import open_raster
from terrazzo.tiled.grid import is_large
from terrazzo.tiled.inputs.opening import open_source
from terrazzo.tiled.inputs.source import Source


def whole_mask(mask: Any) -> Any:
    return mask.nonzero(mask.everything) if isinstance(mask, Source) else mask


def open_mask(path: Path) -> Source | Array:
    """The values of a file. A large one stays on disk, if it has one band and can be read in parts."""
    # Whatever goes wrong here, reading it whole meets again, and explains.
    with contextlib.suppress(TerrazzoError), open_raster(path, Request()) as raster:
        if is_large(raster.shape) and len(raster.bands) == 1 and not raster.decoded_bytes:
            return open_source(path)
    return read_one_labelling(path)
