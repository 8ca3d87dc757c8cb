"""`terrazzo segment`."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from terrazzo.cli import printing
from terrazzo.cli.completion import feature_names, method_names
from terrazzo.cli.options import PATH, folder_option, overwrite_option, those_given, workers_option
from terrazzo.cli.read_options import read_keywords, read_options
from terrazzo.cli.repeating import repeater
from terrazzo.cli.settings import method_with, range_with

if TYPE_CHECKING:
    from terrazzo.batch import Outcome


@click.command(
    short_help="Split images into regions and classes.",
    epilog=printing.examples(
        "segment photo.jpg -o out --report",
        "segment scene.tif -o fields --scale 2 --polygons",
        "segment cube.hdr -o materials --n-classes 4 --spectra",
        "segment monday/ -o week --method fsd --set bin_size=4",
    ),
)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@folder_option
@overwrite_option
@click.option(
    "--method",
    metavar="NAME",
    shell_complete=method_names,
    help="hierarchy (the default), fsd, gt, kmeans, spectral or meanshift.",
)
@click.option(
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    help="A setting of the method, such as bin_size=4 or neighbourhood=8; may be repeated.",
)
@click.option(
    "--features",
    shell_complete=feature_names,
    metavar="NAME",
    help="auto (the default), grey, colour, chromaticity, bands, raw, range, flow, nesp, lab, ...",
)
@click.option(
    "--intrinsics", metavar="FX,FY,CX,CY", help="The camera of a depth map, in pixels; implies range."
)
@click.option(
    "--next-frame", type=PATH, metavar="FILE", help="Segment the optic flow from INPUT to this frame."
)
@click.option("--quantise", is_flag=True, help="Flatten the features by mean shift first.")
@click.option("--n-classes", type=int, metavar="N", help="Exactly so many classes.")
@click.option("--n-regions", type=int, metavar="N", help="Exactly so many regions.")
@click.option("--scale", type=float, metavar="S", help="1 by default; larger is coarser.")
@click.option("--min-size", type=int, metavar="PIXELS", help="The smallest region.")
@click.option("--mask", type=PATH, metavar="FILE", help="Segment only where this image is not zero.")
@read_options
@click.option("--report", is_flag=True, help="Also write report.html, to explore the result and tune it.")
@click.option("--polygons", is_flag=True, help="Also write regions.gpkg.")
@click.option("--geojson", is_flag=True, help="Also write regions.geojson, in longitude and latitude.")
@click.option(
    "--simplify", type=float, metavar="PIXELS", help="Straighten polygons, without gaps or overlaps."
)
@click.option("--class-table", is_flag=True, help="Also write classes.csv.")
@click.option(
    "--spectra", is_flag=True, help="Also write each class's mean spectrum: spectra.csv, spectra.png."
)
@click.option(
    "--labels", metavar="FORMAT", help="Of the labels: tif (the default), png, envi, nifti, npy or zarr."
)
@click.option("--model", type=PATH, metavar="FILE", help="Apply a saved model, keeping its class numbers.")
@click.option("--save-model", type=PATH, metavar="FILE", help="Save the fitted model here.")
@click.option("--separately", is_flag=True, help="Segment each input on its own, with no shared classes.")
@workers_option
@click.option(
    "--memory", metavar="SIZE", help="Work in tiles if the input will not fit in this, such as 2GB."
)
@click.option(
    "--tile-size", type=int, metavar="PIXELS", help="Work in tiles of this side; it changes no label."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the tiles on this Dask cluster.")
@click.option("--seed", type=int, metavar="N", help="The seed of all sampling.")
@printing.quiet_option
@printing.json_option
def segment(
    inputs: tuple[Path, ...],
    folder: Path,
    settings: tuple[str, ...],
    stack: bool,
    separately: bool,
    **options: Any,
) -> None:
    """Segment INPUT and write regions.tif, classes.tif, regions.csv, preview.png and run.json in DIR.

    With a folder or several inputs, each gets a folder of its own in DIR, and a class has the same
    number in all of them. A bad file is named, and the rest go on.
    """
    from terrazzo.batch import segment_file, segment_files
    from terrazzo.io.writing.outputs import Outputs

    reading = read_keywords(options)
    given = those_given(options)
    outputs = Outputs(**{f.name: given.pop(f.name) for f in dataclasses.fields(Outputs) if f.name in given})
    if settings:
        given["method"] = method_with(given.get("method"), settings)
    if "intrinsics" in given:
        given["features"] = range_with(given.get("features"), given.pop("intrinsics"))
    if given.pop("quantise"):
        from terrazzo.features.quantised import Quantised

        given["features"] = Quantised(given.get("features", "auto"))
    command = repeater(click.get_current_context(), inputs if stack else ())
    given |= {"outputs": outputs, "reading": reading, "command": command}
    is_batch = not stack and (len(inputs) > 1 or inputs[0].is_dir())
    if is_batch and "next_frame" in given:
        raise click.UsageError("--next-frame goes with one input; run the command for each pair of frames")
    with printing.progress():
        if is_batch:
            outcomes = segment_files(inputs, folder, separately=separately, **given)
        else:
            outcomes = [segment_file(inputs if stack else inputs[0], folder, **given)]
    _announce(outcomes)
    if failed := sum(outcome.error is not None for outcome in outcomes):
        raise click.ClickException(f"{failed} of {len(outcomes)} inputs failed; see {folder / 'batch.csv'}")


def _announce(outcomes: list["Outcome"]) -> None:
    lines = []
    for outcome in outcomes:
        if outcome.error is not None:
            prefix = "" if outcome.error.startswith(str(outcome.source)) else f"{outcome.source}: "
            click.echo(f"Error: {prefix}{outcome.error}", err=True)
            continue
        for note in outcome.notes:
            printing.note(f"{outcome.source.name}: {note}")
        counts = f"{outcome.n_regions} region(s) in {outcome.n_classes} class(es)"
        lines.append(f"{outcome.source}: {counts}, written to {outcome.folder}")
    printing.summary([dataclasses.asdict(outcome) for outcome in outcomes], lines)
