"""A field as the hierarchy works on it."""

from dataclasses import dataclass

import numpy as np

from terrazzo.clustering.points import drawn_in, planes_of, sample_of
from terrazzo.core.arrays import Array, Mask, as_volume
from terrazzo.core.field import Field
from terrazzo.core.sample import Sample
from terrazzo.features.filters import blur, shrink, squared_gradient

REFERENCE_PIXELS = 481 * 321  # the size of the photographs on which the constants were set
_MOST_ENLARGEMENT = 16.0
_TAMENESS = 10.0  # field units for each e-fold of a wild value


@dataclass(frozen=True, eq=False)
class Sheet:
    """Planes (channels, slices, rows, columns) at one resolution. `mask` is None if all pixels are valid."""

    planes: Array
    mask: Mask | None
    steps: tuple[float, ...]  # the size of a pixel along each axis, the smallest being 1

    @classmethod
    def of(cls, field: Field) -> "Sheet":
        planes, mask = planes_of(field), as_volume(field.mask)
        spacing = np.array(field.spacing or [1.0] * field.mask.ndim)
        steps = (1.0, *(spacing / spacing.min()).tolist())[-3:]
        return cls(planes.reshape(len(planes), *mask.shape), None if mask.all() else mask, steps)

    def holding(self, planes: Array) -> "Sheet":
        return Sheet(planes, self.mask, self.steps)

    def blurred(self, sigma: float) -> "Sheet":
        return self.holding(blur(self.planes, [sigma / step for step in self.steps], self.mask))

    def shrunk(self, factor: int) -> "Sheet":
        planes = self.planes if self.mask is None else self.planes * self.mask
        return Sheet(*shrink(planes, factor, self.mask), self.steps)

    def gradient(self, gain: float) -> Array:
        """The length of the gradient over all planes, times `gain`."""
        squares = squared_gradient(self.planes, gain * gain, self.steps)
        return np.sqrt(squares, out=squares)

    @property
    def valid(self) -> Mask:
        return np.ones(self.planes.shape[1:], bool) if self.mask is None else self.mask


@dataclass(frozen=True, eq=False)
class Scene:
    """The sheet that the tree is built on, and what was learned of it from a sample.

    A large photo is shrunk by `factor` first, so that it gives the same objects as its thumbnail.
    """

    full: Sheet
    sheet: Sheet
    factor: int
    gains: Array  # by which each plane of `sheet` was multiplied
    noise: float  # the deviation of a pixel's vector, over all planes
    sample: Sample  # of `sheet`
    area: float  # what one pixel counts for, in pixels of a reference photograph
    is_view: bool
    seed: int
    has_one_light: bool  # as one exposure through a lens has, and a map or a mosaic has not
    # If given, the (n, 3) positions of sampled pixels: the sheet's first row, above their neighbours.
    sampled_at: Array | None = None
    # And the roots of the leaf that each lay in, if leaves have since merged into larger nodes.
    sampled_roots: Array | None = None

    @classmethod
    def of(cls, field: Field, seed: int) -> "Scene":
        full = Sheet.of(field)
        planes, mask, steps = full.planes, as_volume(field.mask), full.steps
        factor = shrinkage(mask.size) if field.is_view else 1
        sheet = full if factor == 1 else Sheet(*shrink(full.planes, factor, full.mask), steps)
        sheet = sheet.holding(drawn_in(sheet.planes, _TAMENESS))
        gains = np.ones(len(planes), np.float32)
        if field.emphasis is not None:
            gains[: len(field.emphasis)] = field.emphasis
            sheet = sheet.holding(sheet.planes * gains[:, None, None, None])
        if field.uncertain is not None and factor == 1:
            sheet = _with_context(sheet, as_volume(field.voters))
        extent = sheet.planes[0].size ** (2 / 3 if min(mask.shape) > 1 else 1)
        area = min(REFERENCE_PIXELS / extent, _MOST_ENLARGEMENT)
        area = area if field.is_view else 1.0 if field.is_map else max(area, 1.0)
        sample = sample_of(sheet.planes, sheet.valid, seed)
        noise = max(float(np.linalg.norm(sample.noise)), (field.noise or 0.0) * len(planes) ** 0.5 / factor)
        return cls(
            full,
            sheet,
            factor,
            gains,
            noise,
            sample,
            area,
            field.is_view,
            seed,
            not (field.is_map or field.is_mosaic),
        )

    @property
    def has_spectra(self) -> bool:
        return len(self.gains) > 3

    @property
    def is_volume(self) -> bool:
        return bool(min(self.sheet.planes.shape[1:]) > 1)


def shrinkage(n_pixels: int) -> int:
    """The factor by which a photo is shrunk."""
    return max(1, int((n_pixels / REFERENCE_PIXELS) ** 0.5 + 0.4))


def _with_context(sheet: Sheet, certain: Mask) -> Sheet:
    """Replace uncertain vectors by the average of the certain ones around, where some are near."""
    context = Sheet(sheet.planes, certain, sheet.steps)
    planes, pending = sheet.planes.copy(), sheet.valid & ~certain
    for sigma in (1.5, 5.0):
        near = pending & (
            Sheet(certain[None].astype(np.float32), None, sheet.steps).blurred(sigma).planes[0] > 0.02
        )
        planes[:, near] = context.blurred(sigma).planes[:, near]
        pending &= ~near
    return sheet.holding(planes)
