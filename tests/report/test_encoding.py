import imagecodecs
import numpy as np
import pytest

from terrazzo.core.threads import use_workers
from terrazzo.report.encoding import png_of


@pytest.mark.parametrize(
    ("shape", "dtype"), [((1, 1), "u1"), ((700, 500, 3), "u1"), ((9, 7, 4), "u1"), ((600, 300), "u2")]
)
def test_libpng_reads_back_what_was_compressed_in_parts(shape, dtype):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)[::-1]
    content = png_of(pixels)
    np.testing.assert_array_equal(imagecodecs.png_decode(content), pixels, strict=True)
    with use_workers(1):
        assert png_of(pixels) == content
