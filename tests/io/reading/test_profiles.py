"""ICC profiles, against colour-science's matrices and a press whose inks are known."""

import struct

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

import terrazzo as tz
from terrazzo.io.labels import read_labels

ADOBE = imagecodecs.cms_profile("adobergb")


def adobe_as_srgb(values):
    colour = pytest.importorskip("colour")
    spaces = ("Adobe RGB (1998)", "sRGB")
    return colour.RGB_to_RGB(values, *spaces, apply_cctf_decoding=True, apply_cctf_encoding=True)


def blue_press():
    """A CMYK profile of one table, in which cyan prints Lab (50, 0, -50) and the other inks nothing."""
    corners = np.array([[255, 128, 128]] * 8 + [[128, 128, 78]] * 8, np.uint8)
    ramp, identity = bytes(range(256)), (np.eye(3) * 65536).astype(">i4").tobytes()
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + identity + ramp * 4 + corners.tobytes() + ramp * 3
    header = struct.pack(">I4xI12s12x4s88x", 144 + len(table), 0x2100000, b"scnrCMYKLab ", b"acsp")
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


@pytest.fixture
def pastels(rng):
    """Colours that sRGB holds, on a ramp that JPEG keeps."""
    return np.linspace([170, 110, 100], [100, 150, 170], 64).round().astype(np.uint8)[None].repeat(16, 0)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.webp", "a.tif"])
def test_adobe_rgb_becomes_srgb(tmp_path, pastels, name):
    PIL.Image.fromarray(pastels).save(tmp_path / name, icc_profile=ADOBE)
    image, stored = tz.read(tmp_path / name), tz.read(tmp_path / name, icc=False)
    assert_array_equal(stored.data, PIL.Image.open(tmp_path / name))
    assert_allclose(image.data, 255 * adobe_as_srgb(stored.data / 255), atol=1)
    assert "ICC" in image.notes[0]
    assert_array_equal(
        tz.read(tmp_path / name, bands=[3, 1], crop=(3, 2, 9, 9)).data, image.data[2:11, 3:12, ::-2]
    )


@pytest.mark.parametrize(("dtype", "white"), [("<u2", 65535), (">u2", 65535), ("<f4", 1)])
def test_depth_is_kept(tmp_path, pastels, dtype, white):
    values = (pastels / 255 * white).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb", iccprofile=ADOBE)
    assert_allclose(tz.read(tmp_path / "a.tif").data / white, adobe_as_srgb(values / white), atol=3e-3)


def test_grey_stays_grey(tmp_path):
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256, 1).repeat(3, axis=2)
    tifffile.imwrite(tmp_path / "a.tif", ramp, photometric="rgb", iccprofile=ADOBE)
    assert tz.read(tmp_path / "a.tif").n_channels == 1


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_inks_print_as_their_profile_says(tmp_path, name):
    PIL.Image.new("CMYK", (8, 8), (255, 0, 0, 0)).save(tmp_path / name, icc_profile=blue_press())
    red, green, blue = tz.read(tmp_path / name).data[0, 0].astype(int)
    assert blue > green + 40 > red + 40
    assert tz.read(tmp_path / name, icc=False).data[0, 0].tolist() == [0, 255, 255]


@pytest.mark.parametrize(("profile", "n_notes"), [(imagecodecs.cms_profile("srgb"), 0), (ADOBE[:200], 1)])
def test_srgb_or_a_damaged_profile_changes_nothing(tmp_path, photo, profile, n_notes):
    PIL.Image.fromarray(photo).save(tmp_path / "a.tif", icc_profile=profile)
    image = tz.read(tmp_path / "a.tif")
    assert_array_equal(image.data, photo)
    assert len(image.notes) == n_notes


def test_labels_and_counts_are_taken_as_stored(tmp_path):
    greens = np.array([[[0, 255, 0], [1, 255, 0]]], np.uint8)  # both beyond sRGB
    PIL.Image.fromarray(greens).save(tmp_path / "a.png", icc_profile=ADOBE)
    assert len(np.unique(read_labels(tmp_path / "a.png")[0])) == 2
    assert_allclose(tz.read(tmp_path / "a.png", white=255).data, greens / 255, rtol=1e-6)
