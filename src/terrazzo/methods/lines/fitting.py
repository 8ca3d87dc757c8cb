"""Straight lines through points, by orthogonal least squares on sums that can be added and subtracted."""

import math

from terrazzo.core.jit import inline

Sums = tuple[float, float, float, float, float, float]  # of 1, x, y, xx, xy, yy
Line = tuple[float, float, float, float]  # a point on it, and its unit normal


@inline
def no_points() -> Sums:
    return 0.0, 0.0, 0.0, 0.0, 0.0, 0.0


@inline
def with_point(sums: Sums, x: float, y: float, weight: float) -> Sums:
    """The sums with a point added, or with a negative weight, taken away."""
    wx, wy = weight * x, weight * y
    return sums[0] + weight, sums[1] + wx, sums[2] + wy, sums[3] + wx * x, sums[4] + wx * y, sums[5] + wy * y


@inline
def _scatter(sums: Sums) -> tuple[float, float, float]:
    x, y = sums[1] / sums[0], sums[2] / sums[0]
    return sums[3] - x * sums[1], sums[4] - x * sums[2], sums[5] - y * sums[2]


@inline
def misfit(sums: Sums) -> float:
    """The sum of the squared distances from the best line."""
    xx, xy, yy = _scatter(sums)
    return max(0.0, (xx + yy) / 2 - math.sqrt((xx - yy) ** 2 / 4 + xy * xy))


@inline
def best_line(sums: Sums, normal_x: float, normal_y: float, trust: float) -> Line:
    """The fitted line, whose normal lies on the side of the given one and is drawn to it by `trust`."""
    xx, xy, yy = _scatter(sums)
    half = (xx - yy) / 2 + trust * (normal_y * normal_y - normal_x * normal_x) / 2
    xy -= trust * normal_x * normal_y
    radius = math.sqrt(half * half + xy * xy)
    across_x, across_y = (-xy, radius + half) if half > 0 else (radius - half, -xy)
    norm = math.sqrt(across_x * across_x + across_y * across_y)
    gain = math.copysign(1 / norm, across_x * normal_x + across_y * normal_y)
    return sums[1] / sums[0], sums[2] / sums[0], across_x * gain, across_y * gain


@inline
def offset_from(line: Line, x: float, y: float) -> float:
    return (x - line[0]) * line[2] + (y - line[1]) * line[3]
