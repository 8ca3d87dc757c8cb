"""The options that say how an input is read, shared by every command that reads one."""

from collections.abc import Callable, MutableMapping
from typing import Any, TypeVar

import click

from terrazzo.cli.options import PATH

Command = TypeVar("Command", bound=Callable[..., Any])

_AXIS_WORDS = {"auto": "auto", "none": None, "first": 0, "last": -1}
_KEYWORDS = ("bands", "variable", "channel_axis", "frame", "crop", "white", "dark", "icc")


def _parse_axis(context: click.Context, parameter: click.Parameter, text: str) -> int | str | None:
    try:
        return _AXIS_WORDS[text.lower()] if text.lower() in _AXIS_WORDS else int(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not an axis; give a number, first, last or none") from None


def _parse_crop(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> tuple[int, ...] | None:
    if text is None:
        return None
    try:
        column, row, width, height = map(int, text.split(","))
    except ValueError:
        raise click.BadParameter(
            f"{text!r} is not a rectangle; give four numbers, such as 0,0,800,600"
        ) from None
    return column, row, width, height


_OPTIONS = (
    click.option("--bands", metavar="LIST", help="Numbers from 1, names or wavelengths: 1-3,7 or 450-900nm."),
    click.option("--stack", is_flag=True, help="Read the inputs as the bands of one image."),
    click.option("--variable", metavar="NAME", help="The array to read from a file that holds several."),
    click.option(
        "--channel-axis",
        metavar="AXIS",
        default="auto",
        callback=_parse_axis,
        help="Where the bands are in a file that does not say: a number, or none for a grey volume.",
    ),
    click.option("--frame", type=int, metavar="N", help="One time point, page or slice, counted from 1."),
    click.option(
        "--crop", metavar="X,Y,W,H", callback=_parse_crop, help="Read only this rectangle of pixels."
    ),
    click.option("--white", type=PATH, help="White reference, for reflectance."),
    click.option("--dark", type=PATH, help="Dark reference, subtracted first."),
    click.option("--icc/--no-icc", default=True, help="Convert colours to sRGB by the file's ICC profile."),
)


def read_options(command: Command) -> Command:
    """Add the options. The command receives `stack`, and the others for `read_keywords`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def read_keywords(options: MutableMapping[str, Any]) -> dict[str, Any]:
    """Take the keywords of `read` out of a command's options. `stack` stays: it says what the source is."""
    from terrazzo.io.reading.memory import SEGMENTATION_BYTES

    return {name: options.pop(name) for name in _KEYWORDS} | {"spare_bytes": SEGMENTATION_BYTES}
