"""White and dark references for a line scan that is read a window at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.image import Image
from terrazzo.io.reading.loading import as_floats, fetch_native
from terrazzo.io.reading.raster import Raster, Window
from terrazzo.io.reading.references import References
from terrazzo.spectra.calibration import stuck_columns
from terrazzo.tiled.grid import moved, shape_of, strips_of


@dataclass(frozen=True, eq=False)
class LineScan:
    """What is known of the detector, from the references and from all the lines of a crop."""

    references: References
    kept: Sequence[int]
    crop: Window
    stuck: Mask

    @classmethod
    def of(
        cls, raster: Raster, references: References, kept: Sequence[int], crop: Window, pixels_per_read: int
    ) -> "LineScan":
        def counts(window: Window) -> Array:
            return _counts(raster, kept, window)

        return cls(references, kept, crop, _stuck(counts, crop, pixels_per_read))

    def window(self, raster: Raster, notes: Sequence[str], part: Window) -> Image:
        """Whole lines are calibrated, since a column is judged by, and mended from, the others."""
        lines = moved(part, self.crop, 1)[0], self.crop[1]
        counts = _counts(raster, self.kept, lines)
        image = self.references.applied(counts, raster, self.kept, lines, notes, self.stuck)
        return image.holding(image.data[:, part[1]], np.ascontiguousarray(image.mask[:, part[1]]))


def _counts(raster: Raster, kept: Sequence[int], window: Window) -> Array:
    return as_floats(*fetch_native(raster, kept, window), [raster.bands[band] for band in kept])


def _stuck(counts: Callable[[Window], Array], crop: Window, pixels_per_read: int) -> Mask:
    """As `stuck_columns`, which the first line nearly always settles."""
    first = counts((slice(crop[0].start, crop[0].start + 1), crop[1]))[0]
    constant = (first == first[:, :1]).all(axis=-1)
    for strip in strips_of(crop, pixels_per_read):
        if constant.any():
            constant &= (counts(strip) == first).all(axis=(0, 2))
    return stuck_columns(np.stack([first, np.where(constant[:, None], first, np.nan)])[: shape_of(crop)[0]])
