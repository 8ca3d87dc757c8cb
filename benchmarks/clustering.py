"""Colour conversion, mean shift, k-means and spectral clustering beside their peers, in one run."""

import timeit
import warnings
from pathlib import Path

import cv2
import faiss
import numpy as np
from skimage import color
from sklearn.cluster import KMeans, SpectralClustering
from threadpoolctl import threadpool_limits

import terrazzo as tz
from terrazzo.core.sample import draw_sample
from terrazzo.io.labels import read_labels

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def seconds(work, repeats: int = 5) -> float:
    """The best of a few runs, so that compiling is left out."""
    return min(timeit.repeat(work, number=1, repeat=repeats))


def show(job: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{job:<34}{1e3 * ours:8.1f} ms   {peer:<26}{1e3 * theirs:8.1f} ms {theirs / ours:6.1f} times ours")


def photos(count: int) -> list[np.ndarray]:
    files = sorted((DATA / "bsds" / "images" / "val").glob("*.jpg"))
    return [tz.read(file).data for file in files[:: len(files) // count][:count]]


def enlarged(photo: np.ndarray) -> np.ndarray:
    """2.2 megapixels."""
    return cv2.resize(photo, None, fx=3.8, fy=3.8, interpolation=cv2.INTER_CUBIC)


def conversions() -> None:
    photo = enlarged(photos(1)[0])
    peers = {"XYZ": color.rgb2xyz, "lab": color.rgb2lab, "luv": color.rgb2luv, "hsv": color.rgb2hsv}
    for values in (photo, photo.astype(np.float32) / 255):
        for space, peer in peers.items():
            ours = seconds(lambda values=values, space=space: tz.convert_colour(values, space))
            theirs = seconds(lambda values=values, peer=peer: peer(values), 2)
            show(f"{space}, 2.2 Mpixel {values.dtype}", ours, "scikit-image", theirs)


def mean_shift() -> None:
    pictures = photos(5)
    ours = sum(seconds(lambda p=p: tz.mean_shift_filter(p, 7, 15, iterations=5)) for p in pictures)
    theirs = sum(seconds(lambda p=p: cv2.pyrMeanShiftFiltering(p, 7, 15, maxLevel=0), 2) for p in pictures)
    show("mean-shift filter, 481 x 321", ours / len(pictures), "OpenCV", theirs / len(pictures))


def mean_shift_regions() -> None:
    rows, weights = [], []
    for file in sorted((DATA / "bsds" / "images" / "val").glob("*.jpg")):
        regions = tz.segment(file, method="meanshift").regions
        truths = read_labels(DATA / "bsds" / "groundTruth" / "val" / f"{file.stem}.mat")
        scores = (tz.metrics.covering, tz.metrics.rand_index, tz.metrics.variation_of_information)
        rows.append([score(regions, truths) for score in scores])
        weights.append(len(truths))
    covering, (_, pri, vi) = np.average(rows, 0, weights)[0], np.mean(rows, axis=0)
    print(f"    method='meanshift' on BSDS500 val: covering {covering:.3f}, PRI {pri:.3f}, VI {vi:.2f}")


def inertia(points: np.ndarray, labels: np.ndarray) -> float:
    """The mean squared distance of a point from the mean of its class."""
    counts = np.maximum(np.bincount(labels), 1)
    return sum(((x - (np.bincount(labels, x) / counts)[labels]) ** 2).mean() for x in points.T.astype(float))


def faiss_labels(points: np.ndarray, k: int) -> np.ndarray:
    model = faiss.Kmeans(points.shape[1], k)
    model.train(points)
    return model.assign(points)[1]


def kmeans(k: int = 8) -> None:
    for photo in map(enlarged, photos(4)):
        points = photo.reshape(-1, 3).astype(np.float32)
        jobs = {
            "tz.kmeans": lambda points=points: tz.kmeans(points, k).labels,
            "tz.segment": lambda photo=photo: (
                tz.segment(photo, method="kmeans", features="RGB", n_classes=k).classes
            ),
        }
        theirs = seconds(lambda points=points: faiss_labels(points, k))
        with threadpool_limits(1):  # on few cores, faiss can be faster without its threads
            theirs = min(theirs, seconds(lambda points=points: faiss_labels(points, k)))
        for name, job in jobs.items():
            show(f"{name}, 2.2 Mpixel, k = {k}", seconds(job), "faiss", theirs)
        reference = inertia(points, KMeans(k, random_state=0).fit_predict(points))
        found = {name: job() for name, job in jobs.items()} | {"faiss": faiss_labels(points, k)}
        shares = (
            f"{name} {inertia(points, labels.ravel()) / reference - 1:+.2%}" for name, labels in found.items()
        )
        print("    inertia against scikit-learn's:", ", ".join(shares))


def spectral() -> None:
    """Both cluster the same points: eight principal components of the spectra, plain and at unit length."""
    rows = []
    for file in sorted((DATA / "spectral" / "labelled").glob("*.npz")):
        scene = np.load(file)
        image = tz.Image(scene["cube"], scene.get("valid"), channel_axis=-1)
        truth = scene["labels"][image.mask]
        k = np.count_nonzero(np.unique(truth))
        for feature in (tz.SP(8), tz.NSP(8)):
            values = feature.fit(draw_sample(image.cube, image.mask)).encode(image).values
            reduced = tz.Image(values, image.mask, channel_axis=0)

            def ours(reduced=reduced, k=k):
                return tz.segment(reduced, method="spectral", features="raw", n_classes=k).classes[
                    reduced.mask
                ]

            start = timeit.default_timer()
            peer = SpectralClustering(k, affinity="nearest_neighbors", random_state=0)
            labels = peer.fit_predict(reduced.data[image.mask])
            elapsed = timeit.default_timer() - start
            accuracies = [tz.metrics.matched_accuracy(found, truth, ignore=0) for found in (ours(), labels)]
            rows.append((seconds(ours, 3), elapsed, *accuracies))
            show(f"{file.stem}, {feature.name}", rows[-1][0], "scikit-learn", elapsed)
    ours_time, their_time, our_accuracy, their_accuracy = np.mean(rows, axis=0)
    show("spectral clustering, mean", ours_time, "scikit-learn", their_time)
    print(f"    mean matched accuracy: ours {our_accuracy:.3f}, scikit-learn {their_accuracy:.3f}")


def main() -> None:
    warnings.filterwarnings("ignore", "Graph is not fully connected")
    conversions()
    mean_shift()
    mean_shift_regions()
    kmeans()
    spectral()


if __name__ == "__main__":
    main()
