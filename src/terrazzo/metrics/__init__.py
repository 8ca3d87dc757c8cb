"""Scores of a segmentation against one or more true ones."""

from terrazzo.metrics.boundaries import BoundaryCounts
from terrazzo.metrics.hoover import HooverCounts
from terrazzo.metrics.scores import (
    Scores,
    adjusted_rand_index,
    boundary_counts,
    covering,
    evaluate,
    hoover_counts,
    matched_accuracy,
    normalised_mutual_information,
    rand_index,
    summarise,
    variation_of_information,
    weighted_jaccard,
)

__all__ = [
    "BoundaryCounts",
    "HooverCounts",
    "Scores",
    "adjusted_rand_index",
    "boundary_counts",
    "covering",
    "evaluate",
    "hoover_counts",
    "matched_accuracy",
    "normalised_mutual_information",
    "rand_index",
    "summarise",
    "variation_of_information",
    "weighted_jaccard",
]
