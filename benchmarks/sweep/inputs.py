"""Generated inputs, on which no constant was set. Each is a function of the size in megapixels."""

import functools

import cv2
import numpy as np

BANDS = 200
VALUES_PER_PIXEL = 10  # a cube is sized by its values: that of "24 megapixels" is 1265 x 949 x 200
INPUTS = {}


def generated(make):
    INPUTS[make.__name__] = functools.cache(make)
    return INPUTS[make.__name__]


def forget():
    for make in INPUTS.values():
        make.cache_clear()


def shape_of(size):
    """Rows and columns, as 3 to 4."""
    rows = round((0.75e6 * size) ** 0.5)
    return rows, round(1e6 * size / rows)


def camera_of(size):
    """fx, fy, cx, cy."""
    rows, columns = shape_of(size)
    return 0.8 * columns, 0.8 * columns, columns / 2, rows / 2


def waves(shape, length, seed):
    """Float32 values that wander between about -2 and 2, over so many pixels."""
    knots = np.random.default_rng(seed).standard_normal([int(side / length) + 3 for side in shape], "f4")
    return cv2.resize(knots, shape[::-1], interpolation=cv2.INTER_CUBIC)


def cells(shape, side, seed=0):
    """Int32 labels from 1 of bent squares with about this side."""
    row, column = (
        ((place + side * (1 + 0.2 * waves(shape, side, seed + axis))) / side).astype(np.int32).clip(0)
        for axis, place in enumerate(np.indices(shape, np.float32, sparse=True))
    )
    return row * (column.max() + 1) + column + 1


def _painted(labels, palette, seed=0):
    """Each label in one of the palette's entries."""
    return palette[np.random.default_rng(seed).integers(len(palette), size=labels.max() + 1)].take(labels, 0)


def _with_noise(values, deviation, dtype):
    """Add Gaussian noise in place, and round to an integer type."""
    cv2.setRNGSeed(0)
    flat = values.reshape(len(values), -1)
    flat += cv2.randn(np.empty_like(flat), 0, deviation)
    return values.clip(0, np.iinfo(dtype).max, out=values).astype(dtype)


def _colours(count):
    return np.random.default_rng(1).uniform(30, 225, (count, 3)).astype(np.float32)


@generated
def smooth(size):
    """A few dozen shaded things, whatever the size, as in a larger photograph of one view."""
    shape = shape_of(size)
    picture = _painted(cells(shape, shape[0] / 5), _colours(12))
    picture *= 1 + 0.08 * waves(shape, shape[0] / 4, 5)[..., None]
    return _with_noise(cv2.GaussianBlur(picture, (0, 0), 1.0), 1, np.uint8)


@generated
def noisy(size):
    """Things 60 pixels across under heavy noise; a larger image has more of them."""
    return _with_noise(_painted(cells(shape_of(size), 60), _colours(24)), 14, np.uint8)


@generated
def textured(size):
    """Things 90 pixels across, each with a grain of 2, 4 or 7 pixels."""
    shape = shape_of(size)
    labels = cells(shape, 90)
    picture = _painted(labels, _colours(40))
    for length in (2, 4, 7):
        strength = _painted(labels, np.float32([0, 8, 25]), length)
        picture += (strength * waves(shape, length, length))[..., None]
    return _with_noise(picture, 2, np.uint8)


@generated
def masked(size):
    """The noisy picture, of which about a tenth is left, in islands."""
    hidden = waves(shape_of(size), 50, 9) < 1.1
    return np.ma.array(noisy(size), mask=np.repeat(hidden[..., None], 3, axis=2))


@generated
def grey(size):
    return cv2.cvtColor(textured(size), cv2.COLOR_RGB2GRAY)


@generated
def scene(size):
    """Four bands of 16 bits, in fields 25 pixels across."""
    palette = np.random.default_rng(2).uniform(300, 4000, (30, 4)).astype(np.float32)
    return _with_noise(_painted(cells(shape_of(size), 25), palette), 60, np.uint16)


@generated
def cube(size):
    """Nine materials with smooth spectra, under uneven light."""
    shape = shape_of(size * VALUES_PER_PIXEL / BANDS)
    spectra = 3000 + 800 * np.vstack([waves((1, BANDS), 25, seed) for seed in range(9)])
    values = _painted(cells(shape, 20), spectra)
    values *= 1 + 0.05 * waves(shape, 30, 3)[..., None]
    return _with_noise(values, 80, np.uint16)


@generated
def volume(size):
    """Blobs of four grey levels."""
    side = round((1e6 * size) ** (1 / 3))
    across = [waves((side, side), 20, seed) for seed in range(3)]
    levels = (across[0][None] + across[1][:, None] + across[2][..., None] + 2).clip(0, 3.5)
    return _with_noise(400 + 500 * np.floor(levels), 70, np.uint16)


@generated
def depth(size):
    """A few dozen tilted planes in metres, with noise that grows with distance."""
    shape, (fx, fy, cx, cy) = shape_of(size), camera_of(size)
    planes = np.random.default_rng(3).uniform((-0.12, -0.12, 0.4), (0.12, 0.12, 0.8), (64, 3))
    a, b, c = np.moveaxis(_painted(cells(shape, shape[0] / 4), planes.astype(np.float32)), -1, 0)
    y, x = np.indices(shape, np.float32, sparse=True)
    noise = 5e-4 * np.random.default_rng(4).standard_normal(shape, np.float32)
    return 1 / (a * (x - cx) / fx + b * (y - cy) / fy + c + noise)


@generated
def flow(size):
    """A zoom of the camera, and a few things that move on their own."""
    shape = shape_of(size)
    motions = np.float32([(0, 0)] * 12 + [(6, 1), (-3, 4)])
    field = _painted(cells(shape, shape[0] / 5), motions)
    for axis, place in enumerate(np.indices(shape, np.float32, sparse=True)[::-1]):
        field[..., axis] += 3 * place / shape[0] + 0.1 * waves(shape, 6, axis)
    return cv2.GaussianBlur(field, (0, 0), 1.5)


@generated
def buildings(size):
    """Overlapping grey boxes at all angles, about 80 pixels across."""
    rng, shape = np.random.default_rng(5), shape_of(size)
    picture = np.full(shape, 128, np.uint8)
    for _ in range(round(400 * size)):
        box = cv2.boxPoints((rng.uniform(0, shape[::-1]), rng.uniform(30, 130, 2), rng.uniform(0, 180)))
        cv2.fillConvexPoly(picture, box.astype(np.int32), int(rng.integers(30, 225)), cv2.LINE_AA)
    return _with_noise(picture.astype(np.float32), 3, np.uint8)
