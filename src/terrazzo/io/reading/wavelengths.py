"""Wavelengths in the units that files use, and what they say about colour."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.io.reading.raster import Band, Raster

_LENGTHS = (
    (r"nm|nanomet(er|re)s?", 1.0),
    (r"[uµμ\ufffd]m|microns?|micromet(er|re)s?", 1e3),
    (r"mm|millimet(er|re)s?", 1e6),
    (r"cm|centimet(er|re)s?", 1e7),
    (r"m|met(er|re)s?", 1e9),
    (r"angstroms?", 0.1),
)
_RECIPROCALS = {"wavenumber": 1e7, "cm-1": 1e7, "1/cm": 1e7, "ghz": 299_792_458.0, "mhz": 299_792_458e3}
_PRIMARIES = (("red", 590, 700), ("green", 500, 590), ("blue", 420, 500))


def nanometres_per(unit: str) -> float | None:
    return next((size for pattern, size in _LENGTHS if re.fullmatch(pattern, unit.lower())), None)


def with_wavelengths(raster: Raster, values: ArrayLike, unit: str = "") -> Raster:
    """Give each band its wavelength in nanometres, if `values` are wavelengths and there is one for each."""
    centres = np.asarray(values, float).ravel()
    unit, count = unit.strip().lower(), len(raster.bands)
    notes = raster.notes
    if len(centres) != count:
        return replace(raster, notes=(*notes, f"ignored {len(centres)} wavelengths given for {count} bands"))
    if unit == "index" or not (np.isfinite(centres) & (centres > 0)).all():
        return raster
    if unit in _RECIPROCALS:
        centres = _RECIPROCALS[unit] / centres
    elif size := nanometres_per(unit):
        centres = centres * size
    elif np.array_equal(centres, np.arange(1, count + 1)):
        return raster
    else:
        # No imager sees below 100 nm or, in this format, beyond 100 micrometres.
        size, guess = (1e3, "micrometres") if centres.max() < 100 else (1.0, "nanometres")
        centres, notes = centres * size, (*notes, f"the wavelengths have no unit; took them as {guess}")
    pairs = zip(raster.bands, centres.round(8).tolist(), strict=True)
    bands = tuple(replace(band, wavelength=centre) for band, centre in pairs)
    return replace(raster, bands=bands, notes=notes, is_colour=are_primaries(bands))


def are_primaries(bands: Sequence[Band]) -> bool:
    """Whether the bands are red, green and blue, in that order, by their wavelengths or else their names."""
    return len(bands) == 3 and all(
        low <= band.wavelength < high if band.wavelength else (band.name or "").lower() in (name, name[0])
        for band, (name, low, high) in zip(bands, _PRIMARIES, strict=True)
    )
