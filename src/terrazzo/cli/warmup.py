"""`terrazzo warmup`."""

import logging

import click

from terrazzo.cli import printing
from terrazzo.core.errors import WriteError


@click.command(short_help="Compile ahead of the first run.", epilog=printing.examples("warmup"))
@printing.quiet_option
@printing.json_option
def warmup() -> None:
    """Compile all that any method, feature or output needs on this kind of processor, and keep it.

    It takes a minute or two. Run it when building a container, or once before many jobs start.
    NUMBA_CACHE_DIR names the folder; by default the machine code is kept beside the package.
    """
    from terrazzo.core.kernel_cache import cache_folders, writable_folder
    from terrazzo.warmup import warm_up

    folder = writable_folder()
    if folder is None:
        tried = " or ".join(map(str, cache_folders()))
        raise WriteError(f"cannot write to {tried}; set NUMBA_CACHE_DIR to a writable folder")
    logging.getLogger("terrazzo").setLevel(logging.ERROR)  # that it compiles goes without saying
    with printing.progress():
        warm_up()
    printing.summary({"folder": folder}, [f"Everything is compiled, and kept in {folder}"])
