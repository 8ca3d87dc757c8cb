import numpy as np
import PIL.Image
import pytest
import scipy.io
import tifffile
from results import patches
from support import same_partition

from terrazzo import ReadError
from terrazzo.io.labels import read_labels, read_one_labelling
from terrazzo.report.palette import palette

LABELS = patches().astype(np.uint8)


def test_palette_indices_are_the_labels_even_where_colours_repeat(tmp_path):
    picture = PIL.Image.fromarray(LABELS)
    picture.putpalette([9, 8, 7] * 4)
    picture.save(tmp_path / "truth.png")
    np.testing.assert_array_equal(read_one_labelling(tmp_path / "truth.png"), LABELS)


def test_each_colour_is_a_label(tmp_path):
    PIL.Image.fromarray(palette(3)[LABELS]).save(tmp_path / "truth.png")
    labels = read_one_labelling(tmp_path / "truth.png")
    assert same_partition(labels, LABELS)
    np.testing.assert_array_equal(labels == 0, LABELS == 0)


def test_nodata_is_masked_in_a_truth_and_0_in_a_result(tmp_path):
    tifffile.imwrite(tmp_path / "labels.tif", LABELS, extratags=[(42113, "s", 0, "3", True)])
    np.testing.assert_array_equal(read_labels(tmp_path / "labels.tif")[0].mask, LABELS == 3)
    np.testing.assert_array_equal(read_one_labelling(tmp_path / "labels.tif"), LABELS % 3)


def test_a_berkeley_file_holds_several_truths(tmp_path):
    cells = np.array([[{"Segmentation": LABELS}, {"Segmentation": LABELS + 1}]], object)
    scipy.io.savemat(tmp_path / "truth.mat", {"groundTruth": cells})
    np.testing.assert_array_equal(read_labels(tmp_path / "truth.mat"), [LABELS, LABELS + 1])
    with pytest.raises(ReadError, match="2 labellings"):
        read_one_labelling(tmp_path / "truth.mat")


def test_a_named_array_of_three_axes_is_a_volume(tmp_path):
    volume = patches((4, 5, 3))
    np.savez(tmp_path / "scan.npz", t1=volume / 2, labels=volume)
    np.testing.assert_array_equal(read_labels(tmp_path / "scan.npz", "labels"), [volume])


@pytest.mark.parametrize("name", ["truth.png", "truth.tif", "truth.mat"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_text("not labels")
    with pytest.raises(ReadError, match=name):
        read_labels(tmp_path / name)
