"""`terrazzo lines`."""

from pathlib import Path
from typing import Any

import click

from terrazzo.cli import printing
from terrazzo.cli.completion import feature_names
from terrazzo.cli.options import PATH, folder_option, overwrite_option, those_given, workers_option
from terrazzo.cli.read_options import read_keywords, read_options


@click.command(
    short_help="Find straight lines.",
    epilog=printing.examples(
        "lines street.jpg -o out", "lines street.jpg -o long --min-length 40 --features colour"
    ),
)
@click.argument("inputs", metavar="INPUT", nargs=-1, required=True, type=PATH)
@folder_option
@overwrite_option
@click.option(
    "--features",
    metavar="NAME",
    shell_complete=feature_names,
    help="Whose edges to follow: grey (the default), colour or bands.",
)
@click.option("--min-length", type=float, metavar="PIXELS", help="The shortest segment; 8 by default.")
@click.option("--sensitivity", type=float, metavar="S", help="1 by default; larger finds fainter lines.")
@click.option("--mask", type=PATH, metavar="FILE", help="Look only where this image is not zero.")
@read_options
@workers_option
@printing.quiet_option
@printing.json_option
def lines(
    inputs: tuple[Path, ...],
    folder: Path,
    overwrite: bool,
    mask: Path | None,
    stack: bool,
    **options: Any,
) -> None:
    """Find the straight edges of INPUT, and write lines.csv and the overlay lines.png in DIR."""
    from terrazzo import line_segments
    from terrazzo.io.labels import read_one_labelling
    from terrazzo.io.reading import read

    if len(inputs) > 1 and not stack:
        raise click.UsageError("lines takes one image; run it for each, or give --stack if they are bands")
    image = read(inputs if stack else inputs[0], **read_keywords(options))
    if mask is not None:
        image = image.restricted(read_one_labelling(mask))
        image.files = (*image.files, mask)  # an input, which is never overwritten
    given = those_given(options)
    with printing.progress():
        found = line_segments.lines(image, **given)
    found.save(folder, overwrite=overwrite)
    for note in image.notes:
        printing.note(f"{inputs[0].name}: {note}")
    record = {"source": inputs[0], "folder": folder, "n_segments": len(found), "notes": image.notes}
    printing.summary(record, [f"{inputs[0]}: {len(found)} segment(s), written to {folder}"])
