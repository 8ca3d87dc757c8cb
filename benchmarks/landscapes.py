"""Spectral scenes beyond the labelled ones: those disturbed, and made-up ones with exact truth."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree


def disturbed(cube, mask, truth) -> Iterator[tuple]:
    """The scene turned, cropped three ways, with a third and with half of its bands, and with noise."""
    rows, columns = truth.shape
    yield np.rot90(cube), np.rot90(mask), np.rot90(truth)
    for crop in (np.s_[: rows * 3 // 4], np.s_[:, columns // 4 :], np.s_[rows // 5 :, : columns * 4 // 5]):
        yield cube[crop], mask[crop], truth[crop]
    yield cube[..., ::3], mask, truth
    yield cube[..., : cube.shape[2] // 2], mask, truth
    yield np.random.default_rng(0).normal(cube, 0.1 * cube[mask].std(axis=0)), mask, truth


def made_up(layout, materials, seed: int, side: int = 128) -> tuple:
    """A scene of some of the (n, bands) materials, each varying in itself, under blur, shading and noise."""
    random = np.random.default_rng(seed)
    shares = layout(random, side)
    spectra = materials[random.choice(len(materials), len(shares), replace=False)]
    cube = np.tensordot(ndimage.gaussian_filter(shares, (0, 0.6, 0.6)), spectra, (0, 0))
    tints = ndimage.gaussian_filter1d(random.normal(size=(4, cube.shape[2])), cube.shape[2] / 8)
    cube *= np.exp(0.012 * np.tensordot(_clouds(random, 4, side), tints / tints.std(), (0, 0)))
    cube *= np.exp(0.08 * _clouds(random, 1, side)[0, ..., None])
    return random.normal(cube, 0.01 * cube.mean()), np.ones((side, side), bool), shares.argmax(axis=0) + 1


def wilderness(random, side: int):
    """(materials, rows, columns) shares of three to six materials that mingle at every scale."""
    shares = np.exp(2.5 * _clouds(random, random.integers(3, 7), side))
    return shares / shares.sum(axis=0)


def town(random, side: int):
    """Grass and trees, with streets and small roofs of one to three kinds."""
    kinds, k = 1 * (_clouds(random, 1, side)[0] > 0.3), random.integers(4, 7)
    for top, left, height, width in random.integers((0, 0, 3, 3), (side, side, 10, 10), (side, 4)):
        kinds[top : top + height, left : left + width] = random.integers(3, k)
    for row, column in random.integers(0, side, (5, 2)):
        kinds[row : row + 3] = kinds[:, column : column + 2] = 2
    return 1.0 * (kinds == np.arange(k)[:, None, None])


def farmland(random, side: int):
    """Fields of five to twelve crops, through which a shared soil shows, more here and less there."""
    k, places = random.integers(5, 13), np.moveaxis(np.mgrid[:side, :side], 0, -1)
    fields = cKDTree(random.uniform(0, side, (3 * k, 2))).query(places, p=1)[1]
    shares = 1.0 * (fields % k == np.arange(k)[:, None, None])
    bare = random.uniform(0.15, 0.3, 3 * k)[fields] + 0.1 * _clouds(random, 1, side)[0]
    shares *= 1 - bare.clip(0, 0.49)
    shares[0] += bare.clip(0, 0.49)
    return shares


def _clouds(random, count: int, side: int):
    """Random planes with a deviation of 1 and detail at every scale."""
    noise = random.normal(size=(3, count, side, side))
    planes = sum(s * ndimage.gaussian_filter(n, (0, s, s)) for n, s in zip(noise, (1, 3, 9), strict=True))
    return (planes - planes.mean(axis=(1, 2), keepdims=True)) / planes.std(axis=(1, 2), keepdims=True)
