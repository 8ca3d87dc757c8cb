import numpy as np
import pytest
from results import CONTROL_POINTS, NORTH_UP, SKEWED, patches, result_of

from terrazzo import Georeference, Image, InputError, Segmentation, segment
from terrazzo.core.partition import Partition
from terrazzo.report.tables import band_titles


def test_a_table_worked_by_hand():
    result = result_of([[1, 1, 2], [0, 0, 2]], [[1, 3, 10], [99, 99, 10]], georeference=NORTH_UP)
    assert result.table().to_dict("list") == {
        "region": [1, 2],
        "class": [1, 2],
        "pixels": [2, 2],
        "perimeter_pixels": [6, 6],
        "centroid_x": [0.5, 2],
        "centroid_y": [0, 0.5],
        "min_x": [0, 2],
        "min_y": [0, 0],
        "max_x": [1, 2],
        "max_y": [0, 1],
        "area": [200, 200],
        "perimeter": [60, 60],
        "map_x": [500_010, 500_025],
        "map_y": [4_099_995, 4_099_990],
        "mean_band_1": [2, 10],
        "std_band_1": [1, 0],
    }


@pytest.mark.parametrize("place", [SKEWED, CONTROL_POINTS])
def test_map_columns_agree_with_the_polygons(place):
    result = result_of(georeference=place)
    expected = [(one.area, one.length, one.centroid.x, one.centroid.y) for one in result.polygons()]
    np.testing.assert_allclose(result.table()[["area", "perimeter", "map_x", "map_y"]], expected, atol=1e-3)


def test_control_points_in_a_line_are_refused():
    place = Georeference(control_points=tuple((n, n, n, n, 0.0) for n in (0.0, 1.0, 2.0)))
    with pytest.raises(InputError, match="control points"):
        result_of(georeference=place).table()


def test_a_volume_is_measured_in_its_own_units():
    row = result_of(np.ones((2, 3, 4)), spacing=(5, 2, 1)).table().iloc[0]
    assert (row.volume, row.surface) == (10 * 6 * 4, 2 * (10 * 6 + 10 * 4 + 6 * 4))
    assert (row.centroid_x, row.centroid_y, row.centroid_z, row.max_z) == (1.5, 1, 0.5, 1)


def test_classes_keep_a_models_numbers():
    partition = Partition.classified(np.array([[1, 2, 3, 3]], np.int32), np.array([0, 7, 2, 7], np.int32))
    result = Segmentation(Image([[3, 5, 6, 6]], wavelengths=[550]), partition, {})
    table = result.class_table()
    assert table[["class", "regions", "pixels", "mean_550nm"]].values.tolist() == [[2, 1, 1, 5], [7, 2, 3, 5]]
    assert result.spectra().iloc[0].to_dict() == {
        "band": 1,
        "wavelength_nm": 550,
        "mean_class_2": 5,
        "mean_class_7": 5,
        "std_class_2": 0,
        "std_class_7": pytest.approx(2**0.5),
    }


def test_band_titles_are_distinct():
    image = Image(np.zeros((9, 9, 4)), band_names=["nir", "NIR", "nir_band_1", ""])
    assert len({title.casefold() for title in band_titles(image)}) == 4
    assert band_titles(Image(np.zeros((9, 9, 3)))) == ["red", "green", "blue"]


@pytest.mark.parametrize("place", [None, NORTH_UP, CONTROL_POINTS])
def test_no_regions_give_no_rows(place):
    empty = result_of(0 * patches(), georeference=place)
    assert len(empty.table()) == len(empty.class_table()) == 0
    assert list(empty.table()) == list(result_of(georeference=place).table())


def test_the_bands_of_points_are_x_y_and_z():
    x, y = np.meshgrid(np.arange(40.0), np.arange(30.0))
    result = segment(np.dstack([x, y, np.full_like(x, 50)]), features="range")
    assert result.table().loc[0, ["mean_x", "mean_y", "mean_z"]].tolist() == pytest.approx([19.5, 14.5, 50])
    assert result.spectra()["band"].tolist() == ["x", "y", "z"]


def test_a_map_in_degrees_also_gives_square_metres():
    zones = np.repeat([1, 2, 3], [30, 60, 90])[:, None].repeat(360, axis=1)
    result = result_of(zones, georeference=Georeference("EPSG:4326", (1, 0, -180, 0, -1, 90)))
    table = result.table()
    assert table["area"].tolist() == [30 * 360, 60 * 360, 90 * 360]
    assert table["area_m2"][2] == pytest.approx(5.10065622e14 / 2, rel=2e-5)  # half of WGS 84's surface
    assert table["area_m2"][0] / table["area_m2"][2] == pytest.approx(1 - np.sin(np.pi / 3), rel=0.01)
    assert result.class_table()["area_m2"].tolist() == table["area_m2"].tolist()
