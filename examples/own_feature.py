"""A feature of your own: hue, which is an angle, so that reds either side of 0 degrees are one class."""

import numpy as np
from scenes import shaded_balls

import terrazzo as tz


def hue(rgb):
    red, green, blue = np.moveaxis(rgb, -1, 0)
    return np.degrees(np.arctan2(np.sqrt(3) * (green - blue), 2 * red - green - blue))


result = tz.segment(shaded_balls()[0], features=tz.Custom(hue, periods=[360]))
result.save("out/own_feature", overwrite=True)
print(result)
