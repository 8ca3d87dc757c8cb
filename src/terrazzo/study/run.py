"""Running a comparison."""

import functools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from terrazzo import conversion
from terrazzo.colour.spaces import SPACES
from terrazzo.core import progress
from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.image import Image
from terrazzo.features.choice import ESTIMATED, feature_name
from terrazzo.features.quantised import Quantised
from terrazzo.features.spaces import ColourSpace
from terrazzo.methods.choice import choose_method
from terrazzo.metrics import weighted_jaccard
from terrazzo.metrics.comparison import Truths, comparisons
from terrazzo.pipeline import segment
from terrazzo.report.display import to_rgb
from terrazzo.spectra.camera import Camera, as_camera
from terrazzo.spectra.catalogue import CurveSource
from terrazzo.spectra.curves import VISIBLE, resampling_matrix
from terrazzo.spectra.estimator import Estimator, fit_estimator
from terrazzo.spectra.imaging import map_pixels
from terrazzo.study.figure import Panel, coloured_like, thumbnail
from terrazzo.study.results import Study

PAPER_FEATURES = (*SPACES, "sp", "nsp", "esp", "nesp")
_MEASURED = ("sp", "nsp")
_MOST_CLASSES = 256


class Scene(NamedTuple):
    """A cube with wavelengths, or an sRGB photo, with one true labelling or several."""

    name: str
    image: Any
    truth: Truths


def compare(
    scenes: Iterable[Scene],
    *,
    features: Sequence[str] | None = None,
    methods: Sequence[str] = ("kmeans", "spectral"),
    camera: Camera | CurveSource = "nikon",
    estimator: str = "pseudo-inverse",
    training: CurveSource | None = None,
    noise: float = 0.0,
    quantise: bool = True,
    ignore: int | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> Study:
    """Segment each scene into its true number of classes, by every feature and method, and score it by SIM.

    A cube is resampled to 400-700 nm. Its colour spaces and estimated spectra come from what `camera` would
    record of it. One scene is in memory at a time.

    Args:
        features: names; by default the paper's, without "sp" and "nsp" if any scene is a photo.
        estimator, training, noise: as for `fit_estimator`. The noise is also added to the camera's responses.
        quantise: whether mean shift comes first, as in the paper.
        ignore: a true label, such as 0, whose pixels are segmented but not scored.
    """
    names = PAPER_FEATURES if features is None else tuple(dict.fromkeys(map(feature_name, features)))
    groupings = {method.name: method for method in map(choose_method, methods)}
    if not names or not groupings:
        raise InputError("there is nothing to compare; give at least one feature and one method")
    device = as_camera(camera)

    @functools.cache
    def estimator_for(is_photo: bool) -> Estimator:
        if is_photo:
            return fit_estimator(estimator, training=training)
        return fit_estimator(estimator, camera=device, training=training, noise=noise)

    def run(scene: Scene, image: Image) -> tuple[Array, tuple[Panel, ...]]:
        truth, k = _numbered_truth(scene.truth, image, ignore)
        cube, camera_image, picture = _views(image, device, noise, seed)
        scores, pictures = np.full((len(groupings), len(names)), np.nan), {}
        for column, name in enumerate(names):
            progress.report(f"{scene.name}: {name}", column / len(names))
            source, feature = camera_image, _feature(name, cube is not None and not device.is_srgb)
            if name in ESTIMATED:
                feature = ESTIMATED[name](estimator=estimator_for(cube is None))
            elif name in (*_MEASURED, "bands", "raw") and cube is not None:
                source = cube
            elif name in _MEASURED:
                if features is None:
                    continue
                raise InputError(f"a photo has no measured spectra; leave {name} out of the features")
            options: dict[str, Any] = {
                "features": Quantised(feature) if quantise else feature,
                "seed": seed,
                "workers": workers,
            }
            for row, method in enumerate(groupings.values()):
                with progress.listen(lambda stage, share: None):
                    classes = segment(source, method=method, n_classes=k, **options).classes
                scores[row, column] = weighted_jaccard(classes, scene.truth, mask=image.mask, ignore=ignore)
                if row == 0:
                    pictures[name] = scores[row, column], thumbnail(classes)
        return scores, _panels(scene.name, picture, thumbnail(truth), pictures)

    titles, outcomes = [], []
    files: list[Path] = []
    for scene in scenes:
        try:
            image = conversion.with_wavelengths(scene.image, None)
            outcomes.append(run(scene, image))
        except InputError as error:
            raise InputError(f"{scene.name}: {error}") from error
        titles.append(scene.name)
        files += image.files
    if not outcomes:
        raise InputError("there are no scenes to compare; give at least one")
    scores = np.array([scores for scores, _ in outcomes])
    complete = ~np.isnan(scores).any(axis=(0, 1))
    kept = tuple(name for name, whole in zip(names, complete, strict=True) if whole)
    panels = tuple(panels for _, panels in outcomes)
    return Study(tuple(titles), tuple(groupings), kept, scores[..., complete], panels, tuple(files))


def _feature(name: str, linear: bool) -> Any:
    return ColourSpace(name, linear) if name in SPACES else name


def _numbered_truth(truths: Truths, image: Image, ignore: int | None) -> tuple[Array, int]:
    """The first truth, numbered from 1 with 0 where it is not scored, and the usual number of classes."""
    if len(image.shape) != 2:
        raise InputError("it is a volume; compare takes cubes and photos")
    numbered = []
    for _, truth, scored in comparisons(image.mask, truths, image.mask, ignore):
        where = image.mask if scored is None else scored
        numbers = np.zeros(image.shape, np.int32)
        numbers[where] = np.unique(truth[where], return_inverse=True)[1] + 1
        numbered.append(numbers)
    counts = [int(numbers.max()) for numbers in numbered]
    if max(counts) > _MOST_CLASSES:
        raise InputError(f"the truth has {max(counts)} labels; save it without smoothing or JPEG compression")
    return numbered[0], round(float(np.median(counts)))


def _views(image: Image, camera: Camera, noise: float, seed: int) -> tuple[Image | None, Image, Array]:
    """The visible cube, if there is one; what a camera records; and a small picture."""
    if image.is_colour:
        return None, image, to_rgb(thumbnail(image.data), thumbnail(image.mask), True)
    seen = conversion.simulate(image, camera, noise=noise, seed=seed)
    matrix = resampling_matrix(image.wavelengths, VISIBLE).T  # type: ignore[arg-type]
    cube = Image(map_pixels(image, len(VISIBLE), lambda spectra: spectra @ matrix), channel_axis=-1)
    small = thumbnail(cube.data)
    white = float(np.nanquantile(small, 0.99))
    return cube, seen, conversion.render(small, wavelengths=VISIBLE, white_level=white if white > 0 else None)


def _panels(
    name: str, picture: Array, truth: Array, results: dict[str, tuple[float, Array]]
) -> tuple[Panel, ...]:
    """As in the paper's Figure 2: the best and the worst colour space, then ESP and NESP."""
    others = [feature for feature in results if feature not in ESTIMATED]
    ranked = sorted([f for f in others if f in SPACES] or others, key=lambda feature: -results[feature][0])
    shown = dict.fromkeys([*ranked[:1], *ranked[-1:], *(f for f in ESTIMATED if f in results)])
    return (
        Panel(name, picture),
        Panel("truth", coloured_like(truth, truth)),
        *(Panel(f"{f}: {results[f][0]:.4f}", coloured_like(results[f][1], truth)) for f in shown),
    )
