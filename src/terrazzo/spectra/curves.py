"""Functions of wavelength, and how to move them between grids."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.errors import InputError

VISIBLE = np.arange(400.0, 701.0, 10.0)  # the grid of most spectral image collections
SHORTEST_WAVELENGTH = 100.0  # nm; smaller numbers are in another unit, or are no wavelengths
_LONGEST_WAVELENGTH, _LARGEST_VALUE = 1e12, 1e100  # far beyond any measurement
_WIDEST_GAP = 60.0  # nm; a surface's colour can change entirely within more than this
_END_REACH = 20.0  # nm over which the first and last values may be held, as CIE 15 advises


class Curves:
    """Reflectances, a camera's sensitivities or an illuminant.

    Attributes:
        wavelengths: in nanometres, rising.
        values: (curves, wavelengths).
        names: one for each curve.
    """

    def __init__(self, wavelengths: ArrayLike, values: ArrayLike, names: Sequence[str] | None = None) -> None:
        grid = checked_wavelengths(wavelengths)
        rows = np.array(values, np.float64, ndmin=2)
        if rows.ndim != 2 or rows.shape[1] != len(grid) or not rows.size:
            raise InputError(
                f"the curves have shape {rows.shape}; give one row for each, of {len(grid)} values"
            )
        if not (abs(rows) < _LARGEST_VALUE).all():
            raise InputError("the curves hold NaN or infinity, or nearly; give a number at every wavelength")
        if names is not None and len(names) != len(rows):
            raise InputError(f"there are {len(names)} names for {len(rows)} curves; give one for each")
        order = np.argsort(grid, kind="stable")
        self.wavelengths: Array = grid[order]
        self.values: Array = rows[:, order]
        self.names = tuple(map(str, range(1, len(rows) + 1) if names is None else names))

    def at(self, wavelengths: ArrayLike) -> Array:
        """The values on another grid, which these curves must cover."""
        values: Array = self.values @ resampling_matrix(self.wavelengths, wavelengths).T
        return values

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<{len(self)} curve(s), {span_of(self.wavelengths)}>"


def checked_wavelengths(wavelengths: ArrayLike) -> Array:
    try:
        grid = np.array(wavelengths, np.float64)
    except (TypeError, ValueError):
        grid = np.empty(0)
    if grid.ndim != 1 or len(np.unique(grid)) < 2 or not np.isfinite(grid).all():
        raise InputError("the wavelengths must be a list of two or more different numbers, in nanometres")
    if grid.min() < SHORTEST_WAVELENGTH or grid.max() > _LONGEST_WAVELENGTH:
        raise InputError(
            f"the wavelengths start at {grid.min():g} and reach {grid.max():g}; give them in nanometres"
        )
    return grid


def span_of(wavelengths: Array) -> str:
    return f"{wavelengths.min():g} to {wavelengths.max():g} nm"


def covered(source: Array, target: Array) -> Mask:
    """The target wavelengths that lie between two close source wavelengths, or just past an end."""
    known = np.sort(source)
    after = np.searchsorted(known, target).clip(1, len(known) - 1)
    lower, upper = known[after - 1], known[after]
    bridged = (lower <= target) & (target <= upper) & (upper - lower <= _WIDEST_GAP)
    result: Mask = bridged | (np.minimum(abs(target - lower), abs(target - upper)) <= _END_REACH)
    return result


def interpolation_matrix(source: Array, target: Array) -> Any:
    """Sparse (target, source) weights of linear interpolation, holding the ends. Any order will do."""
    from scipy.sparse import csr_array

    known, which, repeats = np.unique(source, return_inverse=True, return_counts=True)
    position = np.interp(target, known, np.arange(len(known)))
    lower = np.minimum(position.astype(int), len(known) - 2)
    places = np.tile(np.arange(len(target)), 2), np.append(lower, lower + 1)
    between = csr_array(
        (np.append(lower + 1 - position, position - lower), places), (len(target), len(known))
    )
    return between @ csr_array((1 / repeats[which], (which, np.arange(len(source)))))


def resampling_matrix(source: ArrayLike, target: ArrayLike) -> Array:
    """(target, source) weights: linear interpolation, or a mean where the source is much the finer grid."""
    known, wanted = checked_wavelengths(source), checked_wavelengths(target)
    if not (reached := covered(known, wanted)).all():
        raise InputError(
            f"data from {span_of(known)} has nothing near {wanted[~reached][0]:g} nm; "
            "give data that covers it, or choose other wavelengths"
        )
    weights: Array = interpolation_matrix(known, wanted).toarray()
    # Interpolation would throw away all but two of the bands that fall within one step, and keep their noise.
    half_step = min(float(np.diff(np.unique(wanted)).min()), _END_REACH) / 2
    centred = (wanted - half_step >= known.min()) & (wanted + half_step <= known.max())
    for row in np.flatnonzero(centred):
        if np.count_nonzero(abs(known - wanted[row]) < half_step) > 2:
            within = wanted[row] + np.linspace(-half_step, half_step, 4 * len(known) // len(wanted) + 9)
            weights[row] = interpolation_matrix(known, within).mean(axis=0)
    return weights
