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

    def scene(self, seed=0, side=64, noise=4):
        """Whole numbers that every dtype but bool holds, of four materials in random blobs; and those."""
        rng = np.random.default_rng(seed)
        shape = (side // 3, side // 2, side // 2 + 3) if self.axes == 3 else (side, side + 9)
        fields = [ndimage.gaussian_filter(rng.normal(size=shape), side / 10) for _ in range(4)]
        truth = np.argmax(fields, axis=0)
        levels = np.array([rng.permutation([30, 90, 150, 210]) for _ in range(CHANNELS.get(self.kind, 1))]).T
        values = levels[truth].astype(float)
        y, x = np.indices(shape)[-2:] / side - 0.5
        if self.kind == "depth":
            slopes = np.array([(0, 0), (40, 0), (0, 40), (-25, -25)])[truth]
            values, noise = values[..., 0] + slopes[..., 0] * x + slopes[..., 1] * y, noise / 16
        if self.kind == "points":  # a pyramid
            faces = np.array([x, -x, y, -y])
            values, truth = 100 + side * np.dstack([x, y, faces.max(axis=0)]), faces.argmax(axis=0)
            values, noise = values * min(1, 100 / side), noise / 16
        values = rng.normal(values, noise).round().clip(1, 255).squeeze() - 120 * (self.kind == "flow")
        return values.astype(np.int16 if self.kind in ("flow", "points") else np.uint8), truth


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


def odd_case(seed):
    """A random subject, method, awkward image, mask and options."""
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    kind = pick(*sorted({subject.kind for subject in SUBJECTS.values()}))
    subject = pick(*(subject for subject in SUBJECTS.values() if subject.kind == kind))
    if rng.random() < 0.1:
        subject = subject._replace(features=tz.Quantised(subject.features))
    sides = (1, 1, 2, 3, 5, 9, 17) if subject.axes == 3 else (1, 1, 2, 3, 5, 8, 17, 33, 70)
    shape = tuple(pick(*sides) for _ in range(subject.axes))
    full, place = (*shape, CHANNELS.get(kind, 1)), np.indices(shape).sum(axis=0)[..., None]
    image = pick(
        rng.normal(size=full),
        rng.standard_cauchy(full) ** 3,
        rng.integers(0, pick(2, 3, 256), full),
        np.full(full, pick(0, 7, -3.5)),
        (rng.random(full) < 0.02) * 200,
        place * rng.random(full[-1]),
        place // pick(1, 4, 20) % pick(2, 3) * 50 + rng.normal(size=full) * pick(0, 1),
    )
    image = image * pick(1, 1, 1, -1, 1e-30, 1e30) + pick(0, 0, 1, 1e9)
    mask = pick(
        *[np.ones(shape, bool)] * 3,
        rng.random(shape) < pick(0.01, 0.3, 0.9),
        place[..., 0] % pick(2, 7) > 0,
    )
    options = {"n_classes": pick(1, 2, 3, 7, 100), "min_size": pick(1, 4, 50, 10**6), "seed": seed}
    options |= {"n_regions": options["n_classes"] + pick(0, 1, 20), "scale": pick(1e-3, 0.3, 5, 1e4)}
    options = {name: value for name, value in options.items() if rng.random() < 0.3}
    return subject, pick(*METHODS), image if kind in CHANNELS else image[..., 0], mask, options


def check_odd_case(seed):
    subject, method, image, mask, options = odd_case(seed)
    result = subject.segment(image, method, mask=mask, **options)
    valid = mask & result.feature.prepare(result.image).mask  # a depth of 0 is missing too
    assert_canonical(result, valid)
    islands, n_islands = ndimage.label(valid)
    assert result.n_classes <= options.get("n_classes", np.inf)
    assert result.n_regions <= max(options.get("n_regions", np.inf), n_islands)
    sizes, island_sizes = (np.bincount(labels[valid])[labels[valid]] for labels in (result.regions, islands))
    assert (sizes >= np.minimum(options.get("min_size", 1), island_sizes)).all()
