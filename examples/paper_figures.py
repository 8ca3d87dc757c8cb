"""Matas and Kittler's Figures 2, 3, 4 and 8, on generated equivalents: GT beside FSD."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scenes import paper_problem, shaded_balls, stamp

import terrazzo as tz

OUT = Path("out")


def show(axes, picture, title):
    axes.imshow(picture, cmap="gray", interpolation="nearest")
    axes.set(title=title, xticks=[], yticks=[])


def resolved_histogram(axes, image, result, title):
    """The histogram of all but the black background, and each class's part of it."""
    bins, foreground = np.arange(50, 230, 2), image > 0
    axes.hist(image[foreground], bins, color="0.85")
    for label in np.unique(result.classes[foreground]):
        axes.hist(image[result.classes == label], bins, histtype="step", linewidth=1.5)
    axes.set(title=title, yticks=[])


def finish(figure, name):
    figure.savefig(OUT / name, dpi=90)
    print(OUT / name)


OUT.mkdir(exist_ok=True)
figure, rows = plt.subplots(5, 5, figsize=(14, 12), layout="constrained")
for number, row in enumerate(rows, start=1):
    image = paper_problem(number)[0]
    show(row[0], image, f"Problem {number}")
    for column, method in enumerate(("gt", "fsd"), start=1):
        result = tz.segment(image, method=method)
        show(row[column], result.picture("classes"), f"{method.upper()}: {result.n_classes} classes")
        resolved_histogram(row[column + 2], image, result, f"as {method.upper()} resolves it")
finish(figure, "problems.png")

figure, (grey, colour) = plt.subplots(2, 4, figsize=(14, 7.4), layout="constrained")
noisy, filtered, _ = stamp()
balls = shaded_balls()[0]
show(grey[0], noisy, "stamp")
show(grey[1], filtered, "filtered")
show(colour[0], balls, "shaded balls")
show(colour[1], balls / (balls.sum(axis=-1, keepdims=True) + 1), "chromaticity")
for column, method in enumerate(("gt", "fsd"), start=2):
    result = tz.segment(filtered, method=method)
    show(grey[column], ~result.edges(), f"{method.upper()}: {result.n_regions} regions")
    result = tz.segment(balls, method=method, features="chromaticity")
    show(colour[column], result.picture("classes"), f"{method.upper()}: {result.n_regions} regions")
finish(figure, "experiments.png")
