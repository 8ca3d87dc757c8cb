"""Opening files with GDAL, which would otherwise follow an address in a file to the network."""

import contextlib
import functools
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import rasterio

from terrazzo.core.errors import ReadError
from terrazzo.io.reading.sidecars import overviews_and_masks_of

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
    "GDAL_ONE_BIG_READ": "NO",  # or a short file of raw values is filled with zeros
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "YES",  # or a truncated JPEG is filled with grey
}


def open_locally(path: Path, resources: contextlib.ExitStack) -> tuple[Any, list[Path]]:
    """A rasterio dataset, open as long as `resources` is, and every other file that it reads."""
    resources.enter_context(rasterio.Env(**_SETTINGS))
    members = {(itself := path.resolve()): None}
    dataset = resources.enter_context(_open_checked(path, members))
    files = dict.fromkeys([*(Path(file).resolve() for file in dataset.files), *members])
    return dataset, [file for file in files if file != itself]


def open_quietly(name: str, drivers: list[str], **options: Any) -> Any:
    """Open a dataset with one of these drivers, whether or not it lies on a map."""
    with warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning):
        # `rasterio.open` takes one driver, and not a list of those allowed.
        return rasterio.io.DatasetReader(name, driver=drivers, sharing=False, **options)


@functools.cache
def _local_drivers() -> list[str]:
    with rasterio.Env() as environment:
        return [name for name in environment.drivers() if not _REMOTE_DRIVERS.fullmatch(name)]


def _open_checked(path: Path, seen: dict[Path, None]) -> Any:
    """Open a file only if all that it refers to is local and of an allowed format.

    GDAL opens the members of a virtual raster, overviews and masks with any driver it has.
    """

    def check(name: str, folder: Path, *, is_raster: bool = True) -> None:
        member = (folder / name).resolve()
        if re.match(r"\w\w+:|/vsi", name) or "<" in name or not member.is_file():
            raise ReadError(f"{path} refers to {name}, which is not a local file; put a copy in its place")
        is_new, seen[member] = member not in seen, None
        try:
            if is_new and is_raster:
                _open_checked(folder / name, seen).close()
        except rasterio.RasterioIOError as error:
            raise ReadError(
                f"{path} uses {member}, which is not a local raster; replace or remove it"
            ) from error

    for sidecar in overviews_and_masks_of(path):
        check(sidecar.name, path.parent)
    for name, folder, is_raster in _virtual_members(path):
        check(name, folder, is_raster=is_raster)
    dataset = open_quietly(str(path.absolute()), _local_drivers())
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(dataset.close)
        if overviews := dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
            name = overviews.removeprefix(":::BASE:::")
            check(name, Path() if name == overviews else path.parent)
        on_failure.pop_all()
    return dataset


def _virtual_members(path: Path) -> Iterator[tuple[str, Path, bool]]:
    """What a virtual raster names, the folder that the name starts from, and whether it is a raster."""
    with path.open("rb") as file:
        if b"<VRTDataset" not in file.read(1024):
            return
    tree = ElementTree.parse(path)
    bare_bytes = tree.findall("VRTRasterBand[@subClass='VRTRawRasterBand']/SourceFilename")
    for element in tree.iter():
        # GDAL ignores letter case, and takes an attribute in place of an element.
        fields = {key.lower(): value for key, value in element.attrib.items()}
        fields[element.tag.rpartition("}")[2].lower()] = element.text or ""
        folder = path.parent if fields.get("relativetovrt") == "1" else Path()
        for key in ("sourcefilename", "sourcedataset", "dempath"):
            if name := fields.get(key, "").strip():
                yield name, folder, element not in bare_bytes
