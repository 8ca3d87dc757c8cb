"""Images of measurements as GeoTIFF, ENVI, NumPy and picture files."""

import re
import warnings
from pathlib import Path

import numpy as np

from terrazzo.core.errors import WriteError
from terrazzo.core.image import Image
from terrazzo.io.writing.gdal_rasters import write_envi, write_with_gdal
from terrazzo.io.writing.pictures import write_picture
from terrazzo.io.writing.rasters import raster_files
from terrazzo.io.writing.staging import Inputs, check_free, staged

_SUFFIXES = (".tif", ".tiff", ".hdr", ".img", ".npz", ".png")


def check_cube(path: Path, inputs: Inputs, overwrite: bool, *, is_picture: bool = False) -> None:
    """Raise unless the file can be written. Only sRGB's encoded values make a picture."""
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise WriteError(f"cannot write {path.name}; end its name in {', '.join(_SUFFIXES)}")
    if suffix == ".png" and not is_picture:
        raise WriteError("a PNG holds only sRGB pictures, as from --camera srgb; use .tif, .hdr or .npz")
    check_free(path.parent, raster_files(path.name), inputs, overwrite)


def save_cube(path: Path, image: Image, inputs: Inputs, overwrite: bool) -> None:
    """Write float values, NaN where there is no data, with their wavelengths and their place."""
    suffix = path.suffix.lower()
    if len(image.shape) == 3 and suffix != ".npz":
        raise WriteError(f"a {suffix} file cannot hold a volume with channels; use .npz")
    with staged(path.parent, raster_files(path.name), inputs, overwrite) as scratch:
        write = {".npz": _write_archive, ".png": _write_picture, ".hdr": _write_envi, ".img": _write_envi}
        write.get(suffix, _write_tiff)(scratch / path.name, image)


def _write_archive(path: Path, image: Image) -> None:
    with path.open("wb") as file:
        if image.wavelengths is None:
            np.savez(file, cube=image.data)
        else:
            np.savez(file, cube=image.data, wavelengths_nm=image.wavelengths)


def _write_picture(path: Path, image: Image) -> None:
    if image.georeference is not None:
        raise WriteError("a PNG would lose the image's georeferencing; use .tif")
    planes = image.data if image.mask.all() else np.dstack([np.nan_to_num(image.data), image.mask])
    write_picture(path, np.rint(255 * planes).astype(np.uint8))


def _write_envi(path: Path, image: Image) -> None:
    write_envi(path.with_suffix(".img"), np.moveaxis(image.cube, -1, 0), None, image.georeference)
    header = path.with_suffix(".hdr").read_text("utf-8").replace("terrazzo labels", "terrazzo")
    header = re.sub(r"data ignore value = .*\n|band names = \{[^}]*\}\n", "", header)  # 0 is a value here
    if image.wavelengths is not None:
        centres = ", ".join(f"{centre:.10g}" for centre in image.wavelengths)
        header += f"wavelength units = Nanometers\nwavelength = {{{centres}}}\n"
    path.with_suffix(".hdr").write_text(header, "utf-8")


def _write_tiff(path: Path, image: Image) -> None:
    import rasterio

    write_with_gdal(path, "GTiff", np.moveaxis(image.cube, -1, 0), None, image.georeference)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with rasterio.open(path, "r+") as dataset:
            dataset.nodata = np.nan
            for number, name in enumerate(image.band_names or (), 1):
                dataset.set_band_description(number, name)
            for number, centre in enumerate(() if image.wavelengths is None else image.wavelengths, 1):
                dataset.update_tags(number, wavelength=f"{centre:.10g}", wavelength_units="Nanometers")
