"""Files that belong together: a header and its data, a picture and its world file."""

import itertools
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from terrazzo.core.errors import ReadError
from terrazzo.core.image import Georeference

# Formats that need no header, so that `x.png` beside `x.hdr` is a preview and not the cube's data.
SELF_DESCRIBING = re.compile(
    r"\.(a?png|jpe?g|jpe|jfif|webp|avif|bmp|gif|tga|p[bgpnf]m|tiff?|btf|tf8|lsm|stk|svs|jp2|j2k|vrt|ntf|nitf"
    r"|pix|asc|dem|hgt|dt[012]|gri?b2?|sdat|flo|np[yz]|mat|h5|hdf5|he5|nc4?|nii)",
    re.IGNORECASE,
)
_RAW_SUFFIXES = ("", ".img", ".dat", ".raw", ".bil", ".bip", ".bsq", ".bin")
_SIDECARS = r"\.(hdr|xml|aux|ovr|msk|prj|wld|tfw|tiff?w|[jp]gw|st[ax]|enp|roi|txt|log|csv|json|nav|lcf|gpkg)"
# A line of a world file: a number, and perhaps a remark.
_TERM = re.compile(r"([-+]?(?:\d++[.,]?\d*+|[.,]\d++)(?:[eE][-+]?\d++)?)(?:\s++[^\d\s].*)?", re.ASCII)
_IDENTITY = (1, 0, 0, 0, 1, 0)
_NEVER_DATA = re.compile(f"{SELF_DESCRIBING.pattern}|{_SIDECARS}", re.IGNORECASE)


def envi_header_of(data: Path) -> Path | None:
    """The ENVI header of `x.bil`, which is `x.bil.hdr` or `x.hdr`."""
    headers = _existing(data.parent, (data.name, data.stem), (".hdr",))
    return next((header for header in headers if _is_envi_header(header)), None)


def is_envi(path: Path) -> bool:
    """Whether a file is an ENVI header, or the data of one and not just its namesake."""
    header = envi_header_of(path)
    if header is None or _NEVER_DATA.fullmatch(path.suffix):
        return header is not None and header.samefile(path)
    return any(path.samefile(file) for file in data_files_of(header))


def _is_envi_header(path: Path) -> bool:
    with path.open("rb") as file:
        return b"ENVI" in file.read(64).upper()


def data_files_of(header: Path) -> list[Path]:
    """The files that a header may describe."""
    usual = _existing(header.parent, (header.stem,), _RAW_SUFFIXES)
    candidates = usual or [
        file
        for file in sorted(header.parent.iterdir())
        if header.stem.lower() in (file.stem.lower(), file.name.lower())
        and not _NEVER_DATA.fullmatch(file.suffix)
        and file.is_file()
    ]
    return [file for file in candidates if (envi_header_of(file) or header).samefile(header)]


def data_file_of(header: Path) -> Path:
    """The one file that a header describes."""
    candidates = data_files_of(header)
    if not candidates:
        raise ReadError(f"{header} has no data file beside it; put {header.stem}.raw, .img or .dat there")
    if len(candidates) > 1:
        names = " and ".join(file.name for file in candidates)
        raise ReadError(f"{header} could describe {names}; name the data file instead")
    return candidates[0]


def has_map_sidecar(picture: Path) -> bool:
    """Whether a world file, a mask or GDAL's own notes lie beside a picture."""
    if _world_files_of(picture):
        return True
    # Viewers leave an .aux.xml with only statistics, which should not change how a file is read.
    return bool(_existing(picture.parent, (picture.name,), (".msk",))) or any(
        tag in notes.read_bytes()
        for notes in _existing(picture.parent, (picture.name,), (".aux.xml",))
        for tag in (b"<GeoTransform", b"<GCPList", b"<NoDataValue", b"<Scale")
    )


def placed_by_sidecars(raster: Path, used: Iterable[Path], found: Georeference | None) -> Georeference | None:
    """What GDAL `found` with the files that it `used`, corrected: it passes over what it cannot parse."""
    for world in _world_files_of(raster)[:1]:
        if found is None or world.resolve() in used:
            transform = _world_transform(world)
            return found if transform == _IDENTITY else replace(found or Georeference(), transform=transform)
    for notes in () if found else _existing(raster.parent, (raster.name,), (".aux.xml",)):
        if re.search(rb"<GeoTransform>(?!\s*0[.0e+]*,\s*1[.0e+]*,)", notes.read_bytes()):  # not the identity
            raise ReadError(f"the place on the map in {notes} cannot be read; correct or remove that file")
    return found


def _world_transform(world: Path) -> tuple[float, float, float, float, float, float]:
    lines = filter(None, map(str.strip, world.read_text("utf-8-sig", "replace").splitlines()))
    terms = [term[1] for term in map(_TERM.fullmatch, itertools.islice(lines, 6)) if term]
    if len(terms) < 6:
        raise ReadError(f"{world} is not a world file; give six plain numbers, one a line, or remove it")
    a, d, b, e, x, y = (float(term.replace(",", ".")) for term in terms)
    if a * e == b * d:
        raise ReadError(f"{world} gives pixels no area; correct its first four numbers, or remove it")
    return a, b, x - (a + b) / 2, d, e, y - (d + e) / 2  # it names the centre of the first pixel


def _world_files_of(picture: Path) -> list[Path]:
    suffix = picture.suffix.lower()
    endings = (f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld")
    return _existing(picture.parent, (picture.stem,), endings) if suffix else []


def overviews_and_masks_of(raster: Path) -> list[Path]:
    return _existing(raster.parent, (raster.name,), (".ovr", ".msk"))


def _existing(folder: Path, stems: Iterable[str], suffixes: tuple[str, ...]) -> list[Path]:
    """Each stem with each suffix, in lower or else upper case, where that names a file."""
    # Every read asks this a dozen times, and plain strings are several times as fast as Path objects.
    starts = [f"{folder}{os.sep}{stem}" for stem in stems]
    spellings = ((start + suffix, start + suffix.upper()) for start in starts for suffix in suffixes)
    found = (next(filter(os.path.isfile, names), None) for names in spellings)
    return [Path(file) for file in found if file]
