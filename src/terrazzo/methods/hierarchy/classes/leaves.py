"""Letting single leaves change class, such as a clearing that the cut had left inside a wood."""

import numpy as np

from terrazzo.clustering.groups import group_means
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import step
from terrazzo.methods.hierarchy.classes.areas import Areas
from terrazzo.methods.hierarchy.classes.gaussians import covariances_of, leading_axes, padded
from terrazzo.regions.adjacency import Edges

_TURNS = 6
_FITS = 2


def reconsider_leaves(
    leaves: Areas, classes: Labels, borders: Edges, pixels: Array, owners: Labels
) -> Labels:
    """Each leaf's class, from 0, by the classes' Gaussians and its borders' cost. No class is emptied."""
    axes, count = leading_axes(pixels), int(classes.max()) + 1
    pixels, means = pixels @ axes, leaves.means @ axes
    within = covariances_of(pixels - means[owners], np.zeros_like(owners), 1)[0]
    within /= np.trace(within) + 1e-9
    # Neighbours that changed at once could swap for ever, so a scattered half may move in each turn.
    lots = (np.arange(len(classes)) * 0x9E3779B1 >> 12).astype(np.uint8)
    for _ in range(_FITS):
        centres = group_means(means, classes, leaves.sizes)
        covariances = covariances_of(pixels - centres[classes[owners]], classes[owners], count)
        costs = _costs(
            leaves, means, within, centres, padded(covariances, np.bincount(classes, leaves.sizes))
        )
        for turn in range(_TURNS):
            totals = costs.copy()
            _reward_agreement(classes, *borders, totals)
            moved = np.where(lots >> (turn // 2) & 1 == turn % 2, totals.argmin(axis=1), classes)
            if np.bincount(moved, minlength=count).min() == 0:
                return classes
            classes = moved.astype(np.int32)
    return classes


def _costs(leaves: Areas, means: Array, within: Array, centres: Array, covariances: Array) -> Array:
    """(leaves, classes) nats. A leaf's pixels are taken to scatter in the shape of `within`."""
    costs = np.empty((len(means), len(centres)), np.float32)
    for index, (centre, covariance) in enumerate(zip(centres, covariances, strict=True)):
        precision, apart = np.linalg.inv(covariance), means - centre
        scatter = leaves.variances * np.vdot(precision, within)
        misfit = np.einsum("ij,ij->i", apart @ precision, apart) + scatter
        costs[:, index] = leaves.sizes * (misfit + np.linalg.slogdet(covariance)[1]) / 2
    return costs


@step
def _reward_agreement(classes: Labels, ends: Array, sums: Array, totals: Array) -> None:
    for edge in range(len(ends)):
        for side in range(2):
            totals[ends[edge, side], classes[ends[edge, 1 - side]]] -= sums[edge, 0]
