"""The choice of files for a result's folder."""

from dataclasses import dataclass
from typing import Literal

from terrazzo.core.errors import InputError
from terrazzo.core.extras import require
from terrazzo.core.image import Image
from terrazzo.io.writing.polygons import check_polygons, check_simplify
from terrazzo.io.writing.rasters import check_raster

_LABEL_SUFFIXES = {
    "tif": ".tif",
    "png": ".png",
    "envi": ".img",
    "npy": ".npy",
    "zarr": ".zarr",
    "nifti": ".nii.gz",
}


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """What to write. Every folder gets the two label rasters, regions.csv, preview.png and run.json.

    Attributes:
        labels: the format of the label rasters. A scan with an orientation gets NIfTI besides TIFF.
        polygons: add regions.gpkg.
        geojson: add regions.geojson.
        simplify: straighten the sides that polygons share, by about this many pixels.
        class_table: add classes.csv.
        spectra: add each class's mean spectrum, as spectra.csv and spectra.png.
        report: add report.html, an interactive page that works offline.
    """

    labels: Literal["tif", "png", "envi", "npy", "zarr", "nifti"] = "tif"
    polygons: bool = False
    geojson: bool = False
    simplify: float = 0
    class_table: bool = False
    spectra: bool = False
    report: bool = False

    def __post_init__(self) -> None:
        if self.labels not in _LABEL_SUFFIXES:
            raise InputError(
                f"there is no label format {self.labels!r}; choose from {', '.join(_LABEL_SUFFIXES)}"
            )
        if self.labels == "zarr":
            require("zarr", "tiles")
        if self.labels == "nifti":
            require("nibabel", "formats")
        check_simplify(self.simplify)
        if self.polygons or self.geojson:
            require("shapely", "polygons")
            require("pyogrio", "polygons")
        elif self.simplify:
            raise InputError("simplify applies to polygons; ask for polygons or geojson as well")
        if self.spectra:
            require("matplotlib", "plot")

    def files(self, image: Image | None = None) -> list[str]:
        """The files' names, each its content and a suffix. Without the image, those that any would get."""
        is_scan = self.labels == "tif" and image is not None and image.orientation is not None
        suffix = _LABEL_SUFFIXES[self.labels]
        optional = {
            "regions.nii.gz": is_scan,
            "classes.nii.gz": is_scan,
            "regions.gpkg": self.polygons,
            "regions.geojson": self.geojson,
            "classes.csv": self.class_table,
            "spectra.csv": self.spectra,
            "spectra.png": self.spectra,
            "report.html": self.report,
        }
        standard = [f"regions{suffix}", f"classes{suffix}", "regions.csv", "preview.png"]
        return standard + [name for name, wanted in optional.items() if wanted]

    def check(self, image: Image) -> None:
        """Raise if this image's result could not be written so, before any time is spent on it."""
        check_raster(_LABEL_SUFFIXES[self.labels], image)
        if self.polygons or self.geojson:
            check_polygons(".gpkg" if self.polygons else ".geojson", image)
