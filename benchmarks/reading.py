"""`tz.read` beside the bare library call, for each format. The aim is at most 1.2 times."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import nibabel
import numpy as np
import PIL.Image
import rasterio
import scipy.io
import spectral
import tifffile
import xarray as xr

import terrazzo as tz

Case = tuple[str, Path, Callable[[Path], object]]


def textured(shape: tuple[int, int, int], top: int, dtype: type) -> np.ndarray:
    """Patches with noise, which compress about as a real image does."""
    rng = np.random.default_rng(0)
    patches = rng.uniform(0.1, 0.9, (shape[0] // 20, shape[1] // 20, shape[2])).astype(np.float32)
    values = patches.repeat(20, axis=0).repeat(20, axis=1) + 0.01 * rng.standard_normal(shape, np.float32)
    return (values * top).astype(dtype)


def with_pillow(path: Path) -> object:
    with PIL.Image.open(path) as picture:
        return np.asarray(picture)


def with_rasterio(path: Path) -> object:
    with rasterio.open(path) as dataset:
        return dataset.read()


def with_h5py(path: Path) -> object:
    with h5py.File(path) as file:
        return file["cube"][()]


def with_spectral(path: Path) -> object:
    cube = spectral.envi.open(path)
    return cube.load(dtype=cube.dtype)


def picture_cases(folder: Path) -> Iterator[Case]:
    photo = PIL.Image.fromarray(textured((1500, 2000, 3), 255, np.uint8))
    for name in ("png", "jpg", "webp", "bmp", "tif"):
        path = folder / f"photo.{name}"
        photo.save(path)
        yield name.upper(), path, tifffile.imread if name == "tif" else with_pillow
    path = folder / "stack.ome.tif"
    volume = np.moveaxis(textured((500, 500, 40), 4000, np.uint16), -1, 0)
    tifffile.imwrite(path, volume, compression="zlib", metadata={"axes": "ZYX"})
    yield "OME-TIFF, zlib", path, tifffile.imread


def raster_cases(folder: Path) -> Iterator[Case]:
    planes = np.moveaxis(textured((2000, 2000, 4), 10_000, np.uint16), -1, 0)
    planes[:, :, :200] = 0
    layout = {"crs": "EPSG:32633", "transform": rasterio.Affine.scale(10, -10), "dtype": "uint16"}
    for title, options in (
        ("GeoTIFF", {}),
        ("GeoTIFF, nodata", {"nodata": 0}),
        ("GeoTIFF, deflate, nodata", {"nodata": 0, "compress": "deflate", "tiled": True}),
    ):
        path = folder / "scene.tif"
        with rasterio.open(path, "w", "GTiff", 2000, 2000, 4, **layout, **options) as dataset:
            dataset.write(planes)
        yield title, path, with_rasterio


def cube_cases(folder: Path) -> Iterator[Case]:
    cube = textured((300, 320, 200), 4000, np.uint16)
    for dtype in ("uint16", "float32"):
        header, path = folder / f"{dtype}.hdr", folder / f"{dtype}.npy"
        spectral.envi.save_image(header, cube, dtype=dtype, interleave="bil")
        yield f"ENVI, {dtype}", header, with_spectral
        np.save(path, cube.astype(dtype))
        yield f"NPY, {dtype}", path, np.load
    np.savez(folder / "a.npz", cube=cube)
    yield "NPZ", folder / "a.npz", lambda path: np.load(path)["cube"]
    scipy.io.savemat(folder / "a.mat", {"cube": cube})
    yield "MATLAB", folder / "a.mat", scipy.io.loadmat
    with h5py.File(folder / "a.h5", "w") as file:
        file["cube"] = cube
    yield "HDF5", folder / "a.h5", with_h5py
    xr.DataArray(cube, dims=("y", "x", "band")).to_netcdf(folder / "a.nc")
    yield "NetCDF", folder / "a.nc", xr.load_dataarray
    nibabel.save(nibabel.Nifti1Image(cube, np.eye(4)), folder / "a.nii")
    yield "NIfTI", folder / "a.nii", lambda path: np.asarray(nibabel.load(path, mmap=False).dataobj)


def best_times(path: Path, *readers: Callable[[Path], object], rounds: int = 7) -> np.ndarray:
    """The readers take turns, so that a busy moment of the machine slows them alike."""
    times = np.empty((rounds, len(readers)))
    for turn, index in np.ndindex(times.shape):
        start = time.perf_counter()
        readers[index](path)
        times[turn, index] = time.perf_counter() - start
    return times.min(axis=0)


def main() -> None:
    print(f"{'format':<26}{'terrazzo ms':>12}{'library ms':>12}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for cases in (picture_cases, raster_cases, cube_cases):
            for title, path, library in cases(Path(folder)):
                ours, theirs = 1000 * best_times(path, tz.read, library)
                print(f"{title:<26}{ours:>12.1f}{theirs:>12.1f}{ours / theirs:>8.2f}")


if __name__ == "__main__":
    main()
