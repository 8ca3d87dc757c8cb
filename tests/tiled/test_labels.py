"""Tiles give the labels that memory gives, and leave no seams."""

import pickle

import dask.array as da
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import terrazzo as tz
from terrazzo.core.edges import label_edges
from terrazzo.core.sample import draw_sample
from terrazzo.regions.components import connected_components
from terrazzo.tiled import grid
from terrazzo.tiled.inputs.source import source_of
from terrazzo.tiled.open_graph import OpenGraph
from terrazzo.tiled.runner import Runner
from terrazzo.tiled.survey import Survey

pytestmark = pytest.mark.usefixtures("small_blocks")

METHODS = [
    {"method": "hierarchy"},
    {"method": "gt"},
    {"method": "kmeans", "n_classes": 3},
    {"method": "spectral", "n_classes": 3},
    {"method": "meanshift"},
    {"method": "fsd"},
]
COUNTS = [
    {"n_regions": 25},
    {"n_regions": 400},
    {"n_classes": 4},
    {"n_classes": 3, "n_regions": 12},
    {"scale": 0.4, "min_size": 300},
    {"method": "kmeans", "n_classes": 9, "min_size": 20},
    {"method": "kmeans", "n_classes": 4, "n_regions": 15},
    {"method": "gt", "n_regions": 9},
    {"method": "gt", "n_classes": 2},
    {"method": "gt", "n_classes": 9},
    {"method": "kmeans", "n_classes": 2, "n_regions": 200},
    {"method": "meanshift", "min_size": 500},
    {"method": "meanshift", "n_classes": 3},
    {"method": "meanshift", "n_regions": 20},
    {"method": "kmeans", "n_classes": 9, "features": tz.Quantised("auto", spatial_radius=3)},
    {"method": "gt", "features": tz.Quantised("grey", spatial_radius=3)},
]


@pytest.mark.parametrize("options", METHODS + COUNTS, ids=str)
def test_any_tiling_gives_the_labels_of_memory(fields, assert_same, options):
    cube, _ = fields()
    mask = np.ones(cube.shape[:2], bool)
    mask[120:260, :135] = False  # a whole block, and parts of those around it
    whole = tz.segment(cube, mask=mask, **options)
    tiled = tz.segment(cube, mask=mask, tile_size=70, workers=1, **options)
    assert "block_size" in tiled.parameters
    assert_same(tiled, whole)
    assert_same(tz.segment(da.from_array(cube, (170, 230, 3)), mask=mask, workers=3, **options), whole)
    np.testing.assert_array_equal(connected_components(whole.regions)[0], whole.regions)
    np.testing.assert_array_equal(whole.regions > 0, mask)
    assert whole.n_regions == options.get("n_regions", whole.n_regions)
    assert whole.n_classes == options.get("n_classes", whole.n_classes)
    assert np.bincount(whole.regions[mask])[1:].min() >= options.get("min_size", 1)


@pytest.mark.parametrize("options", METHODS, ids=str)
def test_a_disc_on_a_corner_and_a_river_through_every_block_are_whole(options):
    y, x = np.indices((384, 384))
    truth = np.zeros(y.shape, int)
    for top in (40, 190, 330):
        truth[top : top + 12] = 1
    truth[40:200, 350:362] = truth[190:340, 20:32] = 1
    truth[np.hypot(y - 128, x - 128) < 40] = 2
    image = 60.0 * truth + np.random.default_rng(0).normal(0, 1, y.shape)
    result = tz.segment(image, tile_size=128, memory="1GB", **options)
    found, areas = result.regions.compute(), connected_components(truth + 1)[0]
    majority = [np.bincount(found[areas == area]).argmax() for area in range(1, areas.max() + 1)]
    assert len(set(majority)) == areas.max()
    assert np.mean(found != np.take(majority, areas - 1)) < 1e-4


@pytest.mark.parametrize("method", ["hierarchy", "gt", "meanshift", "fsd"])
def test_noise_in_tiny_tiles_is_one_region(method):
    noise = np.random.default_rng(0).normal(size=(260, 200))
    assert tz.segment(noise, method=method, tile_size=8).n_regions == 1


@pytest.mark.parametrize("options", METHODS, ids=str)
@pytest.mark.parametrize("shape", [(1, 1), (40, 3), (50, 70), (129, 257)], ids=str)
def test_small_and_awkward_shapes(fields, assert_same, options, shape):
    cube, _ = fields(shape, 5)
    assert_same(tz.segment(cube, tile_size=512, **options), tz.segment(cube, **options))


@pytest.mark.parametrize("options", METHODS, ids=str)
def test_an_object_too_small_for_the_sample_is_found(assert_same, options):
    image = np.zeros((300, 300))
    image[127:130, 200:203] = 1
    result = tz.segment(image, tile_size=100, **options)
    assert_same(result, tz.segment(image, **options))
    assert result.n_regions == tz.segment(image[100:200, 150:250], **options).n_regions


def test_more_classes_than_a_raster_has_need_no_more_memory():
    halves = np.arange(300) // 150 * np.ones((200, 1))
    assert tz.segment(halves, n_classes=3, tile_size=200, memory="1MB").n_classes == 2


@pytest.mark.parametrize(
    ("n_bands", "method"), [(3, "hierarchy"), (4, "hierarchy"), (4, "fsd"), (4, "meanshift")]
)
def test_a_large_result_in_memory_can_be_pickled(fields, n_bands, method):
    cube, _ = fields((140, 260), 9, n_bands)
    result = tz.segment(cube, method=method, mask=np.indices(cube.shape[:2])[1] > 130)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).classes, result.classes)


def test_no_valid_pixel():
    result = tz.segment(da.full((200, 200), np.nan))
    assert (result.n_regions, int(result.regions.max()), len(result.table())) == (0, 0, 0)


@pytest.mark.parametrize("method", ["hierarchy", "meanshift"])
def test_the_grid_leaves_no_trace(fields, monkeypatch, method):
    cube, _ = fields((640, 640), 900)
    blocked = tz.segment(cube, method=method)
    changes = np.stack([np.diff(blocked.regions, axis=0) != 0, np.diff(blocked.regions, axis=1).T != 0])
    assert changes[:, 127::128].mean() == pytest.approx(changes.mean(), rel=0.2)
    monkeypatch.setattr(grid, "LARGEST_WHOLE", cube.size)
    whole = tz.segment(cube, method=method)
    assert "block_size" in blocked.parameters.keys() - whole.parameters.keys()
    assert np.mean(label_edges(blocked.regions) != label_edges(whole.regions)) < 0.005


@pytest.mark.parametrize(
    "options", [{}, {"method": "meanshift"}, {"method": "kmeans", "n_classes": 6, "min_size": 30}], ids=str
)
def test_merging_on_the_way_keeps_the_graph_small_and_the_regions_right(fields, monkeypatch, options):
    cube, _ = fields((640, 640), 12, noise=250)
    sizes, add = [], OpenGraph.add
    monkeypatch.setattr(OpenGraph, "add", lambda graph, *part: sizes.append(graph.count) or add(graph, *part))
    at_the_end, most = tz.segment(cube, **options), max(sizes)
    sizes.clear()
    monkeypatch.setattr(grid, "FEW_NODES", most // 10)
    on_the_way = tz.segment(cube, **options)
    assert max(sizes) < most / 2
    assert on_the_way.n_regions == pytest.approx(at_the_end.n_regions, rel=0.1)
    assert np.mean(label_edges(on_the_way.regions) != label_edges(at_the_end.regions)) < 0.002


@pytest.mark.parametrize(
    "options", [{}, {"n_regions": 9}, {"n_classes": 3}, {"method": "meanshift"}], ids=str
)
def test_a_photo_needs_no_more_memory_than_a_map(fields, assert_same, monkeypatch, options):
    photo = (fields((650, 701), 14, 3)[0] // 16).astype(np.uint8)
    mask = np.hypot(*np.indices(photo.shape[:2]) - 200) > 110
    blocked = tz.segment(photo, mask=mask, **options)
    assert_same(tz.segment(photo, mask=mask, tile_size=200, memory="1MB", **options), blocked)
    np.testing.assert_array_equal(connected_components(blocked.regions)[0], blocked.regions)
    monkeypatch.setattr(grid, "LARGEST_WHOLE", photo.size)
    whole = tz.segment(photo, mask=mask, **options)
    assert blocked.n_classes == whole.n_classes
    assert abs(blocked.n_regions - whole.n_regions) <= ("n_classes" in options)  # a speck may differ
    kind = "classes" if "n_classes" in options else "regions"
    assert np.mean(getattr(blocked, kind) != getattr(whole, kind)) < 0.002


@pytest.mark.parametrize("bands", [3, 4])
@pytest.mark.parametrize(
    "options",
    [{}, {"n_classes": 4}, {"method": "kmeans", "n_classes": 6}, {"method": "gt", "min_size": 50}],
    ids=str,
)
def test_a_model_gives_its_own_class_numbers_in_tiles(fields, assert_same, monkeypatch, options, bands):
    cube, _ = fields((260, 300), 14, bands)
    model = tz.fit(cube[::-2, ::-2] // 16, **options)
    # A photo may come at another bit depth, whose white only the whole shows.
    cube = (cube // 16 / 255).astype(np.float32) if bands == 3 else cube // 16
    blocked = tz.segment(cube, model=model)
    assert_same(tz.segment(cube, model=model, tile_size=90, memory="1MB"), blocked)
    monkeypatch.setattr(grid, "LARGEST_WHOLE", cube.size)
    assert np.mean(blocked.classes != tz.segment(cube, model=model).classes) < 0.005


@pytest.mark.parametrize("min_size", [None, 12])
def test_classes_of_a_grey_raster_follow_its_pixels(assert_same, min_size):
    y, x = np.indices((300, 390))
    truth = (np.hypot(y % 47 - 23, x % 43 - 21) < 8) & (x < 250)  # the last blocks have no spots
    image = gaussian_filter(100.0 * truth, 1.5) + np.random.default_rng(0).normal(0, 8, y.shape)
    options = {"n_classes": 2, "min_size": min_size}
    whole = tz.segment(image, **options)
    assert_same(tz.segment(image, tile_size=90, memory="1MB", **options), whole)
    assert np.mean((whole.classes == 2) != truth) < 0.004
    assert (whole.classes[:, 256:] == 1).all()


def test_a_model_follows_the_light_across_blocks():
    rows, columns = np.mgrid[:260, :300]
    dots = np.hypot(rows % 20 - 10, columns % 20 - 10) < 5
    image = np.random.default_rng(0).normal((100 + 50 * dots) * (0.3 + columns / 300), 1)
    model = tz.fit([image[:, :150], 2 * image], n_classes=2)
    classes = np.asarray(tz.segment(3 * image, model=model, tile_size=90).classes)
    assert tz.metrics.matched_accuracy(classes, dots) > 0.995


def test_cuts_agree_with_segmenting_anew(fields, assert_same):
    cube, _ = fields()
    tiled, whole = tz.segment(cube, tile_size=200), tz.segment(cube)
    for options in ({"scale": 8}, {"scale": 0.2}, {"n_regions": 7}, {"n_classes": 2}):
        assert_same(tiled.cut(**options), tz.segment(cube, **options))
        assert_same(tiled.cut(**options), whole.cut(**options))
    np.testing.assert_array_equal(tiled.boundary_strength > 1, whole.edges())


@pytest.mark.parametrize("share", [1.0, 0.6, 0.001])
def test_the_survey_draws_the_sample_of_the_whole(share):
    rng = np.random.default_rng(0)
    image = tz.Image(rng.random((200, 259, 2)), rng.random((200, 259)) < share)
    survey = Survey(source_of(image), Runner(2), 5, lambda window: (image.cube[window], image.mask[window]))
    ours, theirs = survey.sample(500).sample, draw_sample(image.cube, image.mask, 500, 5)
    np.testing.assert_array_equal(ours.pixels, theirs.pixels)
    np.testing.assert_array_equal(ours.runs, theirs.runs)


def test_zarr_and_xarray_inputs(fields, assert_same):
    zarr, xarray = pytest.importorskip("zarr"), pytest.importorskip("xarray")
    cube, _ = fields()
    planes, whole = np.moveaxis(cube, -1, 0), tz.segment(cube)
    assert_same(tz.segment(zarr.array(planes, chunks=(1, 200, 200)), channel_axis=0), whole)
    labelled = tz.segment(xarray.DataArray(planes, dims=("band", "y", "x")).chunk(y=200))
    assert_same(labelled, whole)
    assert labelled.to_xarray().regions.chunks


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((20, 20, 20), {"channel_axis": None}, "volume"),
        ((400_000, 400_000), {}, "take a part"),
        ((200, 200), {"features": "range"}, "whole image"),
        ((200, 200), {"features": np.sqrt}, "whole image"),
        ((200, 200), {"memory": "1MB", "method": tz.GT(max_share=0.5)}, "partial"),
        ((200, 200), {"memory": "plenty"}, "500MB"),
        ((200, 200), {"tile_size": 0}, "whole number"),
        ((200, 200), {"mask": np.ones((3, 3))}, "mask has shape"),
    ],
)
def test_refusals(shape, options, message):
    with pytest.raises(tz.InputError, match=message):
        tz.segment(da.random.default_rng(0).random(shape), **options)
