"""What the features of flow share: the check of a field, and the report of each class's motion."""

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.flow import UNKNOWN
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.core.threads import alongside
from terrazzo.features.base import Columns, Feature
from terrazzo.features.motion.description import describe_motions


class FlowFeature(Feature):
    def prepare(self, image: Image) -> Image:
        advice = "to compute it from two frames, use tz.optical_flow or --next-frame"
        if len(image.shape) != 2 or image.n_channels != 2:
            raise InputError(f"a flow field has shape (rows, columns, 2), not {image.data.shape}; {advice}")
        if image.data.dtype.kind in "ub":
            raise InputError(f"a flow field has signed values, and these are {image.data.dtype}; {advice}")
        least, greatest = alongside(image.data.min, image.data.max)
        if float(least) >= -UNKNOWN and float(greatest) <= UNKNOWN:
            return image
        known = abs(image.data) <= np.float64(UNKNOWN)
        return image.restricted(known[..., 0] & known[..., 1])

    def class_columns(self, image: Image, partition: Partition) -> Columns:
        return describe_motions(image.data, partition.classes)

    def region_columns(self, image: Image, partition: Partition) -> Columns:
        classes = partition.region_classes[1:]
        rows = np.unique(classes, return_inverse=True)[1]
        return {
            f"class_{name}": column[rows] for name, column in self.class_columns(image, partition).items()
        }


def known_flow(image: Image) -> Array:
    """The vectors as float32, NaN where they are unknown."""
    data = image.data if image.mask.all() else np.where(image.mask[..., None], image.data, np.nan)
    return np.require(data, np.float32, ["C", "W"])  # one layout, so that no kernel compiles twice
