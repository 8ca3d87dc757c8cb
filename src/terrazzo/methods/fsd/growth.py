"""Step 5: growth in both domains, and the competition that settles what growth leaves."""

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.jit import inline, kernel, step
from terrazzo.methods.fsd.consistency import distance
from terrazzo.methods.fsd.projection import DISTINCT
from terrazzo.methods.fsd.state import Canvas, Models, Votes

_NEAR = 6.0  # with 3 for each axis: the squared deviations that bound a class's feature neighbourhood
_CONTEXT = 3.0  # what one neighbour of another class costs, in twice the log-likelihood
_LEVELS = 64


@step
def grow(canvas: Canvas, votes: Votes, models: Models, pixels: Array) -> int:
    """Add the pixels next to the labelled among `pixels` that lie in their class's feature neighbourhood.

    That neighbourhood stays as the accepted components defined it; if it grew too, it would creep into
    the next region. The added pixels are left in `canvas.spare`; returns their number.
    """
    bins, labels, added = canvas.bins, canvas.labels, canvas.spare
    near = _NEAR + 3 * len(models.turn)
    done, count = -len(pixels), 0
    while done < count:
        pixel = pixels[len(pixels) + done] if done < 0 else added[done]
        done += 1
        label = labels[pixel]
        if label == 0:
            continue
        for face in canvas.faces:
            other = pixel + face
            own = bins[other]
            if own <= 0:
                continue
            apart = distance(models, label, own)
            if apart <= near or (apart < DISTINCT / 2 and _disagreeing(canvas, other, label) == 0):
                bins[other], labels[other] = -own, label
                votes.counts[own] -= 1
                added[count] = other
                count += 1
    return count


@inline
def _disagreeing(canvas: Canvas, pixel: int, label: int) -> int:
    count = 0
    for face in canvas.faces:
        count += (canvas.labels[pixel + face] != label) & (canvas.bins[pixel + face] != 0)
    return count


@inline
def _cost(canvas: Canvas, models: Models, pixel: int, label: int) -> float:
    unlikelihood: float = distance(models, label, abs(canvas.bins[pixel])) + models.volumes[label]
    return unlikelihood + _CONTEXT * _disagreeing(canvas, pixel, label)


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
def flood_rest(canvas: Canvas, models: Models) -> None:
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
def settle_boundaries(canvas: Canvas, models: Models) -> None:
    """Move boundary pixels to a likelier neighbouring class until none wants to move.

    This removes the bias towards whichever region grew first. Each move lowers one total cost, so it ends.
    """
    labels, pending = canvas.labels, canvas.spare
    for start in range(len(labels)):
        if labels[start] <= 0:
            continue
        differences = 0
        for face in canvas.faces:
            differences |= labels[start + face] ^ labels[start]
        pending[0], count = start, int(differences != 0)
        while count:
            count -= 1
            pixel = pending[count]
            label = _best_label(canvas, models, pixel)
            if label == labels[pixel]:
                continue
            labels[pixel] = label
            for face in canvas.faces:
                other = pixel + face
                if other < start and 0 < labels[other] != label and count < len(pending):
                    pending[count] = other
                    count += 1


@kernel
def drop_crumbs(canvas: Canvas, models: Models, regions: Array, labels: Array, least: int) -> None:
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
    flood_rest(canvas, models)
    for pixel in range(len(regions)):
        if canvas.labels[pixel] == 0:  # an island of crumbs only
            canvas.labels[pixel] = labels[regions[pixel]]
