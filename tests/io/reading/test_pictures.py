import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from numpy.testing import assert_array_equal

import terrazzo as tz


@pytest.mark.parametrize("suffix", ["png", "bmp", "webp", "ppm", "tif", "tga", "jp2"])
def test_lossless_formats_give_the_same_colours(tmp_path, photo, suffix):
    PIL.Image.fromarray(photo).save(tmp_path / f"a.{suffix}", lossless=True)
    image = tz.read(tmp_path / f"a.{suffix}")
    assert_array_equal(image.data, photo, strict=True)
    assert image.is_colour
    assert image.georeference is None
    assert image.data.flags.writeable


@pytest.mark.parametrize("suffix", ["png", "ppm", "tif"])
def test_colour_keeps_sixteen_bits(tmp_path, rng, suffix):
    values = rng.integers(0, 65536, (5, 7, 3), np.uint16)
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), values[..., ::-1])
    assert_array_equal(tz.read(tmp_path / f"a.{suffix}").data, values, strict=True)


@pytest.mark.parametrize("suffix", ["png", "gif", "bmp", "tif"])
def test_a_palette_becomes_colours(tmp_path, photo, suffix):
    indexed = PIL.Image.fromarray(photo).quantize(16)
    indexed.save(tmp_path / f"a.{suffix}")
    assert_array_equal(tz.read(tmp_path / f"a.{suffix}").data, indexed.convert("RGB"))


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_inks_become_colours(tmp_path, rng, suffix):
    path = tmp_path / f"a.{suffix}"
    PIL.Image.frombytes("CMYK", (8, 8), rng.bytes(256)).save(path)
    with PIL.Image.open(path) as saved:
        np.testing.assert_allclose(tz.read(path).data.astype(int), saved.convert("RGB"), atol=1)


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_transparency_is_a_mask_and_opacity_is_nothing(tmp_path, photo, suffix):
    alpha = np.full(photo.shape[:2], 255, np.uint8)
    PIL.Image.fromarray(np.dstack([photo, alpha])).save(tmp_path / f"opaque.{suffix}", lossless=True)
    alpha[:2], alpha[2] = 0, 1
    PIL.Image.fromarray(np.dstack([photo, alpha])).save(tmp_path / f"cut.{suffix}", lossless=True)
    opaque, cut = tz.read(tmp_path / f"opaque.{suffix}"), tz.read(tmp_path / f"cut.{suffix}")
    assert_array_equal(opaque.data, photo)
    assert opaque.is_colour
    assert opaque.mask.all()
    assert_array_equal(cut.mask, alpha > 0)
    assert_array_equal(cut.data[2:], photo[2:])


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "P"])
def test_a_grey_picture_is_grey_however_it_is_saved(tmp_path, photo, mode):
    PIL.Image.fromarray(photo[..., 0]).convert(mode).save(tmp_path / "a.png")
    image = tz.read(tmp_path / "a.png")
    assert_array_equal(image.data, photo[..., 0], strict=True)
    assert image.band_names is None


def test_one_coloured_pixel_keeps_a_picture_in_colour(tmp_path):
    values = np.zeros((40, 40, 3), np.uint8)
    values[5, 7, 2] = 1
    PIL.Image.fromarray(values).save(tmp_path / "a.png")
    assert tz.read(tmp_path / "a.png").is_colour


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_before_the_crop(tmp_path, photo, suffix, orientation):
    path, exif = tmp_path / f"a.{suffix}", PIL.Image.Exif()
    exif[274] = orientation
    PIL.Image.fromarray(photo).save(path, exif=exif, lossless=True)
    with path.open("rb") as file:
        expected = np.asarray(PIL.ImageOps.exif_transpose(PIL.Image.open(file)))
    assert_array_equal(tz.read(path).data, expected)
    assert_array_equal(tz.read(path, crop=(1, 2, 3, 5)).data, expected[2:7, 1:4])


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def test_orientation_may_follow_the_pixels_of_a_png(tmp_path, photo):
    path, exif = tmp_path / "a.png", PIL.Image.Exif()
    exif[274] = 3
    PIL.Image.fromarray(photo).save(path)
    plain = path.read_bytes()
    path.write_bytes(plain[:-12] + png_chunk(b"eXIf", exif.tobytes()[6:]) + plain[-12:])
    assert_array_equal(tz.read(path).data, photo[::-1, ::-1])


@pytest.mark.parametrize("suffix", ["png", "gif", "webp"])
def test_a_frame_of_an_animation(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    first, second = (PIL.Image.new("RGB", (4, 4), colour) for colour in ("red", "blue"))
    first.save(path, save_all=True, append_images=[second], lossless=True)
    assert "first of 2 frames" in tz.read(path).notes[0]
    assert tz.read(path, frame=2).data[0, 0].tolist() == [0, 0, 255]
    with pytest.raises(tz.InputError, match="from 1 to 2"):
        tz.read(path, frame=3)


def test_a_world_file_places_a_picture(tmp_path, photo):
    PIL.Image.fromarray(photo).save(tmp_path / "a.png")
    (tmp_path / "a.pgw").write_text("2\n0\n0\n-2\n101\n199\n")
    image = tz.read(tmp_path / "a.png")
    assert image.georeference.transform == (2, 0, 100, 0, -2, 200)
    assert tmp_path / "a.pgw" in image.files
    assert_array_equal(image.data, photo)


def test_the_content_counts_for_more_than_the_suffix(tmp_path, photo):
    PIL.Image.fromarray(photo).save(tmp_path / "a.jpg", "PNG")
    assert_array_equal(tz.read(tmp_path / "a.jpg").data, photo)


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", 900_000, 900_000, 16, 2, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", b""))
    with pytest.raises(tz.ReadError, match=r"900000 x 900000 .* memory.*tiled GeoTIFF"):
        tz.read(tmp_path / "a.png", crop=(0, 0, 9, 9))


def test_a_jpeg_too_short_for_its_size_is_refused(tmp_path):
    PIL.Image.new("L", (4000, 3000)).save(tmp_path / "a.jpg", optimize=True, progressive=True)
    assert tz.read(tmp_path / "a.jpg").shape == (3000, 4000)  # as small as a true one gets
    content = (tmp_path / "a.jpg").read_bytes()
    (tmp_path / "a.jpg").write_bytes(content.replace(b"\x0b\xb8\x0f\xa0", b"\x2b\xb8\x2f\xa0", 1))
    with pytest.raises(tz.ReadError, match="header declares"):
        tz.read(tmp_path / "a.jpg")


def test_a_large_jpeg_has_pillow_s_values_and_is_refused_if_cut(tmp_path, photo):
    PIL.Image.fromarray(photo).resize((1200, 900)).save(tmp_path / "a.jpg")
    assert_array_equal(tz.read(tmp_path / "a.jpg").data, PIL.Image.open(tmp_path / "a.jpg"))
    (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:-99])
    with pytest.raises(tz.ReadError, match="truncated"):
        tz.read(tmp_path / "a.jpg")
