"""k-means: classes around centres in feature space, with no regard to where the pixels are."""

from dataclasses import dataclass

from terrazzo.clustering.codebook import cluster_points
from terrazzo.clustering.points import planes_of
from terrazzo.core.errors import InputError
from terrazzo.core.field import Field
from terrazzo.core.options import check_count
from terrazzo.methods.base import Method, Outcome, Request
from terrazzo.regions.class_map import ClassMap


@dataclass(frozen=True)
class KMeans(Method):
    """`n_classes` centres by k-means++ and Lloyd's iteration on a sample; each pixel takes its nearest.

    Args:
        restarts: how many seedings compete; more is slower, and less likely to end in a poor optimum.
    """

    name = "kmeans"
    is_pixelwise = True
    restarts: int = 12

    def __post_init__(self) -> None:
        check_count("restarts", self.restarts or 0)

    def apply(self, field: Field, request: Request) -> Outcome:
        k, planes = required_classes(self, request), planes_of(field)
        points = planes.reshape(len(planes), -1)
        centres, labels = cluster_points(
            points, field.voters.ravel(), k, seed=request.seed, restarts=self.restarts
        )
        return Outcome(ClassMap(labels, len(centres), field.mask), {"restarts": self.restarts})


def required_classes(method: Method, request: Request) -> int:
    if request.n_classes is None:
        raise InputError(
            f"method={method.name!r} needs the number of classes; give n_classes (--n-classes), "
            "or use the default method, which chooses it"
        )
    return int(request.n_classes)
