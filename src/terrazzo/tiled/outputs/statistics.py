"""The measurements of labels, gathered block by block."""

from functools import partial

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.regions.statistics import Statistics, measure
from terrazzo.tiled.grid import OpenSeams, within
from terrazzo.tiled.inputs.source import Source
from terrazzo.tiled.labels import BlockLabels
from terrazzo.tiled.runner import Runner


class _Totals:
    """Statistics that parts are added to. Deviations are pooled as by Chan, Golub and LeVeque."""

    def __init__(self, count: int, n_bands: int) -> None:
        self.size = np.zeros(count, np.int64)
        self.twice_sum, self.high, self.faces = np.zeros((3, count, 2), np.int64)
        self.low = np.full((count, 2), np.iinfo(np.int64).max)
        self.mean, self.squares = np.zeros((2, count, n_bands))

    def add(self, part: Statistics, corner: tuple[int, int]) -> None:
        rows, size = part.label, part.size[:, None]
        before = self.size[rows, None]
        step, share = part.mean - self.mean[rows], size / (before + size)
        self.mean[rows] += step * share
        self.squares[rows] += size * part.deviation**2 + before * share * step**2
        self.size[rows] += part.size
        self.twice_sum[rows] += np.rint(2 * size * part.centroid).astype(np.int64) + 2 * size * corner
        self.low[rows] = np.minimum(self.low[rows], part.low + corner)
        self.high[rows] = np.maximum(self.high[rows], part.high + corner)
        self.faces[rows] += part.faces

    def close_seam(self, axis: int, before: Labels, after: Labels) -> None:
        """Where a label runs on from one part into the next, neither has an outline."""
        np.subtract.at(self.faces[:, axis], before[before == after], 2)

    def statistics(self) -> Statistics:
        rows = np.flatnonzero(self.size)
        size = self.size[rows]
        centroid, deviation = (
            self.twice_sum[rows] / (2 * size[:, None]),
            np.sqrt(self.squares[rows] / size[:, None]),
        )
        return Statistics(
            rows,
            size,
            centroid,
            self.low[rows],
            self.high[rows],
            self.faces[rows],
            self.mean[rows],
            deviation,
        )


def measure_blocks(source: Source, blocks: list[BlockLabels], count: int, runner: Runner) -> Statistics:
    """As `measure`, of labels 1 to `count`."""
    totals = _Totals(count + 1, source.first.n_channels)
    seams: OpenSeams[Labels] = OpenSeams(source.shape)
    results = runner.map("measuring", partial(_measure_block, source), blocks)
    for block, (part, sides) in zip(blocks, results, strict=True):
        totals.add(part, (block.window[0].start, block.window[1].start))
        for axis, before in seams.advance(block.window, [last for _, last in sides]):
            totals.close_seam(axis, before, sides[axis][0])
    return totals.statistics()


def _measure_block(source: Source, block: BlockLabels) -> tuple[Statistics, list[Array]]:
    present, labels = block.compact()
    totals = _Totals(len(present), source.first.n_channels)
    for strip in source.strips(block.window):
        rows = within(strip, block.window)[0]
        totals.add(measure(labels[rows], len(present) - 1, source.read(strip).cube), (rows.start, 0))
        if rows.start:
            totals.close_seam(0, labels[rows.start - 1], labels[rows.start])
    part = totals.statistics()
    return part._replace(label=present[part.label]), [present[labels[[0, -1]]], present[labels.T[[0, -1]]]]
