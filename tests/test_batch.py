import csv
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from results import contents, photo, save_photo

import terrazzo as tz
from terrazzo.core.progress import listen


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_inputs_with_one_stem_get_a_folder_each():
    names = [
        "x/a.png",
        "x/a.tif",
        "y/a.png",
        "x/b.png",
        "x/B.png",
        "x/a_tif.png",
        "x/batch.csv.png",
        "x/...png",
    ]
    for name in names:
        save_photo(name)
    outcomes = tz.segment_files([*names, names[0]], "out", separately=True)
    folders = [outcome.folder for outcome in outcomes]
    assert len({folder.name.casefold() for folder in folders}) == len(folders) == len(names)
    assert all(folder.parent == Path("out") and (folder / "run.json").exists() for folder in folders)
    assert [folder.name for folder in folders[:3]] == ["a_png_x", "a_tif", "a_png_y"]


@pytest.mark.parametrize("separately", [False, True])
def test_bad_files_are_recorded_and_the_rest_go_on(separately):
    save_photo("in/a.png")
    save_photo("in/d.png")
    Path("in/=b.png").write_text("not a picture")
    np.save("in/c.npy", np.ones((30, 30, 5)))
    outcomes = tz.segment_files("in", "out", separately=separately)
    failed = {outcome.source.name for outcome in outcomes if outcome.error}
    assert failed == ({"=b.png"} if separately else {"=b.png", "c.npy"})
    assert all(outcome.folder.exists() == (outcome.error is None) for outcome in outcomes)
    assert Path("out/model.json").exists() != separately
    rows = csv.DictReader(Path("out/batch.csv").read_text().splitlines())
    assert {Path(row["input"]).name for row in rows if row["error"]} == failed


def test_a_grey_photo_among_colour_ones_shares_their_model():
    save_photo("in/a.png")
    save_photo("in/b.png")
    PIL.Image.fromarray(photo()[0][..., 0]).save("in/c.png")
    assert [outcome.error for outcome in tz.segment_files("in", "out")] == [None] * 3


def test_no_readable_file_gives_no_model():
    assert all(outcome.error for outcome in tz.segment_files(["a.png", "b.png"], "out"))
    assert [path.name for path in Path("out").iterdir()] == ["batch.csv"]


def test_a_mask_among_the_inputs_is_not_one_of_them():
    truth = save_photo("in/a.png")
    PIL.Image.fromarray(truth > 0).save("in/mask.png")
    assert [outcome.source.name for outcome in tz.segment_files("in", "out", mask="in/mask.png")] == ["a.png"]
    np.testing.assert_array_equal(tifffile.imread("out/a/regions.tif") > 0, truth > 0)


def test_one_taken_destination_stops_the_batch_before_it_starts(tmp_path):
    save_photo("in/a.png")
    save_photo("in/b.png")
    tz.segment_file("in/b.png", "out/b")
    before = contents(tmp_path)
    with pytest.raises(tz.WriteError, match="overwrite"):
        tz.segment_files("in", "out")
    assert contents(tmp_path) == before
    assert not any(outcome.error for outcome in tz.segment_files("in", "out", overwrite=True))


def test_one_inputs_result_never_replaces_another_input():
    save_photo("a.png")
    save_photo("out/a/preview.png")
    with pytest.raises(tz.WriteError, match="is an input"):
        tz.segment_files(["a.png", "out/a/preview.png"], "out", overwrite=True)


def test_an_interrupted_rerun_leaves_no_summary_of_the_earlier_run():
    save_photo("in/a.png")
    save_photo("in/b.png")
    tz.segment_files("in", "out")

    def interrupt(stage, share):
        if stage.startswith("2/2 b.png: writing"):
            raise KeyboardInterrupt

    with listen(interrupt), pytest.raises(KeyboardInterrupt):
        tz.segment_files("in", "out", overwrite=True, n_classes=2)
    assert not Path("out/batch.csv").exists()


@pytest.mark.parametrize("separately", [False, True])
def test_a_bad_option_is_one_error_and_not_one_for_each_file(separately):
    save_photo("in/a.png")
    with pytest.raises(tz.InputError, match="magic"):
        tz.segment_files("in", "out", method="magic", separately=separately)
    assert not Path("out").exists()
