import numpy as np
import pytest
from numpy.testing import assert_allclose

import terrazzo as tz


@pytest.fixture
def scan(write_envi, rng):
    """True reflectance, and paths of a scan with a dead column 4 that the header calls no data."""
    truth = rng.uniform(0.1, 0.9, (9, 11, 6))
    lamp = rng.integers(20_000, 30_000, (1, 11, 6))

    def record(name, reflectance):
        counts = (reflectance * lamp + 100).round().astype(np.uint16)
        counts[:, 4] = 0
        return write_envi(counts, "data ignore value = 0", data=f"{name}.raw", header=f"{name}.hdr")

    truth[:, 4] = truth[:, 3]
    references = {"white": record("white", np.ones((3, 1, 1))), "dark": record("dark", np.zeros((5, 1, 1)))}
    return truth, record("scan", truth), references


def test_reflectance_from_files(scan):
    truth, path, references = scan
    image = tz.read(path, **references)
    assert image.data.dtype == np.float32
    assert_allclose(image.data, truth, atol=1e-4)
    assert image.mask.all()
    assert "dead column 4 " in image.notes[0]
    assert {file.name for file in image.files} == {
        f"{name}.{suffix}" for name in ("scan", "white", "dark") for suffix in ("hdr", "raw")
    }


def test_references_follow_the_bands_and_the_crop(scan):
    truth, path, references = scan
    image = tz.read(path, bands="5,2", crop=(2, 1, 6, 3), **references)
    assert_allclose(image.data, truth[1:4, 2:8, [4, 1]], atol=1e-4)
    assert "dead column 4 " in image.notes[0]


def test_a_reference_may_be_an_image_a_line_a_spectrum_or_a_number(write_envi, cube):
    path, spectrum = write_envi(cube), np.arange(4000, 4006)
    line = np.tile(spectrum, (11, 1))
    for white in (spectrum, line, tz.Image(np.stack([line] * 2), channel_axis=-1)):
        assert_allclose(tz.read(path, white=white, dark=50).data, (cube - 50.0) / (spectrum - 50), atol=1e-6)


def test_a_reference_from_another_camera_setting_is_refused(write_envi, cube):
    def record(name, values, start=400):
        centres = ", ".join(str(start + 10 * band) for band in range(values.shape[-1]))
        return write_envi(values, f"wavelength = {{{centres}}}", data=name, header=f"{name}.hdr")

    path = record("scan", cube)
    for values, start, message in (
        (cube[:, :5], 400, "5 columns"),
        (cube[..., :4], 400, "4 bands"),
        (cube, 900, "wavelengths"),
    ):
        with pytest.raises(tz.InputError, match=f"white reference.*{message}"):
            tz.read(path, white=record("white", values, start))
