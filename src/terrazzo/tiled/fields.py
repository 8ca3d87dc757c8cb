"""The field of a raster that is not in memory: any window of it, and samples of the whole."""

import itertools
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from terrazzo.clustering.points import planes_of
from terrazzo.core.arrays import Array, Mask
from terrazzo.core.field import Field
from terrazzo.core.image import Image
from terrazzo.core.sample import Sample
from terrazzo.features.base import Encoder, Feature
from terrazzo.features.quantised import Filtered
from terrazzo.features.setting import in_setting
from terrazzo.io.reading.raster import Window
from terrazzo.tiled.grid import blocks_of, in_cells, padded, shape_of, within
from terrazzo.tiled.inputs.source import Source
from terrazzo.tiled.runner import Runner
from terrazzo.tiled.survey import Survey

_PATCHES, _PATCH, _GAP = 192, 64, 16  # of the mosaic; the gap is wider than the hierarchy's filters reach
_PATCHES_A_TASK = 12  # a cluster's worker opens the raster for each task


@dataclass(frozen=True, eq=False)
class Encoding:
    """What a worker needs to make the field of a window."""

    source: Source
    feature: Feature
    encoder: Encoder
    correct: Callable[[Field, tuple[int, ...]], Field] | None = None  # given a field and its corner

    def field(self, window: Window) -> Field:
        """Only a strip of the raster's own values is held at a time, however many bands it has."""
        if isinstance(self.encoder, Filtered):
            around = padded(window, (self.encoder.reach,) * 2, self.source.shape)
            inner = Encoding(self.source, self.feature, self.encoder.inner)
            wide = self.encoder.filtered(inner.field(around))
            core = within(window, around)
            field = replace(wide, values=wide.values[:, *core].copy(), mask=wide.mask[core].copy())
        else:
            strips = self.source.strips(window)
            fields = (self.encoder.encode(self.feature.prepare(self.source.read(strip))) for strip in strips)
            field = in_setting(_assembled(window, strips, fields), self.source.first)
        return self.correct(field, (0, window[0].start, window[1].start)) if self.correct else field

    def thinned(self, stride: int, runner: Runner) -> Field:
        """The field of every so many rows and columns of the whole raster."""
        blocks = blocks_of(self.source.shape, stride)
        fields = runner.map("features", lambda block: self.field(block).thinned(stride), blocks)
        return _assembled(
            in_cells(self.source.everything, stride), [in_cells(block, stride) for block in blocks], fields
        )

    def view(self, planes: Callable[[Field], Array], window: Window) -> tuple[Array, Mask]:
        field = self.field(window)
        return np.moveaxis(planes(field), 0, -1), field.mask

    def of_pixels(self, pixels: Array) -> Field:
        """The field of prepared (rows, columns, bands) values."""
        return self.encoder.encode(Image(pixels, channel_axis=-1))


@dataclass(frozen=True, eq=False)
class Fields:
    """An encoding, with what the coordinating process knows of the whole raster."""

    encoding: Encoding
    survey: Survey
    places: Array  # of the sample that the encoder was fitted to
    example: Field  # one pixel, for the field's units and setting

    @classmethod
    def fit(
        cls, source: Source, feature: Feature, seed: int, runner: Runner, encoder: Encoder | None = None
    ) -> "Fields | None":
        """None if no pixel is valid. `encoder` is one that was fitted elsewhere."""
        survey = survey_of(source, feature, seed, runner)
        if (drawn := survey.sample(feature.sample_size)) is None:
            return None
        encoding = Encoding(source, feature, encoder or feature.fit(drawn.sample))
        example = in_setting(encoding.of_pixels(drawn.sample.pixels[None, :1]), source.first)
        return cls(encoding, survey, drawn.places, example)

    @property
    def runner(self) -> Runner:
        return self.survey.runner

    def on(self, runner: Runner) -> "Fields":
        """The same, for a later run."""
        return replace(self, survey=replace(self.survey, runner=runner))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.encoding.source.shape

    @property
    def n_valid(self) -> int:
        assert self.survey.counts is not None
        return int(self.survey.counts.sum())

    def whole(self) -> Field:
        return self.encoding.thinned(1, self.runner)

    def sample(self, planes: Callable[[Field], Array]) -> Sample:
        """As `Field.sample`, of some planes of the field."""
        drawn = self._survey_of(planes).sample(2048)
        assert drawn is not None
        return replace(drawn.sample, known_noise=self.example.noise)

    def draw(self, size: int, where: Callable[[Array], Mask] | None = None) -> Array:
        """See `Draw`."""
        encoding, is_filtered = self.encoding, isinstance(self.encoding.encoder, Filtered)
        survey = self._survey_of(planes_of) if is_filtered else self.survey  # else only the sample is encoded

        def points_of(cube: Array) -> Array:
            if is_filtered:
                return np.ascontiguousarray(cube.reshape(-1, cube.shape[-1]).T, np.float32)
            return planes_of(encoding.of_pixels(cube)).reshape(-1, cube[..., 0].size)

        if where:
            survey = replace(
                survey, condition=lambda c: where(points_of(c)).reshape(c.shape[:2]), counts=None
            )
        if (drawn := survey.pixels(size)) is None:
            return np.empty((len(planes_of(self.example)), 0), np.float32)
        return points_of(drawn.sample.pixels[None])

    def _survey_of(self, planes: Callable[[Field], Array]) -> Survey:
        by_blocks = replace(self.survey.source, pixels_per_read=sys.maxsize)  # `field` reads in strips itself
        return replace(self.survey, source=by_blocks, view=partial(self.encoding.view, planes))

    def mosaic(self) -> Field:
        """Patches from all over the raster, one below another with masked gaps between them."""
        chosen = np.linspace(0, len(self.places) - 1, min(_PATCHES, len(self.places))).astype(int)
        pixels = [
            (slice(y, y + 1), slice(x, x + 1))
            for y, x in zip(*np.divmod(self.places[chosen], self.shape[1]), strict=True)
        ]
        patches = [padded(pixel, (_PATCH // 2 - 1,) * 2, self.shape) for pixel in pixels]
        tops = range(0, len(patches) * (_PATCH + _GAP), _PATCH + _GAP)
        slots = [
            (slice(top, top + rows), slice(0, columns))
            for top, (rows, columns) in zip(tops, map(shape_of, patches), strict=True)
        ]
        batches = [
            patches[first : first + _PATCHES_A_TASK] for first in range(0, len(patches), _PATCHES_A_TASK)
        ]
        fields = itertools.chain.from_iterable(
            self.runner.map("learning", partial(_fields_of, self.encoding), batches)
        )
        return _assembled((slice(0, tops.stop), slice(0, _PATCH)), slots, fields)


def survey_of(source: Source, feature: Feature, seed: int, runner: Runner) -> Survey:
    """Of the values that the feature is fitted to."""
    return Survey(source, runner, seed, partial(_prepared, source, feature))


def _fields_of(encoding: Encoding, windows: list[Window]) -> list[Field]:
    return list(map(encoding.field, windows))


def _prepared(source: Source, feature: Feature, window: Window) -> tuple[Array, Mask]:
    image = feature.prepare(source.read(window))
    return image.cube, image.mask


def _assembled(window: Window, parts: list[Window], fields: Iterator[Field]) -> Field:
    first = next(fields)
    if parts == [window]:
        return first
    values, mask = (
        np.zeros((len(first.values), *shape_of(window)), np.float32),
        np.zeros(shape_of(window), bool),
    )
    for part, field in zip(parts, itertools.chain([first], fields), strict=True):
        place = within(part, window)
        values[:, *place], mask[place] = field.values, field.mask
    return replace(first, values=values, mask=mask)
