"""Polygons of labels that are kept in blocks."""

from collections import defaultdict
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.extras import require
from terrazzo.io.writing.polygons import outlines_of
from terrazzo.regions.components import connected_components
from terrazzo.tiled.labels import BlockLabels


def joined_outlines(blocks: list[BlockLabels], count: int, longest_side: int | None) -> Array:
    """As `outlines_of`. A region in several pieces is their union, which is exact on whole numbers."""
    shapely = require("shapely", "polygons")
    polygons: Array = np.empty(count + 1, object)
    n_pieces = np.bincount(np.concatenate([block.numbers[1:] for block in blocks]), minlength=count + 1)
    pending: dict[int, list[Any]] = defaultdict(list)
    for block in blocks:
        corner = block.window[1].start, block.window[0].start
        labels, regions = connected_components(block())  # pieces of one region may touch
        shapes = outlines_of(labels, len(regions) - 1, longest_side, corner)
        is_whole = n_pieces[regions[1:]] == 1
        polygons[regions[1:][is_whole]] = shapes[is_whole]
        for region, shape in zip(regions[1:][~is_whole].tolist(), shapes[~is_whole], strict=True):
            pending[region].append(shape)
    while pending:
        region, parts = pending.popitem()
        polygons[region] = shapely.union_all(parts)
    return polygons[1:]
