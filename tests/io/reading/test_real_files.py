"""Files from cameras and other programs, against readers that share no code with ours."""

import cv2
import numpy as np
import PIL.Image
import pytest
import rasterio
import spectral
from numpy.testing import assert_allclose, assert_array_equal
from support import shared

import terrazzo as tz
from terrazzo.io.reading import images_in

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def files(folder, pattern="*"):
    found = [path for path in images_in(shared(f"data/formats/{folder}")) if path.match(pattern)]
    assert found
    return found


def as_colour(image):
    return np.broadcast_to(image.cube, (*image.shape, 3))


def test_pngsuite_matches_opencv():
    for path in files("pngsuite"):
        image = tz.read(path)
        expected = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
        assert_array_equal(as_colour(image), expected, strict=True, err_msg=path.name)
        with rasterio.open(path) as dataset:
            valid = dataset.dataset_mask() > 0 if dataset.count != 2 else dataset.read(2) > 0
            if dataset.colorinterp[0].name == "palette":
                valid = np.array([colour[3] > 0 for colour in dataset.colormap(1).values()])[dataset.read(1)]
            elif dataset.count == 4:
                valid = dataset.read(4) > 0
        assert_array_equal(image.mask, valid, err_msg=path.name)


def test_pictures_match_opencv():
    for path in [*files("pillow"), *files("exif"), *files("tiff", "shapes_[lu]*")]:
        if any(word in path.name for word in ("planar_16bit", "imagemagick", "multipage")):
            continue  # OpenCV misreads these; they are checked below
        expected = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
        expected = np.broadcast_to(np.atleast_3d(expected)[..., ::-1], (*expected.shape[:2], 3))
        rounding = 2 if "cmyk" in path.name else 0
        assert_allclose(as_colour(tz.read(path)).astype(float), expected, atol=rounding, err_msg=path.name)


def test_what_opencv_misreads():
    planar, interleaved = (tz.read(path).data for path in files("pillow", "*16bit_RGB*"))
    assert_array_equal(planar, interleaved, strict=True)
    (turned,) = files("pillow", "exif_imagemagick*")
    with PIL.Image.open(turned) as stored:
        assert_array_equal(tz.read(turned).data, np.asarray(stored)[::-1, ::-1])
    (document,) = files("pillow", "multipage*")
    with PIL.Image.open(document) as pages:
        for number in range(3):
            pages.seek(number)
            assert_array_equal(tz.read(document, frame=number + 1).data, pages.convert("RGB"))


def test_envi_matches_spectral(tmp_path):
    for path in files("envi"):
        image = tz.read(path)
        # `spectral` insists on a byte order.
        (tmp_path / "a.hdr").write_text(path.read_text().replace("ENVI", "ENVI\nbyte order = 0", 1))
        expected = spectral.envi.open(tmp_path / "a.hdr", image.files[1])
        good = np.array(expected.metadata.get("bbl", [1] * expected.nbands), bool)
        assert_array_equal(image.data, np.asarray(expected.open_memmap())[..., good], err_msg=path.name)
        assert_allclose(image.wavelengths, np.array(expected.bands.centers)[good])


def test_rasters_match_gdal():
    folders = ("geotiff", "geotiff/landsat5", "geotiff/sentinel2")
    for path in [*(path for folder in folders for path in files(folder)), *files("tiff", "*hyper*")]:
        image = tz.read(path)
        with rasterio.open(path) as dataset:
            expected = dataset.read(masked=True)
            filled = ~np.ma.getmaskarray(expected).all(axis=(1, 2))
            expected = np.moveaxis(expected[filled], 0, -1)
            assert_array_equal(image.mask, ~np.ma.getmaskarray(expected).any(axis=-1))
            assert np.allclose(image.cube, expected.data * np.float32(dataset.scales[0])), path.name


def test_microscope_stacks_hold_the_pages_that_gdal_sees():
    for path in [*files("ome"), *files("imagej")]:
        image = tz.read(path)
        planes = image.cube.reshape(-1, *image.cube.shape[-3:])
        # ImageJ stores channels fastest, and these OME files slices.
        planes = np.moveaxis(planes, -1, 0 if "ome" in path.name else 1).reshape(-1, *image.shape[-2:])
        for number, plane in enumerate(planes, 1):
            with rasterio.open(f"GTIFF_DIR:{number}:{path}") as page:
                assert_array_equal(plane, page.read(1), strict=True, err_msg=path.name)
        assert not image.is_colour


def test_matlab_files_match_the_same_scenes_from_elsewhere():
    salinas = np.load(shared("data/spectral/labelled/salinas_a.npz"))["cube"]
    assert_array_equal(tz.read(shared("data/formats/matlab/SalinasA_corrected.mat")).data, salinas)
    pines = np.load(shared("data/spectral/labelled/indian_pines.npz"))["cube"]
    part = tz.read(shared("data/formats/matlab/indian_pines_subset_v73.mat")).data
    ((row, column),) = np.argwhere((pines == part[0, 0]).all(axis=-1))
    assert_array_equal(part, pines[row : row + part.shape[0], column : column + part.shape[1]])
