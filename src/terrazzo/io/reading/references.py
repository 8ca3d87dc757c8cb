"""White and dark references: read to match the image, then handed to the calibration."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.errors import InputError
from terrazzo.core.image import Image
from terrazzo.io.reading.bands import name_bands, runs, span
from terrazzo.io.reading.formats import open_file
from terrazzo.io.reading.loading import as_floats, fetch_filled_bands, to_image
from terrazzo.io.reading.memory import require_memory
from terrazzo.io.reading.raster import Band, Block, Raster, Request, Window
from terrazzo.spectra.calibration import Calibration, calibrate, column_means

Reference = str | os.PathLike[str] | Image | ArrayLike


@dataclass(frozen=True, eq=False)
class References:
    """The white and dark levels that belong to some bands of a window."""

    levels: dict[str, Array]
    files: tuple[Path, ...]

    @classmethod
    def of(
        cls, opened: dict[str, Raster], raster: Raster, kept: Sequence[int], window: Window
    ) -> "References":
        levels = {role: _levels(reference, raster, kept, window) for role, reference in opened.items()}
        return cls(levels, tuple(file for reference in opened.values() for file in reference.files))

    def applied(
        self,
        counts: Array,
        raster: Raster,
        kept: Sequence[int],
        window: Window,
        notes: Sequence[str],
        stuck: Mask | None = None,
    ) -> Image:
        """The reflectance of float counts, which are overwritten."""
        result = calibrate(
            counts, self.levels.get("white"), self.levels.get("dark"), overwrite=True, stuck=stuck
        )
        named = replace(raster, files=tuple(dict.fromkeys((*raster.files, *self.files))))
        return to_image(
            named, kept, window, result.values, None, [*notes, *_notes(result, raster, kept, window)]
        )


def calibrated(
    raster: Raster,
    chosen: Sequence[int],
    window: Window,
    notes: Sequence[str],
    white: Reference | None,
    dark: Reference | None,
    request: Request,
) -> Image:
    """Read some bands of a window as reflectance."""
    with open_references(raster, white, dark, request) as opened:
        cube, mask, kept, dropped = fetch_filled_bands(raster, chosen, window)
        references = References.of(opened, raster, kept, window)
    counts = as_floats(cube, mask, [raster.bands[index] for index in kept])
    return references.applied(counts, raster, kept, window, [*notes, *dropped])


@contextlib.contextmanager
def open_references(
    raster: Raster, white: Reference | None, dark: Reference | None, request: Request
) -> Iterator[dict[str, Raster]]:
    """Those that are given, by their role, once they are seen to suit the raster."""
    if len(raster.shape) != 2:
        raise InputError(f"{raster.name} is a volume, which references cannot calibrate; choose a --frame")
    with contextlib.ExitStack() as resources:
        yield {
            role: _matching(
                _describe(reference, raster, replace(request, frame=None), resources), raster, role
            )
            for role, reference in (("white", white), ("dark", dark))
            if reference is not None
        }


def is_frame(reference: Raster, image: Raster) -> bool:
    """Whether it has a level for each pixel, and not for each column of a line scan."""
    return reference.shape[0] == image.shape[0]


def _describe(
    reference: Reference, image: Raster, request: Request, resources: contextlib.ExitStack
) -> Raster:
    if isinstance(reference, str | os.PathLike):
        return open_file(Path(reference), request, resources)
    if not isinstance(reference, Image):
        array = np.asanyarray(reference)
        if array.ndim == 0:
            array = np.full(len(image.bands), array)
        if len(image.bands) == 1 and array.ndim < 3:
            array = array[..., None]
        reference = Image(array[(None,) * max(3 - array.ndim, 0)], channel_axis=-1)
    cube, mask = reference.cube, reference.mask

    def fetch(bands: Sequence[int], window: Window) -> Block:
        return cube[window][..., list(bands)], mask[window]

    return Raster(reference.shape, cube.dtype, (Band(),) * reference.n_channels, fetch, files=reference.files)


def _matching(reference: Raster, image: Raster, role: str) -> Raster:
    title = f"the {role} reference" + (f" {reference.name}" if reference.files else "")
    columns, bands = image.shape[1], len(image.bands)
    if len(reference.shape) != 2 or reference.shape[1] not in (1, columns) or len(reference.bands) != bands:
        raise InputError(
            f"{title} has {reference.shape[-1]} columns and {len(reference.bands)} bands, but the image has "
            f"{columns} and {bands}; record it with the same camera settings"
        )
    ours, theirs = (np.array([band.wavelength for band in one.bands], float) for one in (image, reference))
    if (np.abs(ours - theirs) > max(np.ptp(ours) / bands, 1)).any():
        raise InputError(
            f"{title} has other wavelengths than the image; record it with the same camera settings"
        )
    return reference


def _levels(reference: Raster, image: Raster, kept: Sequence[int], window: Window) -> Array:
    """The part of a reference that belongs to a window: its pixels, or else the mean of each column."""
    part = (
        window[0] if is_frame(reference, image) else reference.whole[0],
        window[1] if reference.shape[1] > 1 else slice(0, 1),
    )
    require_memory(reference, kept, part, as_float=True)
    values = as_floats(*reference.fetch(kept, part), [reference.bands[index] for index in kept])
    return values if is_frame(reference, image) else column_means(values)


def _notes(result: Calibration, raster: Raster, kept: Sequence[int], window: Window) -> list[str]:
    def columns(indices: Array) -> str:
        groups = [span(run[0], run[-1]) for run in runs((indices + window[1].start).tolist())]
        return f"column{'s' * (len(indices) > 1)} {', '.join(groups[:10])}{', ...' * (len(groups) > 10)}"

    notes = []
    if len(result.dead_columns):
        notes.append(
            f"repaired dead {columns(result.dead_columns)} (counted from 0) from the nearest live one"
        )
    if result.n_dead_elements:
        notes.append(f"repaired {result.n_dead_elements} dead detector element(s) from the nearest live ones")
    if len(result.unlit_columns):
        notes.append(f"the white reference is dark in {columns(result.unlit_columns)}; made that no data")
    if len(result.weak_bands):
        weak = name_bands(raster, (kept[position] for position in result.weak_bands))
        notes.append(f"the lamp barely lights {weak}, where reflectance is mostly noise")
    return notes
