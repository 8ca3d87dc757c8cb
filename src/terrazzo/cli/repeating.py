"""The command that a report shows: the one that was run, to be finished with another count of regions."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

_NOT_REPEATED = ("folder", "overwrite", "n_regions", "n_classes", "separately", "workers", "report")


def repeater(context: click.Context, stacked: Sequence[Path]) -> Callable[[Path], list[str]]:
    """A function from an input to the words that read it and build its tree as this run did."""
    words = []
    for option in context.command.params:
        name = str(option.name)
        is_typed = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if (
            isinstance(option, click.Option)
            and is_typed
            and name in context.params
            and name not in _NOT_REPEATED
        ):
            value = context.params[name]
            for one in value if option.multiple else [value]:
                words += [option.opts[-1]] if option.is_flag else [option.opts[-1], _typed(one)]
    return lambda source: ["terrazzo", "segment", *map(_typed, stacked or [source]), *words]


def _typed(value: Any) -> str:
    if isinstance(value, Path):
        # A report gets passed on, so it names a file without the folders above it.
        name = Path(os.path.abspath(value)).name  # noqa: PTH100 - a link keeps its name
        return f"./{name}" if name.startswith("-") else name
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return "none" if value is None else str(value)
