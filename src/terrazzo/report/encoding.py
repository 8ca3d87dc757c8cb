"""Pictures as the bytes of a file, or as a data URL."""

import base64

import numpy as np

from terrazzo.core.arrays import Array

_LOSSLESS_BYTES = 1_500_000


def png_of(pixels: Array) -> bytes:
    """Grey, RGB or RGBA values. One filter and runs alone take a third of the usual time."""
    import imagecodecs

    manner = {"level": 1, "strategy": imagecodecs.PNG.STRATEGY.RLE, "filter": imagecodecs.PNG.FILTER.UP}
    return bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels), **manner))


def jpeg_of(rgb: Array) -> bytes:
    import imagecodecs

    return bytes(imagecodecs.jpeg8_encode(np.ascontiguousarray(rgb), level=92))


def picture_address(rgb: Array) -> str:
    """A data URL: PNG, or JPEG where that would be large."""
    kind, content = "png", png_of(rgb)
    if len(content) > _LOSSLESS_BYTES:
        kind, content = "jpeg", jpeg_of(rgb)
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
