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


@pytest.fixture
def scan(tmp_path, rng):
    """Two tissues, with one oblique matrix for an atlas and another for the scanner."""
    values = rng.normal(100, 1, (12, 14, 10))
    values[:, 8:] += 100
    volume = nibabel.Nifti1Image(values, None)
    volume.set_sform([[0, -2, 0.1, 90], [1, 0, 0, -120], [0, 0.2, 3, -70], [0, 0, 0, 1]], "mni")
    volume.set_qform([[-1, 0, 0, 5], [0, 2, 0, 6], [0, 0, 3, 7], [0, 0, 0, 1]], "scanner")
    nibabel.save(volume, tmp_path / "scan.nii.gz")
    return tmp_path / "scan.nii.gz"


def test_labels_lie_on_their_scan_by_default(tmp_path, scan):
    result = tz.segment(scan, n_classes=2, method="kmeans")
    result.save(tmp_path / "out")
    original = nibabel.load(scan)
    for name in ("regions", "classes"):
        labels = nibabel.load(tmp_path / "out" / f"{name}.nii.gz")
        assert_array_equal(labels.dataobj, getattr(result, name))
        assert_allclose(labels.get_sform(), original.get_sform())
        assert_allclose(labels.get_qform(), original.get_qform())
        assert (labels.header["sform_code"], labels.header["qform_code"]) == (4, 1)
    result.save(tmp_path / "out", labels="npy", overwrite=True)
    assert not list((tmp_path / "out").glob("*.gz"))


@pytest.mark.parametrize("part", [{"crop": (2, 3, 5, 9)}, {"frame": 4}, {"frame": 4, "crop": (2, 3, 5, 9)}])
def test_labels_of_a_part_lie_on_that_part(tmp_path, scan, part):
    image = tz.read(scan, **part)
    tz.segment(image, n_classes=2, method="kmeans").write(tmp_path / "part.nii", "classes")
    labels, original = nibabel.load(tmp_path / "part.nii"), nibabel.load(scan)
    voxels = np.argwhere(np.ones(labels.shape))
    there = nibabel.affines.apply_affine(np.linalg.inv(original.affine) @ labels.affine, voxels)
    assert_array_equal(original.get_fdata()[*np.rint(there).astype(int).T], image.data.ravel())


def test_any_volume_can_be_written_with_its_spacing(tmp_path):
    values = np.arange(24).reshape(2, 3, 4) // 12
    result = tz.segment(tz.Image(values, channel_axis=None, spacing=(5, 2, 1)), n_classes=2, method="kmeans")
    result.save(tmp_path, labels="nifti")
    again = tz.read(tmp_path / "classes.nii.gz")
    assert_array_equal(again.data, values + 1)
    assert again.spacing == (5, 2, 1)
    assert (again.orientation.affine @ [1, 2, 3, 1]).tolist() == [3, 4, 5, 1]
