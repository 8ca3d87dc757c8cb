"""What many tests use."""

import importlib.util
from pathlib import Path

import numpy as np
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(relative):
    """A path in the evaluation material beside the checkout; skips the test where that is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}, which is not part of the repository")
    return path


def yardstick(name):
    """The reference module `scores` or `problems`."""
    spec = importlib.util.spec_from_file_location(name, shared(f"yardstick/{name}.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def same_partition(first, second):
    """Whether two label arrays are equal up to renaming."""
    pairs = np.unique(np.stack([first.ravel(), second.ravel()]), axis=1).shape[1]
    return pairs == len(np.unique(first)) == len(np.unique(second))
