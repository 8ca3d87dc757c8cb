"""Many bands, reduced to the few directions in which the scene varies more than its noise.

A spectrum is split into its shape, which shading does not change, and its brightness. The principal axes of
the shapes, weighted by noise, give all channels but one, and brightness gives the last.
"""

from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.blas import serial_blas
from terrazzo.core.fastlog import log2
from terrazzo.core.field import FULL_RANGE, Field
from terrazzo.core.image import Image
from terrazzo.core.jit import kernel
from terrazzo.core.sample import Sample
from terrazzo.core.threads import alongside, map_threads
from terrazzo.features.affine import Affine
from terrazzo.features.base import Encoder, Feature, encode_pixels

f32 = np.float32
_SHAPES = 7
_BLOCK = 128
_MOST_PAIRS = 2048
_FARTHEST = 1000.0  # spreads; outliers beyond this are all alike
_DEEPEST_BLACK = 4.0  # spreads below a band's darkest value; a zero further off is an offset, not black
_DUSK = 0.02  # of the mean brightness; the shapes of darker pixels are mostly noise, and fade
_TOE = 0.3  # of the mean brightness; below it brightness counts by differences, and above it by ratios
_BRIGHTNESS, _TRUSTED_BRIGHTNESS = 0.2, 0.7  # its deviation, against that of the leading shape
_SHADE = 0.5  # octaves; a larger deviation of brightness is more than shading would cause
_FADED = 0.25  # the weight of a direction that holds only noise
_LEAST_NOISE = 1e-3  # of a band's spread


@dataclass(frozen=True)
class Bands(Feature):
    """Up to eight ranked channels for the shape and the brightness of each spectrum, weighted by noise."""

    name = "bands"
    sample_size = 4096

    @serial_blas()
    def fit(self, sample: Sample) -> Encoder:
        varying = alongside(lambda: sample.spread, lambda: sample.noise)[0] > 0
        if varying.sum() < 2:
            return Affine.spanning(sample, np.eye(len(varying))[[varying.argmax()]])
        black, gains = _black_of(sample), varying / np.where(varying, sample.spread, 1)
        noise = np.maximum(sample.noise * gains, _LEAST_NOISE)
        pixels, pairs = map_threads(
            lambda part: _in_spreads(part, black, gains), (sample.pixels, _neighbours(sample))
        )
        usual = np.maximum(pixels.clip(-1, _DEEPEST_BLACK + 2).mean(axis=0), 0.05 * varying)
        meter = _light_meter(usual, noise)
        (shapes, light), near = map_threads(lambda part: _split(part, usual, meter), (pixels, pairs))
        shape_steps, light_steps = (part[:, 1] - part[:, 0] for part in near)
        axes, ratios = _clearest_axes(shapes, shape_steps, noise, int(varying.sum()) - 1)
        sensor_noise = float(np.linalg.norm(meter * noise)) / (np.log(2) * (1 + _TOE))
        light_gain = _brightness_gain(light, light_steps, sensor_noise, ratios[0])
        light_gain *= max(_deviation(shapes @ axes[0]), _FADED)
        outputs = np.column_stack([shapes @ axes.T, light * light_gain])
        spreads = Sample(outputs, sample.runs).spread
        unit = float(spreads.max()) / FULL_RANGE or 1.0
        return ShapeAndBrightness(
            black=black,
            gains=gains,
            weights=np.vstack([(axes - np.outer(axes @ usual, meter)) / unit, meter]),
            light_gain=light_gain / unit,
            centre=np.median(outputs, axis=0) / unit,
            places=np.argsort(np.argsort(-spreads, kind="stable")),
            unit=unit,
        )


def _black_of(sample: Sample) -> Array:
    """What each band reads without light: zero, unless its values are negative or far from it."""
    darkest = sample.quantile(0.005)
    return np.asarray(np.clip(0, darkest - _DEEPEST_BLACK * sample.spread, darkest + 3 * sample.noise))


def _neighbours(sample: Sample) -> Array:
    """(n, 2, bands) pixels that lie side by side; or one pixel twice, if the sample has none."""
    if len(sample.runs) == 0:
        return sample.pixels[None, [0, 0]]
    return sample.runs[:: -(-len(sample.runs) // _MOST_PAIRS), 1:3]


def _in_spreads(values: Array, black: Array, gains: Array) -> Array:
    scaled: Array = values - black
    scaled *= gains
    return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)


def _light_meter(usual: Array, noise: Array) -> Array:
    """Weights that give a pixel's brightness, 1 for the usual spectrum. Noisy bands hardly count."""
    weights = (usual > 0) / (noise**2 + np.median(noise) ** 2)
    return np.asarray(weights / (weights @ usual))


def _split(spectra: Array, usual: Array, meter: Array) -> tuple[Array, Array]:
    """How each spectrum departs from the usual one at its brightness, and the log of that brightness."""
    light = spectra @ meter
    divisor = np.sqrt(np.maximum(light, 0) ** 2 + _DUSK**2)
    shapes = light[..., None] * -usual
    shapes += spectra
    shapes /= divisor[..., None]
    return shapes, np.log2(np.maximum(light, 0) + _TOE)


def _shortened(rows: Array) -> Array:
    """The rows, with the longest hundredth drawn in, in place, so that hot pixels decide nothing."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    longest = 2 * np.quantile(lengths, 0.99)
    wild = (lengths > longest) & (longest > 0)
    rows[wild] *= (longest / lengths[wild])[:, None]
    return rows


def _deviation(values: Array) -> float:
    return float(_shortened((values - np.median(values))[:, None]).std())


def _clearest_axes(shapes: Array, steps: Array, noise: Array, most: int) -> tuple[Array, Array]:
    """The principal axes once each band is divided by its noise, and their variance against the noise's.

    Whitening by the whole covariance of the noise would promote whatever is faint but smooth, such as haze.
    """
    steps = _shortened(steps)
    floor = _LEAST_NOISE**2 + 0.01 * noise**2
    weights = (np.einsum("ij,ij->j", steps, steps) / (2 * len(steps)) + floor) ** -0.5
    whitened = _shortened(shapes * weights)
    whitened -= whitened.mean(axis=0)
    variances, axes = np.linalg.eigh(whitened.T @ whitened / len(whitened))
    count = min(most, _SHAPES)
    axes = axes.T[::-1][:count] * weights
    ratios = variances[::-1][:count] / (np.mean((steps @ axes.T) ** 2, axis=0) / 2 + axes**2 @ floor)
    signs = np.sign(np.take_along_axis(axes, abs(axes).argmax(axis=1)[:, None], axis=1))
    # Directions that hold only noise are faded, but kept for things too rare to be in the sample.
    return axes * signs * np.maximum(1 - 1 / np.maximum(ratios, 1), _FADED)[:, None], ratios


def _brightness_gain(light: Array, steps: Array, sensor_noise: float, shape_ratio: float) -> float:
    """The gain of brightness, where the leading shape has a deviation of 1.

    It is low where brightness varies between neighbours by more than noise, as shading and relief make it do,
    unless it spans more than they could. It takes the lead where shapes differ by noise alone.
    """
    jitter = max(float(np.median(abs(steps))), _LEAST_NOISE)
    deviation = max(_deviation(light), 4 * _LEAST_NOISE)
    trust = min(1.0, max((sensor_noise / jitter) ** 4, deviation / _SHADE - 1))
    share = _BRIGHTNESS + trust * (_TRUSTED_BRIGHTNESS - _BRIGHTNESS)
    doubt = float(np.clip(2.5 - shape_ratio, 0, 1))
    return max(share / deviation, doubt / (_FADED * jitter))


@dataclass(frozen=True, eq=False)
class ShapeAndBrightness(Encoder):
    """The last row of `weights` measures brightness, and the others are divided by it."""

    black: Array
    gains: Array
    weights: Array
    light_gain: float
    centre: Array
    places: Array  # the channel that each row gives
    unit: float

    def encode(self, image: Image) -> Field:
        weights, centre = self.weights.astype(f32), self.centre.astype(f32)
        places, light_gain = self.places.astype(np.int64), float(self.light_gain)

        def convert(pixels: Array, planes: Array, first: int) -> None:
            _project(pixels, self.black, self.gains, weights, light_gain, centre, places, planes, first)

        values, zeros = encode_pixels(image, len(weights), convert), np.zeros(len(weights))
        return Field(values, image.mask, zeros, self.unit, zeros, ranked=True)


@kernel
def _project(
    pixels: Array,
    black: Array,
    gains: Array,
    weights: Array,
    light_gain: float,
    centre: Array,
    places: Array,
    planes: Array,
    first: int,
) -> None:
    """Whole blocks are always computed, so that equal pixels give equal vectors wherever they lie."""
    sums, values = np.empty((len(weights), _BLOCK), f32), np.zeros(_BLOCK, f32)
    light, limit = sums[-1], f32(_FARTHEST * FULL_RANGE)
    for start in range(0, len(pixels), _BLOCK):
        block = pixels[start : start + _BLOCK]
        sums[:] = 0
        for band in range(len(black)):
            zero, gain = black[band], gains[band]
            for i in range(len(block)):
                values[i] = (block[i, band] - zero) * gain
            for i in range(_BLOCK):
                values[i] = max(f32(-_FARTHEST), min(values[i], f32(_FARTHEST)))
            for row in range(len(weights)):
                weight, total = weights[row, band], sums[row]
                for i in range(_BLOCK):
                    total[i] += weight * values[i]
        for i in range(_BLOCK):
            values[i] = f32(1) / np.sqrt(max(light[i], f32(0)) ** 2 + f32(_DUSK**2))
            light[i] = f32(light_gain) * log2(max(light[i], f32(0)) + f32(_TOE))
        for row in range(len(weights)):
            total, out, middle = sums[row], planes[places[row], first + start :], centre[row]
            if row < len(weights) - 1:
                for i in range(_BLOCK):
                    total[i] *= values[i]
            for i in range(len(block)):
                out[i] = max(-limit, min(total[i] - middle, limit))
