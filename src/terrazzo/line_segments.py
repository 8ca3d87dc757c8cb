"""Straight lines in an image."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.errors import InputError
from terrazzo.core.extras import require
from terrazzo.core.image import ChannelAxis, Image
from terrazzo.core.lazy import cached_property
from terrazzo.core.options import check_count, check_positive
from terrazzo.core.threads import use_workers
from terrazzo.features.choice import FeatureOption, choose_feature
from terrazzo.io.reading import as_image
from terrazzo.io.writing.lines import save_lines
from terrazzo.io.writing.staging import Inputs
from terrazzo.methods.lines.chains import MEAN_CONTRAST, RESIDUAL, SUPPORT
from terrazzo.methods.lines.detection import Detection, detect_lines, no_lines
from terrazzo.methods.lines.groups import collinear_groups, normals_of
from terrazzo.regions.placement import placement, to_map
from terrazzo.report.lines import draw_segments
from terrazzo.report.notebook import figure_html
from terrazzo.report.tables import Table


@dataclass(frozen=True, eq=False, repr=False)
class Lines:
    """The straight segments of an image, longest first."""

    image: Image
    _detection: Detection

    @property
    def segments(self) -> Array:
        """(n, 4) floats x1 y1 x2 y2; x is the column and pixel centres are whole numbers.

        Going from the first end to the second in the displayed image, the brighter side is on the left.
        """
        return self._detection.chains[:, :4].copy()

    @property
    def support(self) -> Labels:
        """The number of edge points in each segment's chain."""
        return self._detection.chains[:, SUPPORT].astype(np.int32)

    @cached_property
    def groups(self) -> Labels:
        """A number from 1 for each segment, shared by the pieces of one infinite line."""
        return collinear_groups(self.segments, self._detection.chains[:, RESIDUAL], self.image.shape)

    @cached_property
    def chains(self) -> Labels:
        """An image that holds, at each edge point of a segment, that segment's number from 1; else 0."""
        labels = np.zeros(self.image.shape, np.int32)
        labels.reshape(-1)[self._detection.pixels] = self._detection.owners
        return labels

    def table(self) -> Any:
        """A pandas DataFrame with the columns of lines.csv."""
        return require("pandas", "tables").DataFrame(self._columns())

    def picture(self) -> Array:
        """The segments drawn over the image, a colour for each group, as an RGB uint8 array."""
        return draw_segments(self.image, self.segments, self.groups)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write lines.csv and lines.png, together or not at all, and return their paths."""
        return save_lines(Path(folder), self._columns(), self.picture(), Inputs(self.image.files), overwrite)

    def _columns(self) -> Table:
        segments, chains = self.segments, self._detection.chains
        normals = normals_of(segments)
        theta = np.round(np.degrees(np.arctan2(normals[:, 1], normals[:, 0])), 6) % 180
        table: Table = {"segment": np.arange(1, len(self) + 1), "group": self.groups}
        table |= dict(zip(("x1", "y1", "x2", "y2"), segments.T, strict=True))
        table |= {
            "length": np.hypot(*(segments[:, 2:] - segments[:, :2]).T),
            "rho": segments[:, 0] * np.cos(np.radians(theta)) + segments[:, 1] * np.sin(np.radians(theta)),
            "theta": theta,
            "support": self.support,
            "contrast": chains[:, MEAN_CONTRAST],
            "residual": chains[:, RESIDUAL],
        }
        if place := placement(self.image.georeference):
            ends = to_map(place, segments.reshape(-1, 2) + 0.5).reshape(-1, 4)
            table |= dict(zip(("map_x1", "map_y1", "map_x2", "map_y2"), ends.T, strict=True))
        return table

    def __len__(self) -> int:
        return len(self._detection.chains)

    def _repr_html_(self) -> str:
        return figure_html(self.picture(), repr(self)[1:-1])

    def __repr__(self) -> str:
        return f"<Lines of {' x '.join(map(str, self.image.shape))}: {len(self)} segment(s)>"


def lines(
    source: Any,
    *,
    features: FeatureOption = "grey",
    min_length: float = 8.0,
    sensitivity: float = 1.0,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
    workers: int | None = None,
) -> Lines:
    """Find straight edges.

    Args:
        source: an Image, an array, a masked array or a path.
        features: whose edges to follow; "colour" also finds those between equally bright colours.
        min_length: the shortest segment, in pixels. A segment always has 8 edge points or more.
        sensitivity: larger finds fainter lines, though none that the image's noise could have made.
        mask: True where a pixel is valid.
        workers: threads; by default, one for each core.
    """
    check_positive("min_length", min_length)
    check_positive("sensitivity", sensitivity, most=1e6)
    check_count("workers", workers)
    image = as_image(source, mask=mask, channel_axis=channel_axis)
    if len(image.shape) != 2:
        raise InputError("lines are found in 2-D, and this is a volume; give one slice, as --frame does")
    with use_workers(workers):
        field = choose_feature(features, image).field_of(image)
        return Lines(image, no_lines() if field is None else detect_lines(field, min_length, sensitivity))
