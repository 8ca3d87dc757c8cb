"""`terrazzo compare`."""

import dataclasses
from pathlib import Path
from typing import Any

import click

from terrazzo.cli import printing
from terrazzo.cli import spectral_options as shared
from terrazzo.cli.options import PATH, folder_option, overwrite_option, workers_option
from terrazzo.cli.read_options import read_options
from terrazzo.core.errors import ReadError, TerrazzoError


@click.command(
    short_help="Score every feature by every method on labelled scenes.",
    epilog=printing.examples(
        "compare scenes/ truths/ -o study",
        "compare scenes/ truths/ -o few --features rgb,nesp --methods kmeans",
    ),
)
@click.argument("scenes", type=PATH)
@click.argument("truths", type=PATH)
@folder_option
@overwrite_option
@click.option("--features", metavar="LIST", help="Such as rgb,lab,nesp; by default every one of the paper.")
@click.option("--methods", metavar="LIST", default="kmeans,spectral", help="By default kmeans,spectral.")
@click.option(
    "--quantise/--no-quantise", default=True, help="Whether mean shift comes first; by default it does."
)
@shared.camera_options("nikon")
@shared.estimator_options
@shared.wavelengths_option("Of cubes that hold none, in nm; 400::10 suits any number of bands.")
@click.option("--ignore", type=int, metavar="LABEL", help="Leave out pixels with this true label, such as 0.")
@click.option("--truth-variable", metavar="NAME", help="The truth's array, in a file that holds several.")
@read_options
@workers_option
@click.option("--seed", type=int, default=0, metavar="N", help="The seed of all sampling.")
@printing.quiet_option
@printing.json_option
def compare(scenes: Path, truths: Path, folder: Path, overwrite: bool, **options: Any) -> None:
    """Repeat the study of Song, Valero and Nieves (2014) on the cubes or photos in the folder SCENES.

    TRUTHS is a folder of label images named as the scenes are. The mean and deviation of the weighted
    Jaccard score are printed, and written in DIR with every score and a figure.
    """
    from terrazzo.conversion import with_wavelengths
    from terrazzo.io.labels import read_labels
    from terrazzo.io.writing.staging import Inputs, check_free
    from terrazzo.study import run
    from terrazzo.study.results import FILES

    pairs = _pairs(scenes, truths, options["stack"])
    named = shared.named_files(*options.values(), *(path for _, *paths in pairs for path in paths))
    check_free(folder, FILES, Inputs(named), overwrite)

    def load(name: str, scene: Path, truth: Path) -> run.Scene:
        image, grid = shared.read_input((scene,), options), options["wavelengths"]
        if grid and image.wavelengths is None and not image.is_colour:
            image = with_wavelengths(image, grid(image.n_channels))
        try:
            return run.Scene(name, image, read_labels(truth, options["truth_variable"]))
        except TerrazzoError as error:
            raise ReadError(str(error).replace("--variable", "--truth-variable")) from error

    with printing.progress():
        study = run.compare(
            (load(*pair) for pair in pairs),
            features=options["features"] and options["features"].split(","),
            methods=options["methods"].split(","),
            camera=shared.take_camera(options, "nikon"),
            **{
                name: options[name]
                for name in ("estimator", "training", "noise", "quantise", "ignore", "seed", "workers")
            },
        )
        dataclasses.replace(study, files=(*study.files, *named)).save(folder, overwrite=overwrite)
    record = {name: getattr(study, name) for name in ("scenes", "methods", "features")}
    printing.summary(
        record | {"folder": folder, "mean": study.mean.tolist(), "deviation": study.deviation.tolist()},
        [
            f"Mean SIM of {len(pairs)} scene(s)\n\n{study.table(study.mean)}\n",
            f"Standard deviation\n\n{study.table(study.deviation)}",
        ],
    )


def _pairs(scenes: Path, truths: Path, stack: bool) -> list[tuple[str, Path, Path]]:
    """Each scene's name, its file (with `stack`, its folder of bands) and its truth."""
    from terrazzo.io.naming import stem_of
    from terrazzo.io.reading import images_in

    if not scenes.is_dir():
        return [(stem_of(scenes), scenes, truths)] if not truths.is_dir() else _matched([scenes], truths)
    folders = sorted(path for path in scenes.glob("[!.]*/") if path.resolve() != truths.resolve())
    if stack and not folders:
        raise ReadError(f"{scenes} holds no folders; with --stack, give one folder of bands for each scene")
    return _matched(folders if stack else images_in(scenes), truths)


def _matched(scenes: list[Path], truths: Path) -> list[tuple[str, Path, Path]]:
    from terrazzo.io.naming import stem_of
    from terrazzo.io.reading import images_in

    pairs, labels = [], images_in(truths)
    for scene in scenes:
        name = scene.name if scene.is_dir() else stem_of(scene)
        found = [file for file in labels if stem_of(file) == name]
        if len(found) != 1:
            raise ReadError(f"{truths} holds {len(found)} label files named {name}; give one for each scene")
        pairs.append((name, scene, found[0]))
    return pairs
