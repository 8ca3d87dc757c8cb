"""The affine motion of each class, as columns of a table."""

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.features.base import Columns
from terrazzo.features.motion.models import AFFINE, Vectors, fitted, terms_at, tukey

_MOST_VECTORS = 20_000
_NAMES = ("u", "v", "du_dx", "dv_dx", "du_dy", "dv_dy", "residual")


def describe_motions(flow: Array, classes: Labels) -> Columns:
    """For each class that occurs: the flow at its centroid, the flow's derivatives, and the median error."""
    pixels = np.argsort(classes, axis=None, kind="stable")
    groups = np.split(pixels, np.cumsum(np.bincount(classes.ravel()))[:-1])[1:]
    rows = [_motion(flow, *np.unravel_index(group, classes.shape)) for group in groups if len(group)]
    return dict(zip(_NAMES, np.reshape(rows, (-1, len(_NAMES))).T, strict=True))


def _motion(flow: Array, rows: Array, columns: Array) -> list[float]:
    shape, some = flow.shape[:2], np.s_[:: len(rows) // _MOST_VECTORS + 1]
    terms = terms_at(rows[some], columns[some], shape) - terms_at(rows.mean(), columns.mean(), shape)
    terms[:, 0] = 1
    vectors = Vectors(terms, flow[rows[some], columns[some]].astype(np.float64))
    errors = np.hypot(*(vectors.flow - np.median(vectors.flow, axis=0)).T)
    for _ in range(6):  # the outliers that a class absorbed must not pull its motion
        motion = fitted(vectors, tukey(errors, 4 * float(np.median(errors)) + 1e-9), AFFINE)
        errors = vectors.errors(motion)
    return [*motion[0], *(motion[1:AFFINE] * 2 / max(shape)).ravel(), float(np.median(errors))]
