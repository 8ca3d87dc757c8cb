"""A row of captioned pictures for each scene."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from terrazzo.core.arrays import Array
from terrazzo.report.palette import palette

_SIDE, _GAP, _CAPTION = 200, 8, 20


class Panel(NamedTuple):
    caption: str
    picture: Array  # uint8 (rows, columns, 3)


def thumbnail(values: Array) -> Array:
    """The nearest values on a grid whose longer side fills a panel."""
    rows, columns = (
        np.linspace(0, length, max(1, _SIDE * length // max(values.shape[:2])), endpoint=False).astype(int)
        for length in values.shape[:2]
    )
    return np.asarray(values[np.ix_(rows, columns)])


def coloured_like(classes: Array, truth: Array) -> Array:
    """Colours for classes from 1, each in the colour of the true label from 1 that it matches."""
    from scipy.optimize import linear_sum_assignment

    count = int(max(classes.max(), truth.max()))
    shared = np.zeros((count + 1, count + 1))
    np.add.at(shared, (classes, truth), 1)
    matches = linear_sum_assignment(shared[1:, 1:], maximize=True)[1]
    colours: Array = palette(count)[np.concatenate([[0], matches + 1])][classes]
    return colours


def draw_figure(rows: Sequence[Sequence[Panel]]) -> PIL.Image.Image:
    heights = [len(row[0].picture) + _CAPTION + _GAP for row in rows]
    figure = PIL.Image.new("RGB", (_GAP + max(map(len, rows)) * (_SIDE + _GAP), _GAP + sum(heights)), "white")
    pen, font = PIL.ImageDraw.Draw(figure), PIL.ImageFont.load_default(14)
    top = _GAP
    for row, height in zip(rows, heights, strict=True):
        for column, (caption, picture) in enumerate(row):
            left = _GAP + column * (_SIDE + _GAP)
            pen.text((left, top), caption[:26], "black", font)
            figure.paste(PIL.Image.fromarray(picture), (left, top + _CAPTION))
        top += height
    return figure
