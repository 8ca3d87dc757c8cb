"""One segmentation as a folder of files."""

import dataclasses
import importlib.metadata
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.core.progress import report
from terrazzo.features.base import Feature
from terrazzo.io.naming import stem_of, suffix_of
from terrazzo.io.writing.outputs import Outputs
from terrazzo.io.writing.products import Products
from terrazzo.io.writing.rasters import raster_files
from terrazzo.io.writing.staging import Inputs, check_free, staged
from terrazzo.report.page.build import Run

RECORD = "run.json"

_OUR_NAME = re.compile(r"(regions|classes|spectra|preview|report)(\.nii)?\.[a-z]+")


def result_files(outputs: Outputs, image: Image | None = None) -> list[str]:
    """The names in a result's folder. The record comes last, so whoever sees it sees the rest."""
    return [*(file for name in outputs.files(image) for file in raster_files(name)), RECORD]


def check_folder(folder: Path, outputs: Outputs, inputs: Inputs, overwrite: bool) -> None:
    """Raise unless a result may be saved in `folder`."""
    check_free(folder, _replaced(folder, outputs), inputs, overwrite)


def save_folder(
    folder: Path,
    image: Image,
    partition: Partition,
    run: Run,
    outputs: Outputs,
    inputs: Inputs,
    overwrite: bool,
    feature: Feature | None = None,
) -> list[Path]:
    """See `Segmentation.save`."""
    outputs.check(image)
    products = Products(image, partition, run, outputs.simplify, feature)
    record = {
        "input": describe_input(image, int(image.mask.sum())),
        "parameters": dict(run.parameters),
        "n_regions": int(partition.n_regions),
        "n_classes": int(partition.n_classes),
    }
    return write_folder(folder, products.writer, record, outputs, inputs, overwrite, image)


def write_folder(
    folder: Path,
    writer: Callable[[str, str], Callable[[Path], None]],
    record: dict[str, Any],
    outputs: Outputs,
    inputs: Inputs,
    overwrite: bool,
    image: Image | None = None,
) -> list[Path]:
    """Write each output with `writer(content, suffix)`, and then the record."""
    names = outputs.files(image)
    with staged(folder, _replaced(folder, outputs, image), inputs, overwrite) as scratch:
        for done, name in enumerate(names):
            report(f"writing {name}", done / len(names))
            path = scratch / name
            writer(stem_of(path), suffix_of(path))(path)
        written = sorted(path.name for path in scratch.iterdir())
        version = importlib.metadata.version("terrazzo")
        record = {"terrazzo": version, **record, "outputs": dataclasses.asdict(outputs), "files": written}
        (scratch / RECORD).write_text(json.dumps(record, indent=2) + "\n", "utf-8")
    return [folder / name for name in (*written, RECORD)]


def describe_input(image: Image, n_valid: int) -> dict[str, Any]:
    return {
        # Names only: results get passed on, and the folders above them are the user's own business.
        "files": [file.name for file in image.files],
        "shape": image.shape,
        "channels": image.n_channels,
        "dtype": image.data.dtype.name,
        "valid_pixels": n_valid,
        "band_names": image.band_names,
        "wavelengths_nm": None if image.wavelengths is None else image.wavelengths.tolist(),
        "spacing": image.spacing,
        "notes": image.notes,
    }


def _replaced(folder: Path, outputs: Outputs, image: Image | None = None) -> list[str]:
    """This result's files, and the rest of an earlier one's, whose region numbers would no longer agree."""
    try:
        earlier = list(filter(_OUR_NAME.fullmatch, json.loads((folder / RECORD).read_bytes())["files"]))
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        earlier = []
    return list(dict.fromkeys([*earlier, *result_files(outputs, image)]))
