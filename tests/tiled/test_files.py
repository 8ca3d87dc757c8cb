"""File to file in tiles."""

import json
import subprocess
import sys
import tempfile
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import rasterio
from click.testing import CliRunner
from PIL import Image

import terrazzo as tz
from terrazzo import fitting
from terrazzo.cli import command
from terrazzo.core.progress import listen
from terrazzo.io.writing import streams
from terrazzo.io.writing.gdal_rasters import GEOTIFF, gdal_errors
from terrazzo.tiled.inputs import masks
from terrazzo.tiled.outputs import outlines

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


@pytest.mark.parametrize("name", ["regions.gpkg", "regions.geojson"])
def test_polygons_are_written_in_batches(scene, tmp_path, monkeypatch, name):
    pyogrio, shapely = map(pytest.importorskip, ("pyogrio", "shapely"))
    monkeypatch.setattr(outlines, "_BATCH_BYTES", 20_000)
    stages = []
    with listen(lambda stage, _: stages.append(stage)):
        tz.segment(scene, tile_size=200).write(tiled := tmp_path / name)
    assert stages.count("writing polygons") > 3
    tz.segment(scene).write(whole := tmp_path / "whole" / name)
    (*_, ours, our_columns), (*_, theirs, their_columns) = map(pyogrio.raw.read, (tiled, whole))
    ours, theirs = shapely.from_wkb(ours), shapely.from_wkb(theirs)
    assert (shapely.area(shapely.symmetric_difference(ours, theirs)) <= 1e-3 * shapely.area(theirs)).all()
    np.testing.assert_allclose(our_columns, their_columns, rtol=1e-9)
    assert len(pyogrio.raw.read(tiled, bbox=tuple(shapely.total_bounds(ours)))[2]) == len(
        ours
    )  # by its index


def test_simplified_polygons_leave_no_gap_at_a_seam(scene):
    shapely = pytest.importorskip("shapely")
    result = tz.segment(scene, tile_size=200)
    exact, simple = result.polygons(), result.polygons(simplify=2)
    assert (shapely.get_type_id(simple) == shapely.GeometryType.POLYGON).all()
    assert shapely.is_valid(simple).all()
    assert shapely.count_coordinates(simple) < shapely.count_coordinates(exact) / 3
    area = pytest.approx(shapely.area(exact).sum(), rel=1e-9)
    assert (shapely.area(simple).sum(), shapely.union_all(simple).area) == (area, area)


@pytest.mark.parametrize(("side", "magic"), [(22_000, b"II*\0"), (23_000, b"II+\0")])
def test_labels_that_might_pass_4_gb_with_their_overviews_go_to_a_bigtiff(tmp_path, side, magic):
    with gdal_errors(path := tmp_path / "regions.tif"):
        rasterio.open(path, "w", "GTiff", side, side, 1, dtype="int32", sparse_ok=True, **GEOTIFF).close()
    assert path.read_bytes()[:4] == magic


def test_a_bigtiff_is_streamed_with_overviews(scene, tmp_path, monkeypatch):
    monkeypatch.setitem(GEOTIFF, "bigtiff", "yes")
    (result := tz.segment(scene, tile_size=200)).write(path := tmp_path / "regions.tif")
    assert path.read_bytes()[:4] == b"II+\0"
    with rasterio.open(path) as file:
        assert file.overviews(1) == [2]
        np.testing.assert_array_equal(file.read(1), result.regions)


@pytest.mark.parametrize("n_bands", [3, 4])
def test_a_batch_in_tiles_gives_the_model_and_labels_of_memory(fields, tmp_path, monkeypatch, n_bands):
    monkeypatch.setattr(fitting, "_MOSAIC_PIXELS", 12_000)
    cube, _ = fields((400, 260), n_bands=n_bands)
    (inputs := tmp_path / "in").mkdir()
    for name, part in {"a": cube[:190], "b": cube[190:], "grey": cube[:150, :, 0]}.items():
        np.save(inputs / f"{name}.npy", part)
    ours, theirs = (
        tz.segment_files(inputs, tmp_path / name, n_classes=4, **tiling)
        for name, tiling in {"tiled": {"tile_size": 100}, "whole": {}}.items()
    )
    assert [one.error is None for one in ours] == [True, True, n_bands == 3]
    assert (tmp_path / "tiled/model.json").read_text() == (tmp_path / "whole/model.json").read_text()
    for tiled, whole in zip(ours, theirs, strict=True):
        assert replace(tiled, folder=whole.folder) == whole
        if not tiled.error:
            np.testing.assert_array_equal(
                *(tz.read(one.folder / "classes.tif").data for one in (tiled, whole))
            )


def test_a_flight_line_is_calibrated_as_in_memory(fields, tmp_path):
    reflectance, rng = fields((400, 150), n_bands=8)[0] / 5000, np.random.default_rng(0)
    gain, floor = rng.uniform(800, 1200, (150, 8)), rng.uniform(90, 110, (150, 8))
    gain[127] = 0  # a dead column on a seam
    counts = floor + gain * reflectance
    counts[:, 40] = counts[:300, 60] = 7  # a stuck column, and one that only seems so for a while
    for name, values in {"scan": counts, "white": [floor + gain] * 9, "dark": [floor] * 9}.items():
        np.save(tmp_path / f"{name}.npy", np.array(values, np.uint16))
    options = ("--white", tmp_path / "white.npy", "--dark", tmp_path / "dark.npy", "--channel-axis", -1)
    for name, tiling in {"tiled": ("--tile-size", 60), "whole": ()}.items():
        run(tmp_path / "scan.npy", "-o", tmp_path / name, "--crop", "0,3,148,390", *options, *tiling)
    ours, theirs = (json.loads((tmp_path / name / "run.json").read_text()) for name in ("tiled", "whole"))
    assert ours == theirs
    assert "dead columns 40, 127 " in ours["input"]["notes"][0]
    np.testing.assert_array_equal(*(tz.read(tmp_path / f"{n}/regions.tif").data for n in ("tiled", "whole")))


@pytest.mark.parametrize("tiling", [(), ("--tile-size", 100)])
def test_zarr_labels_replace_earlier_ones(scene, tmp_path, tiling):
    zarr = pytest.importorskip("zarr")
    run(scene, "-o", tmp_path / "out", "--labels", "zarr", "--n-regions", 5, *tiling)
    run(scene, "-o", tmp_path / "out", "--labels", "zarr", "--overwrite", *tiling)
    regions = zarr.open_array(tmp_path / "out/regions.zarr")
    np.testing.assert_array_equal(regions[:], tz.segment(scene).regions)
    assert regions.attrs["transform"] == [10, 0, 500_000, 0, -10, 5_000_000]


@pytest.mark.parametrize(("labels", "suffix"), [("npy", ".npy"), ("envi", ".img")])
def test_plain_labels_and_a_mask_file_go_block_by_block(scene, tmp_path, monkeypatch, labels, suffix):
    valid = np.indices((300, 390)).sum(axis=0) % 250 > 30
    np.save(tmp_path / "mask.npy", 7 * valid)
    tz.segment(scene, mask=valid).save(tmp_path / "whole", labels=labels)
    monkeypatch.setattr(masks, "read_one_labelling", None)
    for name, tiling in {"tiled": ("--tile-size", 100), "loaded": ()}.items():
        run(scene, "-o", tmp_path / name, "--labels", labels, "--mask", tmp_path / "mask.npy", *tiling)
        for file in (f"regions{suffix}", f"classes{suffix}"):
            ours, theirs = (tz.read(tmp_path / folder / file) for folder in (name, "whole"))
            np.testing.assert_array_equal(ours.cube, theirs.cube, strict=True)
            assert ours.georeference == theirs.georeference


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


def test_progress_moves_with_every_block_however_many_threads(scene):
    shares = []
    with listen(lambda stage, share: stage == "segmenting" and shares.append(share)):
        tz.segment(scene, tile_size=200, workers=4)
    assert shares == pytest.approx(np.arange(13) / 12)


def test_a_geotiff_that_was_cut_short_is_noticed(scene, tmp_path):
    tz.segment(scene, tile_size=200).write(path := tmp_path / "regions.tif")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(tz.WriteError, match="cut short"):
        streams._require_whole(path, 2)


@pytest.mark.parametrize("words", [["--report"], ["--labels", "png"]])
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
    tiled.write(tmp_path / "regions.png")
    np.testing.assert_array_equal(Image.open(tmp_path / "regions.png"), whole.regions)
    np.testing.assert_array_equal(tiled.image.data, whole.image.data)
    np.testing.assert_array_equal(tiled.edges(), whole.edges())
    assert tiled.boundaries().keys() == whole.boundaries().keys()
    np.testing.assert_array_equal(
        tiled.picture("classes", max_size=99), whole.picture("classes", max_size=99)
    )


@pytest.mark.parametrize(
    ("options", "remedy"),
    [({"tile_size": 100}, "leave out --tile-size"), ({"memory": "1MB"}, "raise --memory")],
)
def test_a_refusal_names_the_option_that_led_to_tiles(scene, tmp_path, options, remedy):
    with pytest.raises(tz.InputError, match=f"report.html .*{remedy}"):
        tz.segment_file(scene, tmp_path / "out", outputs=tz.Outputs(report=True), **options)


def test_a_result_saves_what_needs_the_whole_raster(scene, tmp_path):
    result = tz.segment(scene, tile_size=200)
    result.save(tmp_path / "out", labels="png", report=True)
    np.testing.assert_array_equal(Image.open(tmp_path / "out" / "regions.png"), result.regions)
    assert (tmp_path / "out" / "report.html").exists()


def test_memory_refuses_nothing_for_a_format_that_is_held_whole_anyway(fields, tmp_path):
    Image.fromarray(fields(n_bands=1)[0][..., 0]).save(path := tmp_path / "photo.png")
    run(path, "-o", tmp_path / "out", "--memory", "1MB", "--report")
    assert (tmp_path / "out" / "report.html").exists()


def test_square_metres_are_those_of_the_whole(fields):
    place = tz.Georeference("EPSG:4326", (0.1, 0.01, 10, 0.02, -0.1, 70))
    image = tz.Image(fields()[0], georeference=place)
    tiled, whole = (tz.segment(image, tile_size=size).table()["area_m2"] for size in (200, None))
    np.testing.assert_allclose(tiled, whole, rtol=1e-3)
