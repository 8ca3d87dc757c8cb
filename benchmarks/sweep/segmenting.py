"""Every method by every kind of feature and of input, and with awkward options."""

import functools

import numpy as np

import terrazzo as tz
from benchmarks.sweep import peers
from benchmarks.sweep.case import NOT_LARGE, SIZES, Case, Job
from benchmarks.sweep.inputs import INPUTS, camera_of

METHODS = ("hierarchy", "fsd", "gt", "kmeans", "spectral", "meanshift")
CLASSES = 8


def greenness(rgb):
    red, green, blue = np.moveaxis(rgb, -1, 0)
    return (2 * green - red - blue) / (red + green + blue + 1)


# A feature, its input, and the methods that take it at the largest size too.
CROSS = [
    ("colour", "smooth", ("hierarchy", "meanshift")),
    ("colour", "noisy", ("fsd", "gt", "kmeans", "spectral")),
    ("colour", "textured", ("hierarchy", "fsd")),
    ("colour", "masked", ("fsd", "kmeans")),
    ("grey", "grey", ("gt",)),
    ("chromaticity", "smooth", ()),
    ("hsv", "noisy", ("kmeans",)),
    ("nesp", "smooth", ("kmeans",)),
    ("function", "smooth", ()),
    ("bands", "scene", ("hierarchy",)),
    ("bands", "cube", ("hierarchy", "kmeans")),
    ("grey", "volume", ("fsd",)),
    ("range", "depth", ()),
    ("flow", "flow", ()),
]
AWKWARD = [
    ("hierarchy", "textured", {"n_classes": 200}),
    ("hierarchy", "textured", {"n_regions": 5000}),
    ("hierarchy", "noisy", {"n_classes": 8}),
    ("hierarchy", "scene", {"min_size": 2000}),
    ("fsd", "noisy", {"n_classes": 200}),
    ("gt", "textured", {"min_size": 50}),
    ("kmeans", "textured", {"n_classes": 256}),
    ("kmeans", "textured", {"n_classes": 8, "min_size": 50}),
    ("kmeans", "noisy", {"n_classes": 8, "n_regions": 1000}),
    ("spectral", "noisy", {"n_classes": 64}),
    ("meanshift", "textured", {"min_size": 1}),
    ("meanshift", "noisy", {"n_regions": 5000}),
]


def cases():
    for feature, name, large in CROSS:
        for method in METHODS:
            options = {"n_classes": CLASSES} if method in ("kmeans", "spectral") else {}
            prepare = functools.partial(_job, method, feature, name, options)
            yield Case(f"{method}, {feature}", name, prepare, SIZES if method in large else NOT_LARGE)
    for feature, name in (("range", "depth"), ("flow", "flow")):
        yield Case(f"default, {feature}", name, functools.partial(_job, None, feature, name, {}))
    for method, name, options in AWKWARD:
        given = ", ".join(f"{key}={value}" for key, value in options.items())
        prepare = functools.partial(_job, method, "auto", name, options)
        yield Case(f"{method}, {given}", name, prepare, NOT_LARGE)


def _job(method, feature, name, options, size, folder):
    data, is_volume = INPUTS[name](size), name == "volume"
    features = {"function": greenness, "range": tz.Range(camera_of(size))}.get(feature, feature)
    axis = None if is_volume else "auto"
    # A method is asked for what it is for, as its peers are: classes, or else regions.
    wanted = "classes" if "n_classes" in options or method == "gt" else "regions"

    def ours():
        result = tz.segment(data, method=method, features=features, channel_axis=axis, **options)
        return getattr(result, wanted)

    if method is None:
        rivals = peers.planes(data, camera_of(size)) if feature == "range" else peers.motions(data)
    elif feature in ("range", "flow"):  # no peer fits planes or motions and then groups them again
        rivals = {}
    elif "min_size" in options or "n_regions" in options or method in ("hierarchy", "fsd"):
        rivals = peers.mean_shift(data) if method == "meanshift" else peers.regions(data, is_volume)
    elif method in ("kmeans", "spectral"):
        rivals = getattr(peers, method)(data, options["n_classes"], is_volume)
    else:
        rivals = peers.mean_shift(data) if method == "meanshift" else {}
    return Job(ours, np.ma.getdata(data), rivals)
