"""A result beside its truths, checked, with the pixels that count."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.errors import InputError

Truths = ArrayLike | Sequence[ArrayLike]


class Comparison(NamedTuple):
    result: Array
    truth: Array
    scored: Mask | None  # None is every pixel


def comparisons(
    result: ArrayLike, truths: Truths, mask: ArrayLike | None, ignore: int | None
) -> list[Comparison]:
    """One comparison for each truth. Masked entries and NaN, on either side, are not scored."""
    labels, unknown = _labels(result, "the result")
    if mask is not None:
        if np.shape(mask) != labels.shape:
            raise InputError(f"the mask has shape {np.shape(mask)}; give one of the result's, {labels.shape}")
        unknown = unknown | (np.asarray(mask) == 0)
    found = []
    for truth in _each(truths, labels.ndim):
        true_labels, left_out = _labels(truth, "the truth")
        if true_labels.shape != labels.shape:
            raise InputError(
                f"the result has shape {labels.shape} and the truth {true_labels.shape}; "
                "give labels of the same image"
            )
        left_out = left_out | unknown | (ignore is not None and true_labels == ignore)
        if left_out.all():
            raise InputError("no pixel is left to score; check the mask and the ignored label")
        found.append(Comparison(labels, true_labels, ~left_out if left_out.any() else None))
    return found


def _each(truths: Truths, ndim: int) -> list[ArrayLike]:
    if isinstance(truths, list | tuple):
        if not truths:
            raise InputError("the list of truths is empty; give at least one")
        return list(truths) if np.ndim(truths[0]) >= ndim else [truths]
    array = np.asanyarray(truths)
    return list(array) if array.ndim == ndim + 1 and len(array) else [array]


def _labels(labels: ArrayLike, name: str) -> tuple[Array, Mask]:
    array = np.ma.getdata(labels)
    if array.dtype.kind not in "biuf" or array.size == 0 or array.ndim == 0:
        raise InputError(f"{name} is not an array of labels; give whole numbers, such as a result's .regions")
    unknown = np.ma.getmask(labels)
    if array.dtype.kind == "f":
        unknown = unknown | np.isnan(array)
        if ((array != np.floor(array)) & ~unknown).any():
            raise InputError(f"{name} holds fractions; give labels, which are whole numbers")
    return array, np.asarray(unknown)
