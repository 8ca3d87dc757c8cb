"""Which segments are pieces of one infinite line."""

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import inline, kernel
from terrazzo.methods.lines.fitting import Line, Sums, best_line, no_points, offset_from, with_point
from terrazzo.methods.lines.votes import vote

_BIN = np.radians(2)
_RESIDUALS, _LEAST, _MOST = 5.0, 0.2, 1.0  # how far a piece's ends may lie from the common line, in pixels
_GAUSS = 0.5 / 3**0.5  # two points this far from its middle have the moments of a whole segment


def normals_of(segments: Array) -> Array:
    """Unit normals, which point to the brighter side."""
    along = segments[:, 2:] - segments[:, :2]
    normals: Array = along[:, ::-1] * [1, -1] / np.hypot(*along.T)[:, None]
    return normals


def collinear_groups(segments: Array, residuals: Array, shape: tuple[int, ...]) -> Labels:
    """The group of each segment, from 1. The segments come longest first."""
    if len(segments) == 0:
        return np.zeros(0, np.int32)
    places = np.hstack([(segments[:, :2] + segments[:, 2:]) / 2, normals_of(segments)])
    # Each votes a second time facing the other way: along one line, light and dark may change sides.
    histogram, bins = vote(np.vstack([places, places * [1, 1, -1, -1]]), shape, _BIN)
    voters = np.argsort(bins, kind="stable") % len(segments)
    near = np.column_stack([np.arange(len(histogram.counts)), histogram.neighbours])
    pieces = np.column_stack([segments, np.clip(_RESIDUALS * residuals, _LEAST, _MOST)])
    return _gather(pieces, places, near[bins[: len(segments)]], voters, np.cumsum(histogram.counts))


@kernel
def _gather(segments: Array, places: Array, near: Array, voters: Array, stops: Array) -> Labels:
    """Let each free segment recruit, from the bins near its own, the pieces that keep all on one line.

    A segment's fifth column is how far its ends may lie from that line.
    """
    groups = np.zeros(len(segments), np.int32)
    members = np.empty(len(segments), np.int32)
    count = 0
    for leader in range(len(segments)):
        if groups[leader]:
            continue
        count += 1
        groups[leader], members[0], size = count, leader, 1
        sums = _with_segment(no_points(), segments[leader])
        for own in near[leader]:
            for other in voters[stops[max(own - 1, 0)] : stops[own]]:
                if groups[other] or _overlap(segments[leader], segments[other], places[leader]):
                    continue
                joint = _with_segment(sums, segments[other])
                members[size] = other
                if _all_near(segments, members[: size + 1], best_line(joint, 1.0, 0.0, 0.0)):
                    groups[other], sums, size = count, joint, size + 1
    return groups


@inline
def _with_segment(sums: Sums, ends: Array) -> Sums:
    dx, dy = ends[2] - ends[0], ends[3] - ends[1]
    weight = np.sqrt(dx * dx + dy * dy)
    for share in (0.5 - _GAUSS, 0.5 + _GAUSS):
        sums = with_point(sums, ends[0] + share * dx, ends[1] + share * dy, weight)
    return sums


@inline
def _overlap(longer: Array, shorter: Array, place: Array) -> bool:
    """Whether the middle of the shorter lies beside the longer, as the two sides of a thin stroke do."""
    along = (place[0], place[1], -place[3], place[2])
    middle = offset_from(along, (shorter[0] + shorter[2]) / 2, (shorter[1] + shorter[3]) / 2)
    return abs(middle) < abs(offset_from(along, longer[0], longer[1]))


@inline
def _all_near(segments: Array, members: Labels, line: Line) -> bool:
    for member in members[::-1]:
        for end in (0, 2):
            if abs(offset_from(line, segments[member, end], segments[member, end + 1])) > segments[member, 4]:
                return False
    return True
