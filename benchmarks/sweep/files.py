"""Every reader beside the bare library call, every writer beside its peers, and the report."""

import functools
import json
import os

import cv2
import h5py
import nibabel
import numpy as np
import PIL.Image
import rasterio
import rasterio.features
import rasterio.warp
import scipy.io
import spectral
import tifffile
import xarray
import zarr

import terrazzo as tz
from benchmarks.sweep import inputs
from benchmarks.sweep.case import NOT_LARGE, SIZES, Case, Job
from terrazzo.regions.components import partition_of

_PLACE = tz.Georeference("EPSG:32633", (10.0, 0.0, 500_000.0, 0.0, -10.0, 4_100_000.0))
_TILES = {"tiled": True, "compress": "deflate", "zlevel": 1}
_AT_LARGE = (
    "read JPEG on textured",
    "read GeoTIFF, deflate, nodata on clipped_scene",
    "read ENVI on cube",
    "read .npy on cube",
    "write GeoTIFF on parcels",
    "write .csv on parcels",
    "write .gpkg on parcels",
    "report on smooth",
)


@inputs.generated
def float_cube(size):
    return inputs.cube(size).astype(np.float32)


@inputs.generated
def clipped_scene(size):
    """The scene, with a tenth of its columns at the nodata value."""
    scene = inputs.scene(size).copy()
    scene[:, : scene.shape[1] // 10] = 0
    return scene


@inputs.generated
def parcels(size):
    """A result with a region for every 400 pixels, on a map: 60,000 at the largest size."""
    classes = inputs.cells(inputs.shape_of(size), 20) % 13 + 1
    return tz.Segmentation(tz.Image(inputs.scene(size), georeference=_PLACE), partition_of(classes), {})


def cases():
    jobs = [(f"read {name}", entry[0], functools.partial(_read, *entry)) for name, entry in _READERS.items()]
    jobs += [(f"write {name}", "parcels", functools.partial(_write, name)) for name in _WRITERS]
    jobs += [("report", name, functools.partial(_report, name)) for name in ("smooth", "scene", "cube")]
    for job, name, prepare in jobs:
        yield Case(job, name, prepare, SIZES if f"{job} on {name}" in _AT_LARGE else NOT_LARGE)


def _read(name, file, save, library, load, size, folder):
    data, path = inputs.INPUTS[name](size), folder / file
    save(path, data)
    load(path)  # so that neither side is the first to touch that much memory
    return Job(lambda: tz.read(path), data, {f"{library}, {file}": lambda: load(path)})


def _save_picture(path, data):
    PIL.Image.fromarray(data).save(path, compress_level=1, method=0)


def _load_picture(path):
    with PIL.Image.open(path) as picture:
        return np.asarray(picture)


def _save_geotiff(path, data, **options):
    planes = np.moveaxis(np.atleast_3d(data), -1, 0)
    layout = (*planes.shape[::-1], _PLACE.crs, rasterio.Affine(*_PLACE.transform), data.dtype)
    with rasterio.open(path, "w", "GTiff", *layout, **options) as dataset:
        dataset.write(planes)


def _load_geotiff(path):
    with rasterio.open(path) as dataset:
        return dataset.read()


def _save_envi(path, data):
    spectral.envi.save_image(path, data, interleave="bil", force=True)


def _load_envi(path):
    cube = spectral.envi.open(path)
    return cube.load(dtype=cube.dtype)


def _save_hdf5(path, data):
    with h5py.File(path, "w") as file:
        file["cube"] = data


def _load_hdf5(path):
    with h5py.File(path) as file:
        return file["cube"][()]


def _save_ome(path, data):
    tifffile.imwrite(path, data, compression="zlib", compressionargs={"level": 1}, metadata={"axes": "ZYX"})


def _save_nifti(path, data):
    nibabel.save(nibabel.Nifti1Image(data, np.eye(4)), path)


def _load_nifti(path):
    return np.asarray(nibabel.load(path, mmap=False).dataobj)


def _geotiff(file, **options):
    return "clipped_scene", file, functools.partial(_save_geotiff, **options), "rasterio", _load_geotiff


# The input, the file's name, what saves it, the library, and its call.
_READERS = {
    **{
        name: ("textured", f"a.{name.lower()}", _save_picture, "Pillow", _load_picture)
        for name in ("PNG", "JPEG", "WebP", "BMP")
    },
    "TIFF": ("textured", "a.tif", _save_picture, "tifffile", tifffile.imread),
    "OME-TIFF, zlib": ("volume", "a.ome.tif", _save_ome, "tifffile", tifffile.imread),
    "GeoTIFF": _geotiff("plain.tif"),
    "GeoTIFF, nodata": _geotiff("nodata.tif", nodata=0),
    "GeoTIFF, deflate, nodata": _geotiff("deflate.tif", nodata=0, **_TILES),
    "ENVI": ("cube", "a.hdr", _save_envi, "spectral", _load_envi),
    ".npy": ("cube", "a.npy", np.save, "NumPy", np.load),
    ".npy, floats": ("float_cube", "a.npy", np.save, "NumPy", np.load),
    ".npz": ("cube", "a.npz", np.savez, "NumPy", lambda path: np.load(path)["arr_0"]),
    "MATLAB": (
        "cube",
        "a.mat",
        lambda path, data: scipy.io.savemat(path, {"a": data}),
        "SciPy",
        scipy.io.loadmat,
    ),
    "HDF5": ("cube", "a.h5", _save_hdf5, "h5py", _load_hdf5),
    "NetCDF": (
        "cube",
        "a.nc",
        lambda path, data: xarray.DataArray(data, dims=("y", "x", "band")).to_netcdf(path),
        "xarray",
        xarray.load_dataarray,
    ),
    "NIfTI": ("volume", "a.nii", _save_nifti, "NiBabel", _load_nifti),
}


def _write(name, size, folder):
    result = parcels(size)
    if name in ("TIFF", ".png"):  # without a place on the map
        result = tz.Segmentation(tz.Image(result.image.data), result.partition, {})
    file, content, peer, save = _WRITERS[name]
    path, given = folder / "peer" / file, result.table() if name == ".csv" else result
    path.parent.mkdir()

    def theirs():
        save(path, given)
        for written in filter(os.path.isfile, path.parent.rglob("*")):  # as ours are, before they appear
            with written.open("r+b") as opened:
                os.fsync(opened.fileno())

    return Job(lambda: result.write(folder / file, content, overwrite=True), result.regions, {peer: theirs})


def _shapes(path, result):
    return list(rasterio.features.shapes(result.regions, transform=_PLACE.transform))


def _geojson(path, result):
    """In longitude and latitude, but without the table."""
    shapes, numbers = zip(*_shapes(path, result), strict=True)
    shapes = rasterio.warp.transform_geom(_PLACE.crs, "EPSG:4326", shapes)
    features = [
        {"type": "Feature", "properties": {"region": number}, "geometry": shape}
        for shape, number in zip(shapes, numbers, strict=True)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def _preview(path, result):
    """Three bands under the regions' outlines, at the size of ours."""
    zoom = min(1600 / max(result.image.shape), 1)
    bands, regions = (
        cv2.resize(one, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
        for one in (result.image.data, result.regions)
    )
    picture = cv2.normalize(bands[..., :3], None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    picture[1:, 1:][(regions[1:, 1:] != regions[:-1, 1:]) | (regions[1:, 1:] != regions[1:, :-1])] = (
        0,
        255,
        255,
    )
    cv2.imwrite(path, picture)


def _of_regions(save, **options):
    return lambda path, result: save(path, result.regions, **options)


# The file's name, its content, the peer, and its call.
_WRITERS = {
    "TIFF": (
        "a.tif",
        "regions",
        "tifffile, zlib",
        _of_regions(tifffile.imwrite, tile=(256, 256), compression="zlib", compressionargs={"level": 1}),
    ),
    "GeoTIFF": ("a.tif", "regions", "rasterio, deflate", _of_regions(_save_geotiff, **_TILES)),
    ".png": ("a.png", "regions", "OpenCV PNG", lambda path, one: cv2.imwrite(path, one.regions.astype("u2"))),
    "ENVI": ("a.hdr", "regions", "spectral save_image", _of_regions(_save_envi)),
    ".npy": ("a.npy", "regions", "NumPy save", _of_regions(np.save)),
    ".nii.gz": ("a.nii.gz", "regions", "NiBabel save", _of_regions(_save_nifti)),
    ".zarr": (
        "a.zarr",
        "regions",
        "Zarr",
        lambda path, one: zarr.create_array(path, data=one.regions, overwrite=True),
    ),
    ".csv": ("a.csv", "regions", "pandas to_csv, given the table", lambda path, table: table.to_csv(path)),
    ".gpkg": ("a.gpkg", "regions", "rasterio shapes, not written", _shapes),
    ".geojson": ("a.geojson", "regions", "rasterio and json", _geojson),
    "preview": ("a.png", "preview", "OpenCV preview", _preview),
}


def _report(name, size, folder):
    result = tz.segment(data := inputs.INPUTS[name](size))
    return Job(lambda: result.report(folder / "report.html", overwrite=True), data)
