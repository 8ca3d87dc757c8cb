import imagecodecs
import numpy as np
import pytest

from terrazzo.report.encoding import png_of


@pytest.mark.parametrize(
    ("shape", "dtype"), [((1, 1), "u1"), ((700, 500, 3), "u1"), ((9, 7, 4), "u1"), ((600, 300), "u2")]
)
def test_a_png_is_lossless_whatever_the_layout(shape, dtype):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)[::-1]
    np.testing.assert_array_equal(imagecodecs.png_decode(png_of(pixels)), pixels, strict=True)
