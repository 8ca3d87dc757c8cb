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
from benchmarks import landscapes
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


def dome(shape):
    """From 0 at a point near the middle to 1 in the farthest corner."""
    axes = np.meshgrid(*(np.linspace(0, 1, size) for size in shape), indexing="ij", sparse=True)
    squares = sum((axis - middle) ** 2 for axis, middle in zip(axes, (0.4, 0.55, 0.35), strict=False))
    return squares / squares.max()


def nuclei(scores):
    paths = sorted((DATA / "grey/nuclei").glob("*_label.png"))
    truths = [np.array(Image.open(path)) for path in paths]
    images = [np.array(Image.open(str(path).replace("_label", ""))) for path in paths]
    hazy = [image + np.quantile(image, 0.99) * (1 - dome(image.shape)) for image in images]
    model = tz.fit(images[::2], n_classes=2)
    print(f"{len(images)} images of nuclei, two classes: foreground Jaccard, and median time")
    for name, segment, inputs in (
        ("terrazzo", lambda image: tz.segment(image, n_classes=2).classes, images),
        ("terrazzo, one model", lambda image: tz.segment(image, model=model).classes, images),
        ("terrazzo, no count", lambda image: tz.segment(image).classes, images),
        ("Otsu", lambda image: 1 + (image > threshold_otsu(image)), images),
        ("terrazzo, in haze", lambda image: tz.segment(image, n_classes=2).classes, hazy),
        ("Otsu, in haze", lambda image: 1 + (image > threshold_otsu(image)), hazy),
    ):
        found, seconds = zip(*(timed(segment, image, repeats=1) for image in inputs), strict=True)
        jaccard = np.mean(list(map(scores.foreground_jaccard, found, truths)))
        print(f"  {name:<22}{jaccard:7.3f}{1000 * np.median(seconds):8.1f} ms")


def table(title, cases, methods, scores):
    """`cases` maps a name to a list of: the data, its mask and its true labels, of which 0 is unlabelled."""

    def run(segment, repeats, data, mask, truth):
        known = mask & (truth > 0)
        classes, seconds = timed(segment, data, mask, len(np.unique(truth[known])), repeats=repeats)
        return scores.matched_accuracy(classes[known], truth[known]), seconds

    print(f"\n{title}: matched accuracy (seconds)")
    print(f"  {'':<22}{'mean':>7}" + "".join(f"{name[:13]:>15}" for name in cases))
    for name, segment in methods.items():
        repeats = 2 if name.startswith("terrazzo") and max(map(len, cases.values())) == 1 else 1
        row = [np.mean([run(segment, repeats, *case) for case in kind], axis=0) for kind in cases.values()]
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


def spectra(scores):
    scenes = {}
    for path in sorted((DATA / "spectral/labelled").glob("*.npz")):
        scene = dict(np.load(path))
        scenes[path.stem] = scene["cube"], scene.get("valid", scene["labels"] >= 0), scene["labels"]
    methods = {
        "terrazzo": ours,
        "terrazzo, no count": lambda cube, mask, _: ours(cube, mask, None),
        "k-means on MNF": kmeans_on_mnf,
    }
    as_given = {name: [scene] for name, scene in scenes.items()}
    table("Spectral scenes", as_given, methods | {"k-means": kmeans}, scores)
    changed = {name: list(landscapes.disturbed(*scene)) for name, scene in scenes.items()}
    table("The same turned, cropped, with fewer bands and with noise", changed, methods, scores)
    materials = [
        np.array([cube[truth == label].mean(axis=0) for label in np.unique(truth)[1:]])
        for cube, _, truth in (scenes["houston2018"], scenes["indian_pines"])
    ]
    made_up = {
        layout.__name__: [landscapes.made_up(layout, materials[seed % 2], seed) for seed in range(100, 108)]
        for layout in (landscapes.wilderness, landscapes.town, landscapes.farmland)
    }
    table("Made-up scenes of their materials", made_up, methods, scores)
    cube = np.pad(scenes["indian_pines"][0], [(0, 855), (0, 855), (0, 0)], "symmetric")
    large("\n1000 x 1000 x 200, 16 classes", cube, np.ones(cube.shape[:2], bool), 16)


def brains(scores):
    whole, biased, slices = {}, {}, {}
    for path in sorted((DATA / "volumes").glob("*.npz")):
        brain = dict(np.load(path))
        image = partial(tz.Image, channel_axis=None, spacing=brain.get("spacing"))
        values, mask, truth = brain["t1"], brain["labels"] > 0, brain["labels"]
        slope = np.cumsum(mask.any(axis=(0, 1))) / mask.any(axis=(0, 1)).sum()
        whole[path.stem] = [(image(values), mask, truth)]
        biased[path.stem] = [(image(values * (1 - 0.5 * slope)), mask, truth)]
        slices[path.stem] = [
            (tz.Image(values.take(index, axis)), mask.take(index, axis), truth.take(index, axis))
            for axis, inside in enumerate(np.nonzero(mask))
            for index in np.quantile(inside, [0.2, 0.4, 0.6, 0.8]).astype(int)
        ]
    methods = {
        "terrazzo": lambda image, mask, k: tz.segment(image, mask=mask, n_classes=k).classes,
        "Gaussian mixture": lambda image, mask, k: mixture(image.data, mask, k),
    }
    table("Brains", whole, methods, scores)
    table("The same with a gain that halves from one side to the other", biased, methods, scores)
    table("Twelve single slices of each", slices, methods, scores)
    head = whole["IBSR_01"][0][0].data.repeat(2, axis=1)
    large("\n256 x 256 x 256 without a mask, 3 classes", head, np.ones(head.shape, bool), 3)


def main():
    scores = yardstick("scores")
    for part in (nuclei, spectra, brains):
        part(scores)


if __name__ == "__main__":
    main()
