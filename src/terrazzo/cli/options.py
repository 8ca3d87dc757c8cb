"""The options that several commands have."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path, readable=False)  # the library says what is wrong with a file

folder_option = click.option(
    "-o", "--output", "folder", metavar="DIR", required=True, type=PATH, help="Where to write."
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace an earlier result there.")
workers_option = click.option(
    "--workers", type=int, metavar="N", help="Threads; by default, one for each core."
)


def those_given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Only what the user gave goes on, so that each default lives in the library alone."""
    return {name: value for name, value in options.items() if value is not None}
