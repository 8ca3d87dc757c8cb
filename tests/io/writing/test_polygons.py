import json
import re

import numpy as np
import pyogrio
import pytest
import rasterio.features
import rasterio.warp
import shapely
from results import NORTH_UP, SKEWED, UTM, gdal_tool, patches, result_of

import terrazzo as tz


def features_of(path):
    description, _, geometry, columns = pyogrio.raw.read(path)
    return shapely.from_wkb(geometry), dict(zip(description["fields"], columns, strict=True))


def test_a_geopackage_agrees_with_the_raster_and_the_table(tmp_path):
    result = result_of(georeference=SKEWED, band_names=['a "b", c', "=é"])
    result.write(tmp_path / "regions.gpkg")
    polygons, columns = features_of(tmp_path / "regions.gpkg")
    np.testing.assert_equal(columns, {name: column.to_numpy() for name, column in result.table().items()})
    np.testing.assert_allclose(shapely.area(polygons), columns["pixels"] * 163)
    burnt = rasterio.features.rasterize(
        zip(polygons, columns["region"], strict=True), (30, 40), transform=rasterio.Affine(*SKEWED.transform)
    )
    np.testing.assert_array_equal(burnt, result.regions)


def test_ogrinfo_finds_one_valid_polygon_for_each_region(tmp_path):
    result, path = result_of(patches(smooth=0.5), georeference=NORTH_UP), tmp_path / "regions.gpkg"
    result.write(path)
    assert 'ID["EPSG",32633]' in gdal_tool("ogrinfo", "-so", path, "regions")
    good = "ST_IsValid(geom) AND ST_Area(geom) = 100 * pixels AND fid = region"
    answer = gdal_tool("ogrinfo", path, "-sql", f"SELECT COUNT(*) AS good FROM regions WHERE {good}")
    assert int(re.search(r"good \(Integer\) = (\d+)", answer)[1]) == result.n_regions


def test_geojson_is_in_longitude_and_latitude_and_still_fits_together(tmp_path):
    result = result_of(georeference=SKEWED)
    result.write(tmp_path / "regions.geojson")
    features = json.loads((tmp_path / "regions.geojson").read_text())["features"]
    assert [feature["properties"]["region"] for feature in features] == list(range(1, result.n_regions + 1))
    polygons = [shapely.geometry.shape(feature["geometry"]) for feature in features]
    assert shapely.is_valid(polygons).all()
    assert shapely.coverage_is_valid(polygons)
    back = rasterio.warp.transform_geom("EPSG:4326", UTM, polygons)
    np.testing.assert_allclose([shapely.geometry.shape(one).area for one in back], result.table().area, 1e-6)


def test_geojson_refuses_a_place_that_is_not_on_earth(tmp_path):
    place = tz.Georeference('LOCAL_CS["bench",UNIT["metre",1]]', NORTH_UP.transform)
    with pytest.raises(tz.WriteError, match="GeoPackage"):
        result_of(georeference=place).write(tmp_path / "regions.geojson")


@pytest.mark.parametrize("tolerance", [0.8, 3, 50])
@pytest.mark.parametrize("smooth", [0.5, 3])
def test_simplification_leaves_no_gaps_or_overlaps(tolerance, smooth):
    result = result_of(patches((60, 70), smooth=smooth, n_classes=5), georeference=NORTH_UP)
    exact, simple = result.polygons(), result.polygons(tolerance)
    assert shapely.get_num_coordinates(simple).sum() < shapely.get_num_coordinates(exact).sum()
    assert shapely.is_valid(simple).all()
    assert shapely.area(simple).min() > 0
    assert shapely.area(simple).sum() == pytest.approx(shapely.area(exact).sum(), rel=1e-12)
    assert shapely.union_all(simple).equals(shapely.union_all(exact))


@pytest.mark.parametrize("name", ["regions.gpkg", "regions.geojson"])
@pytest.mark.parametrize("classes", [patches(), 0 * patches()])
def test_without_a_place_coordinates_are_pixels(tmp_path, name, classes):
    result = result_of(classes)
    result.write(tmp_path / name, simplify=0)
    assert shapely.area(features_of(tmp_path / name)[0]).tolist() == result.table().pixels.tolist()


def test_refusals(tmp_path):
    with pytest.raises(tz.WriteError, match="volume"):
        result_of(patches((4, 5, 6))).save(tmp_path, polygons=True)
    with pytest.raises(tz.WriteError, match="fewer bands"):
        result_of(np.ones((2, 2)), n_bands=991).save(tmp_path, polygons=True)
    with pytest.raises(tz.InputError, match="simplify"):
        result_of().polygons(-1)


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", (1, 0, 170, 0, -1, 10)),  # longitudes that run on past 180
        ("EPSG:3832", (111_319.49, 0, 2_226_390, 0, -111_319.49, 556_597)),  # Mercator about the Pacific
    ],
)
def test_geojson_is_cut_at_the_antimeridian(tmp_path, crs, transform):
    result_of(np.ones((10, 20)), georeference=tz.Georeference(crs, transform)).write(tmp_path / "a.geojson")
    (feature,) = json.loads((tmp_path / "a.geojson").read_text())["features"]
    parts = shapely.geometry.shape(feature["geometry"])
    assert [part.bounds[::2] for part in sorted(parts.geoms, key=lambda part: part.bounds)] == [
        pytest.approx(span, abs=1e-3) for span in ((-180, -170), (170, 180))
    ]
    assert parts.area == pytest.approx(200, rel=0.01)


@pytest.mark.parametrize("simplify", [0, 1])
@pytest.mark.parametrize("place", [None, NORTH_UP])
def test_a_geopackage_holds_the_polygons_with_anticlockwise_outlines(tmp_path, place, simplify):
    result = result_of(georeference=place)
    result.write(tmp_path / "a.gpkg", simplify=simplify)
    written = shapely.from_wkb(pyogrio.raw.read(tmp_path / "a.gpkg")[2])
    assert shapely.get_num_interior_rings(written).any()
    assert shapely.equals_exact(written, shapely.orient_polygons(result.polygons(simplify))).all()
