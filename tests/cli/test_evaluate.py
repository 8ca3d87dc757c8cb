import json
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from results import patches, result_of, run

from terrazzo import metrics


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Two saved results in out/, and two Berkeley truths for each in truths/."""
    monkeypatch.chdir(tmp_path)
    Path("truths").mkdir()
    pairs = {}
    for seed, name in enumerate(["a", "b.1"]):
        result = result_of(patches(seed=seed), files=[Path(f"{name}.jpg")])
        result.save(Path("out", name))
        truths = [patches(seed=seed, smooth=smooth) for smooth in (1.2, 2)]
        cells = np.array([[{"Segmentation": truth} for truth in truths]], object)
        scipy.io.savemat(f"truths/{name}.mat", {"groundTruth": cells})
        pairs[name] = result, truths
    return pairs


def test_a_folder_of_results_against_a_folder_of_truths(saved):
    printed = json.loads(run("evaluate", "out", "truths", "--json").stdout)
    scores = {name: metrics.evaluate(result.regions, truths) for name, (result, truths) in saved.items()}
    assert printed.pop("images") == [{"name": name, **one.as_dict()} for name, one in scores.items()]
    assert printed == {"n_images": 2, **metrics.summarise(scores.values()).as_dict()}


def test_one_result_finds_its_truth_and_the_others_are_noted(saved):
    Path("out/b.1").rename("elsewhere")
    done = run("evaluate", "elsewhere", "truths")
    assert f"{metrics.covering(saved['b.1'][0].regions, saved['b.1'][1]):.4f}" in done.stdout
    assert "a.mat" in done.stderr


@pytest.mark.parametrize("result", [["out/a", "--classes"], ["out/a/classes.tif"]])
def test_classes_against_several_files_with_an_ignored_label(saved, result):
    truth = saved["a"][1][0]
    np.save("whole.npy", truth)
    np.save("part.npy", np.where(patches(seed=9) == 1, 99, truth))
    printed = json.loads(run("evaluate", *result, "whole.npy", "part.npy", "--ignore", 99, "--json").stdout)
    assert (printed["matched_accuracy"], printed["n_truths"]) == (1, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out", "truths"], "no truth is named a"),
        (["out", "truths/b.1.mat"], "give a folder"),
        (["out/a", "small.npy"], "shape"),
        (["missing.tif", "small.npy"], "does not exist"),
    ],
)
def test_mismatches_are_one_line(saved, arguments, message):
    Path("truths/a.mat").unlink()
    np.save("small.npy", np.ones((3, 3), int))
    done = run("evaluate", *arguments)
    assert (done.exit_code, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr
