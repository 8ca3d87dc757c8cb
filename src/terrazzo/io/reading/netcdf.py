"""NetCDF, through xarray."""

import contextlib
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from terrazzo.core.extras import require
from terrazzo.io.reading.labelled import describe_variables
from terrazzo.io.reading.netcdf_classic import require_whole
from terrazzo.io.reading.raster import Raster, Request

# The library never closes a file that it failed to open, and goes on believing what it read of it, even
# once the file is rewritten. Such files are known here by device and inode, and are read through a copy.
_stuck: set[tuple[int, int]] = set()


def describe(path: Path, request: Request, resources: contextlib.ExitStack) -> Raster:
    require_whole(path)
    default_fills = require("netCDF4", "formats").default_fillvals
    groups = _open_groups(path, resources)
    variables: dict[str, tuple[Any, Any]] = {}
    for place, group in groups.items():
        resources.enter_context(group)
        variables |= {
            f"{place}/{name}".lstrip("/"): (array, group) for name, array in group.data_vars.items()
        }
    for array, _ in variables.values():
        if array.dtype.kind == "f":  # what was never written holds the library's own fill value
            array.attrs.setdefault("_FillValue", default_fills["f8"])
    return replace(describe_variables(variables, request), format="NetCDF")


def _open_groups(path: Path, resources: contextlib.ExitStack) -> Any:
    xarray, status = require("xarray", "formats"), path.stat()
    if (identity := (status.st_dev, status.st_ino)) in _stuck:
        path = Path(shutil.copy(path, resources.enter_context(tempfile.TemporaryDirectory())))
    try:
        # Values stay as stored, so that scale and fill value are applied once, as for every other format.
        return xarray.open_groups(
            path.absolute(),
            engine="netcdf4",
            mask_and_scale=False,
            decode_times=False,
            decode_timedelta=False,
        )
    except Exception:
        _stuck.add(identity)
        raise
