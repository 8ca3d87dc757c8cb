import io

import numpy as np
from results import result_of

from terrazzo.report.spectra import plot_spectra
from terrazzo.report.tables import class_table


def plot_of(result):
    figure = plot_spectra(result.image, class_table(result.image, result.partition))
    figure.savefig(io.BytesIO())
    return figure.axes[0]


def test_curves_are_the_class_means_and_break_where_bands_are_missing():
    result = result_of(n_bands=20, wavelengths=np.r_[400:500:10, 800:900:10])
    curves = plot_of(result).lines
    assert len(curves) == 3
    expected = result.image.data[result.classes == 2].mean(axis=0)
    np.testing.assert_allclose(curves[1].get_ydata(), np.insert(expected, 10, np.nan))


def test_band_names_are_not_mathematics():
    names = [r"$\nonsense{$", "b"]
    assert [tick.get_text() for tick in plot_of(result_of(band_names=names)).get_xticklabels()] == names


def test_a_crowded_plot_says_what_it_leaves_out():
    axes = plot_of(result_of([np.arange(1, 31)]))
    assert len(axes.lines) == 20
    assert "20 largest of 30" in axes.get_title()
