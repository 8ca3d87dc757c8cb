"""After the rounds: regions made of the areas that no cluster took."""

from terrazzo.clustering.modes import Search
from terrazzo.core.arrays import Array
from terrazzo.core.jit import step
from terrazzo.methods.fsd.consistency import accept, clear_tally, tally_bins, tally_distance
from terrazzo.methods.fsd.projection import flood, is_evidence, is_narrow, release
from terrazzo.methods.fsd.state import ANCHOR, Canvas, Models, Rules, Votes

_SAME_MEAN = 1.0  # squared deviations


@step
def accept_remainder(canvas: Canvas, votes: Votes, models: Models, search: Search, rules: Rules) -> None:
    """Make regions of the unlabelled areas that are large, such as textures, or that nothing can reach."""
    search.stamp[0] += 1
    for own in range(1, len(votes.counts)):
        search.member_stamps[own] = search.stamp[0]
    for pixel in range(len(canvas.bins)):
        if canvas.labels[pixel] == 0:
            canvas.bins[pixel] = abs(canvas.bins[pixel])
    top = 0
    for seed in range(len(canvas.bins)):
        if canvas.bins[seed] > 0:
            start = top
            top, exposed = flood(canvas, search, seed, start)
            pixels = canvas.projected[start:top]
            is_large = len(pixels) >= 4 * rules.evidence and is_evidence(canvas, rules, pixels, exposed)
            if is_large or (exposed == 0 and is_narrow(canvas, rules, pixels)):
                found = tally_bins(canvas, models, pixels)
                if _is_noisier_neighbour(canvas, models, pixels, found):
                    clear_tally(models, found)
                else:
                    canvas.kept[seed] = ANCHOR
                    accept(canvas, votes, models, pixels, found)
    release(canvas, canvas.projected[:top])


@step
def _is_noisier_neighbour(canvas: Canvas, models: Models, pixels: Array, found: int) -> bool:
    """Whether an area has the mean of a class it touches, as the shaded side of an object has."""
    for pixel in pixels:
        for face in canvas.faces:
            label = canvas.labels[pixel + face]
            if label > 0 and models.neighbour_of[label] != pixels[0]:
                models.neighbour_of[label] = pixels[0]
                if tally_distance(models, label, found, len(pixels)) < _SAME_MEAN:
                    return True
    return False
