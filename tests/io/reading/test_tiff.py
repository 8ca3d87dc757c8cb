import numpy as np
import PIL.Image
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

import terrazzo as tz


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.fixture
def hyperstack(rng):
    """Times, slices, channels, rows, columns."""
    return rng.integers(0, 4000, (2, 4, 3, 9, 11), np.uint16)


@pytest.mark.parametrize("options", [{}, {"compression": "lzw"}, {"byteorder": ">"}, {"tile": (16, 16)}])
def test_planar_equals_interleaved(path, cube, options):
    for values, layout in ((cube, "contig"), (np.moveaxis(cube, -1, 0), "separate")):
        tifffile.imwrite(path, values, photometric="minisblack", planarconfig=layout, **options)
        assert_array_equal(tz.read(path).data, cube, strict=True)
        assert_array_equal(tz.read(path, bands=[5, 1], crop=(2, 1, 4, 3)).data, cube[1:4, 2:6, [4, 0]])


def test_ome_gives_axes_names_and_spacing(path, hyperstack):
    tags = {"axes": "CZYX", "Channel": {"Name": ["DAPI", "GFP", "RFP"]}, "PhysicalSizeZ": 2.0}
    tags |= {"PhysicalSizeX": 500, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.25}
    tifffile.imwrite(path, hyperstack[0].swapaxes(0, 1), ome=True, metadata=tags, photometric="minisblack")
    image = tz.read(path)
    assert_array_equal(image.data, np.moveaxis(hyperstack[0], 1, -1))
    assert (image.band_names, image.spacing, image.is_colour) == (
        ("DAPI", "GFP", "RFP"),
        (2, 0.25, 0.5),
        False,
    )
    assert_array_equal(tz.read(path, bands="gfp").data, hyperstack[0, :, 1])


def test_a_hyperstack_needs_a_time_point(path, hyperstack):
    tags = {"axes": "TZCYX", "spacing": 3, "unit": "micron"}
    tifffile.imwrite(path, hyperstack, imagej=True, resolution=(2, 4), metadata=tags)
    with pytest.raises(tz.InputError, match="--frame"):
        tz.read(path)
    image = tz.read(path, frame=2)
    assert_array_equal(image.data, np.moveaxis(hyperstack[1], 1, -1))
    assert image.spacing == (3, 0.25, 0.5)


def test_an_imagej_lookup_table_does_not_replace_measurements(path, photo):
    green = np.zeros((3, 256), np.uint16)
    green[1] = np.arange(256) * 257
    tifffile.imwrite(path, photo[..., 0], imagej=True, colormap=green)
    assert_array_equal(tz.read(path).data, photo[..., 0])


def test_pages_are_slices_unless_called_bands(path, cube):
    first, *others = (PIL.Image.fromarray(cube[..., band]) for band in range(6))
    first.save(path, save_all=True, append_images=others)
    assert tz.read(path).shape == (6, 9, 11)
    assert_array_equal(tz.read(path, channel_axis=0).data, cube)
    assert_array_equal(tz.read(path, frame=3).data, cube[..., 2])


def test_pages_written_one_by_one_are_a_volume(path, cube):
    for band in range(6):
        tifffile.imwrite(path, cube[..., band], append=True)
    assert_array_equal(tz.read(path).data, np.moveaxis(cube, -1, 0))


def test_an_array_without_axes_is_not_guessed(path, rng):
    volume = rng.random((8, 9, 10), np.float32)
    tifffile.imwrite(path, volume)
    with pytest.raises(tz.InputError, match="channel_axis"):
        tz.read(path)
    assert tz.read(path, channel_axis=None).shape == (8, 9, 10)
    bands_last = rng.random((20, 30, 6), np.float32)
    tifffile.imwrite(path, bands_last)
    assert_array_equal(tz.read(path).data, bands_last)


def test_several_positions_need_a_choice(path, cube):
    with tifffile.TiffWriter(path, ome=True) as writer:
        writer.write(cube[..., 0], metadata={"Name": "A1"})
        writer.write(cube[..., 1], metadata={"Name": "B2"})
    with pytest.raises(tz.InputError, match=r"--variable.*A1.*B2"):
        tz.read(path)
    assert_array_equal(tz.read(path, variable="B2").data, cube[..., 1])


def test_a_thumbnail_is_passed_over(path, photo):
    with tifffile.TiffWriter(path) as writer:
        writer.write(photo[:2, :5], subfiletype=1, metadata=None)
        writer.write(photo, metadata=None)
    assert_array_equal(tz.read(path).data, photo)


def test_a_negative_is_turned_positive(path, photo):
    tifffile.imwrite(path, 255 - photo[..., 0], photometric="miniswhite")
    assert_array_equal(tz.read(path).data, photo[..., 0])


def test_true_is_white_whoever_saved_it(path, photo):
    bits = photo[..., 0] > 128
    tifffile.imwrite(path, bits)
    assert_array_equal(tz.read(path).data, bits * 255)
    PIL.Image.fromarray(bits).save(path, compression="group4")
    assert_array_equal(tz.read(path).data, bits * 255)


@pytest.mark.parametrize("options", [{}, {"compression": "jpeg"}])
def test_luma_and_chroma_become_colours(path, options):
    PIL.Image.new("RGB", (16, 16), (200, 40, 90)).convert("YCbCr").save(path, **options)
    image = tz.read(path)
    assert image.is_colour
    assert_allclose(image.data[8, 8].astype(int), (200, 40, 90), atol=4)


def test_premultiplied_colours_are_restored(path):
    values = np.array([[[100, 50, 20, 255], [50, 25, 10, 128], [0, 0, 0, 0]]] * 2, np.uint8)
    tifffile.imwrite(path, values, photometric="rgb", extrasamples=["assocalpha"])
    image = tz.read(path)
    assert image.data[0, :2].tolist() == [[100, 50, 20]] * 2
    assert image.mask[0].tolist() == [True, True, False]


def test_four_measured_bands_saved_with_default_tags_stay_four(path, cube):
    for values, metadata in ((cube[..., :4], None), (cube[..., :4].astype(np.uint8), {})):
        tifffile.imwrite(path, values, photometric="rgb", metadata=metadata)
        assert_array_equal(tz.read(path).data, values)


def test_leading_axes_of_length_one_are_nothing(path, cube):
    tifffile.imwrite(path, cube[None, None, ..., 0])
    assert_array_equal(tz.read(path).data, cube[..., 0])


@pytest.mark.parametrize(
    "options", [{"imagej": True}, {"ome": True}, {"metadata": None, "compression": "zlib"}]
)
def test_a_truncated_stack_is_refused(path, rng, options, capfd):
    tifffile.imwrite(path, rng.integers(0, 4000, (6, 40, 40), np.uint16), **options)
    path.write_bytes(path.read_bytes()[:10_000])
    with pytest.raises(tz.ReadError, match="again"):
        tz.read(path)
    assert capfd.readouterr().err == ""


def test_the_files_of_one_ome_image_are_all_read_and_all_needed(tmp_path, cube):
    planes = "".join(
        f'<TiffData FirstZ="{z}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{z}.ome.tif">urn:uuid:{z}</UUID></TiffData>'
        for z in range(2)
    )
    for z in range(2):
        description = (
            f'<?xml version="1.0"?><OME UUID="urn:uuid:{z}"><Image ID="Image:0"><Pixels ID="Pixels:0" '
            'DimensionOrder="XYZCT" Type="uint16" SizeX="11" SizeY="9" SizeZ="2" SizeC="1" SizeT="1">'
            f'<Channel ID="Channel:0:0" SamplesPerPixel="1"/>{planes}</Pixels></Image></OME>'
        )
        tifffile.imwrite(tmp_path / f"{z}.ome.tif", cube[..., z], description=description, metadata=None)
    image = tz.read(tmp_path / "0.ome.tif")
    assert_array_equal(image.data, np.moveaxis(cube[..., :2], -1, 0))
    assert [file.name for file in image.files] == ["0.ome.tif", "1.ome.tif"]
    (tmp_path / "1.ome.tif").unlink()
    with pytest.raises(tz.ReadError, match="incomplete"):
        tz.read(tmp_path / "0.ome.tif")


def test_a_stack_that_lost_its_description_is_not_read_as_pages(path, hyperstack):
    tifffile.imwrite(path, hyperstack[0, :2, 0], ome=True, metadata={"axes": "CYX"})
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(tz.ReadError, match="incomplete"):
        tz.read(path)


def test_more_rows_than_the_tiles_cover_are_refused(tmp_path, photo):
    tifffile.imwrite(tmp_path / "a.tif", photo, tile=(16, 16), compression="zlib")
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        tiff.pages.first.tags["ImageLength"].overwrite(40)
    with pytest.raises(tz.ReadError, match="too few tiles"):
        tz.read(tmp_path / "a.tif")
