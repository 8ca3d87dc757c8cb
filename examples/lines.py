"""Find the straight edges of a photo, and write out/lines/lines.csv and lines.png."""

import numpy as np
from skimage import data

import terrazzo as tz

found = tz.lines(data.rocket(), min_length=12)
print(found, "on", found.groups.max(), "lines")
print("the longest, as x1 y1 x2 y2:", np.round(found.segments[0], 2))
print(*found.save("out/lines", overwrite=True))
