import json
from pathlib import Path

import numpy as np
import pytest
from results import photo
from scipy import ndimage
from support import same_partition

import terrazzo as tz

COLOURS = np.array([(200, 40, 40), (60, 200, 90), (30, 30, 170), (220, 220, 210)])
ORDERS = [(0, 1), (2, 1, 0, 1), (3, 2)]
TRUTHS = [np.repeat([order], 24, axis=1).repeat(40, axis=0) for order in ORDERS]
PHOTOS = [np.random.default_rng(0).normal(COLOURS[truth], 3).astype(np.uint8) for truth in TRUTHS]


def classes_by(model, photos=PHOTOS):
    return np.hstack([tz.segment(photo, model=model).classes for photo in photos])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_classes": 4},
        {"method": tz.FSD(bin_size=(6, 6, 6))},
        {"method": "gt", "features": "raw"},
        {"method": "gt", "min_size": 30},
        {"method": "kmeans", "n_classes": 4, "features": "hsv", "min_size": 30},
        {"method": "spectral", "n_classes": 4, "features": "nesp"},
        {"method": "meanshift"},
        {"features": "bands"},
        {"features": tz.Quantised("lab")},
    ],
    ids=str,
)
def test_a_class_has_one_number_in_every_image_before_and_after_saving(options, tmp_path):
    model = tz.fit(PHOTOS, **options)
    assert same_partition(classes_by(model), np.hstack(TRUTHS))
    model.save(tmp_path / "model.json")
    np.testing.assert_array_equal(classes_by(tz.load_model(tmp_path / "model.json")), classes_by(model))


def test_photos_of_another_depth_or_without_colour_fit_in():
    model = tz.fit([PHOTOS[0], PHOTOS[1].astype(np.uint16) * 257, PHOTOS[2] / 255])
    assert same_partition(classes_by(model), np.hstack(TRUTHS))
    np.testing.assert_array_equal(classes_by(model, [photo / 255 for photo in PHOTOS]), classes_by(model))
    assert tz.segment(np.full((9, 9), 218, np.uint8), model=model).classes[0, 0] == classes_by(model)[0, -30]


def test_a_file_of_format_1_still_opens():
    model = tz.load_model(Path(__file__).with_name("model-format-1.json"))
    assert classes_by(model)[0, ::24].tolist() == [1, 2, 3, 2, 1, 2, 4, 3]


def test_a_file_of_format_2_opens_with_its_levels():
    """It was fitted to two grey tones under three exposures, with the dark one as class 1."""
    model = tz.load_model(Path(__file__).with_name("model-format-2.json"))
    for tones in ([10, 40], [180, 250]):
        grey = np.random.default_rng(0).normal(np.take(tones, TRUTHS[0]), 1)
        np.testing.assert_array_equal(tz.segment(grey, model=model).classes, TRUTHS[0] + 1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:200], "cut short"),
        (lambda text: "[]", "not a terrazzo model"),
        (lambda text: text.replace('"version": 2', '"version": 9'), "upgrade"),
        (lambda text: text.replace('"n_channels": 3', '"n_channels": 2'), "changed or damaged"),
    ],
)
def test_a_damaged_file_is_refused(damage, cause, tmp_path):
    tz.fit(PHOTOS).save(path := tmp_path / "model.json")
    path.write_text(damage(path.read_text()))
    with pytest.raises(tz.ReadError, match=cause):
        tz.load_model(path)


def test_a_file_that_an_editor_laid_out_anew_opens(tmp_path):
    tz.fit(PHOTOS).save(path := tmp_path / "model.json")
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    assert tz.load_model(path).n_classes == 4


def test_misuse_is_named(tmp_path):
    model = tz.fit(PHOTOS)
    with pytest.raises(tz.InputError, match="3 band"):
        tz.segment(np.ones((30, 30, 5)), model=model)
    with pytest.raises(tz.InputError, match="when fitting"):
        tz.segment(PHOTOS[0], model=model, n_classes=2)
    with pytest.raises(tz.InputError, match="no images"):
        tz.fit([])
    with pytest.raises(tz.WriteError, match="holds no code"):
        tz.fit(PHOTOS, features=np.sqrt).save(tmp_path / "own.json")
    model.save(tmp_path / "model.json")
    with pytest.raises(tz.WriteError, match="overwrite"):
        model.save(tmp_path / "model.json")
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]


def test_a_model_outlines_blurred_objects_as_a_direct_run_does():
    rng = np.random.default_rng(0)
    spots = ndimage.gaussian_filter(rng.normal(size=(200, 200)), 5) > 0.07
    image = rng.normal(ndimage.gaussian_filter(100.0 * spots, 2.5), 1.5)
    direct, applied = tz.segment(image, n_classes=2), tz.segment(image, model=tz.fit(image, n_classes=2))
    assert tz.metrics.matched_accuracy(applied.classes, direct.classes) > 0.985


def test_settings_given_as_arrays_are_saved_and_loaded(tmp_path):
    method = tz.GT(bin_size=np.array([4.0, 5.0, 6.0]))
    tz.fit([photo()[0]], method=method, n_classes=3).save(tmp_path / "model.json")
    assert list(tz.load_model(tmp_path / "model.json").method.bin_size) == [4, 5, 6]


def glowing_spots(seed, dark=10.0, bright=110.0, vignette=0.0):
    rng = np.random.default_rng(seed)
    spots = ndimage.gaussian_filter(rng.normal(size=(160, 160)), 4) > 0.08
    light = 1 - vignette * np.sum((np.mgrid[:160, :160] / 160 - 0.5) ** 2, axis=0)
    glow = dark + ndimage.gaussian_filter((bright - dark) * spots, 1.0)
    return rng.normal(glow * light, 1), spots


def test_images_of_different_exposures_share_their_classes(tmp_path):
    images = [glowing_spots(0, 5, 30), glowing_spots(1, 40, 200), glowing_spots(2, 60, 100, vignette=1.2)]
    tz.fit([image for image, _ in images], n_classes=2).save(tmp_path / "model.json")
    model = tz.load_model(tmp_path / "model.json")
    images.append(glowing_spots(3, 150, 250, vignette=1.0))
    found = np.hstack([tz.segment(image, model=model).classes for image, _ in images])
    assert tz.metrics.matched_accuracy(found, np.hstack([spots for _, spots in images])) > 0.98
    empty = np.random.default_rng(0).normal(40, 1, (160, 160))
    assert len(np.unique(tz.segment(empty, model=model).classes)) == 1


def test_images_of_one_exposure_are_compared_as_they_are():
    model = tz.fit([glowing_spots(seed)[0] for seed in range(3)], n_classes=2)
    faint, bright = (tz.segment(glowing_spots(5, 10, top)[0], model=model).classes for top in (25, 110))
    assert np.unique(faint).tolist() == [np.bincount(bright.ravel()).argmax()]
