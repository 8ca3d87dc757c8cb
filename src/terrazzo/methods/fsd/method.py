"""Clustering in the feature and spatial domains: Matas and Kittler's Algorithm 2, and when it stops."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from terrazzo.clustering.modes import Valley
from terrazzo.core.arrays import Labels
from terrazzo.core.field import Field
from terrazzo.core.relabelling import relabel
from terrazzo.core.sample import Sample
from terrazzo.methods.ballot import Ballot, Binning, Cluster
from terrazzo.methods.base import Request
from terrazzo.methods.fsd.run import Run
from terrazzo.methods.fsd.state import Rules
from terrazzo.methods.voting import VotingMethod

_LEAST_EVIDENCE, _AMPLE_EVIDENCE = 24, 64  # pixels
_EVIDENCE_SHARE, _SPECK_SHARE = 1 / 150, 1 / 150_000  # of a photo, where more pixels show the same things
# For a photo whose regions will be joined: finer bins, more modes, smaller components, and little growth.
_FINE_BINS, _FINE_VALLEY, _FINE_SHARE, _FINE_REACH = 0.8, Valley(3.0, 0.0), 1 / 3750, 2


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
        if not self.joins_regions(ballot.field):
            return run.classes
        regions, _, classes = run.joined(request.scale)
        return relabel(regions, classes, out=regions)

    def salient_clusters(self, field: Field, request: Request) -> Iterator[Cluster]:
        # These are never joined, so they are those of a partial result.
        return VotingMethod.salient_clusters(replace(self, min_peak=self.min_peak or 1), field, request)

    def joins_regions(self, field: Field) -> bool:
        """Whether the rounds cut finely, for like neighbours to be joined afterwards.

        Not where some pixels are uncertain, as by chromaticity: only large regions give them enough context.
        """
        is_free = self.bin_size is None and not self.is_partial
        return is_free and field.is_view and field.uncertain is None and not field.resolution

    def binning(self, field: Field, sample: Sample, scale: float) -> Binning:
        if not self.joins_regions(field):
            return super().binning(field, sample, scale)
        binning = super().binning(field, sample, _FINE_BINS * scale)._replace(valley=_FINE_VALLEY)
        return binning if self.radius or self.neighbourhood else binning._replace(radius=1.0)

    def rules(self, field: Field, binning: Binning, n_valid: int, scale: float) -> Rules:
        is_fine = self.joins_regions(field)
        evidence = max(_LEAST_EVIDENCE, (_FINE_SHARE if is_fine else _EVIDENCE_SHARE) * n_valid)
        outlined, speck = min(evidence, _AMPLE_EVIDENCE), max(1, _SPECK_SHARE * n_valid)
        sizes = (evidence, max(outlined, speck), speck) if field.is_view else (outlined, outlined, 1)
        rules = Rules(binning.valley, *(max(1, int(size * scale**2)) for size in sizes))
        return rules._replace(reach=_FINE_REACH) if is_fine else rules

    def _start(self, ballot: Ballot, request: Request) -> Run:
        n_valid = int(np.count_nonzero(ballot.field.mask))
        rules = self.rules(ballot.field, ballot.binning, n_valid, request.scale)
        return Run(ballot, rules, self.within, int(self.min_peak or 1))
