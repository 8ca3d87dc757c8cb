"""Which module reads a file, and what the user is told when it fails."""

import contextlib
import dataclasses
import importlib
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from terrazzo.core.errors import ReadError, TerrazzoError, shortened
from terrazzo.core.image import Georeference
from terrazzo.io.reading.raster import Block, Raster, Request, Window
from terrazzo.io.reading.sidecars import SELF_DESCRIBING, has_map_sidecar, is_envi

# The first bytes of a file, and the module that reads it. GDAL is offered everything else.
_SIGNATURES = (
    (rb"II[*+]\0|MM\0[*+]", "tiff"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8|BM|RIFF....WEBP|....ftypavi|P[1-4f]\s", "pictures"),
    (rb"\x93NUMPY", "numpy_files"),
    (rb"PIEH", "flow"),
    (rb"MATLAB ", "matlab"),
    (rb"CDF[\x01\x02\x05]", "netcdf"),
    (rb"\x89HDF", "hdf5"),
)
# Formats told by name: they are wrapped in another format, or begin with no signature.
_ENDINGS = (
    ((".npz",), "numpy_files"),
    ((".nii", ".nii.gz"), "nifti"),
    ((".nc", ".nc4"), "netcdf"),
    ((".mat",), "matlab"),
)
_LARGEST_TERM = 1e30
_ANALYZE_HEADER_LENGTH = 348  # which is also its first number


def open_file(path: Path, request: Request, resources: contextlib.ExitStack) -> Raster:
    """Describe a file, which stays open as long as `resources` does."""
    with _blaming(path):
        _require_file(path)
        # Imported by name, so that only the library that this file needs is loaded.
        module = importlib.import_module(f"{__package__}.{_module_for(path)}")
        raster: Raster = module.describe(path, request, resources)
    raster = _plausible(raster, path)
    if request.channel_axis is None and len(raster.bands) > 1:
        raise ReadError(f"{path} says that it has {len(raster.bands)} bands; leave out channel_axis")

    def fetch(bands: Sequence[int], window: Window) -> Block:
        with _blaming(path):
            return raster.fetch(bands, window)

    return dataclasses.replace(raster, fetch=fetch, files=tuple(dict.fromkeys((path, *raster.files))))


def _plausible(raster: Raster, path: Path) -> Raster:
    """Libraries pass on whatever numbers a header holds, which would spoil every table made from them."""
    if raster.dtype.kind not in "biuf":
        raise ReadError(
            f"{path} holds {shortened(raster.dtype)} values; save real numbers, such as their magnitude"
        )
    place, scan = raster.georeference or Georeference(), raster.orientation
    for name, numbers in (
        ("scale or offset", {term for band in raster.bands for term in (band.scale, band.offset)}),
        ("place on the map", itertools.chain(place.transform or (), *place.control_points)),
        ("affine", [*scan.sform.flat, *scan.qform.flat] if scan else ()),
        ("spacing", raster.spacing or ()),
    ):
        for number in numbers:
            if not abs(number) < _LARGEST_TERM:
                raise ReadError(f"{path} has {number:g} in its {name}; correct its header or its sidecar")
    if raster.spacing and min(raster.spacing) < 1 / _LARGEST_TERM:  # 0 stands for "not known"
        return dataclasses.replace(raster, spacing=None)
    return raster


def _require_file(path: Path) -> None:
    if not path.exists():
        if re.match(r"\w\w+:[/\\]|/vsi", str(path)):
            raise ReadError(f"{path} is not a local file; download or unpack it first")
        raise ReadError(f"{path} does not exist; check the name and the folder")
    if path.is_dir():
        raise ReadError(f"{path} is a folder; name a file in it, or stack its files as bands with --stack")
    if not path.is_file():
        raise ReadError(f"{path} is a pipe or a device; save the image to a file first")
    if path.stat().st_size == 0:
        raise ReadError(f"{path} is empty (0 bytes); copy or export it again")


def _module_for(path: Path) -> str:
    name, suffix = path.name.lower(), path.suffix.lower()
    for endings, module in _ENDINGS:
        if name.endswith(endings):
            return module
    # Raw values can begin with any bytes, so a header beside them counts for more than a signature.
    if not SELF_DESCRIBING.fullmatch(suffix) and is_envi(path):
        return "envi"
    if suffix == ".hdr" or (suffix == ".img" and path.with_suffix(".hdr").is_file()):
        return _module_for_other_header(path)
    with path.open("rb") as file:
        start = file.read(16)
    module = next((module for pattern, module in _SIGNATURES if re.match(pattern, start, re.DOTALL)), "gdal")
    return "gdal" if module in ("tiff", "pictures") and has_map_sidecar(path) else module


def _module_for_other_header(path: Path) -> str:
    """Analyze and ESRI also pair raw values with a `.hdr`."""
    with (path if path.suffix.lower() == ".hdr" else path.with_suffix(".hdr")).open("rb") as file:
        start = file.read(4)
    if _ANALYZE_HEADER_LENGTH in (int.from_bytes(start, "little"), int.from_bytes(start, "big")):
        return "nifti"
    if path.suffix.lower() == ".hdr":
        raise ReadError(
            f"{path} is not an ENVI header, which is UTF-8 or ASCII text that begins with ENVI; "
            "save it so, or for another format name the data file"
        )
    return "gdal"


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Decoders raise every kind of exception on a damaged file; each becomes one line that names it."""
    try:
        yield
    except ReadError:
        raise
    except TerrazzoError as error:
        raise type(error)(f"{path}: {error}") from error
    except PermissionError as error:
        raise ReadError(f"{error.filename or path} may not be read; check its permissions") from error
    except MemoryError as error:
        raise ReadError(f"{path} does not fit in memory; read less of it with --bands or --crop") from error
    except Exception as error:
        reason = shortened(error.__cause__ or error, 300) or type(error).__name__
        raise ReadError(
            f"{path} is damaged or not a supported image ({reason}); copy or export it again"
        ) from error
