"""The hierarchy, FSD and GT on the Berkeley photographs and the Prague textures, beside the peers."""

import cv2
import numpy as np
from PIL import Image
from skimage.segmentation import felzenszwalb

import terrazzo as tz
from benchmarks.material import DATA, berkeley, timed, yardstick

GRAPH = cv2.ximgproc.segmentation.createGraphSegmentation(0.8, 700, 1000).processImage
SEGMENTERS = {
    "terrazzo": lambda photo: tz.segment(photo).regions,
    "terrazzo, one thread": lambda photo: tz.segment(photo, workers=1).regions,
    "terrazzo fsd": lambda photo: tz.segment(photo, method="fsd").regions,
    "terrazzo gt": lambda photo: tz.segment(photo, method="gt").regions,
    "OpenCV graph": GRAPH,
    "scikit-image felzenszwalb": lambda photo: felzenszwalb(photo, 500, 0.8, 1000),
}


def main():
    scores, photos = yardstick("scores"), berkeley("val")
    print(f"{'bsds val':<28}{'covering':>9}{'PRI':>7}{'VI':>7}{'median ms':>11}")
    for name, segment in SEGMENTERS.items():
        runs = [timed(segment, photo, repeats=2) for photo, _ in photos]
        rows = (scores.berkeley_row(run[0], truths) for run, (_, truths) in zip(runs, photos, strict=True))
        covering, rand, variation = scores.berkeley_summary(rows).values()
        seconds = np.median([run[1] for run in runs])
        print(f"{name:<28}{covering:9.3f}{rand:7.3f}{variation:7.2f}{1000 * seconds:11.1f}")

    result = tz.segment(photos[0][0])
    print(f"cutting the tree again: {1000 * timed(lambda: result.cut(scale=0.5).regions)[1]:.2f} ms")

    rows = []
    for path in sorted((DATA / "grey/textures").glob("tm*")):
        truth = np.array(Image.open(path.with_name(f"gt{path.stem[2:-2]}.png")))
        rows.append(scores.berkeley_row(tz.segment(path, n_regions=len(np.unique(truth))).regions, [truth]))
    print(f"textures, true n_regions: covering {scores.berkeley_summary(rows)['covering']:.3f}")
