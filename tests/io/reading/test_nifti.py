import nibabel
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import terrazzo as tz


@pytest.mark.parametrize(("name", "n_files"), [("a.nii", 1), ("a.nii.gz", 1), ("a.hdr", 2), ("a.img", 2)])
def test_a_volume_with_spacing_and_scale(tmp_path, rng, name, n_files):
    values = rng.random((5, 6, 3)) * 100
    nibabel.save(nibabel.Nifti1Image(values, np.diag([1, 2, 3, 1]), dtype=np.int16), tmp_path / name)
    image = tz.read(tmp_path / name)
    assert (image.shape, image.spacing, len(image.files)) == ((5, 6, 3), (1, 2, 3), n_files)
    assert_allclose(image.data, values, atol=0.01)


def test_a_fourth_axis_is_bands(tmp_path, rng):
    values = rng.integers(0, 99, (5, 6, 7, 3), np.int16)
    nibabel.save(nibabel.Nifti1Image(values, np.eye(4)), tmp_path / "a.nii")
    image = tz.read(tmp_path / "a.nii")
    assert_array_equal(image.data, values, strict=True)
    assert not image.is_colour
    assert_array_equal(tz.read(tmp_path / "a.nii", frame=2).data, values[..., 1])


def test_one_slice_of_colour_voxels(tmp_path, photo):
    voxels = photo.view([(name, "u1") for name in "RGB"])
    nibabel.save(nibabel.Nifti1Image(voxels, np.eye(4)), tmp_path / "a.nii")
    image = tz.read(tmp_path / "a.nii")
    assert_array_equal(image.data, photo)
    assert image.is_colour
