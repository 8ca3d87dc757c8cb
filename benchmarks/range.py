"""Planes in range data: the default, the paper's formulation, and OpenCV's plane finder."""

import sys
import timeit
from pathlib import Path

import cv2
import numpy as np

import terrazzo as tz

SHARED = Path(__file__).resolve().parents[2] / "shared"
ICL, KINECT = (481.2, 480, 319.5, 239.5), (525, 525, 319.5, 239.5)


def picture(name: str | Path) -> np.ndarray:
    return cv2.imread(str(SHARED / "data/range" / name), cv2.IMREAD_UNCHANGED)


def ours(data: np.ndarray, camera: tuple | None, method: str | None = None) -> tuple[np.ndarray, np.ndarray]:
    result = tz.segment(data, features=tz.Range(camera), method=method, workers=1)
    return result.regions, result.classes


def papers(data: np.ndarray, camera: tuple | None) -> tuple[np.ndarray, np.ndarray]:
    result = tz.segment(data if camera else data[..., 0], features="slopes", workers=1)  # the scan faces x
    return result.regions, result.classes


def opencv(data: np.ndarray, camera: tuple | None) -> tuple[np.ndarray, np.ndarray]:
    if camera:
        fx, fy, cx, cy = camera
        points = cv2.depthTo3d(
            np.where(data > 0, data, np.nan), np.float32([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        )
    else:
        points = np.dstack([data, np.zeros_like(data[..., 0])])
    planes = cv2.findPlanes(points, None, block_size=20, min_size=200, threshold=0.01)[0] + np.uint8(1)
    return planes, planes


def table_jaccard(classes: np.ndarray, labels: np.ndarray) -> float:
    table = (labels > 0) & (labels < 10)
    found = classes == 1 + np.bincount(classes[table])[1:].argmax()
    return (found & table).sum() / (found | table).sum()


def main() -> None:
    sys.path.append(str(SHARED / "yardstick"))
    from scores import correct_regions

    cv2.setNumThreads(1)
    scan = np.load(SHARED / "data/range/synpeb/test_500.npz")
    points, faces = scan["xyz"], np.where(scan["intensity"] >= 10, scan["intensity"], 0)
    ranges = np.linalg.norm(points, axis=2, keepdims=True)
    noisy = (points * (1 + np.random.default_rng(0).normal(0, 0.02, ranges.shape) / ranges)).astype(
        np.float32
    )
    room = picture("icl/depth.png") / np.float32(5000)
    frames = [
        (picture(path) / np.float32(1000), picture(str(path).replace("_depth", "_label")))
        for path in sorted((SHARED / "data/range/mosd").glob("*_depth.png"))
    ]
    print('constants were set on these scenes; "+20 mm" is synpeb with that much noise along each ray')
    print("correct planes; Jaccard of the table; median ms for 640 x 480 on one thread")
    print(
        f"{'':<20}{'synpeb':>8}{'+20 mm':>8}{'icl':>7}{'mosd mean':>11}{'least':>7}{'ms icl':>8}{'mosd':>6}"
    )
    for name, find in (
        ("range", ours),
        ("range, fsd", lambda data, camera: ours(data, camera, "fsd")),
        ("slopes, fsd", papers),
        ("OpenCV findPlanes", opencv),
    ):
        scenes = (points, None, faces), (noisy, None, faces), (room, ICL, picture("icl/planes.png"))
        counts = [
            "{}/{}".format(*correct_regions(find(data, camera)[0], truth)) for data, camera, truth in scenes
        ]
        tables = [table_jaccard(find(depth, KINECT)[1], labels) for depth, labels in frames]
        times = [
            1000 * min(timeit.repeat(lambda job=job, run=find: run(*job), number=1, repeat=3))
            for job in [(room, ICL), *((depth, KINECT) for depth, _ in frames)]
        ]
        print(
            f"{name:<20}{counts[0]:>8}{counts[1]:>8}{counts[2]:>7}{np.mean(tables):11.3f}{min(tables):7.3f}"
            f"{times[0]:8.1f}{np.median(times[1:]):6.1f}"
        )


if __name__ == "__main__":
    main()
