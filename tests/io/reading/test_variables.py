"""NumPy, MATLAB and HDF5 files."""

import h5py
import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal

import terrazzo as tz


def write_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def write_matlab_73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.update({name: np.atleast_2d(array).T for name, array in arrays.items()})
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


WRITERS = {
    "a.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "a.mat": scipy.io.savemat,
    "v73.mat": write_matlab_73,
    "a.h5": write_hdf5,
}


@pytest.fixture(params=WRITERS)
def write(request, tmp_path):
    def write(**arrays):
        WRITERS[request.param](tmp_path / request.param, arrays)
        return tmp_path / request.param

    return write


def test_the_only_cube_is_the_image(write, cube):
    path = write(cube=cube, truth=cube[..., 0], gain=np.arange(4), wavelength_um=np.arange(4, 10) / 10)
    image = tz.read(path)
    assert_array_equal(image.data, cube, strict=True)
    assert image.wavelengths.tolist() == [400, 500, 600, 700, 800, 900]
    assert "not truth" in image.notes[0]
    assert_array_equal(tz.read(path, variable="truth").data, cube[..., 0])
    assert_array_equal(tz.read(path, bands="6,1,3", crop=(1, 2, 3, 4)).data, cube[2:6, 1:4, [5, 0, 2]])


def test_several_images_need_a_name(write, cube):
    path = write(red=cube[..., 0], nir=cube[..., 1])
    with pytest.raises(tz.InputError, match=r"--variable.*red \(9, 11\)"):
        tz.read(path)
    with pytest.raises(tz.InputError, match="no image named 'blue'"):
        tz.read(path, variable="blue")
    both = tz.read(path, variable="red, nir")
    assert_array_equal(both.data, cube[..., :2])
    assert both.band_names == ("red", "nir")


def test_wavelengths_or_spacing_settle_the_axes(write, cube):
    first = np.moveaxis(cube, -1, 0)
    assert_array_equal(tz.read(write(cube=first, wavelengths=np.arange(6) + 400)).data, cube)
    volume = tz.read(write(t1=first, spacing=[2, 1, 1.5]))
    assert (volume.shape, volume.spacing) == ((6, 9, 11), (2, 1, 1.5))


def test_a_field_of_a_matlab_struct(tmp_path, cube):
    scipy.io.savemat(tmp_path / "a.mat", {"scan": {"data": cube, "camera": "X"}})
    for variable in (None, "scan.data"):
        assert_array_equal(tz.read(tmp_path / "a.mat", variable=variable).data, cube)


def test_hdf5_groups_and_attributes(tmp_path, cube):
    cube[2, 3] = 0
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["site/data"] = cube
        file["site/data"].attrs.update({"scale_factor": 0.5, "_FillValue": 0})
    image = tz.read(tmp_path / "a.h5", variable="/site/data")
    assert_allclose(image.data, cube / 2)
    assert np.argwhere(~image.mask).tolist() == [[2, 3]]


@pytest.mark.parametrize("store", [np.asarray, np.asfortranarray, lambda cube: cube.astype(">u2")])
def test_npy(tmp_path, cube, store):
    np.save(tmp_path / "a.npy", store(cube))
    assert_array_equal(tz.read(tmp_path / "a.npy").data, cube, strict=True)
    assert_array_equal(
        tz.read(tmp_path / "a.npy", bands="1,4", crop=(1, 2, 3, 4)).data, cube[2:6, 1:4, [0, 3]]
    )


def test_npy_follows_the_rule_for_arrays(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((6, 30, 30)))
    with pytest.raises(tz.InputError, match=r"a\.npy.*channel_axis"):
        tz.read(tmp_path / "a.npy")
    assert tz.read(tmp_path / "a.npy", channel_axis=0).shape == (30, 30)
    assert tz.read(tmp_path / "a.npy", channel_axis=None).shape == (6, 30, 30)
    np.save(tmp_path / "a.npy", np.zeros((30, 40, 30)))
    assert "--channel-axis none" in tz.read(tmp_path / "a.npy").notes[0]


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path, cube):
    objects = np.full((2, 2), Trap(tmp_path / "sprung"))
    np.save(tmp_path / "a.npy", objects)
    np.savez(tmp_path / "a.npz", cube=cube, objects=objects)
    with pytest.raises(tz.ReadError, match="pickled"):
        tz.read(tmp_path / "a.npy")
    with pytest.raises(tz.InputError):
        tz.read(tmp_path / "a.npz", variable="objects")
    assert_array_equal(tz.read(tmp_path / "a.npz").data, cube)
    assert not (tmp_path / "sprung").exists()


def test_a_file_read_in_several_pieces(tmp_path):
    values = np.arange(1500 * 1500, dtype=np.int32).reshape(1500, 1500)
    np.save(tmp_path / "a.npy", values)
    assert_array_equal(tz.read(tmp_path / "a.npy").data, values)


@pytest.mark.parametrize(("at", "byte"), [(184, 99), (184, 14), (145, 8)])  # the values' type; "is complex"
def test_matlab_tags_that_would_crash_scipy_are_refused(tmp_path, cube, at, byte):
    scipy.io.savemat(tmp_path / "a.mat", {"cube": cube, "next": cube})
    content = bytearray((tmp_path / "a.mat").read_bytes())
    content[at] = byte
    (tmp_path / "a.mat").write_bytes(content)
    with pytest.raises(tz.ReadError, match="damaged"):
        tz.read(tmp_path / "a.mat", variable="cube")


def test_a_header_with_a_billion_bands_is_refused_at_once(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("cube", (2, 2, 10**9), "u1", chunks=(1, 1, 99))
    with pytest.raises(tz.InputError, match="1,000,000,000 bands"):
        tz.read(tmp_path / "a.h5", channel_axis=-1)
