"""Choosing bands by number, name or wavelength."""

import itertools
import re
from collections.abc import Iterable, Sequence

import numpy as np

from terrazzo.core.errors import InputError, ReadError, shortened
from terrazzo.io.reading.raster import Raster
from terrazzo.io.reading.wavelengths import nanometres_per

BandChoice = int | str | Iterable[int | str]

_NUMBERS = re.compile(r"(\d+)(?:\s*-\s*(\d+))?")
_WAVELENGTHS = re.compile(r"(\d*\.?\d+)\s*(?:[nuµμ]m)?(?:\s*-\s*(\d*\.?\d+))?\s*([nuµμ]m)", re.IGNORECASE)
_LONGEST_TERM = 60  # characters, unless it is a band's name


def choose_bands(raster: Raster, choice: BandChoice | None) -> tuple[list[int], list[str]]:
    """The indices of the chosen bands, from 0, and notes on those left out.

    A band that the file marks as bad is read only when it is asked for by itself.
    """
    everything = list(range(len(raster.bands)))
    groups = [everything] if choice is None else [_matching(raster, term) for term in _terms(raster, choice)]
    if not groups:
        raise InputError("no band was chosen; give numbers, names or wavelengths, such as 1-3,7 or 450-900nm")
    bad = {index for index in everything if raster.bands[index].is_bad}
    bad -= {group[0] for group in groups if len(group) == 1}
    wanted = list(dict.fromkeys(itertools.chain(*groups)))
    chosen = [index for index in wanted if index not in bad]
    if not chosen:
        raise ReadError(f"{raster.name} marks all these bands as bad; list them one by one with --bands")
    skipped = bad.intersection(wanted)
    return chosen, [f"dropped {name_bands(raster, skipped)}: marked as bad"] if skipped else []


def name_bands(raster: Raster, indices: Iterable[int]) -> str:
    """Such as "band 4 (nir)" or "bands 130-135 (1331-1390 nm), 224 (2445 nm)"."""
    ordered = sorted(indices)
    parts = []
    for run in runs(ordered):
        first, last = raster.bands[run[0]], raster.bands[run[-1]]
        if first.wavelength and last.wavelength:
            detail = f" ({span(round(first.wavelength), round(last.wavelength))} nm)"
        else:
            names = [raster.bands[index].name for index in run]
            detail = f" ({', '.join(filter(None, names))})" if all(names) and len(run) < 4 else ""
        parts.append(span(run[0] + 1, run[-1] + 1) + detail)
    return f"band{'s' * (len(ordered) > 1)} {', '.join(parts)}"


def runs(ordered: Sequence[int]) -> list[list[int]]:
    """Split ascending numbers into runs of consecutive ones."""
    groups = itertools.groupby(enumerate(ordered), lambda pair: pair[1] - pair[0])
    return [[number for _, number in group] for _, group in groups]


def span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def _terms(raster: Raster, choice: BandChoice) -> list[str]:
    if isinstance(choice, str):
        if any(band.name == choice for band in raster.bands):  # a name may hold a comma
            return [choice]
        return [term.strip() for term in choice.split(",") if term.strip()]
    return [str(term).strip() for term in (choice if isinstance(choice, Iterable) else [choice])]


def _matching(raster: Raster, term: str) -> list[int]:
    count = len(raster.bands)
    named = [index for index, band in enumerate(raster.bands) if (band.name or "").lower() == term.lower()]
    term = shortened(term, _LONGEST_TERM)
    if numbers := _NUMBERS.fullmatch(term):
        first, last = int(numbers[1]), int(numbers[2] or numbers[1])
        if min(first, last) >= 1 and max(first, last) <= count:
            step = 1 if first <= last else -1
            return list(range(first - 1, last - 1 + step, step))
        if not named:
            hint = f", or wavelengths as in {term}nm" if raster.bands[0].wavelength and first > count else ""
            raise InputError(f"{raster.name} has no band {term}; give numbers from 1 to {count}{hint}")
    if len(named) > 1:
        raise InputError(f"{raster.name} has {len(named)} bands named {term!r}; choose by number")
    if named:
        return named
    if limits := _WAVELENGTHS.fullmatch(term):
        unit = nanometres_per(limits[3]) or 1
        return _within(raster, term, sorted(float(limit) * unit for limit in limits.groups()[:2] if limit))
    names = [band.name for band in raster.bands if band.name]
    known = f" or one of {', '.join(names[:8])}{', ...' * (len(names) > 8)}" if names else ""
    raise InputError(f"{raster.name} has no band {term!r}; give a number from 1 to {count}{known}")


def _within(raster: Raster, term: str, limits: list[float]) -> list[int]:
    """The bands between two wavelengths, or the one nearest to a single wavelength."""
    centres = np.array([band.wavelength for band in raster.bands], float)
    if np.isnan(centres).any():
        raise InputError(f"{raster.name} gives no wavelengths, so {term} means nothing; choose by number")
    low, high = centres.min(), centres.max()
    if len(limits) == 2:
        found = np.flatnonzero((centres >= limits[0] - 1e-6) & (centres <= limits[1] + 1e-6)).tolist()
    else:
        margin = max((high - low) / len(centres), 1)
        found = [int(np.abs(centres - limits[0]).argmin())] * (
            1 if low - margin <= limits[0] <= high + margin else 0
        )
    if not found:
        raise InputError(f"{raster.name} has no band at {term}; choose from {low:g} to {high:g} nm")
    return found
