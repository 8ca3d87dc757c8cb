"""Classes learned in one place and recognised in another, by their histograms over a codebook."""

from dataclasses import dataclass

import numpy as np

from terrazzo.clustering.kmeans import fit_centres, nearest_centre
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import kernel

_WORDS, _LEAST_WORDS = 512, 2  # in all, and for each class
_SAMPLE = 4096  # points of each class
_UNSEEN = 1e-4  # the chance that a class shows a word it never showed


@dataclass(frozen=True, eq=False)
class Classifier:
    words: Array  # (words, channels)
    shares: Array  # (words, classes): each class's histogram
    priors: Array

    @classmethod
    def learn(cls, points: Array, classes: Labels, seed: int) -> "Classifier":
        """From (channels, n) points and their classes, numbered from 1 without gaps; 0 is left out."""
        sizes = np.bincount(classes)
        members = np.split(np.argsort(classes, kind="stable"), np.cumsum(sizes)[:-1])[1:]
        samples = [points.take(places[:: -(-len(places) // _SAMPLE)], axis=1) for places in members]
        each = max(_LEAST_WORDS, _WORDS // len(samples))  # so that a rare class is described as well as any
        words = np.concatenate([fit_centres(sample, each, seed=seed, iterations=8) for sample in samples])
        counts = np.array([np.bincount(nearest_centre(s, words), minlength=len(words)) for s in samples])
        return cls(words, (counts / counts.sum(axis=1, keepdims=True)).T.copy(), sizes[1:] / sizes[1:].sum())

    def label_points(self, points: Array) -> Labels:
        """The likeliest class of each point on its own."""
        best = (self.shares * self.priors).argmax(axis=1).astype(np.int32) + 1
        return np.asarray(best[nearest_centre(points, self.words)])

    def label_groups(self, points: Array, groups: Labels, count: int) -> Labels:
        """The likeliest class of each of `count` groups of points, by group number; group 0 gets 0."""
        evidence = np.log(self.shares + _UNSEEN).astype(np.float32)
        return _likeliest(nearest_centre(points, self.words), groups, count, evidence, np.log(self.priors))

    def evidence(self, points: Array, groups: Labels, count: int) -> Array:
        """(groups, classes): what `label_groups` adds to the log priors, for a group that comes in parts."""
        from scipy.sparse import coo_array

        spoken = np.ones(len(groups), np.float32), (groups, nearest_centre(points, self.words))
        return np.asarray(coo_array(spoken, (count, len(self.words))).tocsr() @ np.log(self.shares + _UNSEEN))


@kernel
def _likeliest(words: Labels, groups: Labels, count: int, evidence: Array, priors: Array) -> Labels:
    stops = np.zeros(count + 2, np.int64)
    for group in groups:
        stops[group + 1] += 1
    stops = np.cumsum(stops)
    by_group = np.empty(len(words), np.int32)
    for point in range(len(words)):
        by_group[stops[groups[point]]] = words[point]
        stops[groups[point]] += 1
    classes, tally = np.zeros(count + 1, np.int32), np.zeros(len(evidence))
    for group in range(1, count + 1):
        spoken, scores = by_group[stops[group - 1] : stops[group]], priors.copy()
        for word in spoken:
            tally[word] += 1
        for word in spoken:
            if tally[word]:
                for label in range(len(scores)):
                    scores[label] += tally[word] * evidence[word, label]
                tally[word] = 0
        classes[group] = scores.argmax() + 1
    return classes
