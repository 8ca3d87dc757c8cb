"""Every method and feature, small scenes that each can read, and what the rules ask of any result."""

import json
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage
from skimage.measure import label
from support import same_partition

import terrazzo as tz
from terrazzo.colour.spaces import SPACES
from terrazzo.methods.choice import METHODS

COUNTED = ("kmeans", "spectral")  # the methods that need `n_classes`
FREE = [method for method in METHODS if method not in COUNTED]
CHANNELS = {"colour": 3, "bands": 7, "flow": 2, "points": 3, "colour volume": 3}


class Subject(NamedTuple):
    """A feature, and the kind of image it is given."""

    features: Any
    kind: str

    @property
    def axes(self):
        return 3 if "volume" in self.kind else 2

    def segment(self, image, method, **options):
        if method in COUNTED:
            options.setdefault("n_classes", min(4, options.get("n_regions", 4)))
        axis = -1 if self.kind in CHANNELS else None
        return tz.segment(image, method=method, features=self.features, channel_axis=axis, **options)

    def scene(self, seed=0, side=56, noise=4):
        """Whole numbers that every dtype but bool holds, of four materials in random blobs; and those."""
        rng = np.random.default_rng(seed)
        shape = (side // 3, side // 2, side // 2 + 3) if self.axes == 3 else (side, side + 9)
        fields = [ndimage.gaussian_filter(rng.normal(size=shape), side / 10) for _ in range(4)]
        truth = np.argmax(fields, axis=0)
        levels = np.array([rng.permutation([30, 90, 150, 210]) for _ in range(CHANNELS.get(self.kind, 1))]).T
        values = levels[truth].astype(float)
        if self.kind in ("depth", "points"):
            y, x = np.indices(shape) - side // 2
            slopes = np.array([(0, 0), (40, 0), (0, 40), (-25, -25)])[truth] / side
            depth = values[..., 0] + slopes[..., 0] * x + slopes[..., 1] * y
            values = np.dstack([x + side, y + side, depth] if self.kind == "points" else [depth])
            noise /= 16
        values = rng.normal(values, noise).round().clip(1, 255).squeeze()
        return (values.astype(np.int16) - 120 if self.kind == "flow" else values.astype(np.uint8)), truth


def first_two(data):
    return data[..., :2]


SUBJECTS = {
    "grey": Subject("auto", "grey"),
    "volume": Subject("auto", "volume"),
    "colour": Subject("auto", "colour"),
    "colour volume": Subject("auto", "colour volume"),
    "bands": Subject("auto", "bands"),
    "luma": Subject("grey", "colour"),
    "raw": Subject("raw", "bands"),
    "custom": Subject(first_two, "colour"),
    "quantised": Subject(tz.Quantised(), "colour"),
    **{name: Subject(name, "colour") for name in ("chromaticity", "esp", "nesp", *SPACES)},
    **{name: Subject(name, "bands") for name in ("sp", "nsp")},
    **{name: Subject(name, "depth") for name in ("range", "slopes")},
    "points": Subject("range", "points"),
    **{name: Subject(name, "flow") for name in ("flow", "translation")},
}


def holes(shape, seed=0):
    """A mask with a cut right across, a block missing, and scattered single pixels."""
    mask = np.random.default_rng(seed).random(shape) > 0.05
    mask[..., shape[-1] // 2] = mask[..., :9, :12] = False
    return mask


def layouts(image):
    """The same values in other dtypes and layouts."""
    frozen = image.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + image.astype("f4").tobytes(), "f4", offset=1).reshape(image.shape)
    forms = [image.astype(dtype) for dtype in ("f2", "f4", "f8", "g", "i8", ">i2", ">f4")]
    forms += [np.asfortranarray(image), np.asfortranarray(image, "f4"), image.repeat(2, axis=1)[:, ::2]]
    return [*forms, frozen, unaligned, image[::-1].astype("f8", order="C")[::-1]]


def assert_canonical(result, mask=None):
    for labels, count in ((result.regions, result.n_regions), (result.classes, result.n_classes)):
        assert labels.dtype == np.int32
        np.testing.assert_array_equal(labels > 0, np.ones(labels.shape, bool) if mask is None else mask)
        numbers, first = np.unique(labels[labels > 0], return_index=True)
        np.testing.assert_array_equal(numbers, np.arange(1, count + 1))
        assert (np.diff(first) > 0).all()
    assert label(result.regions, connectivity=1).max() == result.n_regions
    assert same_partition(result.regions, result.regions.astype(np.int64) << 32 | result.classes)
    json.dumps(result.parameters, allow_nan=False)


def assert_equal(first, second):
    np.testing.assert_array_equal(first.regions, second.regions)
    np.testing.assert_array_equal(first.classes, second.classes)
