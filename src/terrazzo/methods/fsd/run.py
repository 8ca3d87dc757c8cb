"""One run of Algorithm 2 over an image that is held whole."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from terrazzo.clustering.modes import new_search
from terrazzo.core import progress
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import step
from terrazzo.methods.ballot import Ballot
from terrazzo.methods.fsd.competition import compete
from terrazzo.methods.fsd.joining import join_alike
from terrazzo.methods.fsd.remainder import accept_remainder
from terrazzo.methods.fsd.rounds import Round, run_rounds
from terrazzo.methods.fsd.state import Canvas, Rules, new_canvas, new_models, new_votes, unpadded
from terrazzo.regions.components import connected_components, find_root, join

_WORK_PER_CALL = 2_000_000  # pixels; between calls, progress and Ctrl-C get their turn
_NOTHING = np.empty(0, np.int32)  # stands for an array that has served, to free its memory


class Run:
    """Modes are taken from `within` a part of feature space, down to a height of `min_peak`."""

    def __init__(self, ballot: Ballot, rules: Rules, within: Any = None, min_peak: int = 1) -> None:
        self.ballot, self.shape, self.rules = ballot, ballot.bins.shape, rules
        self._limits = ballot.bins_within(within), min_peak
        self.canvas = new_canvas(ballot, rules)
        self.votes = new_votes(ballot.histogram, self.canvas)
        self.models = new_models(ballot.histogram.coordinates, ballot.binning, len(self.votes.voters) // 64)
        self._search = new_search(len(self.votes.counts))
        self._forest: Array | None = None
        self._n_regions = 0

    def rounds(self, one_by_one: bool = False) -> Iterator[Round]:
        """Steps 2 to 6, with a pause after each round, or else after many."""
        state = (self.canvas, self.votes, self.models, self._search, self.rules, *self._limits)
        while (last := Round(*run_rounds(*state, 0 if one_by_one else _WORK_PER_CALL))).root:
            if not one_by_one:
                progress.report("clustering", self.share_labelled)
            yield last

    def complete(self) -> None:
        """Give a label to every pixel that the rounds left."""
        progress.report("settling boundaries")
        accept_remainder(self.canvas, self.votes, self.models, self._search, self.rules)
        del self.votes  # to make room for the regions
        compete(self.canvas, self.models, self.shape, self.rules.evidence // 2, self.rules.waves)
        self.canvas = self.canvas._replace(spare=_NOTHING)

    def joined(self, scale: float) -> tuple[Labels, Labels, Labels]:
        """The regions, the class of each, and its class once like neighbours are joined.

        They take the place of `classes`.
        """
        regions, classes = connected_components(self.classes)
        self.canvas = self.canvas._replace(labels=_NOTHING)
        field, _, histogram, _ = self.ballot
        return regions, classes, join_alike(field, histogram, self.bins, regions, classes, scale)

    @property
    def bins(self) -> Labels:
        return unpadded(self.canvas.bins, self.shape)

    @property
    def classes(self) -> Labels:
        return unpadded(self.canvas.labels, self.shape)

    @property
    def share_labelled(self) -> float:
        return 1 - int(self.votes.counts.sum()) / len(self.votes.voters)

    def count_regions(self, last: Round) -> int:
        """The regions so far. It must be asked after every round, as it looks only at what that added."""
        if self._forest is None:
            self._forest = np.zeros(len(self.canvas.labels), np.int32)
        self._n_regions += _regions_gained(self.canvas, self._forest, self._taken(last))
        return self._n_regions

    def accepted(self, last: Round) -> Iterator[Array]:
        """The pixels that the last round gave to each class, as indices without the border."""
        pixels = self._taken(last)
        pixels = pixels[np.argsort(self.canvas.labels[pixels], kind="stable")]
        places = np.unravel_index(pixels, [size + 2 for size in self.shape])
        indices = np.ravel_multi_index([place - 1 for place in places], self.shape)
        if len(pixels):
            yield from np.split(indices, np.flatnonzero(np.diff(self.canvas.labels[pixels])) + 1)

    def _taken(self, last: Round) -> Array:
        pixels = np.append(self.canvas.projected[: last.projected], self.canvas.spare[: last.added])
        return np.unique(pixels[self.canvas.labels[pixels] > 0])


@step
def _regions_gained(canvas: Canvas, forest: Array, pixels: Array) -> int:
    """Add newly labelled pixels to a union-find forest of the regions, in which 0 is not yet a member."""
    gained = len(pixels)
    for pixel in pixels:
        forest[pixel] = pixel
        for face in canvas.faces:
            other = pixel + face
            if forest[other] and canvas.labels[other] == canvas.labels[pixel]:
                gained -= find_root(forest, other) != find_root(forest, pixel)
                join(forest, other, pixel)
    return gained
