"""Many bands, reduced to the few directions in which the scene varies more than its noise."""

from dataclasses import dataclass

import numpy as np

from terrazzo.core.sample import Sample
from terrazzo.features.affine import Affine
from terrazzo.features.base import Encoder, Feature


@dataclass(frozen=True)
class Bands(Feature):
    name = "bands"

    def fit(self, sample: Sample) -> Encoder:
        _, _, axes = np.linalg.svd(sample.pixels - sample.pixels.mean(axis=0), full_matrices=False)
        return Affine.spanning(sample, np.ascontiguousarray(axes[:3]))
