"""Spectral clustering: the normalised cut of feature space, which follows clusters of any shape."""

from dataclasses import dataclass

import numpy as np

from terrazzo.clustering.codebook import cluster_points
from terrazzo.clustering.kmeans import fit_centres
from terrazzo.clustering.nystrom import fit_embedding, landmark_spacing
from terrazzo.clustering.points import planes_of, sample_points
from terrazzo.core.errors import InputError
from terrazzo.core.field import Field
from terrazzo.core.options import check_count, check_positive
from terrazzo.methods.base import Method, Outcome, Request
from terrazzo.methods.kmeans import KMeans, required_classes
from terrazzo.regions.class_map import ClassMap

_SAMPLE_SIZE = 4096
_RESTARTS = 6
_MOST_LANDMARKS = 2048  # time is cubic in them


@dataclass(frozen=True)
class Spectral(Method):
    """`n_classes` classes by k-means on the leading eigenvectors, in Nyström's approximation.

    Args:
        landmarks: through how many points affinities are approximated; at least four for each class.
        width: the standard deviation of the Gaussian affinity, in the feature's units; by default `scale`
            times the median distance between neighbouring landmarks. Wider is more like k-means.
    """

    name = "spectral"
    is_pixelwise = True
    landmarks: int = 96
    width: float | None = None

    def __post_init__(self) -> None:
        check_count("landmarks", self.landmarks or 0, least=2)
        check_positive("width", self.width)

    def apply(self, field: Field, request: Request) -> Outcome:
        k, seed, planes = required_classes(self, request), request.seed, planes_of(field)
        count = min(max(self.landmarks, 4 * k), _MOST_LANDMARKS + 1)
        sample = sample_points(planes, field.voters, max(_SAMPLE_SIZE, 8 * count), seed)
        # Centres approximate far better than a random choice of points, and no two are alike.
        landmarks = fit_centres(sample, count, seed=seed, iterations=5)
        if len(landmarks) > _MOST_LANDMARKS:
            raise InputError(
                f"spectral clustering takes at most {_MOST_LANDMARKS // 4} classes and {_MOST_LANDMARKS} "
                "landmarks; ask for fewer, or use method='kmeans'"
            )
        width = self.width / field.unit if self.width else request.scale * landmark_spacing(landmarks)
        chosen = {"landmarks": len(landmarks), "width": width * field.unit}
        if len(landmarks) > k > 1:
            embedding = fit_embedding(sample, landmarks, float(np.clip(width, 1e-6, 1e9)), k)
            points = embedding.embed(planes.reshape(len(planes), -1))
            centres, labels = cluster_points(points, field.voters.ravel(), k, seed=seed, restarts=_RESTARTS)
            if len(centres) == k == len(points):
                return Outcome(ClassMap(labels, len(centres), field.mask), chosen)
        # With no more values than classes, or a width that spans them all, there is no graph to cut.
        return Outcome(KMeans().apply(field, request).partition, chosen)
