"""`terrazzo info`."""

from pathlib import Path
from typing import Any

import click

from terrazzo.cli import printing
from terrazzo.cli.options import PATH
from terrazzo.cli.read_options import read_keywords, read_options
from terrazzo.core.errors import ReadError, TerrazzoError


@click.command(epilog=printing.examples("info scene.tif", "info cube.hdr --bands 450-900nm --json"))
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@read_options
@printing.json_option
def info(inputs: tuple[Path, ...], stack: bool, **options: Any) -> None:
    """Say how files, or the images of a folder, will be read."""
    from terrazzo.io.reading.folder import expand_folders
    from terrazzo.io.reading.summary import summarise

    keywords = read_keywords(options)
    sources = [inputs] if stack else expand_folders(inputs)
    records: list[dict[str, Any]] = []
    lines: list[str] = []
    for source in sources:
        path = source if isinstance(source, Path) else source[0]
        try:
            facts = summarise(source, **keywords)
        except TerrazzoError as error:
            if len(sources) == 1:
                raise
            records.append({"source": path, "error": str(error), "facts": []})
            click.echo(f"Error: {error}", err=True)
            continue
        records.append({"source": path, "error": None, "facts": facts})
        lines += [str(path), *(f"  {topic:<14}{fact}" for topic, fact in facts)]
    printing.summary(records, lines, is_result=True)
    if failures := sum(record["error"] is not None for record in records):
        raise ReadError(f"{failures} of {len(sources)} files cannot be read; see above")
