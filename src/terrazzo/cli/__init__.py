"""The command. Its modules import the library only as they run, which keeps `--help` instant."""

import atexit
import os
import signal
import sys
import threading
from typing import Any

import click

from terrazzo.cli.compare import compare
from terrazzo.cli.completion import completion
from terrazzo.cli.estimate import estimate
from terrazzo.cli.evaluate import evaluate
from terrazzo.cli.info import info
from terrazzo.cli.lines import lines
from terrazzo.cli.printing import examples
from terrazzo.cli.segment import segment
from terrazzo.cli.simulate import simulate
from terrazzo.cli.warmup import warmup
from terrazzo.core.errors import TerrazzoError


class _OneLineErrors(click.Group):
    """Prints what the user can put right as one line, without a traceback."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except TerrazzoError as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from error
        except click.UsageError as error:
            error.ctx = None  # or click prints the usage lines too
            raise
        except MemoryError as error:
            raise click.ClickException(
                "out of memory; read less of the image with --crop or --bands"
            ) from error


@click.group(
    "terrazzo",
    cls=_OneLineErrors,
    commands=[segment, lines, evaluate, compare, estimate, simulate, info, warmup, completion],
    epilog=examples("segment photo.jpg -o out --report", "info scene.tif", "segment --help"),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="terrazzo")
def command() -> None:
    """Split photos, rasters, spectra and volumes into regions and classes, with no training."""


def main() -> None:
    """Run the command as a program."""
    # A scheduler's SIGTERM then unwinds as Ctrl-C does, and leaves no half-written file.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        command()
    except SystemExit as stop:
        if stop.code and any(thread.name.startswith("terrazzo-apart") for thread in threading.enumerate()):
            _exit_without_threads(stop.code)
        raise


def _exit_without_threads(status: Any) -> None:
    """Clean up and go, since an abandoned compiler can take two seconds to notice."""
    atexit._run_exitfuncs()
    sys.stdout.flush()
    os._exit(status)
