"""Coordinates in which planes are planes and the sensor's noise lies along one short axis.

For a camera these are (column, row, 1 / depth). There, least squares measures errors along the line of
sight, so a depth edge is no plane seen from its side, and a stereo sensor's noise is alike at any distance.
"""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.image import Image
from terrazzo.core.jit import step
from terrazzo.core.sample import sample_places
from terrazzo.core.threads import map_spans
from terrazzo.features.base import encode_pixels
from terrazzo.features.depth.input import Intrinsics
from terrazzo.features.depth.planes import best_planes

_THIN = 0.05  # the usual third coordinate; so far below a pixel that distances are measured along it
_STRIDES = (8, 24)  # to the side, between the three depths that tell perspective from parallel rays
_SLACK = 5e-5  # of a depth; rounded depths often run straight by chance
_STRAYS = 0.005  # the share of a sample that may be outliers
_MOST_LEEWAY = 64  # pixels, among which the next measured one of sparse depth is looked for
_LARGEST, _HIGHEST = 1e150, 1e3  # in the scene and in the chart; outliers beyond would overflow
_WIDEST_RAY = np.cos(np.radians(80))


class Chart(NamedTuple):
    """Range data in the chart's coordinates.

    Attributes:
        points: float32 (3, rows, columns).
        matrix: takes homogeneous scene coordinates to the chart's.
        size: a typical distance in the scene.
        tilt: a surface turned by a radian departs by `tilt[0] + tilt[1] * third coordinate` in a pixel.
        is_metric: False if the scene coordinates rest on an assumed camera.
        side: how many pixels apart the points are, where sparse ones have been gathered on a coarser grid.
    """

    points: Array
    mask: Mask
    matrix: Array
    size: float
    tilt: tuple[float, float]
    is_metric: bool
    side: float = 1.0

    @property
    def is_perspective(self) -> bool:
        return self.tilt[1] > 0

    def fitted_planes(self, moments: Array) -> Array:
        return best_planes(moments, is_thin=self.is_perspective or not self.is_metric)

    def scene_planes(self, planes: Array) -> Array:
        """From the chart's planes, (n, 4): the unit normal n and the distance d of n . point = d."""
        scene: Array = planes @ self.matrix * [1, 1, 1, -1]
        side = np.where(scene[:, 3 if self.is_perspective else 2] < 0, -1, 1)
        scene *= (side / np.maximum(np.linalg.norm(scene[:, :3], axis=1), 1e-150))[:, None]
        return scene

    def tilt_at(self, heights: Array) -> Array:
        return self.tilt[0] + self.tilt[1] * heights


def chart_of(image: Image, intrinsics: Intrinsics | None) -> Chart:
    """The chart of a depth map or a point array that has a valid pixel."""
    if image.n_channels == 3:
        return _point_chart(image)
    depths = np.sort(image.data.flat[sample_places(image.mask, 1024)].astype(np.float64))
    rows, columns = image.shape
    if intrinsics is None and not _has_perspective(image):
        size = float(depths[-1 - len(depths) // 50] - depths[len(depths) // 50]) or float(abs(depths).max())
        pixel = size / max(rows, columns)
        matrix = np.diag([1 / pixel, 1 / pixel, _THIN / size, 1])
        matrix[2, 3] = -_THIN * depths[len(depths) // 2] / size
        points = _on_grid(image, matrix[2, 2], 0.0, matrix[2, 3])
        return Chart(points, image.mask, matrix, size, (_THIN / max(rows, columns), 0.0), False)
    size = float(depths[len(depths) // 2])
    camera = intrinsics or (max(rows, columns), max(rows, columns), (columns - 1) / 2, (rows - 1) / 2)
    points = _on_grid(image, 0.0, _THIN * size, 0.0)
    # The tolerance goes by the image's size, so that intrinsics change the planes reported but no facet.
    tilt = (0.0, 1 / max(rows, columns))
    return Chart(points, image.mask, _projection(camera, size), size, tilt, intrinsics is not None)


def _projection(camera: Intrinsics, size: float) -> Array:
    fx, fy, cx, cy = camera
    return np.array([[fx, 0, cx, 0], [0, fy, cy, 0], [0, 0, 0, _THIN * size], [0, 0, 1, 0]], np.float64)


def _on_grid(image: Image, gain: float, inverse_gain: float, offset: float) -> Array:
    points = np.empty((3, *image.shape), np.float32)
    columns = np.arange(image.shape[1], dtype=np.float32)

    def fill(start: int, stop: int) -> None:
        rows = slice(start, stop)
        points[0, rows], points[1, rows] = columns, np.arange(start, stop, dtype=np.float32)[:, None]
        depth = np.where(image.mask[rows], image.data[rows], 1).astype(np.float64, copy=False)
        with np.errstate(over="ignore"):
            points[2, rows] = inverse_gain / depth if inverse_gain else gain * depth + offset
        points[2, rows].clip(-_HIGHEST, _HIGHEST, out=points[2, rows])

    map_spans(fill, len(image.mask), len(columns) // 2 + 1)
    return points


def _values_at(image: Image, rows: Array, columns: Array) -> Array:
    values: Array = image.cube[rows, columns].astype(np.float64).clip(-_LARGEST, _LARGEST)
    return values


def _triples(image: Image, stride: int, leeway: int = 1) -> tuple[Array, Array]:
    """(3, n, channels): valid pixels along a row or a column; and (2, n): how far apart they are.

    The outer two are the first valid ones among `leeway` pixels, from `stride` on.
    """
    middles = np.array(np.unravel_index(sample_places(image.mask, 2048), image.shape))
    ways, every = np.eye(2, dtype=int)[:, np.arange(middles.shape[1]) % 2], np.arange(middles.shape[1])
    jumps = np.array([-1, 1])[:, None] * (stride + np.arange(leeway))
    places = middles[..., None, None] + ways[..., None, None] * jumps  # (axis, n, side, leeway)
    inside = places.clip(0, np.array(image.shape)[:, None, None, None] - 1)
    is_valid = image.mask[tuple(inside)] & (inside == places).all(axis=0)
    first, kept = is_valid.argmax(axis=2).T, is_valid.any(axis=2).all(axis=1)
    before, after = (inside[:, every, side, first[side]] for side in range(2))
    return _values_at(image, *np.stack([before, middles, after], axis=1)[..., kept]), stride + first[:, kept]


def _has_perspective(image: Image) -> bool:
    """Whether inverse depth runs straight more often than depth does, as it does on a camera's planes."""
    if image.georeference is not None or image.spacing is not None or (image.mask & (image.data < 0)).any():
        return False
    leeway, votes = min(image.mask.size // int(np.count_nonzero(image.mask)), _MOST_LEEWAY), 0
    for count in _STRIDES:
        triples, (near, far) = _triples(image, max(1, max(image.shape) // count), leeway)
        before, own, after = triples[..., 0] / triples[1, :, 0]
        share = near / (near + far)
        with np.errstate(all="ignore"):  # of wild outliers
            direct = abs(before + share * (after - before) - own)
            inverse = abs(1 / before + share * (1 / after - 1 / before) - own)
        votes += int(np.sum(3 * inverse + _SLACK < direct) - np.sum(3 * direct + _SLACK < inverse))
    return votes > 0


def _point_chart(image: Image) -> Chart:
    sample = _values_at(image, *np.unravel_index(sample_places(image.mask, 2048), image.shape))
    ranges = np.linalg.norm(sample, axis=1)
    ahead = (sample / ranges[:, None]).sum(axis=0)
    axes = np.linalg.svd(ahead[None])[2][::-1]  # two across the mean ray, then one along it
    axes[2] *= np.sign(axes[2] @ ahead)
    triples = _triples(image, 1)[0]
    if _seen_from_origin(triples) and np.mean(sample @ axes[2] <= _WIDEST_RAY * ranges) < _STRAYS:
        size, side = float(np.median(ranges)), max(image.shape)
        matrix = _projection((side, side, 0, 0), size)
        matrix[:, :3] = matrix[:, :3] @ axes
        tilt = (0.0, 1 / side)
    else:  # a scan in the coordinates of its site, or a panorama
        middle = np.median(sample, axis=0)
        size = float(np.median(np.linalg.norm(sample - middle, axis=1))) or 1.0
        matrix = np.diag([1, 1, 1, size])
        matrix[:3, 3] = -middle
        tilt = (2 / max(image.shape), 0.0)

    def convert(pixels: Array, planes: Array, first: int) -> None:
        _project(pixels, matrix, planes, first)

    return Chart(encode_pixels(image, 3, convert), image.mask, matrix, size, tilt, True)


def _seen_from_origin(triples: Array) -> bool:
    """Whether noise and depth edges lie along the rays from the origin."""
    bends = triples[0] + triples[2] - 2 * triples[1]
    rays = triples[1] / np.linalg.norm(triples[1], axis=1, keepdims=True)
    directions = triples / np.linalg.norm(triples, axis=2, keepdims=True)
    swerves = np.linalg.norm(directions[0] + directions[2] - 2 * directions[1], axis=1)
    along = abs((bends * rays).sum(axis=1)) / np.linalg.norm(triples[1], axis=1)
    usual = np.argsort(swerves + along, kind="stable")[: round((1 - _STRAYS) * len(along))]
    return bool(2 * swerves[usual].sum() < along[usual].sum())


@step
def _project(pixels: Array, matrix: Array, planes: Array, first: int) -> None:
    for i in range(len(pixels)):
        x, y, z = pixels[i, 0], pixels[i, 1], pixels[i, 2]
        gain = 1 / (matrix[3, 0] * x + matrix[3, 1] * y + matrix[3, 2] * z + matrix[3, 3])
        for axis in range(3):
            value = (matrix[axis, 0] * x + matrix[axis, 1] * y + matrix[axis, 2] * z + matrix[axis, 3]) * gain
            # An axis that counts pixels reaches further.
            limit = _HIGHEST * max(abs(matrix[axis, 0]), abs(matrix[axis, 1]), abs(matrix[axis, 2]), 1.0)
            planes[axis, first + i] = max(-limit, min(value, limit))
