import numpy as np

from terrazzo.regions.class_map import ClassMap
from terrazzo.regions.components import partition_of


def test_is_the_partition_of_its_classes():
    random = np.random.default_rng(0)
    labels, mask = 2 * random.integers(0, 4, (5, 6, 7), np.int32), random.random((5, 6, 7)) > 0.3
    lazy, eager = ClassMap(labels.flatten(), 7, mask), partition_of((labels + 1) * mask)
    for name in ("classes", "n_classes", "regions", "n_regions", "region_classes"):
        np.testing.assert_array_equal(getattr(lazy, name), getattr(eager, name))
