"""A colour for each label."""

import numpy as np

from terrazzo.core.arrays import Array, Labels

_FIRST = bytes.fromhex(
    "000000 2f74c0 f0a020 3aa655 d23c3c 8e5cc4 38c4d0 e878b8 8a5a34 b8cc38 9aa0a8 "
    "1c3c78 f4d890 14604c f89880 581c60 a8d4f4 a01458 607818 a0e8b0 d4bcf0"
)
_STRIDES = 1.2207440846 ** -np.arange(1, 4)  # multiples of these spread evenly through a cube
_DISTINCT = 14  # of the first colours, which the eye tells apart
_MOST_ROUNDS = 200


def palette(n_labels: int) -> Array:
    """(n_labels + 1, 3) uint8 colours. Label 0 is black, and a colour depends on nothing but its label."""
    colours: Array = (40 + 210 * (np.arange(n_labels + 1)[:, None] * _STRIDES % 1)).astype(np.uint8)
    first = np.frombuffer(_FIRST, np.uint8).reshape(-1, 3)[: n_labels + 1]
    colours[: len(first)] = first
    return colours


def contrasting_colours(labels: Labels) -> Array:
    """Like `palette`, but from a few distinct colours, of which labels that touch get different ones."""
    sizes = np.bincount(labels.ravel())
    sides = ((labels[:-1], labels[1:]), (labels[:, :-1], labels[:, 1:]))
    pairs = np.concatenate([np.stack([one[one != other], other[one != other]]) for one, other in sides], 1)
    pairs = pairs[:, pairs.min(axis=0) > 0]
    # The smaller of two gives way, since a large region has too many neighbours to suit them all.
    small, large = np.where(sizes[pairs[0]] <= sizes[pairs[1]], pairs, pairs[::-1])
    choices, random = (np.arange(len(sizes)) - 1) % _DISTINCT + 1, np.random.default_rng(0)
    choices[0] = 0
    for _ in range(_MOST_ROUNDS):
        clashing = small[choices[small] == choices[large]]
        if not len(clashing):
            break
        choices[clashing] = random.integers(1, _DISTINCT + 1, len(clashing))
    return palette(_DISTINCT).take(choices, axis=0)
