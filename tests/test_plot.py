import io

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from results import patches, photo, result_of
from scenes import paper_problem

import terrazzo as tz

matplotlib.use("agg")


def drawn(figure):
    figure.savefig(io.BytesIO())
    plt.close(figure)
    return figure.axes


def test_an_overlay_lies_in_pixel_coordinates_on_the_given_axes():
    figure, (_, right) = plt.subplots(1, 2)
    assert tz.plot.overlay(result_of(), "classes", ax=right) is figure
    assert list(drawn(figure)[1].images[0].get_extent()) == [-0.5, 39.5, 29.5, -0.5]


def test_one_mode_of_the_histogram_is_resolved_into_two_classes():
    image, _ = paper_problem(1)
    result = tz.segment(image, method="fsd")
    total, *parts = (patch.get_data() for patch in drawn(tz.plot.histogram(result))[0].patches)
    np.testing.assert_allclose(sum(part.values for part in parts), total.values)
    centres = (total.edges[1:] + total.edges[:-1]) / 2
    means = sorted(np.average(centres, weights=part.values) for part in parts)
    np.testing.assert_allclose(means, [0, 100, 120], atol=1)
    assert len(set(np.diff(total.edges).round(3))) == 1
    assert np.diff(total.edges)[0] == pytest.approx(2, abs=1e-3)  # whole grey levels, or it would be a comb


def test_the_histogram_starts_on_the_channel_that_parts_the_classes():
    classes = patches()
    data = np.random.default_rng(0).normal(size=(*classes.shape, 2)) + classes[..., None] * [0, 9]
    result = result_of(classes, data, band_names=["noise", r"$\bad{$"])
    assert drawn(tz.plot.histogram(result))[0].get_xlabel() == r"$\bad{$"
    assert drawn(tz.plot.histogram(result, 0))[0].get_xlabel() == "noise"
    with pytest.raises(tz.InputError, match="0 to 1"):
        tz.plot.histogram(result, 2)


def test_spectra_have_a_curve_for_each_class():
    assert len(drawn(tz.plot.spectra(result_of(n_bands=6)))[0].lines) == 3


def test_lines_are_the_segments():
    found = tz.lines(photo()[0])
    segments = drawn(tz.plot.lines(found))[0].collections[0].get_segments()
    np.testing.assert_allclose(np.reshape(segments, (-1, 4)), found.segments)


def test_slices_spread_over_those_with_data():
    classes = patches((12, 10, 10))
    classes[:4] = 0
    assert [ax.get_title() for ax in drawn(tz.plot.slices(result_of(classes), count=2))] == [
        "Slice 6",
        "Slice 10",
    ]
    with pytest.raises(tz.InputError, match="2-D"):
        tz.plot.slices(result_of())
