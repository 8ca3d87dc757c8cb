"""The record of how a result was made."""

from typing import Any

from terrazzo.core.records import as_record
from terrazzo.features.base import Encoder, Feature
from terrazzo.methods.base import Method, Request


def parameters_of(
    method: Method,
    feature: Feature,
    encoder: Encoder | None,
    request: Request,
    chosen: dict[str, Any],
    *,
    from_model: bool,
) -> dict[str, Any]:
    """The options given and the values chosen from the data."""
    return {
        "method": method.name,
        "features": feature.name,
        **as_record(method),
        **as_record(request),
        **as_record(chosen),
        "feature_settings": as_record(feature) | as_record(encoder or {}),
        "from_model": from_model,
    }
