"""Clustering in the feature and spatial domains: Matas and Kittler's Algorithm 2, and when it stops."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Labels
from terrazzo.methods.ballot import Ballot, Cluster
from terrazzo.methods.base import Request
from terrazzo.methods.fsd.run import Run, rules_for
from terrazzo.methods.voting import VotingMethod


@dataclass(frozen=True)
class FSD(VotingMethod):
    """Modes of the feature histogram, tested and grown as connected regions in the image.

    See `VotingMethod` for the settings.
    """

    name = "fsd"
    finest_bins = 0.5  # in finer bins no cluster has solid components, and the result would get coarser

    def clusters(self, ballot: Ballot, request: Request) -> Iterator[Cluster]:
        run = self._start(ballot, request)
        for last in run.rounds(one_by_one=True):
            yield from (ballot.cluster(last.root, last.peak, pixels) for pixels in run.accepted(last))

    def label(self, ballot: Ballot, request: Request) -> Labels:
        run = self._start(ballot, request)
        for last in run.rounds(one_by_one=bool(self.max_share or self.max_regions)):
            if self.max_share and run.share_labelled >= self.max_share:
                break
            if self.max_regions and run.count_regions(last) >= self.max_regions:
                break
        if not self.is_partial:
            run.complete()
        return run.classes

    def _start(self, ballot: Ballot, request: Request) -> Run:
        n_valid = int(np.count_nonzero(ballot.field.mask))
        rules = rules_for(ballot.binning, n_valid, ballot.field.is_view, request.scale)
        return Run(ballot, rules, self.within, int(self.min_peak or 1))
