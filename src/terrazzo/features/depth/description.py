"""The plane and residual of each region, as columns of a table."""

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.features.base import Columns
from terrazzo.features.depth.chart import Chart, chart_of
from terrazzo.features.depth.growth import holds_square
from terrazzo.features.depth.input import Intrinsics
from terrazzo.features.depth.planes import moments_of


def describe_planes(image: Image, intrinsics: Intrinsics | None, partition: Partition) -> Columns:
    """A row for each region. Without a known camera, the plane is given over columns and rows."""
    if partition.n_regions == 0:
        return {"residual": np.zeros(0)}
    chart, regions = chart_of(image, intrinsics), partition.regions
    moments = moments_of(chart.points, regions, 0, partition.n_regions)
    # A dot or a line of pixels, as in sparse depth, fixes no plane of its own.
    is_thin, classes = ~holds_square(regions, len(moments)), partition.region_classes
    totals = np.zeros((classes.max() + 1, moments.shape[1]))
    np.add.at(totals, classes, moments)
    moments[is_thin] = totals[classes[is_thin]]
    planes = chart.fitted_planes(moments)
    rows, columns = np.nonzero(regions)
    owners, values = regions[rows, columns], image.cube[rows, columns].astype(np.float64)
    if chart.is_metric:
        planes = chart.scene_planes(planes)
        planes *= np.where(planes[:, 3:] < 0, -1, 1)
        if intrinsics is not None:
            fx, fy, cx, cy = intrinsics
            values = values * np.column_stack([(columns - cx) / fx, (rows - cy) / fy, np.ones(len(rows))])
        errors = (values * planes[owners, :3]).sum(axis=1) - planes[owners, 3]
        names = ["normal_x", "normal_y", "normal_z", "distance"]
    else:
        planes = _over_pixels(chart, planes)
        fitted = planes[owners, 0] * columns + planes[owners, 1] * rows + planes[owners, 2]
        errors = values[:, 0] - (1 / fitted if chart.is_perspective else fitted)
        subject = "inverse_depth" if chart.is_perspective else "depth"
        names = [f"{subject}_{term}" for term in ("per_x", "per_y", "at_origin")]
    residual = np.sqrt(np.bincount(owners, errors**2)[1:] / np.bincount(owners)[1:])
    return dict(zip(names, planes[1:].T, strict=True)) | {"residual": residual}


def _over_pixels(chart: Chart, planes: Array) -> Array:
    """Depth, or under perspective its inverse, per column, per row, and at the top left pixel."""
    heights: Array = -planes[:, [0, 1, 3]] / planes[:, 2:3]
    if chart.is_perspective:
        return np.asarray(heights / chart.matrix[2, 3])
    return np.asarray((heights - [0, 0, chart.matrix[2, 3]]) / chart.matrix[2, 2])
