"""Images from one kind of channels to another: colour spaces, cubes to cameras, and cameras to cubes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.colour.spaces import space_named
from terrazzo.colour.srgb import HEADROOM, encode_srgb
from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.image import Image
from terrazzo.core.options import check_count, check_positive
from terrazzo.core.sample import draw_sample
from terrazzo.core.threads import map_spans
from terrazzo.features.colour import usual_white
from terrazzo.features.spectra import linear_responses
from terrazzo.io.reading import as_image
from terrazzo.spectra.camera import Camera, as_camera
from terrazzo.spectra.catalogue import SRGB, CurveSource
from terrazzo.spectra.estimator import Estimator, photo_estimator
from terrazzo.spectra.imaging import map_pixels, responses_to


def convert_colour(
    rgb: ArrayLike | Image, space: str, *, linear: bool = False, white_level: float | None = None
) -> Array:
    """Convert (..., 3) sRGB values to another space, as float32 with the channels last.

    Args:
        space: RGB, rgb, XYZ, xyz, lab, luv, hsv, i1i2i3, l, ab or uv. White is D65, with Y = 1 and L* = 100.
        linear: whether the values are linear in light, and not sRGB's encoded values.
        white_level: the value of white; by default 255 for uint8, 65535 for uint16, and 1 for other types.
    """
    target = space_named(space)
    values = np.asanyarray(rgb.data if isinstance(rgb, Image) else rgb)
    if values.shape[-1:] != (3,) or values.dtype.kind not in "biuf":
        raise InputError(
            f"the colours are {values.dtype} of shape {values.shape}; "
            "give numbers, with red, green and blue on the last axis"
        )
    masked = (
        ~rgb.mask
        if isinstance(rgb, Image)
        else np.ma.is_masked(values) and np.ma.getmask(values).any(axis=-1)
    )
    hidden = np.broadcast_to(masked, values.shape[:-1]).reshape(-1)
    any_hidden = bool(np.any(masked))
    white, pixels = _white_of_type(values.dtype, white_level), np.ma.getdata(values).reshape(-1, 3)
    planes = np.empty((3, len(pixels)), np.float32)

    def convert(start: int, stop: int) -> None:
        piece = pixels[start:stop]
        target.convert(np.array(piece, np.float64, order="C"), 0.0, white, linear, planes, start)
        brightest = piece.max(initial=0)
        if any_hidden or not (np.isfinite(brightest) and np.isfinite(piece.min(initial=0))):
            missing = hidden[start:stop] | ~np.isfinite(piece).all(axis=1)
            planes[:, start:stop][:, missing] = np.nan
            brightest = piece[~missing].max(initial=0)
        _check_brightest(float(brightest), white)

    map_spans(convert, len(pixels), 1)
    kept = planes[target.kept]
    return kept.T.reshape(*values.shape[:-1], len(kept))


def simulate(
    cube: Any,
    camera: Camera | CurveSource = "nikon",
    *,
    wavelengths: ArrayLike | None = None,
    white_level: float | None = None,
    noise: float = 0.0,
    seed: int = 0,
) -> Image:
    """What a camera would record of a cube of reflectances: float32, with a perfect white at 1.

    The values are linear in light, except that the "srgb" camera encodes them as a photo does.

    Args:
        cube: an Image, an array with the bands last, or a path.
        camera: a `Camera`, or its sensitivities, which are then lit by D65.
        wavelengths: of the bands, in nanometres, where the cube does not hold them.
        white_level: the cube's value for a perfect white. By default 1 if the values allow it, or else 255,
            65535 or the brightest response, which the result's notes then name.
        noise: the standard deviation of Gaussian noise added to the linear responses, as a share of white.
    """
    check_positive("white_level", white_level)
    check_positive("noise", noise or None)
    check_count("seed", seed, least=0)
    image, device = with_wavelengths(cube, wavelengths), as_camera(camera)
    responses, notes = responses_to(image, device, white_level or 1.0), []
    if white_level is None and image.mask.any():
        brightest = float(draw_sample(responses, image.mask).quantile(0.999).max())
        if brightest > HEADROOM:
            white = usual_white(brightest) or brightest
            responses /= np.float32(white)
            notes = [f"took {white:g} as a perfect white; --white-level gives another value"]
    if noise:
        responses += np.float32(noise) * np.random.default_rng(seed).standard_normal(
            responses.shape, np.float32
        )
    values = encode_srgb(responses) if device.is_srgb else responses
    return image.with_channels(values, notes=[*image.notes, *notes], band_names=device.sensitivities.names)


def render(
    cube: Any,
    illuminant: CurveSource = "D65",
    *,
    wavelengths: ArrayLike | None = None,
    white_level: float | None = None,
) -> Array:
    """A cube in its true colours, as uint8 sRGB, black where there is no data. See `simulate`."""
    picture = simulate(cube, Camera(SRGB, illuminant), wavelengths=wavelengths, white_level=white_level)
    pixels: Array = np.rint(255 * np.nan_to_num(picture.data)).astype(np.uint8)
    return pixels


def estimate(source: Any, estimator: Estimator | None = None, *, white_level: float | None = None) -> Image:
    """The reflectance of each pixel, as a float32 cube with wavelengths.

    Args:
        source: an Image, an array with the channels last, or a path.
        estimator: from `fit_estimator`; by default the pseudo-inverse for an sRGB photo.
        white_level: as for `convert_colour`.
    """
    image, fitted = _channels_last(source), estimator or photo_estimator()
    if not isinstance(fitted, Estimator):
        raise InputError(f"estimator={estimator!r} must be what fit_estimator returns")
    fitted.check_channels(image.n_channels)
    white = _white_of_type(image.data.dtype, white_level)

    def convert(pixels: Array) -> Array:
        _check_brightest(float(pixels.max()), white)
        return fitted.predict(linear_responses(pixels, 0.0, white, fitted.is_srgb))

    spectra = map_pixels(image, len(fitted.wavelengths), convert)
    return image.with_channels(spectra, wavelengths=fitted.wavelengths)


def with_wavelengths(cube: Any, wavelengths: ArrayLike | None) -> Image:
    """The cube as an Image, with these wavelengths if any are given."""
    image = _channels_last(cube)
    return image if wavelengths is None else image.with_channels(image.cube, wavelengths=wavelengths)


def _channels_last(source: Any) -> Image:
    return as_image(source, channel_axis=-1 if isinstance(source, np.ndarray) and source.ndim > 2 else "auto")


def _white_of_type(dtype: np.dtype[Any], white_level: float | None) -> float:
    """A conversion must not depend on how bright the picture happens to be, so here the type decides."""
    check_positive("white_level", white_level)
    return float(white_level or (np.iinfo(dtype).max if dtype.kind == "u" and dtype.itemsize <= 2 else 1))


def _check_brightest(brightest: float, white: float) -> None:
    if brightest > HEADROOM * white:
        raise InputError(
            f"the values reach {brightest:g}, where white is {white:g}; "
            "give the value of white as white_level (--white-level)"
        )
