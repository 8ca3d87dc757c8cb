"""Label images that GDAL writes: those placed on the ground, and ENVI's."""

import contextlib
import re
import uuid
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array, as_volume
from terrazzo.core.errors import WriteError
from terrazzo.core.image import Georeference
from terrazzo.core.threads import library_workers
from terrazzo.regions.placement import gdal_control_points, to_map

TILE = 256

GEOTIFF = {
    "tiled": True,
    "blockxsize": TILE,
    "blockysize": TILE,
    "compress": "deflate",
    "zlevel": 1,
    "interleave": "band",
    "photometric": "minisblack",
    "bigtiff": "if_safer",
}
_PLACE_TOLERANCE = 0.01  # of a pixel


def write_with_gdal(
    path: Path, driver: str, values: Array, colours: Array | None, place: Georeference | None
) -> None:
    """Write one band for each slice. What the format cannot say of the place goes in an .aux.xml file."""
    bands = as_volume(values)
    profile = dict[str, Any](zip(("count", "height", "width"), bands.shape, strict=True))
    profile |= GEOTIFF | {"num_threads": library_workers()} if driver == "GTiff" else {}
    profile |= {"zlevel": 1} if driver == "PNG" else {}
    # GDAL loses the error of a disk that fills as a file closes, so it writes to memory and Python to disk.
    with gdal_errors(path) as rasterio, contextlib.ExitStack() as stack:
        folder = uuid.uuid4().hex
        files = {
            target: stack.enter_context(rasterio.MemoryFile(dirname=folder, filename=f"labels{ending}"))
            for target, ending in (
                (path, path.suffix),
                (path.with_name(f"{path.name}.aux.xml"), f"{path.suffix}.aux.xml"),
                (path.with_suffix(".hdr"), ".hdr"),
            )
        }
        profile |= georeferencing(rasterio, place or Georeference())
        with rasterio.open(files[path].name, "w", driver, dtype=values.dtype, nodata=0, **profile) as dataset:
            if colours is not None and len(bands) == 1:
                write_colours(dataset, colours)
            dataset.write(bands)
        for target, memory in files.items():
            if memory.exists() and len(memory):
                target.write_bytes(memory.getbuffer())


def write_colours(dataset: Any, colours: Array) -> None:
    dataset.write_colormap(1, {n: (*rgb, 255 * (n > 0)) for n, rgb in enumerate(colours.tolist())})


def write_envi(path: Path, values: Array, colours: Array | None, place: Georeference | None) -> None:
    """Write an ENVI classification where there are colours and at most 255 classes, else a plain raster."""
    # GDAL is needed for the map fields only, so it describes one pixel.
    write_with_gdal(path, "ENVI", values[..., :1, :1], None, place)
    with path.open("wb") as file:
        file.writelines(np.ascontiguousarray(band).data for band in as_volume(values))
    header_path = path.with_suffix(".hdr")
    header = header_path.read_text("utf-8")
    header = re.sub(r"description = \{[^}]*\}", "description = {terrazzo labels}", header)
    for key, length in zip(("lines", "samples"), values.shape[-2:], strict=True):
        header = re.sub(rf"(?m)^{key} *= 1$", f"{key} = {length}", header)
    if colours is not None and values.dtype == np.uint8:
        # rasterio cannot set the category names from which GDAL would write these fields.
        names = ["Unclassified", *(f"Class {number}" for number in range(1, len(colours)))]
        lookup = ",\n".join(", ".join(map(str, rgb)) for rgb in colours)
        header = header.replace("ENVI Standard", "ENVI Classification")
        header += f"classes = {len(names)}\nclass lookup = {{\n{lookup}}}\n"
        header += "class names = {\n" + ",\n".join(names) + "}\n"
    header_path.write_text(header, "utf-8")
    if place is None or place.transform is not None:
        # The header says it all, and GDAL's copy of its fields is now out of date.
        if place is None or not place.rpcs:
            path.with_name(f"{path.name}.aux.xml").unlink(missing_ok=True)
        if place is not None and not _lies_at(path, place):
            raise WriteError("an ENVI header cannot hold this image's georeferencing; use tif, which can")


def georeferencing(rasterio: Any, place: Georeference) -> dict[str, Any]:
    options: dict[str, Any] = {"crs": place.crs}
    if place.transform is not None:
        options["transform"] = rasterio.Affine(*place.transform)
    elif place.control_points:
        options = {"crs": place.crs or rasterio.CRS(), "gcps": gdal_control_points(place)}
    if place.rpcs:
        options["rpcs"] = dict(place.rpcs)
    return options


def _lies_at(path: Path, place: Georeference) -> bool:
    """Whether the file's corners fall where they should; equal systems have many spellings."""
    with gdal_errors(path) as rasterio, rasterio.open(path) as dataset:
        corners = np.array([[0, 0], [1, 0], [0, dataset.height], [dataset.width, 0]], float)
        found = to_map(Georeference(transform=dataset.transform[:6]), corners)
        crs = rasterio.CRS.from_user_input(place.crs) if place.crs else None
        if _is_on_earth(crs) and crs != dataset.crs:
            if not _is_on_earth(dataset.crs):
                return False
            found = np.stack(rasterio.warp.transform(dataset.crs, crs, *found.T), axis=1)
    wanted = to_map(place, corners)
    return bool(abs(found - wanted).max() <= _PLACE_TOLERANCE * np.hypot(*(wanted[1] - wanted[0])))


def _is_on_earth(crs: Any) -> bool:
    return bool(crs and (crs.is_geographic or crs.is_projected))


@contextlib.contextmanager
def gdal_errors(path: Path) -> Iterator[Any]:
    import rasterio
    import rasterio.warp
    from rasterio._err import CPLE_BaseError

    try:
        with warnings.catch_warnings(), rasterio.Env(GDAL_PAM_ENABLED=True):
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            yield rasterio
    except (CPLE_BaseError, rasterio.errors.RasterioError, rasterio.errors.CRSError) as error:
        raise WriteError(
            f"cannot write {path.name}: {error}; check the free space and the image's georeferencing"
        ) from error
