"""What a model needs to know of a whole image before it can take any window of it."""

from dataclasses import replace
from functools import partial

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.io.reading.raster import Window
from terrazzo.sensor import Sensor
from terrazzo.tiled.grid import blocks_of
from terrazzo.tiled.inputs.source import Source
from terrazzo.tiled.runner import Runner


def sensor_of(source: Source, runner: Runner) -> Sensor:
    """As `Sensor.of`, which judges the white of a colour image by its brightest value."""
    first = source.first
    if not first.is_colour or first.data.dtype == np.uint8:
        return Sensor.of(first.holding(first.data, np.ones((1, 1), bool)))
    found = np.concatenate(list(runner.map("sampling", partial(_brightest, source), blocks_of(source.shape))))
    return Sensor.of(first.holding(found[None], np.ones((1, len(found)), bool)))


def matched(source: Source, sensor: Sensor, runner: Runner) -> Source:
    """As `Sensor.matched`."""
    white = None
    if sensor.white and source.first.data.dtype.name != sensor.dtype:
        # Grey counts as colour here, as it will once it is matched.
        white = sensor_of(source.mapped(replace(sensor, white=None).matched), runner).white
        white = white or sensor.white  # or each window would guess its own
    return source.mapped(partial(sensor.matched, white=white))


def _brightest(source: Source, block: Window) -> Array:
    """(pixels, channels): the brightest valid pixel of each strip that has one."""
    strips = (image.data[image.mask] for image in map(source.read, source.strips(block)))
    return np.concatenate([valid[[valid.argmax() // 3] if len(valid) else []] for valid in strips])
