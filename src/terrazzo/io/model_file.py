"""The model file: JSON that names terrazzo's own settings classes and holds only numbers and text."""

import dataclasses
import hashlib
import json
import math
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import UnionType
from typing import Any

import numpy as np

from terrazzo.core.errors import ReadError, WriteError, shortened
from terrazzo.io.writing.staging import Inputs, staged

_FORMAT, _VERSION = "terrazzo model", 2  # version 1 lacked only fields that have defaults
_LARGEST = 64 * 2**20  # bytes


def write_model(path: Path, model: Any, types: Mapping[str, type], overwrite: bool) -> None:
    content = _encoded(model, types)
    document = {"format": _FORMAT, "version": _VERSION, "sha256": _digest(content), "model": content}
    with staged(path.parent, [path.name], Inputs(), overwrite) as scratch:
        (scratch / path.name).write_text(json.dumps(document), encoding="utf-8")


def read_model(path: Path, types: Mapping[str, type]) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST + 1)
        document = json.loads(content) if len(content) <= _LARGEST else None
    except OSError as error:
        raise ReadError(f"cannot read {path}: {error.strerror}; check the path") from error
    except (ValueError, RecursionError) as error:
        raise ReadError(
            f"{path} is not a terrazzo model, or is cut short; name a whole model.json"
        ) from error
    if len(content) > _LARGEST:
        raise ReadError(f"{path} is over {_LARGEST >> 20} MiB, so it is no model; name a model.json")
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ReadError(f"{path} is not a terrazzo model; name a model.json")
    if document.get("version") not in range(1, _VERSION + 1):
        version = shortened(repr(document.get("version")))
        raise ReadError(f"{path} has format version {version}; upgrade terrazzo to read it")
    try:
        if document.get("sha256") == _digest(document.get("model")):
            return _decoded(document["model"], types)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        raise ReadError(
            f"{path} uses what this terrazzo lacks ({shortened(error, 200)}); upgrade terrazzo"
        ) from error
    raise ReadError(f"{path} was changed or damaged after it was saved; fit the model again")


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _encoded(value: Any, types: Mapping[str, type]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [_encoded(item, types) for item in value]
    if isinstance(value, np.ndarray):
        return {"dtype": value.dtype.name, "shape": list(value.shape), "values": value.ravel().tolist()}
    if dataclasses.is_dataclass(value) and types.get(type(value).__name__) is type(value):
        fields = {
            field.name: _encoded(getattr(value, field.name), types) for field in dataclasses.fields(value)
        }
        return {"type": type(value).__name__, "fields": fields}
    raise WriteError(
        f"a model file holds no code, so it cannot hold this {type(value).__name__}; keep the model in "
        "memory, or compute the feature beforehand and use features='raw'"
    )


def _decoded(value: Any, types: Mapping[str, type]) -> Any:
    if isinstance(value, list):
        return tuple(_decoded(item, types) for item in value)
    if not isinstance(value, dict):
        return value
    if "dtype" in value:
        if np.dtype(str(value["dtype"])).kind not in "biuf":
            raise TypeError(f"an array of {value['dtype']}")
        with np.errstate(all="raise", under="ignore"):
            return np.array(value["values"], value["dtype"]).reshape(value["shape"])
    kind, fields = types[value["type"]], {key: _decoded(item, types) for key, item in value["fields"].items()}
    for name, hint in typing.get_type_hints(kind).items():
        # A class that checks its own fields may take more than it declares.
        if name in fields and not hasattr(kind, "__post_init__") and not _is_of(fields[name], hint):
            raise TypeError(f"{name}={fields[name]!r} in {kind.__name__}")
    return kind(**fields)


def _is_of(value: Any, hint: Any) -> bool:
    """Whether a value suits a field's annotation."""
    origin = typing.get_origin(hint)
    if origin in (UnionType, typing.Union):
        return any(_is_of(value, option) for option in typing.get_args(hint))
    if hint is float:
        return isinstance(value, int | float) and math.isfinite(value)
    if hint is bool:
        return not isinstance(value, np.ndarray)
    if origin in (np.ndarray, Sequence) and isinstance(value, np.ndarray):
        return bool(np.isfinite(value).all())
    return hint is Any or not isinstance(origin or hint, type) or isinstance(value, origin or hint)
