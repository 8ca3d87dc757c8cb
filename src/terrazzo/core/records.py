"""Settings as plain data, for the record of a run."""

import dataclasses
from typing import Any

import numpy as np

_LONGEST = 16  # numbers; a larger array, such as a camera's curves, is recorded by its shape


def as_record(value: Any) -> Any:
    """Numbers, text, lists and dicts only, so that JSON can hold it."""
    if dataclasses.is_dataclass(value):
        return {field.name: as_record(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: as_record(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if value.size <= _LONGEST else f"array of shape {value.shape}"
    if isinstance(value, list | tuple):
        return [as_record(item) for item in value]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    return getattr(value, "__name__", None) or str(value)
