"""From seed components to straight chains of edge points (steps 4c to 6)."""

import math
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.jit import inline, kernel, step
from terrazzo.features.edges import CONTRAST, NORMAL_X, NORMAL_Y, X, Y
from terrazzo.methods.lines.fitting import Line, Sums, best_line, misfit, no_points, offset_from, with_point
from terrazzo.methods.lines.votes import SMALLEST_SEED

SUPPORT, MEAN_CONTRAST, RESIDUAL = 4, 5, 6  # the columns of a chain, after x1, y1, x2, y2

SHORTEST = 8  # points
_REACH = 1.1  # pixels from the line
_ALIGNMENT = math.cos(math.radians(23))
_GAP, _GAP_GROWTH, _LONGEST_GAP = 2.0, 0.1, 4.0  # pixels; a longer chain may jump a longer gap
_TRUST = 60.0  # in the seed's direction: as much as in the places of nine points
_BEND, _BEND_SHARE = 0.2, 0.08  # a cut removes a misfit of so many pixels, and leaves only this share of it
_STRAY = 2.5  # residuals
_WIDE_BEND = 0.7  # pixels of misfit removed that call for a cut whatever is left


class Ground(NamedTuple):
    """What chains grow on, and what they have taken of it.

    Attributes:
        numbers: the image of each point's number, with -1 elsewhere.
        owners: each point's chain, or 0.
        side: x, y and a limit. Only points whose normal's product with (x, y) is above the limit are taken.
    """

    points: Array
    numbers: Labels
    owners: Labels
    tried: Mask
    side: tuple[float, float, float]


@kernel
def trace_chains(ground: Ground, members: Labels, stops: Labels, base: int) -> Array:
    """A row for each chain; as owners, they count on from `base`. `members` is overwritten."""
    points, numbers, owners, tried, _ = ground
    chains = np.empty((len(points) // SHORTEST + 1, 7))
    trail = np.empty(2 * max(numbers.shape) + 1, np.int32)
    count = start = 0
    for stop in stops:
        # One component may hold several lines, so what a chain leaves of it is a seed again.
        left = _keep_untried(members[start:stop], tried)
        while left >= SMALLEST_SEED:
            seeds = members[start : start + left]
            low, high = _grow(ground, seeds, trail, chains[count])
            tried[seeds[left // 2]] = True
            count += high - low >= SHORTEST
            for point in trail[low:high]:
                tried[point], owners[point] = True, (base + count) * (high - low >= SHORTEST)
            left = _keep_untried(seeds, tried)
        start = stop
    return chains[:count].copy()


@inline
def _keep_untried(seeds: Labels, tried: Array) -> int:
    left = 0
    for point in seeds:
        seeds[left] = point
        left += not tried[point]
    return left


@inline
def _grow(ground: Ground, seeds: Labels, trail: Labels, row: Array) -> tuple[int, int]:
    """Where in `trail` the straight chain from the middle seed lies; `row` describes it if it is long."""
    points, middle, centre = ground.points, len(trail) // 2, len(seeds) // 2
    trail[middle] = seed = seeds[centre]
    normal_x = normal_y = 0.0
    for point in seeds[max(0, centre - SHORTEST) : centre + SHORTEST]:
        normal_x += points[point, NORMAL_X]
        normal_y += points[point, NORMAL_Y]
    gain = 1 / math.sqrt(normal_x * normal_x + normal_y * normal_y)
    prior = (float(points[seed, X]), float(points[seed, Y]), normal_x * gain, normal_y * gain)
    sums = with_point(no_points(), prior[0], prior[1], 1.0)
    high, sums = _follow(ground, trail, middle, 1, prior, sums)
    low, sums = _follow(ground, trail, middle, -1, prior, sums)
    high += 1
    while high - low >= SHORTEST:
        cut = low + _bend(points, trail[low:high], sums)
        if cut == low:
            first, stop, sums = _trimmed(points, trail[low:high], sums, prior)
            _describe(points, trail[low + first : low + stop], sums, prior, row)
            return low + first, low + stop
        low, high = (low, cut) if cut - low > high - cut else (cut, high)
        sums = no_points()
        for point in trail[low:high]:
            sums = with_point(sums, points[point, X], points[point, Y], 1.0)
    return low, high


@step
def _follow(ground: Ground, trail: Labels, end: int, way: int, prior: Line, sums: Sums) -> tuple[int, Sums]:
    """Step 5: walk one way along the line, taking the free points that lie on it and face as it does."""
    points, numbers, owners, _, half = ground
    rows, columns = numbers.shape
    is_level = abs(prior[3]) >= abs(prior[2])
    length, breadth = (columns, rows) if is_level else (rows, columns)
    place = int((prior[0] if is_level else prior[1]) + 0.5)
    line = best_line(sums, prior[2], prior[3], _TRUST) if sums[0] > 1 else prior
    offset, slope = _crossing(line, is_level)
    missed = 0
    sure_end, sure_sums = end, sums
    while missed <= min(_GAP + _GAP_GROWTH * sure_sums[0], _LONGEST_GAP):
        place += way
        side = offset + slope * place
        if not (0 < place < length - 1 and 1 <= side < breadth - 1):
            break
        missed += 1
        for beside in (int(side), int(side) - 1, int(side) + 1):
            row, column = (beside, place) if is_level else (place, beside)
            point = numbers[np.uint32(row), np.uint32(column)]
            if point >= 0 and _fits(points[np.uint32(point)], line, half) & (owners[np.uint32(point)] == 0):
                end += way
                trail[end] = point
                sums = with_point(sums, points[point, X], points[point, Y], 1.0)
                missed = max(0, missed - 2)
                break
        if missed == 0:  # the points beyond a gap count once there are as many as it left out
            sure_end, sure_sums = end, sums
            if (end - len(trail) // 2) & (3 if sums[0] < 24 else 7) == 0:
                line = best_line(sums, prior[2], prior[3], _TRUST)
                offset, slope = _crossing(line, is_level)
    return sure_end, sure_sums


@inline
def _crossing(line: Line, is_level: bool) -> tuple[float, float]:
    """The line's row in each column, or its column in each row, plus a half, as an offset and a slope."""
    slope = -line[2] / line[3] if is_level else -line[3] / line[2]
    return (line[1] - slope * line[0] if is_level else line[0] - slope * line[1]) + 0.5, slope


@inline
def _fits(point: Array, line: Line, side: tuple[float, float, float]) -> bool:
    facing: float = point[NORMAL_X] * line[2] + point[NORMAL_Y] * line[3]
    is_on_side: bool = point[NORMAL_X] * side[0] + point[NORMAL_Y] * side[1] > side[2]
    return (abs(offset_from(line, point[X], point[Y])) < _REACH) & (facing > _ALIGNMENT) & is_on_side


@step
def _bend(points: Array, chain: Labels, sums: Sums) -> int:
    """Step 4d: where two lines fit the chain far better than one, the place to cut it; otherwise 0."""
    whole = misfit(sums)
    if whole < _BEND**2 * len(chain):
        return 0
    head, tail, least, cut = no_points(), sums, whole, 0
    for place in range(1, len(chain) - 2):
        x, y = points[chain[place - 1], X], points[chain[place - 1], Y]
        head, tail = with_point(head, x, y, 1.0), with_point(tail, x, y, -1.0)
        if place >= 3 and misfit(head) + misfit(tail) < least:
            least, cut = misfit(head) + misfit(tail), place
    removed = math.sqrt((whole - least) / len(chain))
    return cut if removed > (_BEND if least < _BEND_SHARE * whole else _WIDE_BEND) else 0


@inline
def _trimmed(points: Array, chain: Labels, sums: Sums, prior: Line) -> tuple[int, int, Sums]:
    """The part of a chain without the end points that already turn into the next line, and its sums."""
    line = best_line(sums, prior[2], prior[3], 0.0)
    limit = max(_BEND, _STRAY * math.sqrt(misfit(sums) / len(chain)))
    first, stop = 0, len(chain)
    for at_start in (True, False):
        while stop - first > SHORTEST:
            point = chain[first if at_start else stop - 1]
            if abs(offset_from(line, points[point, X], points[point, Y])) <= limit:
                break
            sums = with_point(sums, points[point, X], points[point, Y], -1.0)
            first, stop = first + at_start, stop - (not at_start)
    return first, stop, sums


@inline
def _describe(points: Array, chain: Labels, sums: Sums, prior: Line, row: Array) -> None:
    x, y, normal_x, normal_y = best_line(sums, prior[2], prior[3], 0.0)
    along = (x, y, -normal_y, normal_x)
    first = offset_from(along, points[chain[0], X], points[chain[0], Y])
    last = offset_from(along, points[chain[-1], X], points[chain[-1], Y])
    for end, reach in enumerate((min(first, last) - 0.5, max(first, last) + 0.5)):
        row[2 * end], row[2 * end + 1] = x + reach * along[2], y + reach * along[3]
    contrast = 0.0
    for point in chain:
        contrast += points[point, CONTRAST]
    row[SUPPORT], row[MEAN_CONTRAST] = len(chain), contrast / len(chain)
    row[RESIDUAL] = math.sqrt(misfit(sums) / len(chain))
