"""Spectral clustering: the normalised cut of feature space, which follows clusters of any shape."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from terrazzo.clustering.codebook import Draw, drawing_through, learn_centres
from terrazzo.clustering.kmeans import fit_centres
from terrazzo.clustering.nystrom import fit_embedding, landmark_spacing
from terrazzo.core.errors import InputError
from terrazzo.core.options import check_count, check_positive
from terrazzo.methods.base import Request
from terrazzo.methods.kmeans import CentreMethod, Centres, KMeans, required_classes

_SAMPLE_SIZE = 4096
_RESTARTS = 6
_MOST_LANDMARKS = 2048  # time is cubic in them


@dataclass(frozen=True)
class Spectral(CentreMethod):
    """`n_classes` classes by k-means on the leading eigenvectors, in Nyström's approximation.

    Args:
        landmarks: through how many points affinities are approximated; at least four for each class.
        width: the standard deviation of the Gaussian affinity, in the feature's units; by default `scale`
            times the median distance between neighbouring landmarks. Wider is more like k-means.
    """

    name = "spectral"
    landmarks: int = 96
    width: float | None = None

    def __post_init__(self) -> None:
        check_count("landmarks", self.landmarks or 0, least=2)
        check_positive("width", self.width)

    def learn(self, draw: Draw, request: Request, unit: float) -> tuple[Centres, dict[str, Any]]:
        k, seed = required_classes(self, request), request.seed
        count = min(max(self.landmarks, 4 * k), _MOST_LANDMARKS + 1)
        sample = draw(max(_SAMPLE_SIZE, 8 * count))
        # Centres approximate far better than a random choice of points, and no two are alike.
        landmarks = fit_centres(sample, count, seed=seed, iterations=5)
        if len(landmarks) > _MOST_LANDMARKS:
            raise InputError(
                f"spectral clustering takes at most {_MOST_LANDMARKS // 4} classes and {_MOST_LANDMARKS} "
                "landmarks; ask for fewer, or use method='kmeans'"
            )
        width = self.width / unit if self.width else request.scale * landmark_spacing(landmarks)
        chosen = {"landmarks": len(landmarks), "width": width * unit}
        if len(landmarks) > k > 1:
            embedding = fit_embedding(sample, landmarks, float(np.clip(width, 1e-6, 1e9)), k)
            centres = learn_centres(drawing_through(draw, embedding.embed), k, seed=seed, restarts=_RESTARTS)
            if centres.shape == (k, k):
                return Centres(centres, embedding), chosen
        # With no more values than classes, or a width that spans them all, there is no graph to cut.
        return KMeans().learn(draw, request, unit)[0], chosen
