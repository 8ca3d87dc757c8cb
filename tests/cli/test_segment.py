import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from results import contents, photo, run, save_photo
from support import same_partition

import terrazzo as tz
from terrazzo import pipeline


@pytest.fixture(autouse=True)
def truth(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save_photo("photo.png")


def as_program(preamble, *arguments):
    code = f"import atexit, os, signal, sys\n{preamble}\nfrom terrazzo.cli import main\nmain()"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def test_a_photo_becomes_five_files_with_the_librarys_labels(truth):
    done = run("segment", "photo.png", "-o", "out")
    assert (done.exit_code, done.stdout) == (0, "photo.png: 3 region(s) in 3 class(es), written to out\n")
    assert len(list(Path("out").iterdir())) == 5
    np.testing.assert_array_equal(tifffile.imread("out/regions.tif"), tz.segment("photo.png").regions)
    assert same_partition(tifffile.imread("out/classes.tif"), truth)


def test_options_and_settings_reach_the_library():
    options = "--method fsd --set bin-size=4 --set neighbourhood=8 --features chromaticity --n-classes 2 -q"
    assert run("segment", "photo.png", "-o", "out", *options.split()).output == ""
    method = tz.FSD(bin_size=4, neighbourhood=8)
    expected = tz.segment("photo.png", method=method, features="chromaticity", n_classes=2)
    recorded = json.loads(Path("out/run.json").read_text())["parameters"]
    assert recorded == json.loads(json.dumps(dict(expected.parameters)))


def test_a_mask_file(truth):
    PIL.Image.fromarray(truth > 0).save("mask.png")
    run("segment", "photo.png", "-o", "out", "--mask", "mask.png")
    assert same_partition(tifffile.imread("out/regions.tif"), truth)
    np.testing.assert_array_equal(tifffile.imread("out/regions.tif") > 0, truth > 0)


def test_stacked_files_are_one_image(truth):
    for band, name in enumerate("abc"):
        PIL.Image.fromarray(photo()[0][..., band]).save(f"{name}.png")
    run("segment", "a.png", "b.png", "c.png", "--stack", "-o", "out", "--labels", "npy")
    assert same_partition(np.load("out/regions.npy"), truth)


def test_a_volume(truth):
    volume = np.repeat(truth[None], 6, axis=0)
    np.save("scan.npy", np.random.default_rng(0).normal(50 * volume, 1))
    run("segment", "scan.npy", "--channel-axis", "none", "-o", "out")
    assert same_partition(tifffile.imread("out/regions.tif"), volume)


def test_a_saved_model_keeps_its_class_numbers():
    later = save_photo("later.png", (2, 0), seed=1)
    run("segment", "photo.png", "-o", "first", "--save-model", "colours.json")
    run("segment", "later.png", "-o", "second", "--model", "colours.json")
    numbers = tifffile.imread("first/classes.tif")[0, ::24]
    np.testing.assert_array_equal(tifffile.imread("second/classes.tif"), numbers[later])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.png -o out", "does not exist"),
        ("photo.png", "--output"),
        ("photo.png -o photo.png", "not a folder"),
        ("photo.png -o out --method magic", "fsd"),
        ("photo.png -o out --features magic", "chromaticity"),
        ("photo.png -o out --n-classes 0", "n_classes"),
        ("photo.png -o out --n-classes many", "integer"),
        ("photo.png -o out --method fsd --set colour=4", "bin_size"),
        ("photo.png -o out --method fsd --set bin_size", "NAME=VALUE"),
        ("photo.png -o out --method fsd --set bin_size=wide", "bin_size"),
        ("photo.png -o out --model photo.png", "model"),
        ("photo.png -o out --save-model photo.png --overwrite", "is an input"),
        ("photo.png -o out --save-model out/run.json", "part of the result"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(tmp_path, arguments, message):
    before = contents(tmp_path)
    done = run("segment", *arguments.split())
    assert done.exit_code != 0
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert contents(tmp_path) == before


def test_what_cannot_be_written_is_refused_before_segmenting(monkeypatch):
    run("segment", "photo.png", "-o", "out")
    assert run("segment", "photo.png", "-o", "out", "--overwrite").exit_code == 0
    monkeypatch.setattr(pipeline, "segment", lambda *_, **__: pytest.fail("the work was started"))
    np.save("scan.npy", np.ones((4, 5, 6)))
    assert "--overwrite" in run("segment", "photo.png", "-o", "out").stderr
    assert "is an input" in run("segment", "out/preview.png", "-o", "out", "--overwrite").stderr
    assert "volume" in run("segment", "scan.npy", "--channel-axis", "none", "-o", "new", "--polygons").stderr
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "[plot]" in run("segment", "photo.png", "-o", "new", "--spectra").stderr


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"numpy", "numba"}),
        ("segment --help", {"numpy", "numba"}),
        ("segment photo.png -o out", {"rasterio", "pandas", "matplotlib", "shapely", "pyogrio"}),
    ],
)
def test_only_what_is_needed_is_imported(arguments, unwanted):
    done = as_program("atexit.register(lambda: print(*sys.modules))", *arguments.split())
    imported = set(done.stdout.splitlines()[-1].split())
    assert (done.returncode, "click" in imported, imported & unwanted) == (0, True, set())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_writing_leaves_nothing(tmp_path, stop):
    before = contents(tmp_path)
    preamble = (
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"os.fsync = lambda _: signal.raise_signal({stop.value})"
    )
    done = as_program(preamble, "segment", "photo.png", "-o", "out")
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    assert contents(tmp_path) == before
