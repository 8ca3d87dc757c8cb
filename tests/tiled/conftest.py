"""A grid of small blocks, on which small rasters meet every kind of seam."""

import numpy as np
import pytest

import terrazzo as tz
from terrazzo.tiled import grid

pytest.importorskip("dask.array")


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(grid, "BLOCK", 128)
    monkeypatch.setattr(grid, "LARGEST_WHOLE", 128 * 128)


@pytest.fixture
def fields():
    """Makes noisy fields of six crops in four bands, and their truth."""

    def make(shape=(300, 390), n_fields=60, n_bands=4, noise=60):
        from scipy.spatial import KDTree

        rng = np.random.default_rng(0)
        pixels = np.indices(shape).reshape(2, -1).T
        truth = KDTree(rng.random((n_fields, 2)) * shape).query(pixels)[1].reshape(shape)
        crops = rng.uniform(500, 4000, (6, n_bands))[rng.integers(6, size=n_fields)]
        return (crops[truth] + rng.normal(0, noise, (*shape, n_bands))).clip(1).astype(np.uint16), truth

    return make


@pytest.fixture
def geotiff(tmp_path):
    """Writes a (rows, columns, bands) cube as a GeoTIFF with 0 for no data."""
    import rasterio

    def write(cube):
        path, (rows, columns, bands) = tmp_path / "scene.tif", cube.shape
        place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 5_000_000)}
        with rasterio.open(
            path, "w", "GTiff", columns, rows, bands, dtype=cube.dtype, nodata=0, **place
        ) as file:
            file.write(np.moveaxis(cube, -1, 0))
        return path

    return write


@pytest.fixture
def assert_same():
    def check(tiled, whole):
        assert isinstance(tiled, tz.Segmentation)
        assert not isinstance(tiled.regions, np.ndarray)
        assert (tiled.n_regions, tiled.n_classes) == (whole.n_regions, whole.n_classes)
        np.testing.assert_array_equal(tiled.regions.compute(), whole.regions, strict=True)
        np.testing.assert_array_equal(tiled.classes.compute(), whole.classes, strict=True)

    return check
