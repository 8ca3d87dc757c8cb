"""From the `features` option to a feature."""

from collections.abc import Callable

from numpy.typing import ArrayLike

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.image import Image
from terrazzo.features.bands import Bands
from terrazzo.features.base import Feature
from terrazzo.features.chromaticity import Chromaticity
from terrazzo.features.colour import Colour
from terrazzo.features.plain import Custom, Grey, Raw

FeatureOption = str | Feature | Callable[[Array], ArrayLike]

FEATURES: dict[str, type[Feature]] = {kind.name: kind for kind in (Grey, Colour, Chromaticity, Bands, Raw)}
_SPELLINGS = {"gray": "grey", "color": "colour"}


def choose_feature(option: FeatureOption, image: Image) -> Feature:
    if isinstance(option, Feature):
        return option
    if callable(option) and not isinstance(option, type):
        return Custom(option)
    if option == "auto":
        return Grey() if image.n_channels == 1 else Colour() if image.is_colour else Bands()
    if isinstance(option, str) and (name := _SPELLINGS.get(option, option)) in FEATURES:
        return FEATURES[name]()
    raise InputError(
        f"features={option!r} is not known; use auto, {', '.join(FEATURES)}, a settings object or a function"
    )
