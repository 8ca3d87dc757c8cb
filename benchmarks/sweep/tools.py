"""Lines, the mean-shift filter, k-means of points and colour conversion."""

import functools

import cv2
import numpy as np
from skimage import color

import terrazzo as tz
from benchmarks.lines import edlines
from benchmarks.sweep import peers
from benchmarks.sweep.case import NOT_LARGE, SIZES, Case, Job
from benchmarks.sweep.inputs import INPUTS

_OPENCV_SPACES = {"lab": cv2.COLOR_RGB2Lab, "luv": cv2.COLOR_RGB2Luv, "hsv": cv2.COLOR_RGB2HSV}


def cases():
    for name, sizes in (("buildings", SIZES), ("grey", NOT_LARGE)):
        yield Case("lines", name, functools.partial(_lines, name), sizes)
    for name in ("smooth", "textured", "masked", "grey", "scene", "volume"):
        yield Case("mean_shift_filter", name, functools.partial(_filter, name), NOT_LARGE)
    for name in ("textured", "cube"):
        yield Case("kmeans", f"points of {name}", functools.partial(_kmeans, name))
    for space in ("lab", "luv", "hsv", "XYZ"):
        for name in ("textured", "floats"):
            sizes = SIZES if space == "lab" else NOT_LARGE
            yield Case(f"convert_colour, {space}", name, functools.partial(_conversion, space, name), sizes)


def _lines(name, size, folder):
    grey = INPUTS[name](size)
    rivals = {
        "OpenCV EDLines": lambda: edlines(grey),
        "OpenCV LSD": lambda: cv2.createLineSegmentDetector().detect(grey),
    }
    return Job(lambda: tz.lines(grey).segments, grey, rivals)


def _filter(name, size, folder):
    data = INPUTS[name](size)
    radii = (7, 15) if data.dtype == np.uint8 else ()
    axis = None if name == "volume" else "auto"
    ours = functools.partial(tz.mean_shift_filter, data, *radii, channel_axis=axis)
    return Job(ours, np.ma.getdata(data), peers.mean_shift(data))


def _kmeans(name, size, folder):
    points = peers.points_of(INPUTS[name](size))
    return Job(lambda: tz.kmeans(points, 8), points, peers.kmeans(points[:, None], 8))


def _conversion(space, name, size, folder):
    rgb = INPUTS["textured"](size)
    rgb = rgb * np.float32(1 / 255) if name == "floats" else rgb

    def by_opencv():
        floats = rgb if name == "floats" else cv2.multiply(rgb, (1 / 255,) * 3, dtype=cv2.CV_32F)
        return cv2.cvtColor(floats, _OPENCV_SPACES[space])

    # OpenCV's XYZ leaves out sRGB's curve, so it is another job.
    rivals = {f"OpenCV {space}": by_opencv} if space in _OPENCV_SPACES else {}
    rivals = rivals or {"scikit-image XYZ": lambda: color.rgb2xyz(rgb)}
    return Job(lambda: tz.convert_colour(rgb, space), rgb, rivals)
