"""What a module of cases hands to the sweep."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

SIZES = (0.1, 2, 24)  # megapixels
SMALL, MEDIUM, LARGE = SIZES
NOT_LARGE = (SMALL, MEDIUM)


class Job(NamedTuple):
    """Work that is ready to run, any number of times. Whatever is lazy must be asked for within it.

    `ours` takes no `workers`: the sweep decides how many cores it sees. A list is the arguments of the
    `terrazzo` command, which runs in a process of its own.
    """

    ours: Callable[[], Any] | list[str]
    data: np.ndarray  # what one pass reads
    peers: Mapping[str, Callable[[], Any]] = {}


class Case(NamedTuple):
    """`prepare(size, folder)` is not timed, and may write files in the folder, which is empty.

    A peer is timed once for each input and size, so peers of one name must do the same work.
    """

    job: str
    input: str
    prepare: Callable[[float, Path], Job]
    sizes: tuple[float, ...] = SIZES

    @property
    def name(self):
        return f"{self.job} on {self.input}"

    def runs_at(self, size):
        """Any other size counts as the nearest of `SIZES`."""
        return min(SIZES, key=lambda usual: abs(math.log(usual / size))) in self.sizes
