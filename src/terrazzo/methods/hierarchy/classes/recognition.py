"""What a model needs to find the hierarchy's tones in another image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from terrazzo.clustering.classifier import Classifier
from terrazzo.core.arrays import Array, Labels, as_volume
from terrazzo.core.blas import serial_blas
from terrazzo.core.field import Field
from terrazzo.methods.base import Request
from terrazzo.methods.hierarchy.classes.glimpse import Glimpse
from terrazzo.methods.hierarchy.classes.lighting import Lighting
from terrazzo.methods.hierarchy.classes.outlines import outline_tones
from terrazzo.methods.hierarchy.classes.painters import TonePainter
from terrazzo.methods.hierarchy.classes.tones import Tones, least_gap
from terrazzo.methods.hierarchy.scene import Scene, Sheet

_GLIMPSE = 16384  # pixels
_STAND_INS = 4096  # for the pixels that a classifier was fitted to
# The mean distance from a tone, against the least gap. Splitting one mode in two leaves over 0.3, and less
# where there are other modes beside it.
_CLEAR_PAIR, _CLEAR = 0.29, 0.22
_MOST = 0.8  # of the images
_DRIFT = 0.15  # of the span of the tones: how far a tone may move before images count as differently exposed


@dataclass(frozen=True, eq=False)
class Exposure:
    """How one grey image was lit, and its darkest and brightest tone under even light."""

    lighting: Lighting | None
    levels: Array

    @classmethod
    @serial_blas()
    def of(cls, field: Field, request: Request, stride: int = 1) -> "Exposure | None":
        """None unless it clearly shows `n_classes` tones. The field may be thinned by `stride`."""
        if len(field.values) > 1 or field.periods.any() or field.is_map or (k := request.n_classes or 0) < 2:
            return None
        scene = Scene.of(replace(field, is_view=False), request.seed)
        painter = TonePainter.learn(glimpse := Glimpse.of(scene, _GLIMPSE), k, request.scale, scene)
        (classes, _), pixels, _ = painter.label_glimpse(glimpse)
        centres, lighting = painter.tones.centres, painter.lighting
        most_misfit = (_CLEAR_PAIR if k == 2 else _CLEAR) * least_gap(centres)
        if len(centres) < k or abs(pixels - centres[classes]).mean() > most_misfit:
            return None
        lighting = None if lighting is None else lighting._replace(box=lighting.box * stride)
        return cls(lighting, np.array([centres.min(), centres.max()]))

    @serial_blas()
    def matched(self, levels: Array, field: Field, corner: tuple[int, ...] = (0, 0, 0)) -> Field:
        """The image, or its window that starts at `corner`, as if evenly lit and with these levels."""
        planes = field.values.reshape(1, *as_volume(field.mask).shape)
        if self.lighting is not None:
            planes = self.lighting.evened(planes, corner)
        gain = float(np.ptp(levels) / np.ptp(self.levels))
        values = (planes.reshape(field.values.shape) - float(self.levels[0])) * gain + float(levels[0])
        return replace(field, values=values * field.mask)


def usual_levels(exposures: Sequence[Exposure | None]) -> Array | None:
    """None if values are better compared as they are.

    Where nearly every image shows all the tones, and yet at other values, only its exposure can differ.
    """
    known = [exposure for exposure in exposures if exposure is not None]
    if len(known) < _MOST * len(exposures):
        return None
    usual: Array = np.median([exposure.levels for exposure in known], axis=0)
    are_alike = [
        exposure.lighting is None and abs(exposure.levels - usual).max() < _DRIFT * np.ptp(usual)
        for exposure in known
    ]
    return None if np.mean(are_alike) >= _MOST else usual


def outlined(classes: Labels, field: Field, classifier: Classifier, scale: float) -> Labels:
    """The classifier's classes, with outlines moved as in a direct run. Those of spectra hardly would."""
    if classifier.words.shape[1] > 3:
        return classes
    counts = np.ceil(_STAND_INS * classifier.shares * classifier.priors).astype(int)
    words, owners = (np.repeat(index, counts[counts > 0]) for index in np.nonzero(counts))
    unseen = np.zeros((len(classifier.priors), classifier.words.shape[1]))
    tones = Tones.of(classifier.words[words].astype(float), owners.astype(np.int32), unseen)
    return outline_tones(Sheet.of(field), as_volume(classes), tones, scale).reshape(classes.shape)
