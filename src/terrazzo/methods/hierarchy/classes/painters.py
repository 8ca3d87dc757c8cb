"""What was learned of the classes, as small records that label an image, or a window of it, on their own."""

from dataclasses import dataclass, replace

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.blas import serial_blas
from terrazzo.core.relabelling import relabel
from terrazzo.methods.hierarchy.classes.glimpse import Glimpse
from terrazzo.methods.hierarchy.classes.lighting import Lighting, fit_lighting
from terrazzo.methods.hierarchy.classes.outlines import outline_areas, outline_tones, with_every_class
from terrazzo.methods.hierarchy.classes.tones import Tones, fit_materials, fit_tones, least_gap
from terrazzo.methods.hierarchy.scene import Scene, Sheet

_BEARABLE_NOISE = 0.33  # of the distance between the nearest tones
_CORNER = (0, 0, 0)


@dataclass(frozen=True, eq=False)
class AreaPainter:
    """Each leaf has a class. If there are `tones`, they move the boundaries to the pixel."""

    classes: Labels
    tones: Tones | None
    scale: float

    def paint(self, sheet: Sheet, leaves: Labels, is_part: bool = False) -> Labels:
        """The class of each pixel, from 1; 0 under the mask. From a part of an image, a class may vanish."""
        classes = relabel(leaves, self.classes).reshape(sheet.planes.shape[1:])
        if self.tones is None:
            return classes
        moved = outline_areas(sheet, classes, self.tones, self.scale)
        return moved if is_part else with_every_class(moved, classes, len(self.tones.centres))


@dataclass(frozen=True, eq=False)
class TonePainter:
    """Each pixel has the class of its value, once that is evenly lit, turned onto `axes` and smoothed."""

    tones: Tones
    scale: float
    lighting: Lighting | None = None
    axes: Array | None = None
    detail: float = 1.0  # the share that smoothing leaves

    @classmethod
    def learn(cls, glimpse: Glimpse, k: int, scale: float, scene: Scene) -> "TonePainter":
        if scene.has_spectra:
            axes, tones = fit_materials(glimpse.pairs, k, scene.seed)
            return cls(tones, scale, axes=axes)
        lighting = fit_lighting(glimpse, k, scene.noise, scene.seed) if scene.has_one_light else None
        return cls(fit_tones(_evenly_lit(glimpse, lighting)[0][0], k, scene.seed), scale, lighting)

    def steadied(self, example: Sheet, scene: Scene) -> "TonePainter":
        """With as much smoothing as it takes for noise not to carry pixels from one tone to another.

        The tones are then learned again, from the `example`: the image, or patches of it.
        """
        centres = self.tones.centres
        bearable = _BEARABLE_NOISE * least_gap(centres)
        if not 0 < bearable < scene.noise or self.axes is not None:
            return self
        steady = replace(self, detail=(bearable / scene.noise) ** 2)
        if self.lighting is not None and scene.sampled_at is not None:  # patches do not say where they lay
            return steady
        smooth = steady._prepared(example, _CORNER)
        pixels = Glimpse.of(replace(scene, sheet=smooth, factor=1, sampled_at=None), 8192).pixels
        return replace(steady, tones=fit_tones(pixels, len(centres), scene.seed))

    def label_glimpse(self, glimpse: Glimpse) -> tuple[Labels, Array, Array | float]:
        """The (2, n) classes of its pairs, its pixels under even light, and the gains undone in them."""
        pairs, gains = _evenly_lit(glimpse, self.lighting)
        points = pairs if self.axes is None else pairs @ self.axes
        return np.stack([self.tones.label(part.T) for part in points]), pairs[0], gains

    def paint(self, sheet: Sheet, corner: tuple[int, ...] = _CORNER, is_part: bool = False) -> Labels:
        """The class of each pixel from 1, and 0 under the mask, in a sheet that starts at `corner`."""
        sheet = self._prepared(sheet, corner)
        channels, *shape = sheet.planes.shape
        classes = self.tones.label(sheet.planes.reshape(channels, -1)).reshape(shape)
        classes += 1
        if sheet.mask is not None:
            classes *= sheet.mask
        moved = outline_tones(sheet, classes, self.tones, self.scale)
        return moved if is_part else with_every_class(moved, classes, len(self.tones.centres))

    @serial_blas()
    def _prepared(self, sheet: Sheet, corner: tuple[int, ...]) -> Sheet:
        if self.lighting is not None:
            sheet = sheet.holding(self.lighting.evened(sheet.planes, corner))
        if self.axes is not None:
            sheet = sheet.holding(np.tensordot(self.axes.T.astype(np.float32), sheet.planes, 1))
        if self.detail < 1:
            planes = sheet.blurred(1.0).planes
            planes += np.float32(self.detail) * (sheet.planes - planes)
            sheet = sheet.holding(planes)
        return sheet


def _evenly_lit(glimpse: Glimpse, lighting: Lighting | None) -> tuple[Array, Array | float]:
    return (glimpse.pairs, 1.0) if lighting is None else lighting.corrected(glimpse.pairs, glimpse.positions)
