"""The options that `simulate`, `estimate` and `compare` share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from terrazzo.cli import printing
from terrazzo.cli.options import PATH
from terrazzo.cli.read_options import Command, read_keywords

if TYPE_CHECKING:
    from terrazzo.core.image import Image

_MOST_BANDS = 10_000

Grid = Callable[[int], list[float]]  # from a number of bands to their wavelengths


def _parse_grid(context: click.Context, parameter: click.Parameter, text: str | None) -> Grid | None:
    if text is None:
        return None
    try:
        if ":" not in text:
            listed = [float(part) for part in text.split(",")]
            return lambda n_bands: listed
        first, last, spacing = text.split(":")
        start, step = float(first), float(spacing)
        count = math.floor((float(last) - start) / step + 1e-6) + 1 if last else None
        if count is None or 0 < count <= _MOST_BANDS:
            return lambda n_bands: [start + step * band for band in range(count or n_bands)]
    except (ValueError, ArithmeticError):
        pass
    raise click.BadParameter(f"{text!r} gives no wavelengths; write 400:700:10, 400::10 or 450,550,650")


def wavelengths_option(help_text: str) -> Callable[[Command], Command]:
    return click.option("--wavelengths", metavar="START:STOP:STEP", callback=_parse_grid, help=help_text)


def camera_options(default: str) -> Callable[[Command], Command]:
    sensitivities = f"nikon, sigma, srgb, or sensitivities as CSV or rawtoaces JSON; by default {default}."
    options = (
        click.option("--camera", metavar="NAME|FILE", help=sensitivities),
        click.option("--illuminant", metavar="NAME|FILE", help="A CIE name or a CSV file; by default D65."),
        click.option(
            "--noise", type=float, default=0.0, metavar="SHARE", help="The sensor's, as a share of white."
        ),
    )
    return lambda command: options[0](options[1](options[2](command)))


def estimator_options(command: Command) -> Command:
    kinds = "pseudo-inverse (the default), root-polynomial, kernel or local."
    command = click.option("--training", type=PATH, metavar="FILE", help="Reflectances to learn from.")(
        command
    )
    return click.option("--estimator", metavar="NAME", default="pseudo-inverse", help=kinds)(command)


def take_camera(options: dict[str, Any], default: str) -> Any:
    from terrazzo.spectra.camera import Camera

    return Camera(options.pop("camera") or default, options.pop("illuminant") or "D65")


def read_input(inputs: tuple[Path, ...], options: dict[str, Any], grid: Grid | None = None) -> "Image":
    """One image: a file, or the bands in a folder or in several files."""
    from terrazzo.conversion import with_wavelengths
    from terrazzo.io.reading import read

    stack = options.get("stack") or inputs[0].is_dir()
    if len(inputs) > 1 and not stack:
        raise click.UsageError("give one input, or --stack to read several as the bands of one image")
    image = read(inputs if stack else inputs[0], **read_keywords(dict(options)))
    return image if grid is None else with_wavelengths(image, grid(image.n_channels))


def named_files(*values: Any) -> list[Path]:
    """Those of the options' values that may be files, which must not be overwritten."""
    return [Path(value) for value in values if isinstance(value, str | Path)]


def announce(image: "Image", path: Path) -> None:
    for note in image.notes:
        printing.note(note)
    size = " x ".join(map(str, image.shape))
    record = {"file": path, "shape": image.shape, "n_channels": image.n_channels, "notes": image.notes}
    printing.summary(record, [f"{size} pixels of {image.n_channels} channel(s), written to {path}"])
