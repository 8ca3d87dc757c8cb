"""`terrazzo evaluate`."""

from pathlib import Path
from typing import Any

import click

from terrazzo.cli import printing
from terrazzo.cli.options import PATH, those_given
from terrazzo.core.errors import InputError
from terrazzo.core.progress import report


@click.command(
    short_help="Score results against true labels.",
    epilog=printing.examples(
        "evaluate labels.png truth.png", "evaluate labels.png truth.png --ignore 0 --json"
    ),
)
@click.argument("result", type=PATH)
@click.argument("truths", metavar="TRUTH...", nargs=-1, required=True, type=PATH)
@click.option("--classes", is_flag=True, help="Score a saved result's classes, not its regions.")
@click.option("--ignore", type=int, metavar="LABEL", help="Leave out pixels with this true label, such as 0.")
@click.option("--variable", metavar="NAME", help="The truth's array, in a file that holds several.")
@click.option(
    "--boundary-tolerance",
    type=float,
    metavar="PIXELS",
    help="How far apart matching boundaries may lie; by default 0.0075 of the diagonal.",
)
@click.option(
    "--region-tolerance",
    type=float,
    metavar="SHARE",
    help="The overlap that makes a region correct in Hoover's counts; by default 0.8.",
)
@printing.quiet_option
@printing.json_option
def evaluate(
    result: Path, truths: tuple[Path, ...], classes: bool, variable: str | None, **options: Any
) -> None:
    """Score RESULT against one or more true labellings.

    RESULT is a file of labels, a folder that `segment` wrote, or a folder of either. Each TRUTH is a
    file of labels, a Berkeley .mat file with several, or a folder of files named as the images were.
    """
    from terrazzo import metrics
    from terrazzo.io.labels import read_labels, read_one_labelling
    from terrazzo.io.pairing import pair_up

    given = those_given(options)
    pairs, spare = pair_up(result, truths, "classes" if classes else "regions")
    scores: list[metrics.Scores] = []
    with printing.progress():
        for pair in pairs:
            report(f"scoring {pair.name}", len(scores) / len(pairs))
            true_labels = [labels for path in pair.truths for labels in read_labels(path, variable)]
            try:
                scores.append(metrics.evaluate(read_one_labelling(pair.result), true_labels, **given))
            except InputError as error:
                raise InputError(f"{pair.result}: {error}") from error
    if spare:
        printing.note(f"{len(spare)} truth file(s) have no result, such as {spare[0]}")
    summary = {"n_images": len(scores), **metrics.summarise(scores).as_dict()}
    images = [{"name": pair.name, **one.as_dict()} for pair, one in zip(pairs, scores, strict=True)]
    lines = (
        f"{name:<19}{value:{'.4f' if isinstance(value, float) else 'd'}}" for name, value in summary.items()
    )
    printing.summary({**summary, "images": images}, lines, is_result=True)
