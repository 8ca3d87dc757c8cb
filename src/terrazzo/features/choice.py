"""From the `features` option to a feature."""

import dataclasses
from collections.abc import Callable

from numpy.typing import ArrayLike

from terrazzo.colour.spaces import SPACES, plain_spelling
from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.flow import BAND_NAMES
from terrazzo.core.image import Image
from terrazzo.core.limits import check_bands
from terrazzo.features.bands import Bands
from terrazzo.features.base import Feature
from terrazzo.features.chromaticity import Chromaticity
from terrazzo.features.colour import Colour
from terrazzo.features.depth.feature import Range
from terrazzo.features.depth.slopes import Slopes
from terrazzo.features.motion.feature import Flow
from terrazzo.features.motion.translation import Translation
from terrazzo.features.plain import Custom, Grey, Raw
from terrazzo.features.quantised import Quantised
from terrazzo.features.spaces import ColourSpace, is_cube
from terrazzo.features.spectra import ESP, NESP, NSP, SP

FeatureOption = str | Feature | Callable[[Array], ArrayLike]

FEATURES: dict[str, type[Feature]] = {
    kind.name: kind
    for kind in (Grey, Colour, Chromaticity, Bands, Raw, SP, NSP, ESP, NESP, Range, Slopes, Flow, Translation)
}
ESTIMATED = {"esp": ESP, "nesp": NESP}
_SPELLINGS = {"gray": "grey", "color": "colour"}


def choose_feature(option: FeatureOption, image: Image) -> Feature:
    if isinstance(option, Quantised):
        return dataclasses.replace(option, feature=choose_feature(option.feature, image))
    if callable(option) and not isinstance(option, type):
        return Custom(option)
    if not isinstance(option, Custom):  # which may reduce any number of bands
        check_bands(image.n_channels)
    if isinstance(option, Feature):
        return option
    if isinstance(option, str) and option == "auto":
        if image.band_names == BAND_NAMES:
            return Flow()
        return Grey() if image.n_channels == 1 else Colour() if image.is_colour else Bands()
    name = feature_name(option)
    # Colours of a cube are its true colours, which are linear in light.
    if name in SPACES:
        return ColourSpace(name, linear=is_cube(image))
    if name in ESTIMATED:
        return ESTIMATED[name](linear=is_cube(image))
    return FEATURES[name]()


def feature_name(option: object) -> str:
    """The usual spelling of a feature's name."""
    if isinstance(option, str):
        name = plain_spelling(option)
        if (name := _SPELLINGS.get(name, name)) in (*FEATURES, *SPACES):
            return name
    raise InputError(
        f"features={option!r} is not known; use auto, {', '.join([*FEATURES, *SPACES])}, "
        "a settings object or a function"
    )
