"""What is the same for every input of a run: how it is read, segmented and saved."""

import contextlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from terrazzo import pipeline
from terrazzo.core.errors import InputError
from terrazzo.core.image import Image
from terrazzo.core.progress import report
from terrazzo.core.threads import use_workers
from terrazzo.fitting import fit
from terrazzo.io.reading import read
from terrazzo.io.reading.memory import SEGMENTATION_BYTES
from terrazzo.io.writing.folder import save_folder
from terrazzo.io.writing.outputs import Outputs
from terrazzo.io.writing.staging import Inputs, check_free, staged
from terrazzo.model import load_model
from terrazzo.report.page.build import Run
from terrazzo.sensor import grey_as_colour
from terrazzo.tiled.inputs.masks import open_mask, whole_mask
from terrazzo.tiled.inputs.opening import open_source
from terrazzo.tiled.inputs.source import NotInTilesError, Source, header_of
from terrazzo.tiled.outputs.products import unstreamed
from terrazzo.tiled.plan import Plan
from terrazzo.tiled.result import TiledSegmentation

PathLike = str | os.PathLike[str]
Command = Callable[[Path], Sequence[str]]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Outcome:
    """What became of one input. `error` is None if its result is in `folder`."""

    source: Path
    folder: Path
    error: str | None = None
    n_regions: int = 0
    n_classes: int = 0  # that occur in this image
    notes: tuple[str, ...] = ()


class Job:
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
        self.mask = open_mask(Path(mask)) if isinstance(mask, str | os.PathLike) else mask
        if model is not None:
            options["model"] = load_model(model) if isinstance(model, str | os.PathLike) else model

    def on_input(self, source: Any, work: Callable[[Image | Source], Result]) -> Result:
        """Work on an input that is opened for tiles where it calls for them, and else read whole."""
        done = self.plan.attempt(source, self.reading, lambda: [work(self._opened(source))])
        return done[0] if done else work(self.read(source))

    def read(self, source: Any) -> Image:
        report("reading")
        if self._admit(image := read(source, **self.reading)):
            image = grey_as_colour(image)
        return image if self.mask is None else image.restricted(whole_mask(self.mask))

    def _opened(self, source: Any) -> Source:
        if names := unstreamed(self.outputs):
            raise NotInTilesError(f"{names[0]} needs all labels at once")
        opened = self.plan.fitted(open_source(source, self.mask, **self.reading))
        return opened.mapped(grey_as_colour) if self._admit(opened.header) else opened

    def _admit(self, image: Image) -> bool:
        """Protect its files and check that its result can be written; say if it is grey among colour ones."""
        self.inputs.add(image.files)
        self.outputs.check(image)
        return self.in_colour and image.n_channels == 1

    def check_model_path(self, path: Path, folder: Path, taken: Sequence[str]) -> None:
        if path.resolve() in {(folder / name).resolve() for name in ("", *taken)}:
            raise InputError(f"{path} is part of the result; save the model under another name")
        check_free(path.parent, [path.name], self.inputs, self.overwrite)

    def fit(self, images: Sequence[Image | Source], path: Path) -> None:
        """Fit and save a model, which from then on stands for the options."""
        with self.plan.limited() if self.plan.memory else contextlib.nullcontext():
            model = fit(images, **self.options)
        self._drop_outdated()
        with staged(path.parent, [path.name], self.inputs, self.overwrite) as scratch:
            model.save(scratch / path.name)
        self.options = {"model": model, "workers": self.options.get("workers")}

    def run(self, image: Image | Source, folder: Path, command: Command | None) -> Outcome:
        report("segmenting")
        result = pipeline.segment(
            image, **self.options | (vars(self.plan) if isinstance(image, Source) else {})
        )
        self._drop_outdated()
        image = header_of(image)
        if isinstance(result, TiledSegmentation):
            result.save_beside(self.inputs, folder, self.outputs, self.overwrite)
            classes = result.region_classes
        else:
            run = Run(result.parameters, result.layers, command(image.files[0]) if command else ())
            with use_workers(self.plan.workers):
                arguments = self.outputs, self.inputs, self.overwrite, result.feature
                save_folder(folder, result.image, result.partition, run, *arguments)
            classes = result.partition.region_classes
        n_classes = int(np.count_nonzero(np.unique(classes)))
        return Outcome(image.files[0], folder, None, result.n_regions, n_classes, image.notes)

    def _drop_outdated(self) -> None:
        if self.outdated is not None:
            self.outdated.unlink(missing_ok=True)
