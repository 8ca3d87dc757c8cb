"""Planes through points, by orthogonal least squares on sums that add up when regions merge."""

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import inline, kernel
from terrazzo.regions.nodes import MEANS, SIZE

# The columns of a region's moments: sums over its pixels. The last three are of `Noise`'s variances.
X, Y, Z, XX, XY, XZ, YY, YZ, ZZ, GRAIN, RIPPLE, TILT, COLUMNS = range(MEANS, MEANS + 13)

# Two patches are one plane while their mean squared separation is below the sum of three allowances.
_CHANCE = 100.0  # grains, divided by the patches' size: what fitting to so few pixels explains
_RIPPLES = 36.0
_BEND, _BENT_AREA = 0.06, 800.0  # radians, over the patches' width, but over no more pixels than this

Scatter = tuple[float, float, float, float, float, float]  # xx, xy, xz, yy, yz, zz, about the mean


@kernel
def moments_of(points: Array, labels: Labels, first: int, last: int) -> Array:
    """A row for each label from `first` to `last`. That of label 0 stays empty, as do the variances."""
    moments = np.zeros((max(0, last + 1 - first), COLUMNS))
    xs, ys, zs, flat = points[0].ravel(), points[1].ravel(), points[2].ravel(), labels.ravel()
    pixel = 0
    while pixel < len(flat):
        label, start = flat[pixel], pixel
        if label < max(first, 1):
            pixel += 1
            continue
        sx = sy = sz = xx = xy = xz = yy = yz = zz = 0.0
        while pixel < len(flat) and flat[np.uint64(pixel)] == label:
            at = np.uint64(pixel)
            x, y, z = np.float64(xs[at]), np.float64(ys[at]), np.float64(zs[at])
            sx, sy, sz = sx + x, sy + y, sz + z
            xx, xy, xz, yy, yz, zz = xx + x * x, xy + x * y, xz + x * z, yy + y * y, yz + y * z, zz + z * z
            pixel += 1
        row = moments[np.uint32(label - first)]
        row[SIZE] += pixel - start
        for column, total in enumerate((sx, sy, sz, xx, xy, xz, yy, yz, zz)):
            row[X + column] += total
    return moments


@inline
def scatter_of(own: Array, other: Array, share: float) -> Scatter:
    """Of the points of `own`, and with `share` 1 those of `other` too."""
    gain = 1 / (own[SIZE] + share * other[SIZE])
    x, y, z = own[X] + share * other[X], own[Y] + share * other[Y], own[Z] + share * other[Z]
    return (
        own[XX] + share * other[XX] - x * x * gain,
        own[XY] + share * other[XY] - x * y * gain,
        own[XZ] + share * other[XZ] - x * z * gain,
        own[YY] + share * other[YY] - y * y * gain,
        own[YZ] + share * other[YZ] - y * z * gain,
        own[ZZ] + share * other[ZZ] - z * z * gain,
    )


@inline
def _adjugate(scatter: Scatter) -> Scatter:
    xx, xy, xz, yy, yz, zz = scatter
    return (
        yy * zz - yz * yz,
        xz * yz - xy * zz,
        xy * yz - xz * yy,
        xx * zz - xz * xz,
        xy * xz - xx * yz,
        xx * yy - xy * xy,
    )


@inline
def misfit(scatter: Scatter) -> float:
    """The summed squared distances from the best plane: one Newton step from 0 to the least eigenvalue."""
    xx, xy, xz, yy, _, zz = _adjugate(scatter)
    return max(0.0, (scatter[0] * xx + scatter[1] * xy + scatter[2] * xz) / max(xx + yy + zz, 1e-300))


@inline
def allowance(patch: Array, size: float) -> float:
    """How much misfit it may add to join two patches of this joint size, with the noise of `patch`."""
    total = patch[GRAIN] * (size + _CHANCE) + patch[RIPPLE] * _RIPPLES * size
    total += patch[TILT] * _BEND**2 * min(size, _BENT_AREA) * size
    return float(total / patch[SIZE])


@kernel
def misfits(moments: Array) -> Array:
    result = np.zeros(len(moments))
    for label, row in enumerate(moments):
        if row[SIZE] > 3:
            result[label] = misfit(scatter_of(row, row, 0.0))
    return result


def best_planes(moments: Array, is_thin: bool) -> Array:
    """(n, 4): a unit normal and an offset, whose product with (x, y, z, 1) is a point's distance.

    `is_thin` says that the third coordinate is far the shortest, so that no true plane is upright.
    """
    sizes = np.maximum(moments[:, SIZE, None], 1)
    means = moments[:, X : Z + 1] / sizes
    scatter = moments[:, [[XX, XY, XZ], [XY, YY, YZ], [XZ, YZ, ZZ]]] / sizes[..., None]
    scatter -= means[:, :, None] * means[:, None]
    # Points in one line fix no plane; take the one that faces most nearly along the third axis.
    scatter[:, [0, 1], [0, 1]] += 1e-9 * (np.trace(scatter, axis1=1, axis2=2)[:, None] + 1)
    if is_thin:
        scatter[:, [0, 1], [0, 1]] += 2 * scatter[:, 2:, 2]
    normals = np.linalg.eigh(scatter)[1][..., 0]
    return np.column_stack([normals, -(normals * means).sum(axis=1)])
