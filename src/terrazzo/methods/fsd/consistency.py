"""Steps 4c and 4d: models of the clusters' distributions, and the test of a component against them."""

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.jit import inline, step
from terrazzo.methods.fsd.state import Canvas, Models, Votes

# Pixels of real regions are correlated, so chi-square finds any two large ones different. Histograms
# that share this much are alike whatever it says: Gaussians less than 0.9 deviations apart.
_ALIKE = 0.65
_CHI_SQUARE_DEVIATIONS = 2.0
_COUNTABLE, _REACH = 12, 4.5**2  # fewer pixels make no histogram; their mean must be within reach instead
_MOST_SEARCHED = 1024  # classes, the first found, for one that shares no bin; all would take quadratic time


@inline
def _offset(models: Models, own: int, axis: int, origin: float) -> float:
    offset: float = models.coordinates[own, axis] - origin
    if models.turn[axis]:
        offset -= models.turn[axis] * np.rint(offset / models.turn[axis])
    return offset


@inline
def distance(models: Models, label: int, own: int) -> float:
    """The squared distance from a class's mean to a bin, in the class's deviations."""
    total = 0.0
    for axis in range(len(models.turn)):
        offset = _offset(models, own, axis, models.shapes[label, axis, 0])
        total += offset * offset * models.shapes[label, axis, 1]
    return total


@inline
def jump(models: Models, own: int, other: int) -> float:
    """The squared distance between two bins, in deviations of the noise and the binning."""
    total = 0.0
    for axis in range(len(models.turn)):
        total += _offset(models, own, axis, models.coordinates[other, axis]) ** 2 / (
            models.noise[axis] + 0.25
        )
    return total


@step
def tally_bins(canvas: Canvas, models: Models, pixels: Array) -> int:
    """Fill `models.tally` with the pixels' histogram, fullest bin listed first; give the number of bins."""
    tally, tallied = models.tally, models.tallied
    found = 0
    for pixel in pixels:
        own = -canvas.bins[pixel]
        if tally[own] == 0:
            tallied[found] = own
            found += 1
        tally[own] += 1
    for place in range(1, found):
        if tally[tallied[place]] > tally[tallied[0]]:
            tallied[0], tallied[place] = tallied[place], tallied[0]
    return found


@step
def tally_distance(models: Models, label: int, found: int, size: int) -> float:
    """The squared distance between a class's mean and the tally's, in their joint deviations."""
    total = 0.0
    for axis in range(len(models.turn)):
        mean = square = 0.0
        for own in models.tallied[:found]:
            offset = _offset(models, own, axis, models.shapes[label, axis, 0])
            mean += models.tally[own] / size * offset
            square += models.tally[own] / size * offset * offset
        total += mean * mean / (square - mean * mean + 1 / models.shapes[label, axis, 1])
    return total


@step
def clear_tally(models: Models, found: int) -> None:
    for own in models.tallied[:found]:
        models.tally[own] = 0


@step
def accept(canvas: Canvas, votes: Votes, models: Models, pixels: Array, found: int) -> None:
    """Give the tallied pixels to the class they are consistent with, or a new one, and remove their votes."""
    label = _classify(models, found, len(pixels), models.is_testing)
    for own in models.tallied[:found]:
        votes.counts[own] -= models.tally[own]
    for pixel in pixels:
        canvas.labels[pixel] = label
    clear_tally(models, found)


@step
def classify_histograms(
    models: Models, bins: Array, counts: Array, stops: Array, known: int, labels: Array
) -> None:
    """Test histograms that end at `stops`, fullest bin first. The first `known` are classes already."""
    start = 0
    for number, stop in enumerate(stops):
        size = 0
        for place in range(start, stop):
            models.tallied[place - start], models.tally[bins[place]] = bins[place], counts[place]
            size += counts[place]
        labels[number] = _classify(models, stop - start, size, number >= known)
        clear_tally(models, stop - start)
        start = stop


@step
def _classify(models: Models, found: int, size: int, is_testing: bool) -> int:
    """Add the tally to the class that it is consistent with, or to a new one."""
    label, overlap = _nearest_class(models, found, size)
    if not is_testing:
        fits = False
    elif size < _COUNTABLE:
        label = label or _closest_class(models, models.tallied[0])
        fits = models.made[0] > 0 and tally_distance(models, label, found, size) < _REACH
    else:
        fits = overlap >= _ALIKE or (label > 0 and _passes_chi_square(models, label, found, size))
        if not fits:
            label = label or _closest_class(models, models.tallied[0])
            fits = models.sizes[label] > 0 and _is_within_a_bin(models, label, found, size)
    if not fits:
        if models.made[0] + 1 < len(models.sizes):
            models.made[0] += 1
            label = models.made[0]
        elif label == 0:
            label = _closest_class(models, models.tallied[0])
    _add_tally(models, label, found, size)
    return label


@step
def _closest_class(models: Models, own: int) -> int:
    best, least = 1, np.inf
    for label in range(1, min(models.made[0], _MOST_SEARCHED) + 1):
        apart = distance(models, label, own)
        if apart < least:
            best, least = label, apart
    return best


@step
def _nearest_class(models: Models, found: int, size: int) -> tuple[int, float]:
    """The class whose histogram intersects the tally most (Swain and Ballard), and by how much."""
    rivals = 0
    for own in models.tallied[:found]:
        for slot in range(models.owners.shape[1]):
            label = models.owners[own, slot]
            if label == 0:
                break
            if models.overlaps[label] == 0:
                models.rivals[rivals] = label
                rivals += 1
            models.overlaps[label] += min(
                models.tally[own] / size, models.shares[own, slot] / models.sizes[label]
            )
    best, most = 0, 0.0
    for label in models.rivals[:rivals]:
        if models.overlaps[label] > most:
            best, most = label, models.overlaps[label]
        models.overlaps[label] = 0
    return best, most


@step
def _passes_chi_square(models: Models, label: int, found: int, size: int) -> bool:
    """The test for two binned samples of unequal totals (Press et al., Numerical Recipes)."""
    ratio = models.sizes[label] / size
    statistic, unmatched, freedom = 0.0, models.sizes[label], models.occupied[label] - 1
    for own in models.tallied[:found]:
        ours, theirs = models.tally[own], 0
        for slot in range(models.owners.shape[1]):
            if models.owners[own, slot] == label:
                theirs = models.shares[own, slot]
        statistic += (ratio * ours - theirs) ** 2 / (ratio * (ours + theirs))
        unmatched -= theirs
        freedom += theirs == 0
    statistic += unmatched / ratio
    return bool(statistic <= freedom + _CHI_SQUARE_DEVIATIONS * np.sqrt(2.0 * freedom))


@inline
def _is_within_a_bin(models: Models, label: int, found: int, size: int) -> bool:
    """Whether a pixel of the tally and one of the class are at most a bin apart, in the mean square.

    Two samples of one flat surface can fall on either side of a bin's edge, and then share no bin.
    """
    for axis in range(len(models.turn)):
        reference, total, squares = models.moments[label, axis]
        apart = squares / models.sizes[label]
        for own in models.tallied[:found]:
            offset = _offset(models, own, axis, reference)
            apart += models.tally[own] / size * offset * (offset - 2 * total / models.sizes[label])
        if apart > 1.001:
            return False
    return True


@step
def _add_tally(models: Models, label: int, found: int, size: int) -> None:
    moments = models.moments[label]
    if models.sizes[label] == 0:
        for axis in range(len(moments)):
            moments[axis, 0] = models.coordinates[models.tallied[0], axis]
    models.sizes[label] += size
    for own in models.tallied[:found]:
        count = models.tally[own]
        slot = 0  # the class's own slot, else the emptiest
        for other in range(models.owners.shape[1]):
            if models.owners[own, other] == label:
                slot = other
                break
            if models.shares[own, other] < models.shares[own, slot]:
                slot = other
        if models.owners[own, slot] != label:
            models.owners[own, slot], models.shares[own, slot] = label, 0
            models.occupied[label] += 1
        models.shares[own, slot] += count
        for axis in range(len(moments)):
            offset = _offset(models, own, axis, moments[axis, 0])
            moments[axis, 1] += count * offset
            moments[axis, 2] += count * offset * offset
    models.volumes[label] = 0
    for axis in range(len(moments)):
        mean = moments[axis, 1] / models.sizes[label]
        variance = max(moments[axis, 2] / models.sizes[label] - mean * mean, models.noise[axis]) + 1 / 12
        models.shapes[label, axis, 0] = moments[axis, 0] + mean
        models.shapes[label, axis, 1] = 1 / variance
        models.volumes[label] += np.log(variance)
