"""FSD's settings, and the work before and after its loop."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from terrazzo.clustering.modes import new_search
from terrazzo.core import progress
from terrazzo.core.arrays import Array, Labels
from terrazzo.methods.ballot import Ballot, Cluster
from terrazzo.methods.base import Request
from terrazzo.methods.fsd.growth import drop_crumbs, flood_rest, settle_boundaries
from terrazzo.methods.fsd.projection import Rules
from terrazzo.methods.fsd.rounds import Round, accept_remainder, run_rounds
from terrazzo.methods.fsd.state import SPECK, new_canvas, new_models, new_votes, unpadded
from terrazzo.methods.voting import VotingMethod
from terrazzo.regions.components import connected_components

_WORK_PER_CALL = 2_000_000  # pixels; between calls, progress and Ctrl-C get their turn
_EVIDENCE_SHARE = 1 / 150
_LEAST_EVIDENCE, _AMPLE_EVIDENCE = 24, 64  # pixels
_SPECK_SHARE = 1 / 150_000


@dataclass(frozen=True)
class FSD(VotingMethod):
    """Modes of the feature histogram, tested and grown as connected regions in the image.

    See `VotingMethod` for the settings.
    """

    name = "fsd"
    finest_bins = 0.5  # in finer bins no cluster has solid components, and the result would get coarser

    def clusters(self, ballot: Ballot, request: Request) -> Iterator[Cluster]:
        run = _Run(ballot, request, self)
        while (last := run.advance(0)).root:
            yield from (ballot.cluster(last.root, last.peak, pixels) for pixels in run.accepted(last))

    def label(self, ballot: Ballot, request: Request) -> Labels:
        run = _Run(ballot, request, self)
        watched = self.max_share or self.max_regions
        while (last := run.advance(0 if watched else _WORK_PER_CALL)).root:
            progress.report("clustering", run.share_labelled)
            if run.share_labelled >= (self.max_share or 2):
                break
            if self.max_regions and list(run.accepted(last)) and run.count_regions() >= self.max_regions:
                break
        if not self.is_partial:
            progress.report("settling boundaries")
            run.complete()
        return run.classes


class _Run:
    """One run of Algorithm 2."""

    def __init__(self, ballot: Ballot, request: Request, method: FSD) -> None:
        self.ballot, self.min_peak = ballot, int(method.min_peak or 1)
        self.eligible = ballot.bins_within(method.within)
        self.pixels = int(np.count_nonzero(ballot.field.mask))
        evidence = max(_LEAST_EVIDENCE, _EVIDENCE_SHARE * self.pixels)
        outlined, speck = min(evidence, _AMPLE_EVIDENCE), max(1, _SPECK_SHARE * self.pixels)
        sizes = (evidence, max(outlined, speck), speck) if ballot.field.is_view else (outlined, outlined, 1)
        self.rules = Rules(ballot.binning.valley, *(max(1, int(size * request.scale**2)) for size in sizes))
        self.canvas = new_canvas(ballot.bins, ballot.field.uncertain, self.rules.outlined)
        self.votes = new_votes(ballot.histogram, self.canvas)
        self.models = new_models(ballot.histogram, ballot.binning.grid.turn, ballot.binning.noise)
        self.search = new_search(len(self.votes.counts))

    def advance(self, work: int) -> Round:
        state = (self.canvas, self.votes, self.models, self.search, self.rules)
        return run_rounds(*state, self.eligible, self.min_peak, work)

    def complete(self) -> None:
        """Give a label to every pixel that the rounds left."""
        accept_remainder(self.canvas, self.votes, self.models, self.search, self.rules)
        del self.votes  # with the back-projection, this makes room for the regions
        self.canvas = self.canvas._replace(projected=np.empty(0, np.int32))
        # Specks are too little evidence to claim more, so they sit out the competition.
        specks = np.flatnonzero(self.canvas.kept == SPECK)
        hidden, self.canvas.labels[specks] = self.canvas.labels[specks], -1
        flood_rest(self.canvas, self.models)
        settle_boundaries(self.canvas, self.models)
        self.canvas.labels[specks] = hidden
        padded_shape = [size + 2 for size in self.ballot.bins.shape]
        regions, labels = connected_components(self.canvas.labels.reshape(padded_shape))
        drop_crumbs(self.canvas, self.models, regions.reshape(-1), labels, self.rules.evidence // 2)

    @property
    def classes(self) -> Labels:
        return unpadded(self.canvas.labels, self.ballot.bins.shape)

    @property
    def share_labelled(self) -> float:
        return 1 - int(self.votes.counts.sum()) / len(self.votes.voters)

    def count_regions(self) -> int:
        return len(connected_components(self.classes)[1]) - 1

    def accepted(self, last: Round) -> Iterator[Array]:
        """The pixels that the last round gave to each class, as indices without the border."""
        pixels = np.sort(np.append(self.canvas.projected[: last.projected], self.canvas.spare[: last.added]))
        labels, shape = self.canvas.labels[pixels], self.ballot.bins.shape
        for label in np.unique(labels[labels > 0]):
            places = np.unravel_index(pixels[labels == label], [size + 2 for size in shape])
            yield np.ravel_multi_index([place - 1 for place in places], shape)
