"""NetCDF, through xarray."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from terrazzo.core.extras import require
from terrazzo.io.reading.labelled import describe_variables
from terrazzo.io.reading.netcdf_classic import require_whole
from terrazzo.io.reading.raster import Raster, Request


def describe(path: Path, request: Request, resources: contextlib.ExitStack) -> Raster:
    require_whole(path)
    default_fills = require("netCDF4", "formats").default_fillvals
    # Values stay as stored, so that scale and fill value are applied once, as for every other format.
    groups = require("xarray", "formats").open_groups(
        path.absolute(), engine="netcdf4", mask_and_scale=False, decode_times=False, decode_timedelta=False
    )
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
