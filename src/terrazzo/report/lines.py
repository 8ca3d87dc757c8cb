"""Segments drawn over an image."""

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.image import Image
from terrazzo.report.palette import palette
from terrazzo.report.shading import appearance
from terrazzo.report.views import choose_views

_SMALLEST, _LARGEST = 1400, 4096  # pixels along the longer side; enlarged, close lines stay apart
_BACKGROUND = 0.55  # the image is dimmed, so that every colour of line shows


def draw_segments(image: Image, segments: Array, groups: Labels) -> Array:
    """See `Lines.picture`."""
    import PIL.Image
    import PIL.ImageDraw

    views = choose_views(image, None, _SMALLEST, _LARGEST)
    rgb = appearance(image, views)
    picture = PIL.Image.fromarray((rgb * np.float32(_BACKGROUND)).astype(np.uint8))
    zoom = np.tile(np.divide(picture.size, image.shape[::-1]), 2)
    colours = palette(int(groups.max(initial=0)))[groups].astype(int)
    colours = colours * 255 // colours.max(axis=1, keepdims=True)
    pen = PIL.ImageDraw.Draw(picture)
    for ends, colour in zip(((segments + 0.5) * zoom).tolist(), colours.tolist(), strict=True):
        pen.line(ends, tuple(colour), width=2)
    return np.array(picture)
