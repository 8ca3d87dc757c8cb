"""Ready-made segmentations, and GDAL's own tools as independent readers of what is written."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from rasterio.crs import CRS
from scipy import ndimage

from terrazzo import Georeference, Image, Segmentation
from terrazzo.regions.components import partition_of

UTM = CRS.from_epsg(32633).to_wkt()
NORTH_UP = Georeference(UTM, (10.0, 0.0, 500_000.0, 0.0, -10.0, 4_100_000.0))
SKEWED = Georeference(UTM, (8.0, 3.0, 500_000.0, 1.0, -20.0, 4_100_000.0))
CONTROL_POINTS = Georeference(
    UTM,
    control_points=tuple(
        (row, column, 500_000.0 + 10 * column, 4_100_000.0 - 10 * row, 0.0)
        for row in (0.0, 30.0)
        for column in (0.0, 40.0)
    ),
)


def patches(shape=(30, 40), seed=0, smooth=1.2, n_classes=3):
    """A class map with holes, corner contacts and some 0."""
    noise = np.random.default_rng(seed).normal(size=(n_classes + 1, *shape))
    return ndimage.gaussian_filter(noise, (0, *[smooth] * len(shape))).argmax(axis=0).astype(np.int32)


def result_of(classes=None, data=None, n_bands=2, **description):
    """The segmentation with this class map, of `data` or of seeded values that follow the classes."""
    classes = patches() if classes is None else np.asarray(classes, np.int32)
    if data is None:
        data = 100 * classes[..., None] + np.random.default_rng(1).normal(size=(*classes.shape, n_bands))
    axis = None if np.ndim(data) == classes.ndim else -1
    image = Image(data, classes > 0, channel_axis=axis, **description)
    return Segmentation(image, partition_of(classes), {"method": "given"})


def gdal_tool(name, *arguments):
    """What one of GDAL's programs prints, which must include no warning."""
    if shutil.which(name) is None:
        pytest.skip(f"needs {name}, from GDAL's command-line tools (Debian: gdal-bin)")
    run = subprocess.run([name, *map(str, arguments)], capture_output=True, text=True, check=True)
    assert run.stderr == ""
    return run.stdout


def gdalinfo(path):
    return json.loads(gdal_tool("gdalinfo", "-json", path))


def contents(folder):
    """Every path under a folder, hidden ones too, with each file's bytes."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
