"""The motion that each pixel follows."""

from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.field import FULL_RANGE, Field
from terrazzo.core.image import Image
from terrazzo.core.relabelling import relabel
from terrazzo.core.sample import Sample, sample_places
from terrazzo.core.threads import alongside
from terrazzo.features.base import Encoder, painted
from terrazzo.features.edges import RAYLEIGH_QUARTILE
from terrazzo.features.morphology import dilated, eroded
from terrazzo.features.motion.cells import cell_size, object_pixels, relative_cells, smear_of
from terrazzo.features.motion.input import FlowFeature, known_flow
from terrazzo.features.motion.layers import find_layers, label_layers
from terrazzo.features.motion.models import Vectors, camera_motion, errors_of, model_error, terms_at
from terrazzo.features.motion.objects import find_objects
from terrazzo.features.motion.parts import find_parts
from terrazzo.regions.components import connected_components
from terrazzo.regions.nodes import label_sizes

_SAMPLE = 4096
_LEAST_NOISE = 0.002  # of the flow's size, so that even an exact field has a tolerance
_MOST_EXACT, _ROUNDING = 6, 0.4  # more whole-number vectors come from block matching, with this noise
_DEVIATIONS = 3.0  # of the noise, for a cell to be moving
_MOTION_RANGE = 0.25  # of the field's range, so that the background stays the first class to part
_RESOLUTION = 0.01  # so fine that motions found to differ fall in separate bins
_ESTIMATOR_ERROR = 0.5  # pixels a frame: what estimated flow makes up where there is no texture
_FRINGE = 9  # cells across the window in which blur mixes a layer with its surroundings
_CRUMB = 16  # pixels


@dataclass(frozen=True)
class Flow(FlowFeature):
    """Whether a pixel moves against the camera, and the mean of that relative motion over its object.

    The camera may pan, zoom or turn, and an object may turn or be jointed. Two classes are the background
    and the main moving objects.
    """

    name = "flow"
    preferred_method = "gt"
    is_local = False

    def fit(self, sample: Sample) -> Encoder:
        return Motions()


@dataclass(frozen=True)
class Motions(Encoder):
    """The camera moves anew in every frame, so nothing is kept from one field to the next."""

    def encode(self, image: Image) -> Field:
        flow, mask = known_flow(image), image.mask
        rows, columns = np.unravel_index(sample_places(mask, _SAMPLE), mask.shape)
        vectors = Vectors(terms_at(rows, columns, mask.shape), flow[rows, columns].astype(np.float64))
        least_noise = _least_noise(vectors.flow)
        camera, noise = camera_motion(vectors, least_noise)

        followed, in_layer, table = mask.view(np.uint8), np.zeros(mask.shape, bool), [np.zeros((2, 3))]
        if layers := find_layers(vectors, camera, noise):
            followed, follows = label_layers(flow, mask, [camera, *layers], noise)
            in_layer = follows & (followed > 1)
            for number, layer in enumerate(layers, start=2):
                terms = vectors.terms[followed[rows, columns] == number]
                table.append(np.array([[1, *(terms.sum(axis=0) @ (layer - camera) / max(len(terms), 1))]]))
        found, labels = alongside(
            lambda: _moving_parts(flow, camera, in_layer, least_noise), lambda: followed.astype(np.int32)
        )
        if found:
            np.add(found[0], len(layers) + 1, out=labels, where=(found[0] > 0) & mask & ~in_layer)
            table.append(found[1])
        motions = np.vstack(table)
        motions[:, 1:] *= _MOTION_RANGE / (np.hypot(*motions[:, 1:].T).max() or 1)
        # Layers that turn about their middles all have a mean of 0, and must still differ.
        motions[2:, 0] += 4 * _RESOLUTION / FULL_RANGE * np.arange(1, len(motions) - 1)
        values = painted(labels, FULL_RANGE * motions)
        return Field(values, mask, np.zeros(3), 1 / FULL_RANGE, np.zeros(3), resolution=_RESOLUTION)


def _least_noise(flow: Array) -> float:
    is_whole = np.array_equal(flow, np.round(flow))
    if is_whole and len(np.unique(flow, axis=0)) > _MOST_EXACT:
        return _ROUNDING
    return _LEAST_NOISE * float(np.quantile(np.hypot(*flow.T), 0.75) or abs(flow).max() or 1)


def _moving_parts(
    flow: Array, camera: Array, in_layer: Mask, least_noise: float
) -> tuple[Labels, Array] | None:
    """What moves outside the layers, as `find_parts` gives it, but with a label for every pixel."""
    cell = cell_size(flow.shape[:2])
    relative, is_layer = relative_cells(flow, camera, cell), in_layer[::cell, ::cell]
    speeds, smear = np.linalg.norm(relative, axis=0), smear_of(flow, cell)
    noise = max(float(np.quantile(speeds, 0.25)) / RAYLEIGH_QUARTILE, least_noise)
    least_speed = max(_DEVIATIONS * noise, _ESTIMATOR_ERROR if smear else 0, model_error(camera))
    speeds = (eroded(speeds, 3) if smear else speeds) * ~is_layer
    objects = find_objects(relative, speeds, least_speed, dilated(is_layer, _FRINGE))
    if objects is None:
        return None
    parts, motions = find_parts(objects, relative)
    areas, owners = connected_components(object_pixels(objects, parts, errors_of(flow, camera), cell, smear))
    owners[label_sizes(areas, len(owners)) < _CRUMB] = 0
    return relabel(areas, owners), motions
