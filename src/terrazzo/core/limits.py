"""The sizes past which work would overflow or take hours, and is refused before it starts."""

import math

from terrazzo.core.errors import InputError

MOST_CLASSES = 4096  # the time of k-means is quadratic in them
MOST_RESTARTS = 1000
_MOST_BANDS = 4096  # that of principal axes is cubic
_MOST_PIXELS = 2_000_000_000  # with a border around them, since pixels are indexed by int32


def check_size(shape: tuple[int, ...]) -> None:
    if math.prod(size + 2 for size in shape) > _MOST_PIXELS:
        raise InputError(
            f"an image in memory has at most {_MOST_PIXELS:,} pixels, and this has shape {shape}; "
            "crop it, or give tile_size"
        )


def check_bands(count: int) -> None:
    if count > _MOST_BANDS:
        raise InputError(
            f"the image has {count:,} bands, and a feature takes at most {_MOST_BANDS:,}; "
            "choose or average some, or give channel_axis if the bands lie along another axis"
        )
