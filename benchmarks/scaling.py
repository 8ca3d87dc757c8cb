"""Time and peak memory per pixel, from a small photograph to a large one and a satellite scene."""

import functools
import tracemalloc

import cv2
import numpy as np

import terrazzo as tz
from benchmarks.material import DATA, berkeley, timed
from benchmarks.photos import GRAPH


def mirrored(image, rows, columns):
    margins = [(0, max(0, rows - image.shape[0])), (0, max(0, columns - image.shape[1])), (0, 0)]
    return np.pad(image, margins, "symmetric")[:rows, :columns].copy()


def measure(name, images, method):
    def run(image):
        return tz.segment(image, method=method).regions

    seconds = np.median([timed(run, image)[1] for image in images])
    tracemalloc.start()
    pixels = run(images[0]).size
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    title = f"{name:<40}{getattr(method, 'name', method):<10}"
    print(f"{title}{seconds:9.3f}{1e9 * seconds / pixels:10.0f}{peak / pixels:13.1f}")


def main():
    rng = np.random.default_rng(0)
    photos = [photo for photo, _ in berkeley("val") if len(photo) == 321]
    enlarged = cv2.resize(photos[0], (6000, 4000), interpolation=cv2.INTER_CUBIC)
    grainy = (enlarged + rng.integers(-4, 5, enlarged.shape, np.int16)).clip(0, 255).astype(np.uint8)
    collage = np.vstack([np.hstack([photos[i] for i in rng.choice(len(photos), 12)]) for _ in range(13)])
    tiles = rng.integers(0, 16, (64, 64, 3)).repeat(24, axis=0).repeat(24, axis=1) * 16 + 8
    scene = tz.read(sorted((DATA / "formats/geotiff/sentinel2").iterdir())).data
    inputs = {
        "photographs, 0.15 Mpixel": photos[:30],
        "one enlarged, 24 Mpixel": [grainy],
        "a collage, 24 Mpixel": [collage],
        "noisy tiles of 2,600 colours": [rng.normal(tiles, 1.5).astype(np.uint8)],
        "Sentinel-2, 2048 x 2048 x 4": [mirrored(scene, 2048, 2048)],
        "Sentinel-2, 6476 x 6476 x 4": [mirrored(scene, 6476, 6476)],
    }
    print(f"{'':<50}{'seconds':>9}{'ns/pixel':>10}{'bytes/pixel':>13}")
    for method in ("fsd", "hierarchy"):
        for name, images in inputs.items():
            measure(name, images, method)
    for side in (400, 1536, 4900):
        noise = rng.integers(0, 256, (side, side, 3), np.uint8)
        measure(f"colour noise, {side} x {side}, bins of 2", [noise], tz.FSD(bin_size=2))
    peer = functools.partial(GRAPH, (mirrored(scene, 2048, 2048) / 16).astype(np.float32))
    print(f"{'Sentinel-2, 2048 x 2048 x 4':<40}{'OpenCV':<10}{timed(peer, repeats=2)[1]:9.3f}")
