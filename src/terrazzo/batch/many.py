"""Many images, each to a folder of its own, with classes that agree."""

import contextvars
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.batch.job import Command, Job, Outcome, PathLike
from terrazzo.core.errors import InputError, TerrazzoError
from terrazzo.core.image import Image
from terrazzo.core.progress import listen, report
from terrazzo.io.naming import distinct_names
from terrazzo.io.reading import images_in
from terrazzo.io.writing.folder import check_folder
from terrazzo.io.writing.outputs import Outputs
from terrazzo.io.writing.spreadsheet import write_csv
from terrazzo.io.writing.staging import Inputs, check_free, staged
from terrazzo.model import Model
from terrazzo.tiled.inputs.source import Source, header_of

_MODEL, _SUMMARY = "model.json", "batch.csv"


def segment_files(
    sources: PathLike | Iterable[PathLike],
    folder: PathLike,
    *,
    outputs: Outputs | None = None,
    overwrite: bool = False,
    reading: Mapping[str, Any] | None = None,
    mask: PathLike | ArrayLike | None = None,
    model: PathLike | Model | None = None,
    save_model: PathLike | None = None,
    separately: bool = False,
    command: Command | None = None,
    **options: Any,
) -> list[Outcome]:
    """Segment files and folders of images, each into a folder of its own inside `folder`.

    One model is fitted to them all, so that a class has the same number in every result, and is saved
    as `save_model` or else in `folder`. `model` applies one fitted before; `separately` uses none.
    A bad file does not stop the rest: look at each outcome's `error`, or at batch.csv in `folder`.
    The other keywords are those of `segment_file`.
    """
    if separately + (model is not None) + (save_model is not None) > 1:
        raise InputError("separately, model and save_model exclude each other; choose one")
    job = Job(outputs or Outputs(), overwrite, reading or {}, mask, model, options)
    root = Path(folder)
    paths = _listed(sources, job.inputs)
    folders = dict(
        zip(paths, (root / name for name in distinct_names(paths, [_MODEL, _SUMMARY])), strict=True)
    )
    job.inputs.add(paths)
    check_free(root, [_SUMMARY], job.inputs, overwrite)
    for result_folder in folders.values():
        check_folder(result_folder, job.outputs, job.inputs, overwrite)

    job.outdated = root / _SUMMARY
    errors: dict[Path, str] = {}
    if model is None and not separately:
        model_path = Path(save_model or root / _MODEL)
        job.check_model_path(model_path, root, [_SUMMARY, *(path.name for path in folders.values())])
        errors = _settle_kind(paths, job)
        if usable := [path for path in paths if path not in errors]:
            job.fit(_ReadOnDemand(usable, job), model_path)
    refusals: Counter[str] = Counter()

    def attempt(path: Path) -> Outcome:
        if path not in errors:
            try:
                return job.on_input(path, lambda image: job.run(image, folders[path], command))
            except (TerrazzoError, MemoryError) as error:
                errors[path] = _reason(error)
                refusals[errors[path]] += isinstance(error, InputError)
        return Outcome(path, folders[path], errors[path])

    outcomes = _for_each(paths, attempt)
    for reason, count in refusals.items():
        if count == len(paths):  # the fault is in the options, not in any one file
            raise InputError(reason)
    with staged(root, [_SUMMARY], job.inputs, overwrite) as scratch:
        _write_summary(scratch / _SUMMARY, outcomes)
    return outcomes


class _ReadOnDemand(Sequence[Image | Source]):
    """Images that are read each time they are asked for, so that memory holds one at a time."""

    def __init__(self, paths: Sequence[Path], job: Job) -> None:
        self._paths, self._job = paths, job

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _ReadOnDemand(self._paths[index], self._job)
        return self._job.on_input(self._paths[index], lambda image: image)


def _listed(sources: PathLike | Iterable[PathLike], references: Inputs) -> list[Path]:
    """Each image once. A mask or a white or dark reference that lies among them is not one."""
    paths = []
    for source in map(Path, [sources] if isinstance(sources, str | os.PathLike) else sources):
        paths += (
            [path for path in images_in(source) if path not in references] if source.is_dir() else [source]
        )
    if not paths:
        raise InputError("there are no images to segment; name files, or a folder that holds some")
    return list({os.path.abspath(path): path for path in paths}.values())  # noqa: PTH100 - links keep their names


def _settle_kind(paths: Sequence[Path], job: Job) -> dict[Path, str]:
    """Find the kind of image that most are, and say why each of the rest cannot share their model."""
    errors, kinds = {}, {}

    def look_at(path: Path) -> None:
        try:
            image = job.on_input(path, header_of)
        except (TerrazzoError, MemoryError) as error:
            errors[path] = _reason(error)
        else:
            bands = "colour" if image.is_colour else f"{image.n_channels}-band"
            kinds[path] = f"{bands} {'image' if len(image.shape) == 2 else 'volume'}"

    _for_each(paths, look_at)
    for usual, _ in Counter(kinds.values()).most_common(1):
        job.in_colour = usual == "colour image"
        accepted = (usual, "1-band image") if job.in_colour else (usual,)
        for path in (path for path, kind in kinds.items() if kind not in accepted):
            errors[path] = (
                f"a {kinds[path]} cannot share classes with the {usual}s; segment it in another run, "
                "or every file on its own with --separately"
            )
    return errors


def _for_each(paths: Sequence[Path], work: Callable[[Path], Any]) -> list[Any]:
    """Work through the files, reporting each one's stages as progress of the whole."""
    outer = contextvars.copy_context()
    results: list[Any] = []

    def relay(stage: str, _: float) -> None:
        done = min(len(results), len(paths) - 1)
        outer.copy().run(report, f"{done + 1}/{len(paths)} {paths[done].name}: {stage}", done / len(paths))

    with listen(relay):
        for path in paths:
            results.append(work(path))  # one by one, since `relay` counts them
    return results


def _reason(error: Exception) -> str:
    return "out of memory; use --crop or --bands" if isinstance(error, MemoryError) else str(error)


def _write_summary(path: Path, outcomes: Sequence[Outcome]) -> None:
    columns: dict[str, list[Any]] = {
        "input": [str(one.source) for one in outcomes],
        "folder": ["" if one.error else one.folder.name for one in outcomes],
        "regions": ["" if one.error else one.n_regions for one in outcomes],
        "classes": ["" if one.error else one.n_classes for one in outcomes],
        "error": [one.error or "" for one in outcomes],
    }
    write_csv(path, {name: np.array(values, object) for name, values in columns.items()})
