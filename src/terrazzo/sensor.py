"""The kind of image that a model is for, and how others are made to match it."""

from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.image import Image
from terrazzo.features.colour import usual_white


@dataclass(frozen=True, eq=False)
class Sensor:
    """The kind of image that a model was fitted to."""

    n_channels: int
    is_colour: bool
    is_volume: bool
    dtype: str
    white: float | None
    wavelengths: Array | None

    @classmethod
    def of(cls, image: Image) -> "Sensor":
        white = None
        if image.is_colour and image.mask.any():
            white = (
                255.0 if image.data.dtype == np.uint8 else usual_white(float(image.data[image.mask].max()))
            )
        dtype, is_volume = image.data.dtype.name, len(image.shape) == 3
        return cls(image.n_channels, image.is_colour, is_volume, dtype, white, image.wavelengths)

    def matched(self, image: Image, white: float | None = None) -> Image:
        """The image as this sensor would have given it, or an error if it is of another kind.

        For a part of an image, `white` is that of the whole.
        """
        ours, theirs = self.wavelengths, image.wavelengths
        if self.is_colour and image.n_channels == 1:
            image = grey_as_colour(image)
        elif image.n_channels != self.n_channels:
            raise InputError(
                f"the model is for {self.n_channels} band(s) and this image has {image.n_channels}; "
                "choose the same bands, or fit another model"
            )
        if (len(image.shape) == 3) != self.is_volume:
            raise InputError("a model serves either volumes or flat images; fit another one for this input")
        if ours is not None and theirs is not None and not np.allclose(ours, theirs, rtol=0.02):
            raise InputError("the image's wavelengths are not the model's; resample it, or fit another model")
        if not self.white or image.data.dtype.name == self.dtype:
            return image
        # The same photo at another bit depth.
        white = white or Sensor.of(Image(image.data, image.mask, channel_axis=-1)).white
        return image.with_channels(image.cube * (self.white / (white or self.white)))


def grey_as_colour(image: Image) -> Image:
    """A black-and-white photo reads as one band, but belongs with the colour ones around it."""
    notes = [*image.notes, "read this grey image as colour, like most of the others"]
    return image.with_channels(np.repeat(image.cube, 3, axis=-1), notes=notes)
