"""`terrazzo simulate`."""

from pathlib import Path
from typing import Any

import click

from terrazzo.cli import printing
from terrazzo.cli import spectral_options as shared
from terrazzo.cli.options import PATH, overwrite_option
from terrazzo.cli.read_options import read_options


@click.command(
    short_help="Photograph a spectral cube with a simulated camera.",
    epilog=printing.examples(
        "simulate cube.hdr -o picture.png", "simulate cube.hdr -o raw.tif --illuminant A --noise 0.01"
    ),
)
@click.argument("inputs", metavar="CUBE...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", metavar="FILE", required=True, type=PATH, help=".tif, .hdr, .npz or .png.")
@overwrite_option
@shared.camera_options("nikon, or srgb for a PNG")
@shared.wavelengths_option("Of the cube's bands, in nm, if it does not hold them.")
@click.option("--white-level", type=float, metavar="VALUE", help="The cube's value for a perfect white.")
@click.option("--seed", type=int, default=0, metavar="N", help="The seed of the noise.")
@read_options
@printing.quiet_option
@printing.json_option
def simulate(inputs: tuple[Path, ...], output: Path, overwrite: bool, **options: Any) -> None:
    """Write what a camera would record of CUBE: linear responses with white at 1, or a picture."""
    from terrazzo import conversion
    from terrazzo.io.writing.cubes import check_cube, save_cube
    from terrazzo.io.writing.staging import Inputs

    protected = Inputs(shared.named_files(*inputs, *options.values()))
    with printing.progress():
        camera = shared.take_camera(options, "srgb" if output.suffix.lower() == ".png" else "nikon")
        check_cube(output, protected, overwrite, is_picture=camera.is_srgb)
        cube = shared.read_input(inputs, options, options["wavelengths"])
        protected.add(cube.files)
        settings = {name: options[name] for name in ("white_level", "noise", "seed")}
        result = conversion.simulate(cube, camera, **settings)
        save_cube(output, result, protected, overwrite)
    shared.announce(result, output)
