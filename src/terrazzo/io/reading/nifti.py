"""NIfTI and Analyze volumes, through NiBabel. The axes keep the file's order."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.extras import require
from terrazzo.core.image import Orientation
from terrazzo.io.reading.axes import arrange, decoded, reversed_axes
from terrazzo.io.reading.logs import collected_log
from terrazzo.io.reading.raster import Raster, Request
from terrazzo.io.reading.raw import raw_array


def describe(path: Path, request: Request, resources: contextlib.ExitStack) -> Raster:
    nibabel = require("nibabel", "formats")
    with collected_log("nibabel.global") as repairs, np.errstate(all="ignore"):
        volume = nibabel.load(path, mmap=False)
        orientation = _orientation(volume)
    proxy = volume.dataobj
    colours = (proxy.dtype.names or ())[:3]  # RGB voxels are records
    # The fourth axis is time or echoes, and the fifth a vector per voxel.
    extras = [length for length in volume.shape[3:] if length > 1] + [3] * bool(colours)
    if len(extras) > 1 or len(volume.shape) < 2:
        raise InputError(f"shape {volume.shape} is not one image or volume; save one by itself")

    def decode() -> Array:
        values: Array = proxy.get_unscaled()
        return structured_to_unstructured(values[list(colours)]) if colours else values

    spatial = list(zip(volume.shape[:3], volume.header.get_zooms(), strict=False))
    if len(spatial) == 3 and spatial[2][0] == 1:
        del spatial[2]
    shape = (*(length for length, _ in spatial), *extras)
    axes = "ZYX"[-len(spatial) :] + ("C" if request.frame is None or colours else "T") * len(extras)
    data_file = Path(volume.file_map["image"].filename)
    if colours or data_file.suffix.lower() not in (".nii", ".img"):
        stored = decoded(shape, np.uint8 if colours else proxy.dtype, decode)
    else:
        stored = reversed_axes(raw_array(data_file, shape[::-1], proxy.dtype, proxy.offset))
    raster = arrange(stored, axes, request.frame)
    spacing = tuple(float(size) for _, size in spatial)[-len(raster.shape) :]
    if request.frame is not None and len(raster.shape) < len(spatial):  # one slice across the first axis
        to_volume = np.array([[0, 0, 1, request.frame - 1], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
        orientation = orientation.of_part(to_volume)
    return replace(
        raster,
        format="NIfTI",
        files=tuple(Path(part.filename) for part in volume.file_map.values() if Path(part.filename).exists()),
        bands=tuple(
            replace(band, scale=float(proxy.slope), offset=float(proxy.inter)) for band in raster.bands
        ),
        spacing=spacing,
        orientation=orientation,
        is_colour=bool(colours),
        notes=(*raster.notes, *(f"repaired the header: {repair}" for repair in repairs)),
    )


def _orientation(volume: Any) -> Orientation:
    header = volume.header
    if not hasattr(header, "get_sform"):  # Analyze
        return Orientation(volume.affine, volume.affine)
    (sform, sform_code), (qform, qform_code) = header.get_sform(coded=True), header.get_qform(coded=True)
    forms = (volume.affine if form is None else form for form in (sform, qform))
    unit = {1: "meter", 2: "mm", 3: "micron"}.get(int(header["xyzt_units"]) % 8, "unknown")
    return Orientation(next(forms), next(forms), sform_code, qform_code, unit)
