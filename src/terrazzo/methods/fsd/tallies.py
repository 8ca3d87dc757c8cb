"""Step 4d for components that are no longer at hand, from their histograms alone."""

from typing import NamedTuple

import numpy as np

from terrazzo.clustering.histogram import Histogram, bin_keys
from terrazzo.core.arrays import Array, Labels
from terrazzo.methods.ballot import Binning
from terrazzo.methods.fsd.consistency import classify_histograms
from terrazzo.methods.fsd.state import new_models


class Tallies(NamedTuple):
    """The histograms of some labels, with a row for each bin that a label holds."""

    labels: Labels
    coordinates: Array
    counts: Array

    @classmethod
    def of(cls, labels: Labels, bins: Labels, histogram: Histogram, above: int = 0) -> "Tallies":
        """Of the labels `above` some number. `bins` may be negated, as on a canvas."""
        size, own = len(histogram.counts), labels > above
        pairs, counts = np.unique(labels[own] * np.int64(size) + np.abs(bins[own]), return_counts=True)
        owners, bins = np.divmod(pairs, size)
        return cls(owners.astype(np.int32), histogram.coordinates[bins], counts.astype(np.int32))

    def classify(self, known: int, binning: Binning) -> Labels:
        """The class of each label. Those up to `known` stand; the rest are tested, from the largest down."""
        _, firsts, bins = np.unique(bin_keys(self.coordinates), return_index=True, return_inverse=True)
        pairs, rows = np.unique(self.labels * np.int64(len(firsts)) + bins, return_inverse=True)
        labels, bins = np.divmod(pairs, len(firsts))
        counts = np.bincount(rows, self.counts).astype(np.int64)
        order = np.lexsort((-counts, labels, -np.bincount(labels, counts)[labels], labels > known))
        stops = np.flatnonzero(np.diff(labels[order], append=-1)) + 1
        tested, found = labels[order[stops - 1]], np.zeros(len(stops), np.int32)
        models = new_models(self.coordinates[firsts], binning, len(stops))
        classify_histograms(models, bins[order], counts[order], stops, int(np.sum(tested <= known)), found)
        classes = np.zeros(labels.max() + 1, np.int32)
        classes[tested] = found
        return classes
