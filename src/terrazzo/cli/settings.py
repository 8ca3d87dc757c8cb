"""The settings of methods and features, from the command's options."""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any

from terrazzo.core.errors import InputError


def method_with(name: str | None, settings: Sequence[str]) -> Any:
    """The settings object of the named method. It checks the values itself."""
    from terrazzo.methods.choice import choose_method

    if name is None:
        raise InputError("--set changes a setting of one method; name that method with --method")
    method: Any = choose_method(name)
    known = [field.name for field in dataclasses.fields(method)]
    values = {}
    for setting in settings:
        key, _, text = setting.partition("=")
        key = key.replace("-", "_")
        if not text:
            raise InputError(f"--set {setting} gives no value; write NAME=VALUE")
        if key not in known:
            raise InputError(f"{name} has no setting {key!r}; it has {', '.join(known) or 'none'}")
        try:
            values[key] = json.loads(text)
        except ValueError:
            values[key] = _number_or_word(text)
    return dataclasses.replace(method, **values)


def range_with(name: str | None, intrinsics: str) -> Any:
    """The range feature of the camera given as `--intrinsics FX,FY,CX,CY`."""
    from terrazzo.features.depth.feature import Range

    if name not in (None, "auto", Range.name):
        raise InputError(f"--intrinsics are for --features range, not {name}; leave out one of the two")
    numbers: Any = [_number_or_word(text) for text in intrinsics.split(",")]
    return Range(numbers)


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)  # such as .5, which JSON does not allow
    except ValueError:
        return text
