"""From the `method` option to a method."""

from terrazzo.core.errors import InputError
from terrazzo.features.base import Feature
from terrazzo.methods.base import Method
from terrazzo.methods.fsd.method import FSD
from terrazzo.methods.gt import GT
from terrazzo.methods.hierarchy.method import Hierarchy
from terrazzo.methods.kmeans import KMeans
from terrazzo.methods.meanshift import MeanShift
from terrazzo.methods.spectral import Spectral

METHODS: dict[str, type[Method]] = {
    kind.name: kind for kind in (Hierarchy, FSD, GT, KMeans, Spectral, MeanShift)
}


def choose_method(option: str | Method | None, feature: Feature | None = None) -> Method:
    if option is None:
        option = (feature and feature.preferred_method) or Hierarchy.name
    if isinstance(option, Method):
        return option
    if isinstance(option, str) and option in METHODS:
        return METHODS[option]()
    raise InputError(f"method={option!r} is not known; use {', '.join(METHODS)} or a settings object")
