"""A given number of classes: nuclei, spectral scenes and brains, beside the usual peers."""

import tracemalloc
from functools import partial

import numpy as np
from PIL import Image
from scipy.linalg import eigh
from skimage.filters import threshold_otsu
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

import terrazzo as tz
from benchmarks.material import DATA, timed, yardstick


def ours(data, mask, k):
    return tz.segment(
        data, mask=mask, channel_axis=None if data.shape == mask.shape else -1, n_classes=k
    ).classes


def labelled(mask, labels):
    classes = np.zeros(mask.shape, int)
    classes[mask] = labels + 1
    return classes


def kmeans(cube, mask, k):
    return labelled(mask, KMeans(k, n_init=3, random_state=0).fit_predict(cube[mask].astype(np.float32)))


def kmeans_on_mnf(cube, mask, k):
    cube = cube.astype(float)
    noise = np.cov(np.diff(cube, axis=1)[mask[:, 1:] & mask[:, :-1]].T)
    noise += 1e-6 * np.diag(noise).mean() * np.eye(len(noise))
    return kmeans(cube @ eigh(np.cov(cube[mask].T), noise)[1][:, -10:], mask, k)


def mixture(volume, mask, k):
    values = volume[mask][:, None].astype(float)
    return labelled(mask, GaussianMixture(k, random_state=0).fit(values[::10]).predict(values))


def nuclei(scores):
    paths = sorted((DATA / "grey/nuclei").glob("*_label.png"))
    pairs = [
        [np.array(Image.open(name)) for name in (str(path).replace("_label", ""), path)] for path in paths
    ]
    print(f"{len(pairs)} images of nuclei, two classes: foreground Jaccard, and median time")
    for name, segment in (
        ("terrazzo", lambda image: tz.segment(image, n_classes=2).classes),
        ("Otsu", lambda image: 1 + (image > threshold_otsu(image))),
    ):
        runs = [(*timed(segment, image, repeats=1), truth) for image, truth in pairs]
        jaccard = np.mean([scores.foreground_jaccard(classes, truth) for classes, _, truth in runs])
        print(f"  {name:<22}{jaccard:7.3f}{1000 * np.median([run[1] for run in runs]):8.1f} ms")


def table(title, cases, methods, scores):
    """`cases` maps a name to the data, its mask and its true labels, of which 0 is unlabelled."""
    print(f"\n{title}: matched accuracy (seconds)")
    print(f"  {'':<22}{'mean':>7}" + "".join(f"{name[:13]:>15}" for name in cases))
    for name, segment in methods.items():
        row = []
        for data, mask, truth in cases.values():
            known = mask & (truth > 0)
            repeats = 2 if name.startswith("terrazzo") else 1
            classes, seconds = timed(segment, data, mask, len(np.unique(truth[known])), repeats=repeats)
            row.append((scores.matched_accuracy(classes[known], truth[known]), seconds))
        cells = "".join(f"{accuracy:8.3f} ({seconds:4.2f})" for accuracy, seconds in row)
        print(f"  {name:<22}{np.mean(row, axis=0)[0]:7.3f}{cells}")


def large(title, data, mask, k):
    seconds = timed(ours, data, mask, k, repeats=1)[1]
    tracemalloc.start()
    ours(data, mask, k)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"{title}: {seconds:.2f} s; {peak / 1e6:.0f} MB of arrays, for an input of {data.nbytes / 1e6:.0f} MB"
    )


def main():
    scores = yardstick("scores")
    nuclei(scores)
    scenes, brains = {}, {}
    for path in sorted((DATA / "spectral/labelled").glob("*.npz")):
        scene = dict(np.load(path))
        scenes[path.stem] = scene["cube"], scene.get("valid", scene["labels"] >= 0), scene["labels"]
    methods = {
        "terrazzo": ours,
        "terrazzo, no count": lambda cube, mask, _: ours(cube, mask, None),
        "k-means": kmeans,
        "k-means on MNF": kmeans_on_mnf,
    }
    table("Spectral scenes", scenes, methods, scores)
    for path in sorted((DATA / "volumes").glob("*.npz")):
        brain = dict(np.load(path))
        image = partial(tz.Image, channel_axis=None, spacing=brain.get("spacing"))
        brains[path.stem] = image(brain["t1"]), brain["labels"] > 0, brain["labels"]
    methods = {
        "terrazzo": lambda image, mask, k: tz.segment(image, mask=mask, n_classes=k).classes,
        "Gaussian mixture": lambda image, mask, k: mixture(image.data, mask, k),
    }
    table("Brains", brains, methods, scores)
    print()
    cube = np.pad(scenes["indian_pines"][0], [(0, 855), (0, 855), (0, 0)], "symmetric")
    large("1000 x 1000 x 200, 16 classes", cube, np.ones(cube.shape[:2], bool), 16)
    head = brains["IBSR_01"][0].data.repeat(2, axis=1)
    large("256 x 256 x 256 without a mask, 3 classes", head, np.ones(head.shape, bool), 3)


if __name__ == "__main__":
    main()
