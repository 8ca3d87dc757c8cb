"""Polygons of labels that are kept in blocks."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np

from terrazzo.core import progress
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.extras import require
from terrazzo.core.threads import map_threads
from terrazzo.io.writing.polygons import outlines_of
from terrazzo.regions.components import connected_components
from terrazzo.tiled.labels import BlockLabels
from terrazzo.tiled.runner import Runner
from terrazzo.tiled.spool import Spool

_BATCH_BYTES = 8 << 20  # of encoded outlines


def joined_outlines(
    blocks: list[BlockLabels], runner: Runner, longest_side: int | None, simplify: float
) -> Iterator[Array]:
    """An `Outliner`. The blocks' outlines wait in a temporary file, to come out in the order of regions."""
    spool, traced = Spool(), []
    for owners, sizes, encoded in runner.map("outlining", partial(_traced, longest_side, simplify), blocks):
        traced.append((owners, spool.append(encoded) + np.cumsum(sizes) - sizes, sizes))
    regions, starts, lengths = map(np.concatenate, zip(*traced, strict=True))
    order = np.argsort(regions, kind="stable")
    regions, starts, lengths = regions[order], starts[order], lengths[order]
    # A batch ends with the last part of a region.
    ends = regions[np.flatnonzero(np.diff(np.cumsum(lengths) // _BATCH_BYTES))]
    stops = np.union1d(np.searchsorted(regions, ends, side="right"), len(regions))
    for first, stop in itertools.pairwise([0, *stops.tolist()]):
        progress.report("writing polygons", first / max(len(regions), 1))
        parts = list(map(spool.read, starts[first:stop].tolist(), lengths[first:stop].tolist()))
        yield _united(regions[first:stop], np.array(parts, object))


def _traced(longest_side: int | None, simplify: float, block: BlockLabels) -> tuple[Labels, Array, bytes]:
    """The region and the length of each outline, and all of them as WKB.

    Simplifying keeps a block's rim, so the parts of a region still fit together.
    """
    labels, regions = connected_components(block())  # pieces of one region may touch
    corner = block.window[1].start, block.window[0].start
    shapes = outlines_of(labels, len(regions) - 1, longest_side, simplify, corner)
    encoded = require("shapely", "polygons").to_wkb(shapes)
    return regions[1:], np.fromiter(map(len, encoded), np.int64), b"".join(encoded)


def _united(regions: Labels, encoded: Array) -> Array:
    """One polygon for each region. Parts meet along whole numbers, so their union is exact."""
    shapely = require("shapely", "polygons")
    parts = shapely.from_wkb(encoded)
    _, firsts, counts = np.unique(regions, return_index=True, return_counts=True)
    polygons: Array = parts[firsts]
    split = np.flatnonzero(counts > 1)
    polygons[split] = map_threads(shapely.union_all, [parts[firsts[i] :][: counts[i]] for i in split])
    return polygons
