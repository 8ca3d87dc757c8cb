"""The cost of merging two regions. Costs are base-2 logarithms, and a photo is cut at 0."""

import math
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.fastlog import log2
from terrazzo.core.jit import inline, step
from terrazzo.methods.hierarchy.backdrop import Backdrop, are_parted
from terrazzo.regions.nodes import PERIMETER, SIZE, Nodes, by_size, joint_size, mean_distance, spread_of

f32 = np.float32
LENGTH, CONTRAST, COARSE, COLOUR_STEP, TEXTURE_STEP = range(5)  # an edge's sums
COLOUR_WORDS, TEXTURE_WORDS = 64, 32
LEVELS_PER_OCTAVE = 2.0  # so that doubling `scale` about doubles the regions' width
_DISTINCT = 5.0**2  # squared deviations of its surroundings, from which a region stands on its own
_FEWEST, _AMPLE = 3, 64  # pixels: the fewest that stand on their own, and enough to judge an edge by
_HEAD_START = 2.0  # levels, so that a small piece joins its own noise before it can join anything else
_SHARP = 0.7  # the contrast along a boundary that is a step, not a slope
_FLAT = 0.5**2  # the least variance credited to a region: rounding, and the blocks of a JPEG


class Weights(NamedTuple):
    """The power of each cue in the cost. `benchmarks/tuning.py` sets them on training photographs."""

    offset: float = -6.81
    size: float = 0.81
    histogram: float = 1.1
    texture: float = 0.75
    length: float = -0.53
    contrast: float = 0.87
    coarse: float = 0.43
    colour_step: float = 0.79
    texture_step: float = 1.15
    spread: float = 0.36
    means: float = -0.42


class Context(NamedTuple):
    area: float  # what a pixel counts for
    power: float  # turns a count of pixels into an area: 1, or 2/3 in a volume
    noise: float  # the variance of a pixel's vector
    speck: float  # the fewest pixels that can stand on their own
    level: float  # of the default cut
    backdrop: Backdrop

    def level_at(self, scale: float) -> float:
        return self.level + LEVELS_PER_OCTAVE * math.log2(scale)


@inline
def is_distinct(context: Context, apart: float, spread: float, pixels: float) -> bool:
    """Noise throws up lone pixels farther from the mean than any cluster of them."""
    return apart > _DISTINCT * (1 + 1.5 / max(pixels, 2)) * max(spread, context.noise, _FLAT)


@inline
def _do_not_overlap(apart: float, first: float, second: float, noise: float, is_sharp: bool) -> bool:
    """For two variances. The means must be three deviations apart across a sharp edge between flat regions,
    four if the regions vary by more than noise, and eight for a gradual edge or a few pixels."""
    needed = 32 if not is_sharp else 4 if max(first, second) < 8 * noise else 8
    return apart > needed * (max(first, noise) + max(second, noise))


@inline
def dissimilarity(first: Array, second: Array) -> np.float32:
    """One minus the Bhattacharyya coefficient, from the square roots of two histograms."""
    total = f32(0)
    for word in range(len(first)):
        total += first[word] * second[word]
    return max(f32(1) - total, f32(0))


@inline
def _term(power: float, cue: float | f32, typical: float, floor: float = 0.15) -> float:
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
        small, large = by_size(moments, ends[edge, 0], ends[edge, 1])
        pixels, faces = joint_size(moments, small, large), sums[edge, LENGTH]
        colour = dissimilarity(roots[small, :COLOUR_WORDS], roots[large, :COLOUR_WORDS])
        texture = dissimilarity(roots[small, COLOUR_WORDS:], roots[large, COLOUR_WORDS:])
        apart = mean_distance(moments, small, large)
        inner, outer = spread_of(moments, small), spread_of(moments, large)
        area = context.power * log2(pixels)
        usual_faces = 1 + (area / 2 if context.power == 1 else area)
        cost = float(
            weights.offset
            + weights.size * (area + log2(context.area / 1000))
            + weights.length * (log2(faces) - usual_faces)
            + _term(weights.histogram, colour + 0.08 * texture, 0.3, 0.025)
            + _term(weights.texture, texture, 0.15)
            + _term(weights.contrast, sums[edge, CONTRAST] / faces, 1.0)
            + _term(weights.coarse, sums[edge, COARSE] / faces, 3.0)
            + _term(weights.colour_step, sums[edge, COLOUR_STEP] / faces, 0.2)
            + _term(weights.texture_step, sums[edge, TEXTURE_STEP] / faces, 0.15)
            + _term(weights.spread, np.sqrt(min(inner, outer) + 4), 10.0)
            + _term(weights.means, np.sqrt(apart), 15.0, 0.35)
        )
        # Two samples of the same noise are one region, however large.
        chance, noise = 24 / pixels, max(context.noise, _FLAT)
        by_chance = noise * (0.1 + chance)
        both_flat = max(inner, outer) < min(1.5 * noise, 1.5 * min(inner, outer) + noise / 4)
        if apart < by_chance and (both_flat or (colour < 0.01 + 4 * chance and texture < 0.03 + 24 * chance)):
            cost -= _HEAD_START * (pixels < _AMPLE)
            cost = min(cost, context.level - 1 + float(log2(apart / by_chance + 0.01)) / 4)
        # What is plainly unlike its neighbour outlasts the default cut, however small. Lone pixels go just
        # before it: any sooner, and they would widen the spread by which the others are judged.
        few = moments[small, SIZE]
        surrounded = few < _AMPLE or faces >= 0.5 * moments[small, PERIMETER]
        is_speck = surrounded and context.speck <= few <= moments[large, SIZE] / 4
        is_sharp = pixels * context.area >= _AMPLE and sums[edge, CONTRAST] > _SHARP * faces
        stands_out = (is_speck and is_distinct(context, apart, outer, max(few, _FEWEST))) or (
            few >= max(context.speck, _FEWEST) and _do_not_overlap(apart, inner, outer, noise, is_sharp)
        )
        stands_out |= are_parted(context.backdrop, moments, small, large)
        if stands_out and few < _FEWEST:
            cost = context.level - 0.01
        elif stands_out:
            cost = max(cost, context.level + float(log2((few * context.area + 1) * (apart + 1))) / 32)
        costs[edge] = cost
