"""File to file in tiles."""

import json
import subprocess
import sys
import tempfile
import tracemalloc

import numpy as np
import pytest
import rasterio
from click.testing import CliRunner
from PIL import Image

import terrazzo as tz
from terrazzo.cli import command
from terrazzo.core.progress import listen
from terrazzo.io.writing import streams

pytestmark = pytest.mark.usefixtures("small_blocks")


def run(*words):
    result = CliRunner().invoke(command, ["segment", *map(str, words)])
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture
def scene(fields, geotiff):
    cube, _ = fields(n_bands=5)
    cube[128:256, :128] = cube[..., 2] = 0  # an empty block, and an empty band
    cube[:128, 256:, 0] = 0  # a band that is empty in some blocks only
    return geotiff(cube)


def test_every_file_equals_that_from_memory(scene, tmp_path):
    pandas, pyogrio, shapely = map(pytest.importorskip, ("pandas", "pyogrio", "shapely"))
    tiled, whole = tmp_path / "tiled", tmp_path / "whole"
    options = ("--polygons", "--class-table", "--spectra", "--crop", "3,5,380,290")
    run(scene, "-o", tiled, "--tile-size", 50, *options)
    run(scene, "-o", whole, *options)
    for name in ("regions.tif", "classes.tif"):
        with rasterio.open(tiled / name) as ours, rasterio.open(whole / name) as theirs:
            assert (ours.profile, ours.colorinterp) == (theirs.profile, theirs.colorinterp)
            assert ours.overviews(1) == [2]
            np.testing.assert_array_equal(ours.read(), theirs.read())
    for name in ("regions.csv", "classes.csv", "spectra.csv"):
        pandas.testing.assert_frame_equal(
            pandas.read_csv(tiled / name), pandas.read_csv(whole / name), rtol=1e-9
        )
    np.testing.assert_array_equal(Image.open(tiled / "preview.png"), Image.open(whole / "preview.png"))
    assert json.loads((tiled / "run.json").read_text()) == json.loads((whole / "run.json").read_text())
    (*_, ours, columns), (*_, theirs, _) = (pyogrio.raw.read(f / "regions.gpkg") for f in (tiled, whole))
    assert shapely.equals(shapely.from_wkb(ours), shapely.from_wkb(theirs)).all()
    np.testing.assert_array_equal(columns[0], np.arange(1, len(ours) + 1))


@pytest.mark.parametrize("tiling", [(), ("--tile-size", 100)])
def test_zarr_labels_replace_earlier_ones(scene, tmp_path, tiling):
    zarr = pytest.importorskip("zarr")
    run(scene, "-o", tmp_path / "out", "--labels", "zarr", "--n-regions", 5, *tiling)
    run(scene, "-o", tmp_path / "out", "--labels", "zarr", "--overwrite", *tiling)
    regions = zarr.open_array(tmp_path / "out/regions.zarr")
    np.testing.assert_array_equal(regions[:], tz.segment(scene).regions)
    assert regions.attrs["transform"] == [10, 0, 500_000, 0, -10, 5_000_000]


def test_a_cube_several_times_the_memory_is_never_held(fields, tmp_path):
    cube, _ = fields((900, 1024))
    cube = np.repeat(cube, 16, axis=-1).astype(np.float32)
    cube.tofile(tmp_path / "cube.img")
    header = "ENVI\nlines = 900\nsamples = 1024\nbands = 64\ndata type = 4\ninterleave = bip\n"
    (tmp_path / "cube.hdr").write_text(header)
    whole = tz.segment(cube)
    run(tmp_path / "cube.hdr", "-o", tmp_path / "warm", "--tile-size", 99, "--crop", "0,0,200,200")
    tracemalloc.start()
    try:
        tz.segment_file(tmp_path / "cube.hdr", tmp_path / "out", memory="20MB")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 0.6 * cube.nbytes  # most of it is the sample and the preview, whatever the cube's size
    np.testing.assert_array_equal(tz.read(tmp_path / "out/regions.tif").data, whole.regions)


def test_a_path_moves_to_tiles_only_when_it_will_not_fit(scene):
    assert isinstance(tz.segment(scene).regions, np.ndarray)
    assert tz.segment(scene, memory="1MB").regions.chunksize == (128, 128)
    assert tz.segment(scene, tile_size=100).regions.chunksize == (100, 100)


@pytest.mark.parametrize("stage", ["segmenting", "measuring", "writing classes.tif"])
def test_an_interrupted_run_leaves_nothing(scene, tmp_path, monkeypatch, stage):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def interrupt(name, share):
        if name == stage and share > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), listen(interrupt):
        tz.segment_file(scene, tmp_path / "out", tile_size=100, workers=1)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["scene.tif", "scratch"]


def test_a_geotiff_that_was_cut_short_is_noticed(scene, tmp_path):
    tz.segment(scene, tile_size=200).write(path := tmp_path / "regions.tif")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(tz.WriteError, match="cut short"):
        streams._require_whole(path, 2)


@pytest.mark.parametrize("words", [["--report"], ["--labels", "png"], ["--save-model", "model.json"]])
def test_what_needs_the_whole_is_refused_before_any_work(scene, tmp_path, words):
    arguments = ["segment", str(scene), "-o", str(tmp_path / "out"), "--tile-size", "100", *words]
    result = CliRunner().invoke(command, arguments)
    assert (result.exit_code, "cannot run in tiles" in result.output) == (1, True)
    assert not (tmp_path / "out").exists()


def test_work_in_memory_does_not_import_dask():
    code = "import sys, terrazzo; terrazzo.segment; terrazzo.segment_file; sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_large_image_in_memory_keeps_its_report(scene, tmp_path):
    result = tz.segment(scene)
    result.report(tmp_path / "report.html")
    assert "block_size" in result.parameters
    assert "octaves" in (tmp_path / "report.html").read_text("utf-8")


def test_what_is_not_streamed_loads_the_whole(scene, tmp_path):
    tiled, whole = tz.segment(scene, tile_size=100), tz.segment(scene)
    tiled.write(tmp_path / "regions.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "regions.npy"), whole.regions)
    np.testing.assert_array_equal(tiled.image.data, whole.image.data)
    np.testing.assert_array_equal(tiled.edges(), whole.edges())
    assert tiled.boundaries().keys() == whole.boundaries().keys()
    np.testing.assert_array_equal(
        tiled.picture("classes", max_size=99), whole.picture("classes", max_size=99)
    )
