"""Opening files with GDAL, which would otherwise follow an address in a file to the network."""

import contextlib
import functools
import re
import warnings
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import rasterio

from terrazzo.core.errors import ReadError

# Clients of web services, and indexes whose members cannot be listed before they are opened.
_REMOTE_DRIVERS = re.compile(
    "DAAS|DERIVED|EEDAI?|GDALG|GTI|HTTP|KMLSUPEROVERLAY|MEM|MRF|NGW|OGCAPI|PLMOSAIC|PostGISRaster"
    "|STACIT|STACTA|WCS|WMS|WMTS"
)
# A second line of defence, for files that a driver opens by itself: no name is allowed, and curl gives up
# on a proxy of an unknown kind before it connects.
_SETTINGS = {
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_HTTP_PROXY": "offline://none",
    "GDAL_HTTPS_PROXY": "offline://none",
    "GDAL_VRT_ENABLE_PYTHON": "NO",
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "YES",  # or a truncated JPEG is filled with grey
}


def open_locally(path: Path, resources: contextlib.ExitStack) -> tuple[Any, list[Path]]:
    """A rasterio dataset, open as long as `resources` is, and every file that it reads."""
    resources.enter_context(rasterio.Env(**_SETTINGS))
    members: dict[Path, None] = {}
    _check_members(path, members)
    dataset = resources.enter_context(open_quietly(str(path.absolute()), _local_drivers()))
    files = dict.fromkeys([*map(Path, dataset.files), *members])
    return dataset, [file for file in files if file != path.absolute()]


def open_quietly(name: str, drivers: list[str]) -> Any:
    """Open a dataset with one of these drivers, whether or not it lies on a map."""
    with warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning):
        # `rasterio.open` takes one driver, and not a list of those allowed.
        return rasterio.io.DatasetReader(name, driver=drivers, sharing=False)


@functools.cache
def _local_drivers() -> list[str]:
    with rasterio.Env() as environment:
        return [name for name in environment.drivers() if not _REMOTE_DRIVERS.fullmatch(name)]


def _check_members(path: Path, seen: dict[Path, None]) -> None:
    """Refuse a virtual raster unless everything that it names is a local file of an allowed format."""
    with path.open("rb") as file:
        if b"<VRTDataset" not in file.read(1024):
            return
    tree = ElementTree.parse(path)
    raw_sources = tree.findall("VRTRasterBand[@subClass='VRTRawRasterBand']/SourceFilename")  # bare bytes
    for element in tree.iter():
        # GDAL ignores letter case, and takes an attribute in place of an element.
        fields = {key.lower(): value for key, value in element.attrib.items()}
        fields[element.tag.rpartition("}")[2].lower()] = element.text or ""
        folder = path.parent if fields.get("relativetovrt") == "1" else Path()
        for name in filter(
            None, (fields.get(key, "").strip() for key in ("sourcefilename", "sourcedataset"))
        ):
            member = (folder / name).resolve()
            if re.match(r"\w\w+:|/vsi|<", name) or not member.is_file():
                raise ReadError(
                    f"{path} refers to {name}, which is not a local file; put a copy in its place"
                )
            if member not in seen:
                seen[member] = None
                _check_members(member, seen)
                if element not in raw_sources:
                    open_quietly(str(member), _local_drivers()).close()
