"""The command, from files to files in a process of its own, start-up included."""

import functools
import subprocess
import sys

import numpy as np
import tifffile

from benchmarks.sweep.case import LARGE, MEDIUM, SMALL, Case, Job
from benchmarks.sweep.inputs import INPUTS, camera_of

_BY_OPENCV = """
import sys, cv2
graph = cv2.ximgproc.segmentation.createGraphSegmentation(0.8, 700, 100)
cv2.imwrite(sys.argv[2], graph.processImage(cv2.imread(sys.argv[1])))
"""
_RUNS = [
    ("segment", "textured", (SMALL, MEDIUM, LARGE)),
    ("segment --method fsd", "noisy", (MEDIUM,)),
    ("segment --method gt --features chromaticity", "smooth", (MEDIUM,)),
    ("segment --method kmeans --n-classes 8", "noisy", (MEDIUM,)),
    ("segment --method spectral --n-classes 8", "cube", (MEDIUM,)),
    ("segment --method meanshift", "smooth", (MEDIUM,)),
    ("segment", "scene", (MEDIUM,)),
    ("segment --channel-axis none", "volume", (MEDIUM,)),
    ("segment --intrinsics", "depth", (MEDIUM,)),
    ("segment --features flow", "flow", (MEDIUM,)),
    ("lines", "buildings", (MEDIUM,)),
    ("evaluate", "few_labels", (MEDIUM,)),
]


def cases():
    for words, name, sizes in _RUNS:
        yield Case(f"$ {words}", name, functools.partial(_job, words.split(), name), sizes)


def _job(words, name, size, folder):
    data, source = INPUTS[name](size), str(folder / "input.tif")
    if words == ["evaluate"]:
        tifffile.imwrite(source, data[0])
        tifffile.imwrite(folder / "truth.tif", data[1])
        return Job([*words, source, str(folder / "truth.tif"), "--quiet"], data[0])
    if is_picture := data.dtype == np.uint8:
        tifffile.imwrite(source, data)
    else:
        np.save(source := str(folder / "input.npy"), data)
    if name == "depth":
        words = [*words, ",".join(map(str, camera_of(size)))]
    script = [sys.executable, "-c", _BY_OPENCV, source, str(folder / "labels.tif")]
    has_peer = is_picture and words in (["segment"], ["segment", "--method", "fsd"])
    rivals = {"a script with OpenCV graph": lambda: subprocess.run(script, check=True)} if has_peer else {}
    return Job([*words, source, "-o", str(folder / "out"), "--overwrite", "--quiet"], data, rivals)
