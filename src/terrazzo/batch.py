"""Files to files: one image, or many whose classes agree."""

import contextvars
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from terrazzo import pipeline
from terrazzo.core.errors import InputError, TerrazzoError
from terrazzo.core.image import Image
from terrazzo.core.progress import listen, report
from terrazzo.core.threads import use_workers
from terrazzo.fitting import fit
from terrazzo.frames import optical_flow
from terrazzo.io.labels import read_one_labelling
from terrazzo.io.naming import distinct_names
from terrazzo.io.reading import images_in, read
from terrazzo.io.reading.memory import SEGMENTATION_BYTES
from terrazzo.io.writing.folder import check_folder, result_files, save_folder
from terrazzo.io.writing.outputs import Outputs
from terrazzo.io.writing.spreadsheet import write_csv
from terrazzo.io.writing.staging import Inputs, check_free, staged
from terrazzo.model import Model, grey_as_colour, load_model
from terrazzo.report.page.build import Run
from terrazzo.tiled.plan import Plan
from terrazzo.tiled.products import check_streamed
from terrazzo.tiled.result import TiledSegmentation
from terrazzo.tiled.source import NotInTilesError, open_source

PathLike = str | os.PathLike[str]
Command = Callable[[Path], Sequence[str]]

_MODEL, _SUMMARY = "model.json", "batch.csv"


@dataclass(frozen=True)
class Outcome:
    """What became of one input. `error` is None if its result is in `folder`."""

    source: Path
    folder: Path
    error: str | None = None
    n_regions: int = 0
    n_classes: int = 0  # that occur in this image
    notes: tuple[str, ...] = ()


def segment_file(
    source: PathLike | Sequence[PathLike],
    folder: PathLike,
    *,
    outputs: Outputs | None = None,
    overwrite: bool = False,
    reading: Mapping[str, Any] | None = None,
    mask: PathLike | ArrayLike | None = None,
    model: PathLike | Model | None = None,
    save_model: PathLike | None = None,
    next_frame: PathLike | None = None,
    command: Command | None = None,
    **options: Any,
) -> Outcome:
    """Read, segment and save one image, having first checked that the result can be written.

    Args:
        source: a file, or a list of files that are the bands of one image.
        outputs: which files to write.
        reading: keywords for `read`.
        mask: an array or a file, not zero where a pixel is valid.
        model: a model or its file, to apply. `save_model` fits one to this image and writes it there.
        next_frame: segment the optic flow from `source` to this file.
        command: gives for an input the words of the command that a report shows.
        options: keywords for `segment`.
    """
    job = _Job(outputs or Outputs(), overwrite, reading or {}, mask, model, options)
    if save_model is not None and model is not None:
        raise InputError("a model is either given or fitted and saved; leave out one of the two")
    whole = "a second frame" if next_frame else "fitting a model" if save_model else None
    if outcome := job.plan.attempt(
        source, job.reading, lambda: job.run_in_tiles(source, Path(folder), whole)
    ):
        return outcome
    image = job.read(source) if next_frame is None else optical_flow(job.read(source), job.read(next_frame))
    check_folder(Path(folder), job.outputs, job.inputs, overwrite)
    if save_model is not None:
        job.check_model_path(Path(save_model), Path(folder), result_files(job.outputs))
        job.fit([image], Path(save_model))
    return job.run(image, Path(folder), command)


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
    job = _Job(outputs or Outputs(), overwrite, reading or {}, mask, model, options)
    if job.plan != Plan(workers=job.plan.workers):
        raise InputError(
            "tile_size, memory and scheduler are for one raster; segment each large file on its own"
        )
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
            job.fit(_ReadOnDemand(usable, job.read), model_path)
    refusals: Counter[str] = Counter()

    def attempt(path: Path) -> Outcome:
        if path not in errors:
            try:
                return job.run(job.read(path), folders[path], command)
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


class _Job:
    """What is the same for every image."""

    def __init__(
        self,
        outputs: Outputs,
        overwrite: bool,
        reading: Mapping[str, Any],
        mask: Any,
        model: Any,
        options: dict[str, Any],
    ) -> None:
        self.outputs, self.overwrite, self.options = outputs, overwrite, options
        tiling = {name: options.pop(name, None) for name in ("tile_size", "memory", "scheduler")}
        self.plan = Plan(**tiling, workers=options.get("workers"))
        self.in_colour = False
        self.outdated: Path | None = None  # a summary that stops being true once anything is replaced
        self.reading = {"spare_bytes": SEGMENTATION_BYTES, **reading}
        if "channel_axis" in options:
            self.reading["channel_axis"] = options.pop("channel_axis")
        named = (mask, model, reading.get("white"), reading.get("dark"))
        self.inputs = Inputs(Path(file) for file in named if isinstance(file, str | os.PathLike))
        self.mask = read_one_labelling(Path(mask)) if isinstance(mask, str | os.PathLike) else mask
        if model is not None:
            options["model"] = load_model(model) if isinstance(model, str | os.PathLike) else model

    def read(self, source: Any) -> Image:
        report("reading")
        image = read(source, **self.reading)
        self.inputs.add(image.files)
        self.outputs.check(image)
        if self.in_colour and image.n_channels == 1:
            image = grey_as_colour(image)
        return image if self.mask is None else image.restricted(self.mask)

    def check_model_path(self, path: Path, folder: Path, taken: Sequence[str]) -> None:
        if path.resolve() in {(folder / name).resolve() for name in ("", *taken)}:
            raise InputError(f"{path} is part of the result; save the model under another name")
        check_free(path.parent, [path.name], self.inputs, self.overwrite)

    def fit(self, images: Sequence[Image], path: Path) -> None:
        """Fit and save a model, which from then on stands for the options."""
        model = fit(images, **self.options)
        self._drop_outdated()
        with staged(path.parent, [path.name], self.inputs, self.overwrite) as scratch:
            model.save(scratch / path.name)
        self.options = {"model": model, "workers": self.options.get("workers")}

    def run(self, image: Image, folder: Path, command: Command | None) -> Outcome:
        report("segmenting")
        result = pipeline.segment(image, **self.options)
        self._drop_outdated()
        with use_workers(self.options.get("workers")):
            save_folder(
                folder,
                image,
                result.partition,
                Run(result.parameters, result.layers, command(image.files[0]) if command else ()),
                self.outputs,
                self.inputs,
                self.overwrite,
                result.feature,
            )
        n_classes = int(np.count_nonzero(np.unique(result.partition.region_classes)))
        return Outcome(image.files[0], folder, None, result.n_regions, n_classes, image.notes)

    def run_in_tiles(self, source: Any, folder: Path, needs_whole: str | None) -> Outcome:
        if needs_whole:
            raise NotInTilesError(f"{needs_whole} needs the whole image")
        check_streamed(self.outputs)
        opened = open_source(source, self.mask, **self.reading)
        image = opened.header
        self.inputs.add(image.files)
        self.outputs.check(image)
        check_folder(folder, self.outputs, self.inputs, self.overwrite)
        result = pipeline.segment(opened, **self.options | vars(self.plan))
        assert isinstance(result, TiledSegmentation)
        result.save_beside(self.inputs, folder, self.outputs, self.overwrite)
        return Outcome(image.files[0], folder, None, result.n_regions, result.n_classes, image.notes)

    def _drop_outdated(self) -> None:
        if self.outdated is not None:
            self.outdated.unlink(missing_ok=True)


class _ReadOnDemand(Sequence[Image]):
    """Images that are read each time they are asked for, so that memory holds one at a time."""

    def __init__(self, paths: Sequence[Path], reader: Callable[[Path], Image]) -> None:
        self._paths, self._reader = paths, reader

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._paths[index]
        return _ReadOnDemand(chosen, self._reader) if isinstance(index, slice) else self._reader(chosen)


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


def _settle_kind(paths: Sequence[Path], job: _Job) -> dict[Path, str]:
    """Find the kind of image that most are, and say why each of the rest cannot share their model."""
    errors, kinds = {}, {}

    def look_at(path: Path) -> None:
        try:
            image = job.read(path)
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
