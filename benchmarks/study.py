"""The study of Song, Valero and Nieves (2014) on the scenes at hand, and the error of spectral estimation.

Give a folder to keep each set's tables and figure.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.io import loadmat

import terrazzo as tz

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "spectral"
VISIBLE = np.arange(400, 701, 10)
ESTIMATORS = ("pseudo-inverse", "root-polynomial", "kernel", "local")

# The paper's Tables 1 and 2: mean by k-means and by spectral clustering, then the deviation of each.
PAPER = {
    "RGB": (0.7398, 0.8386, 0.1523, 0.1463),
    "rgb": (0.9220, 0.9497, 0.0674, 0.0481),
    "XYZ": (0.6934, 0.7731, 0.1017, 0.1481),
    "xyz": (0.8981, 0.8740, 0.0828, 0.1175),
    "lab": (0.8635, 0.9322, 0.1713, 0.0610),
    "luv": (0.8771, 0.9490, 0.1457, 0.0497),
    "hsv": (0.7839, 0.8349, 0.2309, 0.1545),
    "i1i2i3": (0.7441, 0.8047, 0.1480, 0.1357),
    "sp": (0.7638, 0.8226, 0.1518, 0.1838),
    "nsp": (0.9544, 0.9676, 0.0299, 0.0173),
    "esp": (0.7381, 0.8195, 0.1510, 0.1865),
    "nesp": (0.9379, 0.9665, 0.0651, 0.0158),
}

# Model-labelled: for each material, rectangles (left, top, right, bottom) well inside it.
CAVE_PATCHES = {
    "sponges": [
        [(15, 120, 150, 275)],
        [(175, 120, 330, 275)],
        [(355, 120, 505, 275)],
        [(15, 295, 150, 455)],
        [(175, 295, 330, 450)],
        [(355, 295, 505, 450)],
        [(15, 475, 505, 505)],
    ],
    "chart_and_stuffed_toy": [
        [(308, 190, 332, 212), (260, 445, 296, 468), (342, 448, 382, 468)],
        [(290, 385, 304, 426), (340, 385, 374, 426)],
        [(290, 231, 345, 241), (402, 345, 428, 365)],
        [(105, 270, 150, 325)],
        [(203, 124, 232, 162)],
        [(15, 40, 70, 180), (455, 20, 505, 105)],
    ],
}


def munsell() -> tz.Curves:
    table = np.loadtxt(DATA / "reflectances" / "munsell1269.csv.gz", delimiter=",")
    return tz.Curves(table[:, 0], table[:, 1:].T)


def vrhel() -> tz.Curves:
    return tz.Curves(np.arange(390, 731, 2), loadmat(DATA / "reflectances" / "sur_vrhel.mat")["sur_vrhel"].T)


def aerial_scenes() -> Iterator[tz.Scene]:
    for file in sorted((DATA / "labelled").glob("*.npz")):
        scene = np.load(file)
        if "wavelengths_nm" in scene:
            cube = tz.Image(
                scene["cube"], scene.get("valid"), channel_axis=-1, wavelengths=scene["wavelengths_nm"]
            )
            yield tz.Scene(file.stem, cube, scene["labels"])


def cave_scenes() -> Iterator[tz.Scene]:
    for name, materials in CAVE_PATCHES.items():
        bands = tz.read(sorted((DATA / "cave" / name).glob("*_ms_*.png")))
        truth = np.zeros(bands.shape, np.int32)
        for label, patches in enumerate(materials, 1):
            for left, top, right, bottom in patches:
                truth[top:bottom, left:right] = label
        yield tz.Scene(name, tz.Image(bands.data / 65535, wavelengths=VISIBLE), truth)


def shaded_scenes(count: int = 12, side: int = 160) -> Iterator[tz.Scene]:
    """Glossy balls of three to five of Vrhel's materials on a floor, with shadows, texture and noise."""
    reflectances = vrhel().at(VISIBLE)
    rows, columns = np.mgrid[:side, :side] / side
    for seed in range(count):
        random = np.random.default_rng(seed)
        k = 3 + seed % 3
        materials = reflectances[random.choice(len(reflectances), k, replace=False)]
        light = np.array([*random.uniform(-0.7, 0.7, 2), 0.7])
        light /= np.linalg.norm(light)
        halfway = (light + np.array([0, 0, 1])) / np.linalg.norm(light + np.array([0, 0, 1]))
        truth, direct, gloss = (
            np.zeros((side, side), int),
            np.full((side, side), light[2]),
            np.zeros((side, side)),
        )
        for ball in range(2 * (k - 1)):
            centre, radius = random.uniform(0.1, 0.9, 2), random.uniform(0.13, 0.22)
            y, x = (rows - centre[0]) / radius, (columns - centre[1]) / radius
            lit = ndimage.gaussian_filter(1.0 * (np.hypot(y + light[0], x + light[1]) > 1), 2)
            inside = np.hypot(y, x) < 1
            normals = np.stack([y, x, np.sqrt(np.maximum(1 - y * y - x * x, 0))], axis=-1)
            truth[inside] = 1 + ball % (k - 1)
            direct = np.where(inside, np.maximum(normals @ light, 0), direct * lit)
            gloss = np.where(inside, 0.15 * np.clip(normals @ halfway, 0, 1) ** 80, gloss * lit)
        texture = np.exp(0.4 * ndimage.gaussian_filter(random.normal(size=(side, side)), 1.5))
        cube = materials[truth] * ((0.2 + 0.8 * direct) * texture)[..., None] + gloss[..., None]
        cube += random.normal(0, 0.002, cube.shape)
        yield tz.Scene(f"shaded {seed + 1}", tz.Image(cube, wavelengths=VISIBLE), truth + 1)


def print_table(title: str, studies: dict[str, tz.Study], statistic: str, paper_columns: slice) -> None:
    print(f"\n{title}, k-means / spectral\n\n| feature | paper | {' | '.join(studies)} |")
    print("|---" * (2 + len(studies)) + "|")
    for column, feature in enumerate(next(iter(studies.values())).features):
        pairs = [PAPER.get(feature, ())[paper_columns]]
        pairs += [getattr(study, statistic)[:, column] for study in studies.values()]
        print(f"| {feature} | " + " | ".join(" / ".join(f"{v:.3f}" for v in pair) for pair in pairs) + " |")


def print_observations(name: str, study: tz.Study) -> None:
    columns = {feature: study.features.index(feature) for feature in PAPER}
    mean = {feature: study.mean[:, column].mean() for feature, column in columns.items()}
    spaces = list(PAPER)[:8]
    wins = sum(study.mean[1, column] > study.mean[0, column] for column in columns.values())
    by_scene = study.scores[:, :, [columns[space] for space in spaces]].mean(axis=1)
    always_best = (by_scene >= by_scene.max(axis=1, keepdims=True) - 1e-4).all(axis=0)
    best = max(spaces, key=mean.get)
    gains = ", ".join(
        f"{a} {mean[a] - mean[b]:+.3f}"
        for a, b in (("rgb", "RGB"), ("xyz", "XYZ"), ("nsp", "sp"), ("nesp", "esp"))
    )
    print(f"\n{name}, averaged over both methods")
    print(f"  1. spectral beats k-means on {wins} of {len(columns)} features")
    print(f"  2. best on every scene: {np.array(spaces)[always_best].tolist()}; on average: {best}")
    print(f"  3. normalising gains: {gains}")
    print(f"  4. nesp - nsp: {mean['nesp'] - mean['nsp']:+.3f}")
    print(f"  5. nesp - {best}: {mean['nesp'] - mean[best]:+.3f}")


def estimation_errors() -> None:
    """Mean RMSE of a spectrum. Odd samples are estimated from even ones, or all from the default set."""
    camera, cases = tz.Camera("nikon"), {}
    for name, curves in (("Munsell", munsell()), ("Vrhel", vrhel())):
        responses, spectra = curves.values @ camera.matrix(curves.wavelengths).T, curves.at(VISIBLE)
        training = {"training": tz.Curves(curves.wavelengths, curves.values[::2]), "camera": camera}
        cases[f"{name}, simulated RGB"] = training, responses[1::2], spectra[1::2]
        cases[f"{name}, simulated RGB, default training"] = {"camera": camera}, responses, spectra
    files = [DATA / "reflectances" / "textiles" / name for name in ("cotton", "nylon", "paper", "poly")]
    textiles = {f.name: (np.loadtxt(f"{f}_resp.txt", delimiter=","), np.loadtxt(f"{f}.txt")) for f in files}
    textiles["all four"] = tuple(map(np.vstack, zip(*textiles.values(), strict=True)))
    for name, (responses, spectra) in textiles.items():
        training = {"training": tz.Curves(VISIBLE, spectra[::2]), "responses": responses[::2]}
        cases[f"textiles, {name}, real 16 channels"] = training, responses[1::2], spectra[1::2]
    print(f"\n| reflectances | {' | '.join(ESTIMATORS)} | best against pseudo-inverse |\n" + "|---" * 6 + "|")
    for name, (training, responses, spectra) in cases.items():
        estimates = (tz.fit_estimator(method, **training).predict(responses) for method in ESTIMATORS)
        errors = [np.sqrt(((found - spectra) ** 2).mean(axis=1)).mean() for found in estimates]
        print(
            f"| {name} | {' | '.join(f'{e:.4f}' for e in errors)} | {min(errors[1:]) / errors[0] - 1:+.0%} |"
        )


def main(folder: str | None = None) -> None:
    sets = {"shaded": shaded_scenes, "aerial": aerial_scenes, "CAVE": cave_scenes}
    studies = {name: tz.compare(scenes(), ignore=0) for name, scenes in sets.items()}
    print_table("Mean SIM", studies, "mean", slice(2))
    print_table("Standard deviation", studies, "deviation", slice(2, 4))
    for name, study in studies.items():
        print_observations(name, study)
        if folder:
            study.save(Path(folder, name), overwrite=True)
    print("\nMean SIM of nesp by estimator, k-means / spectral")
    for estimator in ESTIMATORS:
        means = (
            tz.compare(s(), features=["nesp"], estimator=estimator, ignore=0).mean for s in sets.values()
        )
        print(f"| {estimator} | " + " | ".join(f"{a:.3f} / {b:.3f}" for (a,), (b,) in means) + " |")
    estimation_errors()


if __name__ == "__main__":
    main(*sys.argv[1:2])
