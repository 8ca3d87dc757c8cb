"""scikit-image's freely licensed everyday colour photographs, at default settings, beside two peers."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw
from skimage import data, segmentation, transform

import terrazzo as tz

WIDTH = 400
SEGMENTERS = {
    "terrazzo": lambda photo: tz.segment(photo).regions,
    # The peers' settings are their best on the Berkeley photographs, which are about this size.
    "scikit-image felzenszwalb": lambda photo: segmentation.felzenszwalb(photo, 500, 0.8, 1000),
    "OpenCV graph": cv2.ximgproc.segmentation.createGraphSegmentation(0.8, 700, 1000).processImage,
}

rows = []
for photo in (data.astronaut(), data.chelsea(), data.coffee(), data.rocket()):
    photo = transform.rescale(photo, WIDTH / photo.shape[1], channel_axis=-1, preserve_range=True)
    photo, row = photo.astype(np.uint8), []
    for name, segment in SEGMENTERS.items():
        picture = Image.fromarray(
            (255 * segmentation.mark_boundaries(photo, segment(photo) + 1)).astype("u1")
        )
        ImageDraw.Draw(picture).text((6, 4), name, "white", font_size=15, stroke_width=2, stroke_fill="black")
        row.append(np.pad(picture, ((0, 4), (0, 4), (0, 0)), constant_values=255))
    rows.append(np.hstack(row))
Path("out").mkdir(exist_ok=True)
Image.fromarray(np.vstack(rows)).save("out/gallery.jpg", quality=85)
print("out/gallery.jpg")
