import numpy as np
import pytest
from support import shared

import terrazzo as tz

SAME = {
    "plain": "nm,a,b\n400,0.1,0.5\n500,0.2,0.6\n600,0.3,0.7\n",
    "windows": "\ufeffnm;a;b\r\n400;0,1;0,5\r\n500;0,2;0,6\r\n;;\r\n600;0,3;0,7\r\n;;\r\n",
    "titled": "Lamp 3, 2024\n\nwavelength\ta\tb\nnm\t-\t-\n600\t.3\t.7\n500\t.2\t.6\n400\t1e-1\t.5\nEnd\n",
    "indexed": ",wl,a,b\n0,400,0.1,0.5\n1,500,0.2,0.6\n2,600,0.3,0.7\n",
    "last": "a,b,Wavelength (nm)\n10%,50%,400\n20%,60%,500\n30%,70%,600\n",
    "across": "sample,400 nm,500 nm,600 nm\na,0.1,0.2,0.3\nb,0.5,0.6,0.7\n",
    "total curve": "sample,400,500,600\na,0.1,0.2,0.3\nb,0.5,0.6,0.7\nTotal,0.6,0.8,1.0\n",
    "totals": "nm,a,b,Mean\n400,0.1,0.5,0.3\n500,0.2,0.6,0.4\n600,0.3,0.7,0.5\nSum:,0.6,1.8,1.2\n",
    "spaces": "# exported\nnm  a  b\n400  0.1  0.5\n500  0.2  0.6\n600  0.3  0.7\n",
}


def read(tmp_path, text, name="curves.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return tz.read_curves(tmp_path / name)


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_curves(tmp_path, form):
    curves = read(tmp_path, SAME[form])
    assert curves.wavelengths.tolist() == [400, 500, 600]
    assert curves.names == ("a", "b")
    np.testing.assert_allclose(curves.values, [[0.1, 0.2, 0.3], [0.5, 0.6, 0.7]])


@pytest.mark.parametrize("text", ["400,120\n500,130\n600,110\n", "400,500,600\n120,130,110\n"])
def test_large_values_are_not_taken_for_wavelengths(tmp_path, text):
    assert read(tmp_path, text).values.tolist() == [[120, 130, 110]]


def test_a_lone_total_is_the_curve(tmp_path):
    assert read(tmp_path, "nm,total\n400,1\n500,2\n").values.tolist() == [[1, 2]]


def test_channels_may_be_named_by_their_wavelengths(tmp_path):
    assert read(tmp_path, "nm,450,550\n400,1,0\n500,1,1\n600,0,1\n").names == ("450", "550")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("nm,a\n400,0.1\n500,n/a\n600,0.3\n", "line 3 has 'n/a'"),
        ("nm,a,b\n400,0.1,1\n500,0.2,1\n,0.3,1\n", "line 4 has ''"),
        ("nm,a,b\n#REF!,0.1,0.5\n500,0.2,1\n600,0.3,1\n", "line 2 has '#REF!'"),
        ("nm,a\n400,0.1\n500,0.2\n600,n/a\n", "line 4 has 'n/a'"),
        pytest.param("nm,a\n400,1\n500," + "1" * 99_999 + "x\n600,1\n", r"has '1{60}\.\.\.'", id="long cell"),
        pytest.param("1,1\n" * 9000 + "1," * 9000, "at most 16,000,000 cells", id="ragged"),
        ("um,a\n0.4,1\n0.5,2\n", "nanometres"),
        ("nm,a\n400,1\n400,2\n", "each once"),
        ('nm,a\n400,987\n500,"1,234"\n', "thousands"),
        ("id,400,500\n1001,0.1,0.2\n1002,0.3,0.4\n", "both a column and a row"),
        ("", "no table"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, text, words):
    with pytest.raises(tz.ReadError, match=words):
        read(tmp_path, text)


def test_rawtoaces_json(tmp_path):
    text = (
        '{"spectral_data": {"index": {"main": ["R", "G"]}, "data": {"main": {"400": [1, 2], "500": [3, 4]}}}}'
    )
    curves = read(tmp_path, text, "camera.json")
    assert (curves.names, curves.values.tolist()) == (("R", "G"), [[1, 3], [2, 4]])
    with pytest.raises(tz.ReadError, match="rawtoaces"):
        read(tmp_path, "{}", "camera.json")


def test_a_published_camera_is_close_to_the_built_in_one():
    theirs = tz.Camera(shared("data/spectral/cameras/Nikon_D5100_380_780_5.json"))
    grid = np.arange(400, 701, 10)
    np.testing.assert_allclose(theirs.matrix(grid), tz.Camera("nikon").matrix(grid), atol=0.01)
