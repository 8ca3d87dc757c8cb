"""Ready-made inputs and segmentations, the command, and GDAL's tools as independent readers."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner
from rasterio.crs import CRS
from scipy import ndimage

from terrazzo import Georeference, Image, Segmentation
from terrazzo.cli import command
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
    finished = subprocess.run([name, *map(str, arguments)], capture_output=True, text=True, check=True)
    assert finished.stderr == ""
    return finished.stdout


def gdalinfo(path):
    return json.loads(gdal_tool("gdalinfo", "-json", path))


def contents(folder):
    """Every path under a folder, hidden ones too, with each file's bytes."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def photo(order=(0, 1, 2), seed=0):
    """Noisy upright stripes of red, green and blue in this order, and each pixel's colour number."""
    truth = np.tile(np.repeat(order, 24), (48, 1))
    colours = np.array([[200, 40, 40], [40, 180, 60], [50, 60, 210]])[truth]
    return np.random.default_rng(seed).normal(colours, 3).astype(np.uint8), truth


def save_photo(path, order=(0, 1, 2), seed=0):
    """Write `photo`, and return its truth."""
    pixels, truth = photo(order, seed)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path, "TIFF" if str(path).endswith(".tif") else "PNG")
    return truth


def run(*arguments):
    """Run the command in this process."""
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
