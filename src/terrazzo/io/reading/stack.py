"""Several files, or several variables, as the bands of one image."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from terrazzo.core.errors import ReadError
from terrazzo.core.image import Georeference
from terrazzo.io.reading.loading import load
from terrazzo.io.reading.memory import require_memory
from terrazzo.io.reading.raster import Band, Block, Raster, Window, as_index, both


def stack_files(members: Sequence[Raster], *, were_listed: bool) -> Raster:
    """Bands are named by what differs between the file names, such as B02.

    A file of several bands among single ones is usually a preview, so the user must have listed it.
    """
    members = [_grey_as_one_band(member) for member in members]
    wide = [member for member in members if len(member.bands) > 1]
    if not were_listed and 0 < len(wide) < len(members):
        raise ReadError(
            f"{wide[0].name} has {len(wide[0].bands)} bands, unlike other files there; "
            "list the files to stack, and not their folder"
        )
    names = _distinct_parts([member.files[0].stem for member in members])
    raster = stack(members, names, [one.name for one in members])
    return replace(raster, format=f"stack of {len(members)} {raster.format}")


def stack(members: Sequence[Raster], names: Sequence[str], titles: Sequence[str]) -> Raster:
    """Join rasters that lie on one grid. `names` go to their bands, and `titles` into messages."""
    first = members[0]
    for member, title in zip(members, titles, strict=True):
        if member.shape != first.shape:
            raise ReadError(
                f"{title} has shape {member.shape}, but {titles[0]} has {first.shape}; "
                "stack only bands of one size, or resample them first"
            )
        if not _is_same_grid(first.georeference, member.georeference):
            raise ReadError(
                f"{title} and {titles[0]} lie on different map grids; warp them to one grid first"
            )
    homes = [(number, band) for number, member in enumerate(members) for band in range(len(member.bands))]
    dtype = np.result_type(*(member.dtype for member in members))

    def fetch(bands: Sequence[int], window: Window) -> Block:
        cube = np.moveaxis(np.empty((len(bands), *first.shape_of(window)), dtype), 0, -1)
        mask = None
        for number, group in itertools.groupby(range(len(bands)), lambda position: homes[bands[position]][0]):
            positions = list(group)
            values, valid = members[number].fetch([homes[bands[at]][1] for at in positions], window)
            cube[..., as_index(positions)] = values
            mask = both(mask, valid)
        return cube, mask

    return replace(
        first,
        dtype=dtype,
        bands=tuple(_named(members[number], band, names[number]) for number, band in homes),
        fetch=fetch,
        files=tuple(dict.fromkeys(file for member in members for file in member.files)),
        georeference=next((member.georeference for member in members if member.georeference), None),
        is_colour=False,
        notes=tuple(dict.fromkeys(note for member in members for note in member.notes)),
        decoded_bytes=max(member.decoded_bytes for member in members),
    )


def _named(member: Raster, index: int, name: str) -> Band:
    band = member.bands[index]
    return replace(band, name=name if len(member.bands) == 1 else f"{name} {band.name or index + 1}")


def _grey_as_one_band(member: Raster) -> Raster:
    """Programs often save a single band as RGB."""
    if not member.is_colour:
        return member
    require_memory(member, range(3), member.whole)
    is_grey = load(member, range(3), member.whole).n_channels == 1
    return replace(member, bands=member.bands[:1]) if is_grey else member


def _is_same_grid(first: Georeference | None, second: Georeference | None) -> bool:
    if first is None or second is None or first == second:
        return True
    if first.transform and second.transform:
        pixel = float(np.hypot(first.transform[0], first.transform[3]))
        tolerance = pixel * np.array([1e-6, 1e-6, 0.01] * 2)
        if (np.abs(np.subtract(first.transform, second.transform)) > tolerance).any():
            return False
    from rasterio.crs import CRS

    return not (first.crs and second.crs) or bool(CRS.from_wkt(first.crs) == CRS.from_wkt(second.crs))


def _distinct_parts(stems: list[str]) -> list[str]:
    """Strip the whole words that all stems begin or end with."""
    if len(set(stems)) < len(stems):
        return [f"{stem}_{number}" for number, stem in enumerate(stems, 1)]
    words = [re.split(r"([\W_]+)", stem) for stem in stems]
    head, tail = _common_length(words), _common_length([each[::-1] for each in words])
    parts = ["".join(each[head : len(each) - tail]) for each in words]
    return parts if len(stems) > 1 and all(parts) else stems


def _common_length(rows: list[list[str]]) -> int:
    return len(list(itertools.takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))))
