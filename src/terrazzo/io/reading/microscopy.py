"""Channel names and voxel sizes from OME and ImageJ tags."""

from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

from terrazzo.io.reading.raster import Raster
from terrazzo.io.reading.wavelengths import nanometres_per


def with_microscope_tags(raster: Raster, tiff: Any, series: Any) -> Raster:
    """Add what a tifffile series says of its channels and its spacing, in micrometres."""
    if "C" in series.axes and "S" not in series.axes:
        raster = replace(raster, is_colour=False)
    if series.kind not in ("ome", "imagej"):
        return raster
    names, sizes = _from_ome(tiff, series) if series.kind == "ome" else _from_imagej(tiff, series)
    if "C" in series.axes and len(names) == len(raster.bands):
        named = zip(raster.bands, names, strict=True)
        raster = replace(raster, bands=tuple(replace(band, name=name) for band, name in named))
    depth, height, width = sizes
    is_volume = len(raster.shape) == 3
    if height and width and not is_volume:
        raster = replace(raster, spacing=(height, width))
    elif height and width and depth and "Z" in series.axes:
        raster = replace(raster, spacing=(depth, height, width))
    return replace(raster, format="OME-TIFF" if series.kind == "ome" else "ImageJ TIFF")


def _from_ome(tiff: Any, series: Any) -> tuple[list[str | None], list[float | None]]:
    images = ElementTree.fromstring(tiff.ome_metadata).findall("{*}Image/{*}Pixels")
    pixels = images[tiff.series.index(series)]
    sizes = [
        _micrometres(pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "um"))
        for axis in "ZYX"
    ]
    return [channel.get("Name") for channel in pixels.findall("{*}Channel")], sizes


def _from_imagej(tiff: Any, series: Any) -> tuple[list[str | None], list[float | None]]:
    tags = tiff.imagej_metadata
    labels = tags.get("Labels")
    names = [label.partition("\n")[0] or None for label in labels] if isinstance(labels, list) else []
    if "unit" not in tags and "spacing" not in tags:
        return names, [None, None, None]
    unit = str(tags.get("unit", "um"))
    across, down = series.keyframe.resolution  # pixels per unit
    return names, [
        _micrometres(tags.get("spacing", 1), tags.get("zunit", unit)),
        _micrometres(down and 1 / down, tags.get("yunit", unit)),
        _micrometres(across and 1 / across, unit),
    ]


def _micrometres(size: str | float | None, unit: str) -> float | None:
    return abs(float(size)) * (nanometres_per(unit) or 1e3) / 1e3 if size else None
