"""The cost of merging two regions. Costs are base-2 logarithms, and a photo is cut at 0."""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.fastlog import log2
from terrazzo.core.jit import inline, step
from terrazzo.regions.merging import PERIMETER, SIZE, Nodes, mean_distance, spread_of

f32 = np.float32
LENGTH, CONTRAST, COARSE, BUSYNESS, COLOUR_STEP, TEXTURE_STEP, SEPARATION = range(7)  # an edge's sums
COLOUR_WORDS, TEXTURE_WORDS = 64, 32
_DISTINCT = 6.0**2  # squared deviations of its surroundings, from which a small region stands on its own
_FLAT = 0.5**2  # the least variance credited to a region: rounding, and the blocks of a JPEG


class Weights(NamedTuple):
    """The power of each cue in the cost. `benchmarks/tuning.py` sets them on training photographs."""

    offset: float = -6.33
    size: float = 0.62
    histogram: float = 1.1
    texture: float = 0.55
    length: float = -0.34
    contrast: float = 0.96
    coarse: float = 0.47
    busyness: float = 0.0
    colour_step: float = 0.83
    texture_step: float = 0.72
    separation: float = 0.2
    spread: float = 0.3
    means: float = -0.48


class Context(NamedTuple):
    area: float  # what a pixel counts for
    power: float  # turns a count of pixels into an area: 1, or 2/3 in a volume
    noise: float  # the variance of a pixel's vector
    speck: float  # the fewest pixels that can stand on their own
    level: float  # of the default cut


@inline
def is_distinct(context: Context, apart: float, spread: float) -> bool:
    return apart > _DISTINCT * max(spread, context.noise, _FLAT)


@inline
def dissimilarity(first: Array, second: Array) -> np.float32:
    """One minus the Bhattacharyya coefficient, from the square roots of two histograms."""
    total = f32(0)
    for word in range(len(first)):
        total += first[word] * second[word]
    return max(f32(1) - total, f32(0))


@inline
def _term(power: float, cue: float, typical: float, floor: float = 0.15) -> float:
    """A cue's share of the cost, about 0 at its typical value. The floor keeps any one cue from deciding."""
    return power * float(log2(cue / typical + floor))


@step
def price(
    weights: Weights,
    context: Context,
    nodes: Nodes,
    ends: Array,
    sums: Array,
    costs: Array,
    start: int,
    stop: int,
) -> None:
    moments, roots = nodes
    for edge in range(start, stop):
        small, large = ends[edge, 0], ends[edge, 1]
        if moments[small, SIZE] > moments[large, SIZE]:
            small, large = large, small
        few, many = moments[small, SIZE], moments[large, SIZE]
        pixels, faces = few * many / (few + many), sums[edge, LENGTH]
        colour = dissimilarity(roots[small, :COLOUR_WORDS], roots[large, :COLOUR_WORDS])
        texture = dissimilarity(roots[small, COLOUR_WORDS:], roots[large, COLOUR_WORDS:])
        apart = mean_distance(moments, small, large)
        inner, outer = spread_of(moments, small), spread_of(moments, large)
        area = context.power * log2(pixels)
        cost = (
            weights.offset
            + weights.size * (area + log2(context.area / 1000))
            + weights.length * (log2(faces) - area * (0.5 if context.power == 1 else 1) - 1)
            + _term(weights.histogram, colour + 0.15 * texture, 0.3, 0.03)
            + _term(weights.texture, texture, 0.15)
            + _term(weights.contrast, sums[edge, CONTRAST] / faces, 1.0)
            + _term(weights.coarse, sums[edge, COARSE] / faces, 3.0)
            + _term(weights.busyness, sums[edge, BUSYNESS] / faces, 3.0)
            + _term(weights.colour_step, sums[edge, COLOUR_STEP] / faces, 0.2)
            + _term(weights.texture_step, sums[edge, TEXTURE_STEP] / faces, 0.15)
            + _term(weights.separation, sums[edge, SEPARATION] / faces, 10.0)
            + _term(weights.spread, np.sqrt(min(inner, outer) + 4), 10.0)
            + _term(weights.means, np.sqrt(apart), 15.0, 0.5)
        )
        # No more different than two samples of the same noise: one region, however large.
        chance = 24 / pixels
        if (
            apart < context.noise * (0.1 + chance)
            and colour < 0.01 + 4 * chance
            and texture < 0.03 + 24 * chance
        ):
            cost = min(cost, context.level + log2(apart / (context.noise * (0.1 + chance)) + 0.01) / 4 - 1)
        surrounded = faces >= 0.5 * moments[small, PERIMETER] and many >= 4 * few
        if few >= max(context.speck, 3) and is_distinct(
            context, apart, outer if surrounded else 2 * (inner + outer)
        ):
            if surrounded or pixels * context.area >= 64:
                cost = max(cost, context.level + log2(few * context.area) / 16)
        costs[edge] = cost
