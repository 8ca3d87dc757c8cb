import json
import sys
from pathlib import Path

import PIL.Image
import pytest
from results import NORTH_UP, contents, patches, result_of

import terrazzo as tz
from terrazzo.core.progress import listen

STANDARD = ["classes.tif", "preview.png", "regions.csv", "regions.tif", "run.json"]
EVERYTHING = {"polygons": True, "geojson": True, "class_table": True, "spectra": True}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_five_standard_files(tmp_path):
    result, folder = result_of(files=[tmp_path / "scene.tif"]), tmp_path / "a" / "b! c"
    assert result.save(folder) == [folder / name for name in STANDARD]
    assert names_in(folder) == STANDARD
    record = json.loads((folder / "run.json").read_text())
    assert (record["n_regions"], record["parameters"]) == (result.n_regions, {"method": "given"})
    assert record["input"]["files"] == ["scene.tif"]


@pytest.mark.parametrize("classes", [patches(), 0 * patches()])
def test_every_optional_file(tmp_path, classes):
    result_of(classes, georeference=NORTH_UP).save(tmp_path, **EVERYTHING)
    extra = ["regions.gpkg", "regions.geojson", "classes.csv", "spectra.csv", "spectra.png"]
    assert names_in(tmp_path) == sorted(STANDARD + extra)


@pytest.mark.parametrize(("shape", "size"), [((30, 40), (480, 360)), ((10, 4000), (1600, 4))])
def test_the_preview_is_neither_tiny_nor_huge(tmp_path, shape, size):
    result_of(patches(shape)).write(tmp_path / "preview.jpg", "preview")
    with PIL.Image.open(tmp_path / "preview.jpg") as picture:
        assert picture.size == size


def test_an_earlier_result_is_replaced_only_on_request_and_then_wholly(tmp_path):
    result_of().save(tmp_path, polygons=True, labels="envi")
    (tmp_path / "regions.tif.aux.xml").write_text("statistics of earlier labels")
    (tmp_path / "spectra.csv").write_text("the user's own")
    before = contents(tmp_path)
    with pytest.raises(tz.WriteError, match="--overwrite"):
        result_of().save(tmp_path)
    assert contents(tmp_path) == before
    result_of().save(tmp_path, overwrite=True)
    assert names_in(tmp_path) == [*STANDARD, "spectra.csv"]


@pytest.mark.parametrize("through_link", [False, True])
def test_an_input_is_never_overwritten(tmp_path, through_link):
    source = tmp_path / "preview.png"
    source.write_text("an input")
    (tmp_path / "link.png").symlink_to(source)
    result = result_of(files=[tmp_path / "link.png" if through_link else source])
    with pytest.raises(tz.WriteError, match="is an input"):
        result.save(tmp_path, overwrite=True)
    with pytest.raises(tz.WriteError, match="is an input"):
        result.write(source, overwrite=True)
    assert source.read_text() == "an input"


def test_an_inputs_header_is_never_overwritten(tmp_path):
    (tmp_path / "cube.hdr").write_text("ENVI")
    with pytest.raises(tz.WriteError, match="is an input"):
        result_of(files=[tmp_path / "cube.hdr"]).write(tmp_path / "cube.img", overwrite=True)


def test_ctrl_c_while_writing_leaves_nothing(tmp_path):
    def interrupt(stage, share):
        if share > 0.5:
            raise KeyboardInterrupt

    with listen(interrupt), pytest.raises(KeyboardInterrupt):
        result_of().save(tmp_path / "a" / "b")
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("moves_allowed", range(10))
def test_ctrl_c_while_swapping_restores_the_earlier_result(tmp_path, monkeypatch, moves_allowed):
    result_of().save(tmp_path)
    before, replace, moves = contents(tmp_path), Path.replace, []

    def interrupted(source, target):
        moves.append(replace(source, target))
        if len(moves) == moves_allowed + 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        result_of(patches(seed=5)).save(tmp_path, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("place", [None, NORTH_UP])
@pytest.mark.parametrize("suffix", [".tif", ".png", ".img", ".npy", ".csv", ".gpkg", ".geojson"])
def test_a_disk_that_fills_at_the_last_byte(tmp_path, suffix, place):
    resource = pytest.importorskip("resource")
    result, path = result_of(georeference=place), tmp_path / f"regions{suffix}"
    result.write(path)
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(tz.WriteError, match="free space"):  # noqa: PT012
        resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size - 1, limits[1]))
        try:
            result.write(path, overwrite=True)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


def test_a_missing_extra_is_named_before_anything_is_done(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyogrio", None)
    with pytest.raises(tz.MissingExtraError, match=r"\[polygons\]"):
        tz.Outputs(polygons=True)


def test_bad_requests(tmp_path):
    (tmp_path / "file").touch()
    result = result_of()
    with pytest.raises(tz.WriteError, match="not a folder"):
        result.save(tmp_path / "file" / "out")
    with pytest.raises(tz.WriteError, match=r"\.gpkg"):
        result.write(tmp_path / "regions.shp")
    with pytest.raises(tz.InputError, match="envi"):
        result.save(tmp_path, labels="jpg")
    with pytest.raises(tz.InputError, match="polygons"):
        result.save(tmp_path, simplify=2)
