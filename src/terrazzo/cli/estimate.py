"""`terrazzo estimate`."""

from pathlib import Path
from typing import Any

import click

from terrazzo.cli import printing
from terrazzo.cli import spectral_options as shared
from terrazzo.cli.options import PATH, overwrite_option
from terrazzo.cli.read_options import read_options

_USUAL_BANDS = 31


@click.command(
    short_help="Estimate a spectral cube from a photo.",
    epilog=printing.examples(
        "estimate photo.jpg -o estimated.hdr",
        "estimate photo.jpg -o estimated.tif --estimator root-polynomial",
    ),
)
@click.argument("inputs", metavar="IMAGE...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", metavar="FILE", required=True, type=PATH, help=".tif, .hdr or .npz.")
@overwrite_option
@shared.camera_options("srgb, for ordinary photos")
@shared.estimator_options
@click.option("--n-training", type=int, metavar="N", help="Learn from only so many representative samples.")
@click.option(
    "--components", type=int, metavar="N", help="Confine the spectra to so many principal components."
)
@shared.wavelengths_option("Of the cube to write, in nm; by default 400:700:10.")
@click.option("--white-level", type=float, metavar="VALUE", help="The image's value for a perfect white.")
@read_options
@printing.quiet_option
@printing.json_option
def estimate(inputs: tuple[Path, ...], output: Path, overwrite: bool, **options: Any) -> None:
    """Write the estimated reflectance of each pixel of IMAGE.

    With a camera other than srgb, IMAGE holds its linear responses, balanced so that white is equal in all.
    """
    from terrazzo import conversion
    from terrazzo.io.writing.cubes import check_cube, save_cube
    from terrazzo.io.writing.staging import Inputs
    from terrazzo.spectra.estimator import fit_estimator

    protected = Inputs(shared.named_files(*inputs, *options.values()))
    check_cube(output, protected, overwrite)
    with printing.progress():
        grid = options["wavelengths"]
        fitted = fit_estimator(
            options["estimator"],
            camera=shared.take_camera(options, "srgb"),
            wavelengths=grid and grid(_USUAL_BANDS),
            **{name: options[name] for name in ("training", "n_training", "components", "noise")},
        )
        image = shared.read_input(inputs, options)
        protected.add(image.files)
        cube = conversion.estimate(image, fitted, white_level=options["white_level"])
        save_cube(output, cube, protected, overwrite)
    shared.announce(cube, output)
