"""FSD of a raster too large to hold, first level: the algorithm itself, on one pixel of every few.

Picking pixels, unlike averaging them, keeps each region's distribution. So whatever is large is decided
here, once and with no regard to blocks, and `window` decides only what is small enough to be seen whole.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.field import Field
from terrazzo.methods.ballot import Ballot, Binning
from terrazzo.methods.fsd.run import Run, rules_for
from terrazzo.methods.fsd.state import SPECK, Rules, unpadded
from terrazzo.methods.fsd.tallies import Tallies
from terrazzo.regions.components import connected_components

if TYPE_CHECKING:
    from scipy.spatial import KDTree

_FINER = 0.62  # of the scale: the overview tests components of 24 pixels, the fewest that are evidence
_LEAST_WIDEST, _WIDEST_STRIDES = 40, 8  # a window tests what the overview shows too small
_REACH = 4  # pixels; enough for the tails of a distribution, and for what lies between picked pixels


class Guide(NamedTuple):
    """What every window is told."""

    binning: Binning
    rules: Rules
    stride: int
    shapes: Array  # of the overview's classes, as in `Models`
    volumes: Array
    bins: "KDTree"  # of the coordinates of the bins that the overview projected
    # A row for each of those bins, and a last one for all others. Both end at the first 0.
    rounds: Array  # that projected it, numbered without gaps; the other bins have a last round of their own
    holders: Array  # the classes whose components had votes in it

    @property
    def known(self) -> int:
        """Labels up to this are the overview's classes."""
        return len(self.shapes) - 1

    @property
    def shared(self) -> int:
        """Labels up to this mean the same in every window: the classes, then the specks of each round."""
        return self.known + int(self.rounds[-1, 0])

    @property
    def halo(self) -> int:
        return self.rules.widest + 2 * self.rules.reach


class Overview(NamedTuple):
    guide: Guide
    classes: Labels
    seeds: Labels  # the classes, without the specks that the windows will find for themselves
    is_grown: Mask  # where the rounds gave the class, and not the work after them
    tallies: Tallies


def survey(field: Field, stride: int, binning: Binning, n_valid: int, scale: float) -> Overview:
    """Segment a field that shows one pixel of every `stride` x `stride`, of `n_valid` in the raster."""
    ballot = Ballot.cast(field, binning)
    own_scale = scale if field.is_view else max(scale / stride, _FINER * min(scale, 1))
    run = Run(ballot, rules_for(binning, int(np.count_nonzero(field.mask)), field.is_view, own_scale))
    for _ in run.rounds():
        pass
    widest = max(_LEAST_WIDEST, _WIDEST_STRIDES * stride)
    rules = rules_for(binning, n_valid, field.is_view, scale)._replace(reach=_REACH, widest=widest)
    is_grown, made_in_rounds, history = run.classes > 0, run.models.made[0], run.votes.history
    run.complete()
    seeds = classes = np.ascontiguousarray(run.classes)
    if not field.is_view:
        specks = connected_components(unpadded(run.canvas.kept, run.shape) == SPECK)[0]
        is_small = np.bincount(specks[specks > 0], minlength=1) < widest // stride
        seeds = np.where((specks > 0) & is_small[specks], np.int32(0), classes)
    is_grown &= (seeds > 0) & (seeds <= made_in_rounds)
    tallies = Tallies.of(classes, unpadded(run.canvas.bins, run.shape), ballot.histogram)
    return Overview(_guide(run, history, binning, rules, stride), classes, seeds, is_grown, tallies)


def _guide(run: Run, history: Array, binning: Binning, rules: Rules, stride: int) -> Guide:
    from scipy.spatial import KDTree

    models, projected, stamps = run.models, history[:, 0] > 0, np.unique(history)
    rounds, holders = (
        np.pad(rows[projected], ((0, 1), (0, 0)))
        for rows in (np.searchsorted(stamps, history), models.owners)
    )
    rounds[-1, 0] = len(stamps)
    shapes, volumes = (column[: models.made[0] + 1].copy() for column in (models.shapes, models.volumes))
    return Guide(
        binning, rules, stride, shapes, volumes, KDTree(models.coordinates[projected]), rounds, holders
    )
