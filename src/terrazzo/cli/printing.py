"""What every command prints, and the options that choose it: text, JSON or nothing."""

import contextlib
import json
import logging
from collections.abc import Callable, Iterable
from typing import Any

import click

from terrazzo.cli.progress import progress_bar

_QUIET, _JSON = "terrazzo.quiet", "terrazzo.json"


def _flag(*names: str, key: str, meaning: str) -> Callable[[Any], Any]:
    def remember(context: click.Context, parameter: click.Parameter, value: bool) -> None:
        context.meta[key] = value
        if key == _QUIET:
            logging.getLogger("terrazzo").setLevel(logging.ERROR if value else logging.NOTSET)

    return click.option(*names, is_flag=True, expose_value=False, callback=remember, help=meaning)


quiet_option = _flag("-q", "--quiet", key=_QUIET, meaning="Print no progress, notes or summary.")
json_option = _flag("--json", key=_JSON, meaning="Print the summary as JSON.")


def examples(*lines: str) -> str:
    """The end of a command's help, which click does not wrap."""
    return "\b\nExamples:\n" + "\n".join(f"  terrazzo {line}" for line in lines)


def progress() -> contextlib.AbstractContextManager[None]:
    return contextlib.nullcontext() if _is_set(_QUIET) else progress_bar()


def note(text: str) -> None:
    if not _is_set(_QUIET):
        click.echo(f"Note: {text}", err=True)


def summary(record: Any, lines: Iterable[str], *, is_result: bool = False) -> None:
    """Print `record` under --json, or else the lines, which --quiet drops unless they are the result."""
    if _is_set(_JSON):
        click.echo(json.dumps(record, indent=2, default=str))
    elif is_result or not _is_set(_QUIET):
        for line in lines:
            click.echo(click.format_filename(line))


def _is_set(key: str) -> bool:
    return bool(click.get_current_context().meta.get(key))
