import pytest

import terrazzo as tz
from terrazzo.io.reading import images_in


def test_each_image_once_and_nothing_else(tmp_path, write_envi, cube):
    write_envi(cube, data="c.bil", header="c.bil.hdr")
    write_envi(cube, data="d", header="d.hdr")
    clutter = "10.tif.aux.xml 10.tfw 10.hdr 10.tif.ovr ._2.JPG .hidden.png notes.txt Thumbs.db"
    for name in f"10.tif 2.JPG e.nii.gz esri.bil esri.hdr lost.hdr {clutter}".split():
        (tmp_path / name).touch()
    (tmp_path / "folder.png").mkdir()
    names = [path.name for path in images_in(tmp_path)]
    assert names == ["2.JPG", "10.tif", "c.bil.hdr", "d.hdr", "e.nii.gz", "esri.bil", "lost.hdr"]


def test_no_images_is_an_error(tmp_path):
    with pytest.raises(tz.ReadError, match="no images"):
        images_in(tmp_path)
    with pytest.raises(tz.ReadError, match="cannot list"):
        images_in(tmp_path / "absent")
