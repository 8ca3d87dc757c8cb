"""`terrazzo info`."""

from pathlib import Path
from typing import Any

import click

from terrazzo.cli.read_options import read_keywords, read_options
from terrazzo.core.errors import ReadError, TerrazzoError


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=click.Path(path_type=Path))
@read_options
def info(inputs: tuple[Path, ...], stack: bool, **options: Any) -> None:
    """Say how files, or the images of a folder, will be read."""
    from terrazzo.io.reading.folder import expand_folders
    from terrazzo.io.reading.summary import summarise

    keywords = read_keywords(options)
    sources = [inputs] if stack else expand_folders(inputs)
    failures = 0
    for source in sources:
        try:
            facts = summarise(source, **keywords)
        except TerrazzoError as error:
            if len(sources) == 1:
                raise
            failures += 1
            click.echo(f"Error: {error}", err=True)
            continue
        click.echo(click.format_filename(source if isinstance(source, Path) else source[0]))
        for topic, fact in facts:
            click.echo(f"  {topic:<14}{click.format_filename(fact)}")
    if failures:
        raise ReadError(f"{failures} of {len(sources)} files cannot be read; see above")
