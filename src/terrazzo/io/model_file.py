"""The model file: JSON that names terrazzo's own settings classes and holds only numbers and text."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.core.errors import ReadError, WriteError
from terrazzo.io.writing.staging import Inputs, staged

_FORMAT, _VERSION = "terrazzo model", 1
_LARGEST = 64 * 2**20  # bytes


def write_model(path: Path, model: Any, types: Mapping[str, type], overwrite: bool) -> None:
    content = _encoded(model, types)
    document = {"format": _FORMAT, "version": _VERSION, "sha256": _digest(content), "model": content}
    with staged(path.parent, [path.name], Inputs(), overwrite) as scratch:
        (scratch / path.name).write_text(json.dumps(document), encoding="utf-8")


def read_model(path: Path, types: Mapping[str, type]) -> Any:
    try:
        if path.stat().st_size > _LARGEST:
            raise ReadError(f"{path} is over {_LARGEST >> 20} MiB, so it is no model; name a model.json")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise ReadError(f"cannot read {path}: {error.strerror}; check the path") from error
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ReadError(
            f"{path} is not a terrazzo model, or is cut short; name a whole model.json"
        ) from error
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ReadError(f"{path} is not a terrazzo model; name a model.json")
    if document.get("version") != _VERSION:
        raise ReadError(f"{path} has format version {document.get('version')!r}; upgrade terrazzo to read it")
    if document.get("sha256") != _digest(document.get("model")):
        raise ReadError(f"{path} was changed or damaged after it was saved; fit the model again")
    try:
        return _decoded(document["model"], types)
    except (KeyError, TypeError, ValueError) as error:
        raise ReadError(f"{path} uses what this terrazzo lacks ({error}); upgrade terrazzo") from error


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
        return np.array(value["values"], value["dtype"]).reshape(value["shape"])
    return types[value["type"]](**{name: _decoded(item, types) for name, item in value["fields"].items()})
