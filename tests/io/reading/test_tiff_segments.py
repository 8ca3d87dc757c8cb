"""Windows of compressed TIFFs."""

import numpy as np
import pytest
import tifffile

import terrazzo as tz
from terrazzo.io.reading import tiff_segments
from terrazzo.io.reading.raster import Request
from terrazzo.io.reading.reader import open_raster

RGB = {"photometric": "rgb", "compression": "zlib"}
LAYOUTS = {
    "grey strips": ((100, 130), {"rowsperstrip": 7, "compression": "lzw", "predictor": True}),
    "tiles": ((100, 130, 3), RGB | {"tile": (32, 48)}),
    "uncompressed tiles": ((100, 130, 3), {"photometric": "rgb", "tile": (32, 48)}),
    "JPEG tiles": ((100, 130, 3), RGB | {"tile": (32, 48), "compression": "jpeg"}),
    "planes": ((3, 100, 130), RGB | {"rowsperstrip": 9, "planarconfig": "separate"}),
    "pages": (
        (5, 100, 130),
        {"tile": (32, 32), "compression": "zlib", "ome": True, "metadata": {"axes": "CYX"}},
    ),
}


@pytest.fixture(autouse=True)
def _every_file_is_large(monkeypatch):
    monkeypatch.setattr(tiff_segments, "_LEAST_BYTES", 0)


@pytest.mark.parametrize(("shape", "layout"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_window_equals_that_part_of_the_whole(tmp_path, shape, layout):
    values = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    tifffile.imwrite(path := tmp_path / "slide.tif", values, **layout)
    with open_raster(path, Request()) as raster:
        assert not raster.decoded_bytes
    whole = tz.read(path).cube
    for x, y, width, height in [(40, 30, 90, 70), (0, 0, 1, 1), (47, 31, 2, 2), (129, 0, 1, 100)]:
        part = whole[y : y + height, x : x + width]
        bands = [len(whole.T), 1] if len(whole.T) > 1 else [1]
        np.testing.assert_array_equal(
            tz.read(path, crop=(x, y, width, height), bands=bands).cube, part[..., np.subtract(bands, 1)]
        )


def test_a_file_cut_short_is_refused(tmp_path):
    values = np.random.default_rng(0).integers(256, size=(100, 130, 3), dtype=np.uint8)
    tifffile.imwrite(path := tmp_path / "slide.tif", values, tile=(32, 32), **RGB)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(tz.ReadError, match="ends before"):
        tz.read(path, crop=(90, 90, 40, 10))


def test_a_file_with_too_few_strips_is_refused(tmp_path):
    tifffile.imwrite(
        path := tmp_path / "a.tif", np.ones((20, 9), "u1"), rowsperstrip=5, compression="zlib", metadata=None
    )
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages.first.tags["ImageLength"].overwrite(30)
    with pytest.raises(tz.ReadError, match="too few strips"):
        tz.read(path)
