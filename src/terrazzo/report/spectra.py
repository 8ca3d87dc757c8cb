"""The mean spectrum of each class, as a plot."""

from typing import Any

import numpy as np

from terrazzo.core.extras import require
from terrazzo.core.image import Image
from terrazzo.report.palette import palette
from terrazzo.report.tables import Table, band_titles

_MOST_CURVES = 20
_MOST_TICKS = 16
_LONGEST_TICK = 24
_GAP_FACTOR = 5  # in a spectrometer's bands, a step so many times the usual one means bands were left out


def plot_spectra(image: Image, classes: Table, axes: Any = None) -> Any:
    """A Matplotlib figure of the largest classes' means, each within one standard deviation."""
    if axes is None:
        figure = require("matplotlib.figure", "plot").Figure(figsize=(9, 5), dpi=130, layout="constrained")
        axes = figure.subplots()
    titles = band_titles(image)
    position = np.arange(1.0, len(titles) + 1) if image.wavelengths is None else image.wavelengths
    order = np.argsort(position, kind="stable")
    steps = np.diff(position[order])
    few_bands = len(titles) <= _MOST_TICKS
    gaps = np.flatnonzero([] if few_bands else steps > _GAP_FACTOR * np.median(steps)) + 1
    x = np.insert(position[order], gaps, np.nan)
    means, deviations = (
        np.insert(
            np.stack([classes[f"{kind}_{titles[band]}"] for band in order], axis=1), gaps, np.nan, axis=1
        )
        for kind in ("mean", "std")
    )
    colours = palette(classes["class"].max(initial=0)) / 255
    shown = np.sort(np.argsort(-classes["pixels"], kind="stable")[:_MOST_CURVES])
    for row in shown:
        number = classes["class"][row]
        label = f"{number} ({classes['pixels'][row] / classes['pixels'].sum():.1%})"
        axes.plot(x, means[row], color=colours[number], label=label, marker="o" if few_bands else None)
    # The means alone set the range: one noisy band's deviation would flatten every curve.
    axes.margins(y=0.15)
    axes.set_ylim(axes.get_ylim())
    for number, mean, deviation in zip(classes["class"][shown], means[shown], deviations[shown], strict=True):
        axes.fill_between(x, mean - deviation, mean + deviation, color=colours[number], alpha=0.12, lw=0)
    axes.set_xlabel("Band" if image.wavelengths is None else "Wavelength (nm)")
    if image.wavelengths is None and few_bands:
        # A band's name is the user's text, and a dollar sign in it is not mathematics.
        ticks = [title[:_LONGEST_TICK] for title in titles]
        axes.set_xticks(position, ticks, parse_math=False, usetex=False, rotation=30, ha="right")
    axes.set_ylabel("Mean and standard deviation")
    which = "each class" if len(shown) == len(means) else f"the {len(shown)} largest of {len(means)} classes"
    axes.set_title(f"Mean spectrum of {which}")
    axes.grid(alpha=0.25)
    if len(shown):
        axes.legend(title="Class (share)", loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    return axes.figure
