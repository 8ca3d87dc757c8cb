"""Imports of optional dependencies."""

import importlib
from typing import Any

from terrazzo.core.errors import MissingExtraError


def require(module: str, extra: str) -> Any:
    """Import `module`, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{module} is not installed; in the terrazzo source folder, run: pip install ".[{extra}]"'
        ) from error
