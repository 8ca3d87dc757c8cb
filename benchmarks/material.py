"""The evaluation data and reference scores in `../shared`, and timing."""

import importlib
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"


def yardstick(name):
    """The reference module `scores` or `problems`."""
    if not SHARED.is_dir():
        sys.exit(f"The benchmarks need the evaluation material in {SHARED}.")
    sys.path.append(str(SHARED / "yardstick"))
    return importlib.import_module(name)


def berkeley(split):
    """(photo, human segmentations) for each image of "train" or "val"."""
    truths = yardstick("scores").berkeley_truths
    return [
        (np.array(Image.open(path)), truths(DATA / f"bsds/groundTruth/{split}/{path.stem}.mat"))
        for path in sorted((DATA / "bsds/images" / split).glob("*.jpg"))
    ]


def timed(function, *arguments, repeats=3):
    """The result, and the shortest time in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments)
        times.append(time.perf_counter() - start)
    return result, min(times)
