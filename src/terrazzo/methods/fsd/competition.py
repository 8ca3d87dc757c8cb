"""After the rounds: classes compete for the unlabelled pixels, and for their boundaries."""

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.jit import inline, kernel, step
from terrazzo.methods.fsd.consistency import distance
from terrazzo.methods.fsd.growth import disagreeing
from terrazzo.methods.fsd.state import SPECK, Canvas, Models
from terrazzo.regions.components import connected_components

_CONTEXT = 3.0  # what one neighbour of another class costs, in twice the log-likelihood
_LEVELS = 64


def compete(canvas: Canvas, models: Models, shape: tuple[int, ...], crumb: int, waves: int) -> None:
    """Label every pixel that a class can reach, and leave no region under `crumb` pixels unless kept.

    Boundaries move by at most `waves` pixels.
    """
    # Specks are too little evidence to claim more, so they sit out the competition.
    specks = np.flatnonzero(canvas.kept == SPECK)
    hidden, canvas.labels[specks] = canvas.labels[specks], -1
    _flood_rest(canvas, models)
    _settle_boundaries(canvas, models, waves, _on_boundaries(canvas))
    canvas.labels[specks] = hidden
    regions, labels = connected_components(canvas.labels.reshape([size + 2 for size in shape]))
    _drop_crumbs(canvas, models, regions.reshape(-1), labels, crumb)


@inline
def _cost(canvas: Canvas, models: Models, pixel: int, label: int) -> float:
    unlikelihood: float = distance(models, label, abs(canvas.bins[pixel])) + models.volumes[label]
    return unlikelihood + _CONTEXT * disagreeing(canvas, pixel, label)


@inline
def _best_label(canvas: Canvas, models: Models, pixel: int) -> int:
    """Of a pixel's own class and its neighbours', the likeliest given its features and its context."""
    best: int = max(canvas.labels[pixel], 0)
    least = np.inf
    for face in canvas.faces:
        label = canvas.labels[pixel + face]
        if label <= 0 or label == best:
            continue
        if best == 0:
            best = label
            continue
        if least == np.inf:
            least = _cost(canvas, models, pixel, best)
        cost = _cost(canvas, models, pixel, label)
        if cost < least - 1e-3:
            best, least = label, cost
    return best


@inline
def _queue(canvas: Canvas, models: Models, ends: Array, pixel: int, label: int) -> int:
    """Append a pixel to the list of those as far from the class that reached them."""
    level = int(min(3 * np.sqrt(distance(models, label, abs(canvas.bins[pixel]))), _LEVELS - 1))
    following = canvas.spare
    canvas.labels[pixel], following[pixel] = -1, 0
    if ends[level, 0]:
        following[ends[level, 1]] = pixel
    else:
        ends[level, 0] = pixel
    ends[level, 1] = pixel
    return level


@kernel
def _flood_rest(canvas: Canvas, models: Models) -> None:
    """Let the classes compete for all unlabelled pixels, the best fitting first."""
    bins, labels = canvas.bins, canvas.labels
    ends = np.zeros((_LEVELS, 2), np.int32)
    for pixel in range(len(labels)):
        if labels[pixel] == 0 and bins[pixel] != 0:
            label = _best_label(canvas, models, pixel)
            if label:
                _queue(canvas, models, ends, pixel, label)
    level = 0
    while level < _LEVELS:
        pixel = ends[level, 0]
        if pixel == 0:
            level += 1
            continue
        ends[level, 0] = canvas.spare[pixel]
        label = labels[pixel] = _best_label(canvas, models, pixel)
        for face in canvas.faces:
            if labels[pixel + face] == 0 and bins[pixel + face] != 0:
                level = min(level, _queue(canvas, models, ends, pixel + face, label))


@step
def _settle_boundaries(canvas: Canvas, models: Models, waves: int, is_pending: Mask) -> None:
    """Move boundary pixels to a likelier neighbouring class until none wants to move, or for so many waves.

    This removes the bias towards whichever region grew first. Each move lowers one total cost, so it ends.
    Waves take the two colours of a chessboard in turn, so that a move is felt only one pixel farther in each.
    """
    blacks = _queue_boundaries(canvas, is_pending, 0, 0)
    done, stop, count = 0, blacks, _queue_boundaries(canvas, is_pending, 1, blacks)
    while done < count and waves:
        for place in range(done, stop):
            pixel = canvas.spare[place % len(canvas.spare)]
            is_pending[pixel] = False
            count = _move(canvas, models, pixel, is_pending, count)
        done, stop, waves = stop, count, waves - 1


@step
def _queue_boundaries(canvas: Canvas, is_pending: Mask, colour: int, count: int) -> int:
    """Add the pixels of one colour that are marked pending to the `count` in the queue."""
    width, queue = canvas.faces[3], canvas.spare
    for first in range(0, len(is_pending), width):
        rest, offset = first, colour
        for stride in canvas.faces[::-2]:
            offset, rest = offset + rest // stride, rest % stride
        line = is_pending[first : first + width]
        for column in range(offset % 2, width, 2):
            queue[count] = first + column
            count += line[column]
    return count


def _on_boundaries(canvas: Canvas) -> Mask:
    labels, found = canvas.labels, np.zeros(len(canvas.labels), bool)
    for face in canvas.faces[1::2]:
        differs = labels[face:] != labels[:-face]
        found[face:] |= differs
        found[:-face] |= differs
    found &= labels > 0
    return found


@inline
def _move(canvas: Canvas, models: Models, pixel: int, is_pending: Mask, count: int) -> int:
    """Give a pixel its best label. If that is new, its neighbours join the `count` that have been queued."""
    labels, label = canvas.labels, _best_label(canvas, models, pixel)
    if label != labels[pixel]:
        labels[pixel] = label
        for face in canvas.faces:
            if 0 < labels[pixel + face] != label and not is_pending[pixel + face]:
                canvas.spare[count % len(canvas.spare)], is_pending[pixel + face] = pixel + face, True
                count += 1
    return count


@kernel
def _drop_crumbs(canvas: Canvas, models: Models, regions: Array, labels: Array, least: int) -> None:
    """Flood the regions under `least` pixels that moving boundaries cut off, unless they are marked kept."""
    sizes = np.zeros(len(labels), np.int64)
    start = 0
    for pixel in range(1, len(regions)):
        if regions[pixel] != regions[start]:
            sizes[regions[start]] += pixel - start
            start = pixel
        if canvas.kept[pixel]:
            sizes[regions[pixel]] += least
    for pixel in range(len(regions)):
        if sizes[regions[pixel]] < least:
            canvas.labels[pixel] = 0
    _flood_rest(canvas, models)
    for pixel in range(len(regions)):
        if canvas.labels[pixel] == 0:  # an island of crumbs only
            canvas.labels[pixel] = labels[regions[pixel]]
