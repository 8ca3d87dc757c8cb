"""A colour for each label."""

import numpy as np

from terrazzo.core.arrays import Array

_FIRST = bytes.fromhex(
    "000000 2f74c0 f0a020 3aa655 d23c3c 8e5cc4 38c4d0 e878b8 8a5a34 b8cc38 9aa0a8 "
    "1c3c78 f4d890 14604c f89880 581c60 a8d4f4 a01458 607818 a0e8b0 d4bcf0"
)
_STRIDES = 1.2207440846 ** -np.arange(1, 4)  # multiples of these spread evenly through a cube


def palette(n_labels: int) -> Array:
    """(n_labels + 1, 3) uint8 colours. Label 0 is black, and a colour depends on nothing but its label."""
    colours: Array = (40 + 210 * (np.arange(n_labels + 1)[:, None] * _STRIDES % 1)).astype(np.uint8)
    first = np.frombuffer(_FIRST, np.uint8).reshape(-1, 3)[: n_labels + 1]
    colours[: len(first)] = first
    return colours
