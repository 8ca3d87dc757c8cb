"""The moving object of each DAVIS frame pair, from DIS medium flow, beside two baselines."""

import sys
import time
from pathlib import Path

import cv2
import numpy as np
from skimage.filters import threshold_otsu
from sklearn.cluster import KMeans

import terrazzo as tz

SHARED = Path(__file__).resolve().parents[2] / "shared"


def two_means(flow: np.ndarray) -> np.ndarray:
    model = KMeans(2, n_init=1, random_state=0).fit(flow[::4, ::4].reshape(-1, 2))
    return 1 + model.predict(flow.reshape(-1, 2)).reshape(flow.shape[:2])


def affine_and_otsu(flow: np.ndarray) -> np.ndarray:
    terms = np.dstack([*np.indices(flow.shape[:2]), np.ones(flow.shape[:2])])
    motion = np.linalg.lstsq(terms[::4, ::4].reshape(-1, 3), flow[::4, ::4].reshape(-1, 2))[0]
    errors = np.linalg.norm(flow - terms @ motion, axis=2)
    return 1 + (errors > threshold_otsu(errors))


def timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), 1000 * (time.perf_counter() - start)


def main() -> None:
    sys.path.append(str(SHARED / "yardstick"))
    from scores import foreground_jaccard

    cv2.setNumThreads(1)
    estimator, pairs = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM), []
    for path in sorted((SHARED / "data/flow/davis").glob("*/*_mask.png")):
        paths = [path.with_name(f"{int(path.name[:5]) + step:05d}.jpg") for step in (0, 1)]
        first, second, truth = (cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in (*paths, path))
        pairs.append((*timed(estimator.calc, first, second, None), truth))
    print(f"{len(pairs)} frame pairs, on which constants were set; terrazzo and DIS on one thread")
    print(f"{'':<24}{'Jaccard':>8}{'least':>7}{'median ms':>11}")
    for name, segment in (
        ("flow", lambda flow: tz.segment(flow, features="flow", n_classes=2, workers=1).classes),
        (
            "translation, fsd",
            lambda flow: tz.segment(flow, features="translation", n_classes=2, workers=1).classes,
        ),
        ("scikit-learn 2-means", two_means),
        ("affine fit and Otsu", affine_and_otsu),
    ):
        runs = [timed(segment, flow) for flow, _, _ in pairs]
        scores = [foreground_jaccard(run[0], pair[2]) for run, pair in zip(runs, pairs, strict=True)]
        print(
            f"{name:<24}{np.mean(scores):8.3f}{min(scores):7.3f}{np.median([run[1] for run in runs]):11.1f}"
        )
    print(f"{'computing the flow':<39}{np.median([pair[1] for pair in pairs]):11.1f}")


if __name__ == "__main__":
    main()
