"""The very samples that the whole image would give, drawn block by block."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.sample import FEW_DIFFERENT, RUN, Sample, pixels_and_runs, sample_ranks
from terrazzo.io.reading.raster import Window
from terrazzo.tiled.grid import blocks_of, padded, shape_of, within
from terrazzo.tiled.inputs.source import Source
from terrazzo.tiled.runner import Runner

View = Callable[[Window], tuple[Array, Mask]]  # a window's values, channels last, and its valid pixels
Condition = Callable[[Array], Mask]  # of such values


class Drawn(NamedTuple):
    sample: Sample
    places: Array  # flat, in the whole raster


class _Order(NamedTuple):
    """The pixels wanted of a block: in each of `rows`, the eligible one with that rank."""

    block: Window
    rows: Array
    ranks: Array


@dataclass(eq=False)
class Survey:
    """Draws samples of the valid pixels of a view, or of those that also meet a condition.

    Where a pixel of some rank lies depends on `counts`, the eligible pixels in each row of each column of
    blocks. The first pass supposes that all are eligible and counts as it goes, so it is often the only one.
    """

    source: Source
    runner: Runner
    seed: int
    view: View
    condition: Condition | None = None
    counts: Array | None = None

    def pixels(self, size: int) -> Drawn | None:
        """At most `size` pixels in scan order, or None if none is eligible."""
        blocks = blocks_of(self.source.shape)
        widths = [shape_of(block)[1] for block in blocks if block[0].start == 0]
        supposed = np.tile(widths, (self.source.shape[0], 1)) if self.counts is None else self.counts
        if not supposed.any():
            return None
        stops = np.cumsum(supposed)
        ranks = sample_ranks(int(stops[-1]), size, self.seed)
        cells = np.searchsorted(stops, ranks, side="right")
        ranks, (rows, across) = ranks - (stops - supposed.ravel())[cells], np.divmod(cells, len(widths))
        orders = []
        for index, block in enumerate(blocks):
            own = (across == index % len(widths)) & (rows >= block[0].start) & (rows < block[0].stop)
            if own.any() or self.counts is None:
                orders.append(_Order(block, rows[own], ranks[own]))
        gather = partial(_gather, self.source, self.view, self.condition)
        found = list(self.runner.map("sampling", gather, orders))
        if self.counts is None:
            columns = [[counts for counts, _ in found[first :: len(widths)]] for first in range(len(widths))]
            self.counts = np.column_stack([np.concatenate(column) for column in columns])
            if not np.array_equal(self.counts, supposed):
                return self.pixels(size)
        parts = (part for _, block_parts in found for part in block_parts)
        places, pixels, runs, is_whole = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(places)
        return Drawn(Sample(pixels[order], runs[order[is_whole[order]]]), places[order])

    def sample(self, size: int) -> Drawn | None:
        """As `draw_sample`: where all pixels drawn are equal, a few that differ follow."""
        drawn = self.pixels(size)
        if drawn is None or not drawn.sample.is_constant:
            return drawn
        usual = drawn.sample.pixels[0]
        rare = replace(self, condition=lambda cube: (cube != usual).any(axis=-1), counts=None)
        if (others := rare.pixels(FEW_DIFFERENT)) is None:
            return drawn
        return Drawn(Sample.joined([drawn.sample, others.sample]), np.append(drawn.places, others.places))


def _gather(
    source: Source, view: View, condition: Condition | None, order: _Order
) -> tuple[Array, list[tuple[Array, ...]]]:
    """The eligible pixels in each row of a block, and the places, pixels and runs that were ordered."""
    counts = []
    parts: list[tuple[Array, ...]] = []
    margins = (RUN * (source.shape[1] < RUN), RUN)  # runs lie along rows, unless those are too short
    for strip in source.strips(order.block):
        window = padded(strip, margins, source.shape)
        cube, mask = view(window)
        core = within(strip, window)
        eligible = (mask & condition(cube) if condition else mask)[core]
        is_full = eligible.all()
        counts.append(np.full(len(eligible), eligible.shape[1]) if is_full else eligible.sum(axis=1))
        here = (order.rows >= strip[0].start) & (order.rows < strip[0].stop)
        rows, columns = order.rows[here] - strip[0].start, order.ranks[here]
        if not is_full:
            exists = columns < counts[-1][rows]
            ranks = (np.cumsum(counts[-1]) - counts[-1])[rows] + columns
            rows, columns = np.divmod(np.flatnonzero(eligible)[ranks[exists]], eligible.shape[1])
        local = (rows + core[0].start) * mask.shape[1] + columns + core[1].start
        places = (rows + strip[0].start) * source.shape[1] + columns + strip[1].start
        parts.append((places, *pixels_and_runs(cube, mask, local)))
    return np.concatenate(counts), parts
