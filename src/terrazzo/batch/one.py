"""One image, from its files to a folder of results."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from terrazzo.batch.job import Command, Job, Outcome, PathLike
from terrazzo.core.errors import InputError
from terrazzo.core.image import Image
from terrazzo.frames import optical_flow
from terrazzo.io.writing.folder import check_folder, result_files
from terrazzo.io.writing.outputs import Outputs
from terrazzo.model import Model
from terrazzo.tiled.inputs.source import NotInTilesError, Source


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
    job = Job(outputs or Outputs(), overwrite, reading or {}, mask, model, options)
    if save_model is not None and model is not None:
        raise InputError("a model is either given or fitted and saved; leave out one of the two")

    def work(image: Image | Source) -> Outcome:
        if next_frame is not None:
            if isinstance(image, Source):
                raise NotInTilesError("a second frame needs the whole image")
            image = optical_flow(image, job.read(next_frame))
        check_folder(Path(folder), job.outputs, job.inputs, overwrite)
        if save_model is not None and "model" not in job.options:  # tiles may have got that far
            job.check_model_path(Path(save_model), Path(folder), result_files(job.outputs))
            job.fit([image], Path(save_model))
        return job.run(image, Path(folder), command)

    return job.on_input(source, work)
