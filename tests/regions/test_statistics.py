import numpy as np
import pytest
from results import patches
from skimage.measure import regionprops

from terrazzo.core.threads import use_workers
from terrazzo.regions.components import partition_of
from terrazzo.regions.statistics import measure


@pytest.mark.parametrize("shape", [(30, 40), (1, 50), (50, 1), (6, 9, 11), (1, 9, 11)])
def test_agrees_with_scikit_image_and_with_counting_faces(shape):
    partition = partition_of(patches(shape))
    labels, cube = partition.regions, np.random.default_rng(0).normal(size=(*shape, 3))
    found = measure(labels, partition.n_regions, cube)
    regions = regionprops(labels, cube)
    assert found.label.tolist() == [region.label for region in regions]
    for row, region in enumerate(regions):
        assert found.size[row] == region.area
        assert (*found.low[row], *found.high[row] + 1) == region.bbox
        np.testing.assert_allclose(found.centroid[row], region.centroid)
        np.testing.assert_allclose(found.mean[row], region.intensity_mean, atol=1e-12)
        np.testing.assert_allclose(found.deviation[row], region.intensity_std, atol=1e-12)
        inside = np.pad(labels == region.label, 1)
        assert found.faces[row].tolist() == [np.diff(inside, axis=axis).sum() for axis in range(len(shape))]


@pytest.mark.parametrize("dtype", [bool, np.uint8, ">i2", np.uint64, np.float16, np.float32])
def test_any_dtype_and_layout(dtype):
    labels = np.asfortranarray(patches())
    cube = np.random.default_rng(0).integers(0, 200, (40, *labels.shape)).astype(dtype).transpose(1, 2, 0)
    labels.flags.writeable = cube.flags.writeable = False
    expected = [cube[labels == label].astype(float).mean(axis=0) for label in (1, 2, 3)]
    np.testing.assert_allclose(measure(labels, 3, cube).mean, expected)


def test_a_large_offset_costs_no_precision():
    values = np.random.default_rng(0).normal(size=(50, 50, 1))
    found = measure(np.ones((50, 50), np.int32), 1, values + 1e10)
    assert found.deviation[0, 0] == pytest.approx(values.std(), rel=1e-5)


def test_absent_labels_and_unlabelled_values_are_left_out():
    found = measure(np.array([[0, 2, 5, 5]], np.int32), 6, np.array([[[np.nan], [1], [2], [4]]]))
    assert found.label.tolist() == [2, 5]
    assert found.mean.tolist() == [[1], [3]]


def test_workers_change_no_digit():
    labels, cube = patches((60, 70)), np.random.default_rng(0).normal(size=(60, 70, 100))
    with use_workers(1):
        alone = measure(labels, 3, cube)
    with use_workers(4):
        np.testing.assert_equal(measure(labels, 3, cube), alone)


def test_slabs_of_a_large_image_add_up():
    labels = np.ones((1000, 800), np.int32)
    labels[100:, :300], labels[900:, 500:] = 2, 4
    noise = np.random.default_rng(0).normal(size=labels.shape) + np.arange(1000)[:, None] / 100
    found = measure(labels, 4, np.dstack([noise + 1e9, labels / 10]))
    np.testing.assert_allclose(found.mean[:, 0] - 1e9, [noise[labels == n].mean() for n in (1, 2, 4)], 1e-6)
    np.testing.assert_allclose(found.deviation[:, 0], [noise[labels == n].std() for n in (1, 2, 4)], 1e-6)
    assert found.mean[:, 1].tolist() == [0.1, 0.2, 0.4]
    assert not found.deviation[:, 1].any()
