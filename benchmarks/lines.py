"""Line segments on the York Urban photos, beside OpenCV's LSD and EDLines."""

import sys
import timeit
from pathlib import Path

import cv2
import numpy as np

import terrazzo as tz

SHARED = Path(__file__).resolve().parents[2] / "shared"


def edlines(grey: np.ndarray) -> np.ndarray:
    detector = cv2.ximgproc.createEdgeDrawing()
    detector.detectEdges(grey)
    return detector.detectLines()


def main() -> None:
    sys.path.append(str(SHARED / "yardstick"))
    from scores import line_lengths

    cv2.setNumThreads(1)
    lsd = cv2.createLineSegmentDetector()
    paths = sorted((SHARED / "data/lines/images").iterdir())
    photos = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]
    truths = [np.loadtxt(SHARED / f"data/lines/truth/{path.stem}.txt") - 1 for path in paths]
    print(f"{len(photos)} grey photos, one thread; constants were set on the even-numbered half")
    print(f"{'':<14}{'F':>7}{'F, even':>9}{'F, odd':>8}{'precision':>11}{'recall':>8}{'median ms':>11}")
    for name, detect in (
        ("terrazzo", lambda grey: tz.lines(grey, workers=1).segments),
        ("OpenCV LSD", lambda grey: lsd.detect(grey)[0]),
        ("EDLines", edlines),
    ):
        rows = np.array(
            [line_lengths(detect(p).reshape(-1, 4), t) for p, t in zip(photos, truths, strict=True)]
        )
        times = [min(timeit.repeat(lambda p=p, run=detect: run(p), number=1, repeat=3)) for p in photos]
        whole, even, odd = (
            2 * part[:, 0].sum() / part[:, 1:].sum() for part in (rows, rows[::2], rows[1::2])
        )
        matched, found, true = rows.sum(axis=0)
        print(
            f"{name:<14}{whole:7.3f}{even:9.3f}{odd:8.3f}{matched / found:11.3f}{matched / true:8.3f}"
            f"{1000 * np.median(times):11.1f}"
        )


if __name__ == "__main__":
    main()
