"""k-means: classes around centres in feature space, with no regard to where the pixels are."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from terrazzo.clustering.codebook import Draw, drawing_from, drawing_through, learn_centres
from terrazzo.clustering.kmeans import nearest_centre
from terrazzo.clustering.nystrom import Embedding
from terrazzo.clustering.points import on_circles
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.errors import InputError
from terrazzo.core.field import Field
from terrazzo.core.limits import MOST_RESTARTS
from terrazzo.core.options import check_count
from terrazzo.core.threads import map_spans
from terrazzo.methods.base import Method, Outcome, Request
from terrazzo.regions.class_map import ClassMap


class Centres(NamedTuple):
    """Classes around centres, which lie in an embedding of feature space if there is one."""

    centres: Array
    embedding: Embedding | None = None

    def label(self, field: Field) -> Labels:
        """The nearest centre, from 0, of each pixel in scan order; any centre where there is no data."""
        values, valid = field.values.reshape(-1, field.mask.size), field.mask.reshape(-1)
        if self.embedding is None and not field.periods.any() and 4 * np.count_nonzero(valid) > len(valid):
            return nearest_centre(values, self.centres)
        labels = np.zeros(len(valid), np.int32)
        grain = 1 if self.embedding else 4  # pixels that count as one element of a span

        def label_span(start: int, stop: int) -> None:  # the coordinates of all pixels would fill the memory
            span = slice(start * grain, stop * grain)
            own = valid[span]
            places = span if own.all() else span.start + np.flatnonzero(own)
            points = on_circles(values[:, places], field.periods)
            embedded = self.embedding.embed(points) if self.embedding else points
            labels[places] = nearest_centre(embedded, self.centres)

        map_spans(label_span, -(-len(labels) // grain), 1)
        return labels


class CentreMethod(Method):
    """A method that learns centres from samples, and then labels each pixel on its own."""

    is_pixelwise = True

    @abstractmethod
    def learn(self, draw: Draw, request: Request, unit: float) -> tuple[Centres, dict[str, Any]]:
        """The centres, and what was chosen from the data. `unit` is the field's."""

    def apply(self, field: Field, request: Request) -> Outcome:
        draw = drawing_from(field.values.reshape(-1, field.mask.size), field.voters.ravel(), request.seed)
        draw = drawing_through(draw, lambda values: on_circles(values, field.periods))
        found, chosen = self.learn(draw, request, field.unit)
        return Outcome(ClassMap(found.label(field), len(found.centres), field.mask), chosen)


@dataclass(frozen=True)
class KMeans(CentreMethod):
    """`n_classes` centres by k-means++ and Lloyd's iteration on a sample; each pixel takes its nearest.

    Args:
        restarts: how many seedings compete; more is slower, and less likely to end in a poor optimum.
    """

    name = "kmeans"
    restarts: int = 12

    def __post_init__(self) -> None:
        check_count("restarts", self.restarts or 0, most=MOST_RESTARTS)

    def learn(self, draw: Draw, request: Request, unit: float) -> tuple[Centres, dict[str, Any]]:
        k = required_classes(self, request)
        centres = learn_centres(draw, k, seed=request.seed, restarts=self.restarts)
        return Centres(centres), {"restarts": self.restarts}


def required_classes(method: Method, request: Request) -> int:
    if request.n_classes is None:
        raise InputError(
            f"method={method.name!r} needs the number of classes; give n_classes (--n-classes), "
            "or use the default method, which chooses it"
        )
    return int(request.n_classes)
