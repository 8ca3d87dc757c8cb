"""FSD of a raster too large to hold, first level: the algorithm itself, on one pixel of every few.

Picking pixels, unlike averaging them, keeps each region's distribution. So whatever is large is decided
here, once and with no regard to blocks, and `window` decides only what is small enough to be seen whole.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.field import Field
from terrazzo.core.relabelling import relabel
from terrazzo.methods.ballot import Ballot, Binning
from terrazzo.methods.fsd.method import FSD
from terrazzo.methods.fsd.run import Run
from terrazzo.methods.fsd.state import SPECK, Rules, unpadded
from terrazzo.methods.fsd.tallies import Tallies
from terrazzo.regions.coherence import is_unstructured
from terrazzo.regions.components import connected_components, in_scan_order

if TYPE_CHECKING:
    from scipy.spatial import KDTree

_FINER = 0.62  # of the scale: the overview tests components of 24 pixels, the fewest that are evidence
_LEAST_WIDEST, _WIDEST_STRIDES = 40, 8  # a window tests what the overview shows too small
_REACH, _WAVES = 4, 12  # pixels; enough for the tails of a distribution, and to mend a ragged boundary


class Guide(NamedTuple):
    """What every window is told."""

    binning: Binning
    rules: Rules
    stride: int
    shapes: Array  # of the overview's labels, as in `Models`
    volumes: Array
    bins: "KDTree"  # of the coordinates of the bins that the overview projected
    # A row for each of those bins, and a last one for all others. Both end at the first 0.
    rounds: Array  # that projected it, numbered without gaps; the other bins have a last round of their own
    holders: Array  # the classes whose components had votes in it

    @property
    def known(self) -> int:
        """Labels up to this are the overview's."""
        return len(self.shapes) - 1

    @property
    def shared(self) -> int:
        """Labels up to this mean the same in every window: the overview's, then the specks of each round."""
        return self.known + int(self.rounds[-1, 0])

    @property
    def halo(self) -> int:
        return self.rules.widest + 2 * self.rules.reach


class Overview(NamedTuple):
    guide: Guide
    seeds: Labels  # without the specks that the windows will find for themselves
    is_grown: Mask  # where the rounds gave the label, and not the work after them
    classes: Labels  # of each label
    tallies: Tallies  # of the classes
    is_unstructured: bool


def survey(method: FSD, field: Field, stride: int, binning: Binning, n_valid: int, scale: float) -> Overview:
    """Segment a field that shows one pixel of every `stride` x `stride`, of `n_valid` in the raster."""
    own_scale = scale if field.is_view else max(scale / stride, _FINER * min(scale, 1))
    own_rules = method.rules(field, binning, int(np.count_nonzero(field.mask)), own_scale)
    run = Run(Ballot.cast(field, binning), own_rules)
    for _ in run.rounds():
        pass
    is_grown, made_in_rounds, history = run.classes > 0, run.models.made[0], run.votes.history
    run.complete()
    if method.joins_regions(field):  # the parts keep their own distributions, which place boundaries better
        seeds, models, classes = run.joined(scale)
        classes = in_scan_order(classes)
    else:
        seeds, models = np.ascontiguousarray(run.classes), np.arange(run.models.made[0] + 1, dtype=np.int32)
        classes = models
    whole, widest = relabel(seeds, classes), max(_LEAST_WIDEST, _WIDEST_STRIDES * stride)
    if not field.is_view:
        specks = connected_components(unpadded(run.canvas.kept, run.shape) == SPECK)[0]
        seeds[specks > 0] *= np.bincount(specks[specks > 0])[specks[specks > 0]] >= widest // stride
    rules = method.rules(field, binning, n_valid, scale)._replace(reach=_REACH, waves=_WAVES, widest=widest)
    return Overview(
        Guide(
            binning,
            rules,
            stride,
            run.models.shapes[models],
            run.models.volumes[models],
            *_replay(run, history),
        ),
        seeds,
        is_grown & (seeds > 0) & (seeds <= made_in_rounds),
        classes,
        Tallies.of(whole, run.bins, run.ballot.histogram),
        is_unstructured(whole, len(classes)),
    )


def _replay(run: Run, history: Array) -> tuple["KDTree", Array, Array]:
    """The guide's `bins`, `rounds` and `holders`."""
    from scipy.spatial import KDTree

    projected, stamps = history[:, 0] > 0, np.unique(history)
    rounds, holders = (
        np.pad(rows[projected], ((0, 1), (0, 0)))
        for rows in (np.searchsorted(stamps, history), run.models.owners)
    )
    rounds[-1, 0] = len(stamps)
    return KDTree(run.models.coordinates[projected]), rounds, holders
