"""Writers of small files in each format."""

import warnings

import numpy as np
import pytest
import rasterio
from rasterio.transform import Affine

ENVI_TYPES = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "c8": 6, "u2": 12}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def cube(rng):
    return rng.integers(1, 4000, (9, 11, 6), np.uint16)


@pytest.fixture
def photo(rng):
    return rng.integers(0, 256, (9, 11, 3), np.uint8)


@pytest.fixture
def write_geotiff(tmp_path):
    def write(values, name="scene.tif", *, then=None, **options):
        planes = np.moveaxis(np.atleast_3d(values), -1, 0)
        count, height, width = planes.shape
        placed = {"driver": "GTiff", "crs": "EPSG:32633", "transform": Affine(10, 0, 5e5, 0, -10, 4e6)}
        size = {"count": count, "height": height, "width": width, "dtype": planes.dtype}
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.open(tmp_path / name, "w", **size, **(placed | options)) as dataset,
        ):
            for attribute, value in (then or {}).items():
                setattr(dataset, attribute, value)
            dataset.write(planes)
        return tmp_path / name

    return write


@pytest.fixture
def write_envi(tmp_path):
    def write(values, extra="", *, interleave="bil", data="cube.raw", header="cube.hdr", prefix=b""):
        order = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}[interleave.lower()]
        (tmp_path / data).write_bytes(prefix + values.transpose(order).tobytes())
        lines, samples, bands = values.shape
        (tmp_path / header).write_text(
            f"ENVI\nsamples = {samples}\nlines = {lines}\nbands = {bands}\n"
            f"data type = {ENVI_TYPES[values.dtype.str[1:]]}\ninterleave = {interleave}\n{extra}\n",
            encoding="utf-8",
        )
        return tmp_path / header

    return write
