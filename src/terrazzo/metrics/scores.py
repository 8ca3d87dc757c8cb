"""The scores as users call them.

Each takes a result's labels and one true labelling of the same shape, or a list of them. Only pixels
where `mask` is True, and where the truth is not the label `ignore`, are scored. Otherwise 0 is a label
like any other, except in Hoover's counts.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean

from numpy.typing import ArrayLike

from terrazzo.core.errors import InputError
from terrazzo.metrics.boundaries import BoundaryCounts, count_boundaries
from terrazzo.metrics.comparison import Truths, comparisons
from terrazzo.metrics.hoover import HooverCounts, count_regions
from terrazzo.metrics.matching import matched_share
from terrazzo.metrics.overlap import Overlap

_AVERAGED: dict[str, Callable[[Overlap], float]] = {
    "covering": Overlap.covering,
    "pri": Overlap.rand_index,
    "vi": Overlap.variation_of_information,
    "matched_accuracy": matched_share,
    "ari": Overlap.adjusted_rand_index,
    "nmi": Overlap.normalised_mutual_information,
}


@dataclass(frozen=True)
class Scores:
    """Every score of one image, or of a data set."""

    covering: float
    pri: float
    vi: float
    matched_accuracy: float
    ari: float
    nmi: float
    boundaries: BoundaryCounts
    hoover: HooverCounts
    n_truths: int

    def as_dict(self) -> dict[str, float]:
        """The scores as one flat row."""
        return {
            **{name: getattr(self, name) for name in _AVERAGED},
            "boundary_precision": self.boundaries.precision,
            "boundary_recall": self.boundaries.recall,
            "boundary_f": self.boundaries.f_score,
            **self.hoover._asdict(),
            "n_truths": self.n_truths,
        }


def evaluate(
    result: ArrayLike,
    truths: Truths,
    *,
    mask: ArrayLike | None = None,
    ignore: int | None = None,
    boundary_tolerance: float | None = None,
    region_tolerance: float = 0.8,
) -> Scores:
    """Every score of one image: shares are averaged over the truths, and counts are summed."""
    pairs = comparisons(result, truths, mask, ignore)
    overlaps = [Overlap.of(pair) for pair in pairs]
    return Scores(
        hoover=_total_counts(count_regions(overlap, region_tolerance) for overlap in overlaps),
        boundaries=count_boundaries(pairs, boundary_tolerance),
        n_truths=len(pairs),
        **{name: fmean(map(score, overlaps)) for name, score in _AVERAGED.items()},
    )


def summarise(images: Iterable[Scores]) -> Scores:
    """The scores of a data set: means over its images, and sums of counts.

    Covering is weighted by each image's number of truths, as in the Berkeley benchmark.
    """
    rows = list(images)
    if not rows:
        raise InputError("there are no scores to summarise; evaluate at least one image")
    weights = [row.n_truths for row in rows]
    means = {
        name: fmean([getattr(row, name) for row in rows], weights if name == "covering" else None)
        for name in _AVERAGED
    }
    return Scores(
        boundaries=BoundaryCounts(*map(sum, zip(*(row.boundaries for row in rows), strict=True))),
        hoover=_total_counts(row.hoover for row in rows),
        n_truths=sum(weights),
        **means,
    )


def covering(
    result: ArrayLike, truths: Truths, *, mask: ArrayLike | None = None, ignore: int | None = None
) -> float:
    """Each true region's best Jaccard index with a found one, weighted by its size; 1 is best."""
    return _mean("covering", result, truths, mask, ignore)


def weighted_jaccard(
    result: ArrayLike, truths: Truths, *, mask: ArrayLike | None = None, ignore: int | None = None
) -> float:
    """SIM: each found label's Jaccard index with the true one it overlaps most, weighted by its size."""
    return fmean(Overlap.of(pair).weighted_jaccard() for pair in comparisons(result, truths, mask, ignore))


def rand_index(
    result: ArrayLike, truths: Truths, *, mask: ArrayLike | None = None, ignore: int | None = None
) -> float:
    """The share of pixel pairs that both keep together or both keep apart; with several truths, the PRI."""
    return _mean("pri", result, truths, mask, ignore)


def variation_of_information(
    result: ArrayLike, truths: Truths, *, mask: ArrayLike | None = None, ignore: int | None = None
) -> float:
    """The bits per pixel that each labelling holds and the other lacks; 0 is best."""
    return _mean("vi", result, truths, mask, ignore)


def matched_accuracy(
    result: ArrayLike, truths: Truths, *, mask: ArrayLike | None = None, ignore: int | None = None
) -> float:
    """The share of pixels that are right under the best one-to-one matching of labels."""
    return _mean("matched_accuracy", result, truths, mask, ignore)


def adjusted_rand_index(
    result: ArrayLike, truths: Truths, *, mask: ArrayLike | None = None, ignore: int | None = None
) -> float:
    """The Rand index rescaled so that chance is 0 and agreement is 1."""
    return _mean("ari", result, truths, mask, ignore)


def normalised_mutual_information(
    result: ArrayLike, truths: Truths, *, mask: ArrayLike | None = None, ignore: int | None = None
) -> float:
    """Mutual information over the arithmetic mean of the two entropies; 1 is best."""
    return _mean("nmi", result, truths, mask, ignore)


def boundary_counts(
    result: ArrayLike,
    truths: Truths,
    *,
    mask: ArrayLike | None = None,
    ignore: int | None = None,
    tolerance: float | None = None,
) -> BoundaryCounts:
    """Boundary `.precision`, `.recall` and `.f_score`.

    Boundary pixels match one to one within `tolerance` pixels; by default, 0.0075 of the diagonal.
    """
    return count_boundaries(comparisons(result, truths, mask, ignore), tolerance)


def hoover_counts(
    result: ArrayLike,
    truths: Truths,
    *,
    mask: ArrayLike | None = None,
    ignore: int | None = None,
    tolerance: float = 0.8,
) -> HooverCounts:
    """Regions that are correct, split, joined, missed or noise, where a match shares `tolerance` of both."""
    overlaps = map(Overlap.of, comparisons(result, truths, mask, ignore))
    return _total_counts(count_regions(overlap, tolerance) for overlap in overlaps)


def _mean(name: str, result: ArrayLike, truths: Truths, mask: ArrayLike | None, ignore: int | None) -> float:
    return fmean(_AVERAGED[name](Overlap.of(pair)) for pair in comparisons(result, truths, mask, ignore))


def _total_counts(counts: Iterable[HooverCounts]) -> HooverCounts:
    return HooverCounts(*map(sum, zip(*counts, strict=True)))
