"""Refusing what cannot fit in memory before any of it is read."""

import contextlib
import math
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from terrazzo.core.errors import ReadError
from terrazzo.io.reading.raster import Raster, Window

SEGMENTATION_BYTES = 40  # per pixel, beyond the image itself
_ALWAYS_FITS = 64 << 20
_LIMITS = (
    ("/proc/meminfo", r"MemAvailable:\s*(\d+)", 1024),
    ("/proc/self/limits", r"Max address space\s*(\d+)", 1),
    ("/sys/fs/cgroup/memory.max", r"(\d+)", 1),
    ("/sys/fs/cgroup/memory/memory.limit_in_bytes", r"(\d+)", 1),
)


def require_memory(
    raster: Raster, bands: Sequence[int], window: Window, *, as_float: bool = False, spare_bytes: int = 0
) -> None:
    """Raise unless these bands of this window fit, with `spare_bytes` for each pixel besides."""
    needed = bytes_needed(raster, bands, window, as_float=as_float, spare_bytes=spare_bytes)
    if needed <= _ALWAYS_FITS or needed <= (available := available_memory()):
        return
    if raster.decoded_bytes > available:
        remedy = "it can only be decoded whole, so convert it to a tiled GeoTIFF or .npy and then use --crop"
    else:
        remedy = "read a part with --crop" + " or fewer bands with --bands" * (len(bands) > 1)
    size = " x ".join(map(str, raster.shape))
    raise ReadError(
        f"{raster.name} declares {size} pixels in {len(raster.bands)} band(s), which needs "
        f"{readable_size(needed)} of memory, and {readable_size(available)} is available; {remedy}"
    )


def bytes_needed(
    raster: Raster, bands: Sequence[int], window: Window, *, as_float: bool = False, spare_bytes: int = 0
) -> int:
    as_float = as_float or any(raster.bands[index].is_scaled for index in bands)
    pixels = math.prod(raster.shape_of(window))
    stored = max(raster.decoded_bytes, pixels * len(bands) * raster.dtype.itemsize)
    return stored + pixels * (len(bands) * 4 * as_float + 1 + spare_bytes)


def available_memory() -> int:
    """The least of the machine's, the container's and the process's limits, in bytes."""
    limits = [sys.maxsize]
    if hasattr(os, "sysconf"):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for file, pattern, unit in _LIMITS:
        with contextlib.suppress(OSError):
            limits += [int(number) * unit for number in re.findall(pattern, Path(file).read_text())]
    return min(limits)


def readable_size(n_bytes: int) -> str:
    power = min((len(str(n_bytes)) - 1) // 3, 5)
    return f"{n_bytes / 1000**power:,.{min(power, 1)}f} {('bytes', 'kB', 'MB', 'GB', 'TB', 'PB')[power]}"
