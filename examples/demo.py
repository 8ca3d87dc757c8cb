"""Segment a real photograph that scikit-image ships."""

from pathlib import Path

from skimage import data

import terrazzo as tz

print("Segmenting a photograph of an astronaut.")
result = tz.segment(data.astronaut())
result.save("out/demo", overwrite=True)
print(f"{result}\nThe picture is {Path('out/demo/preview.png').resolve()}")
