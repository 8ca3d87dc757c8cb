"""Find two moving things under a zooming, turning camera, and write out/motion/."""

import numpy as np
import PIL.Image
from skimage import data, transform

import terrazzo as tz

frames = []
for time in (0, 1):
    camera = transform.SimilarityTransform(
        scale=1 - 0.015 * time, rotation=0.01 * time, translation=(4 * time, 0)
    )
    frame = transform.warp(data.gravel(), camera, mode="reflect", order=3)
    frame[90 + 4 * time : 230 + 4 * time, 70:230] = data.grass()[:140, :160] / 255
    frame[300:420, 280 + 5 * time : 430 + 5 * time] = data.grass()[300:420, 300:450] / 255
    frames.append(frame)

result = tz.segment(tz.optical_flow(*frames))
print(result.motions().round(3).to_string(index=False))
print(*result.save("out/motion", overwrite=True, class_table=True))
overlay = (frames[0][..., None] * 127 + result.picture("classes") // 2).astype(np.uint8)
PIL.Image.fromarray(overlay).save("out/motion/overlay.png")
