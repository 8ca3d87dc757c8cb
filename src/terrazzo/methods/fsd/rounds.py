"""The loop of Algorithm 2, compiled, so that a thousand small clusters cost no more than their pixels."""

from typing import NamedTuple

from terrazzo.clustering.modes import Search, choose_cluster, find_cluster, forget_links
from terrazzo.core.arrays import Array
from terrazzo.core.heap import heap_item, heap_key, heap_pop, heap_push
from terrazzo.core.jit import inline, step
from terrazzo.methods.fsd.consistency import accept, clear_tally, tally_bins
from terrazzo.methods.fsd.growth import grow
from terrazzo.methods.fsd.projection import (
    DISTINCT,
    back_project,
    flood,
    is_evidence,
    list_component,
    release,
)
from terrazzo.methods.fsd.state import MAX_VISITS, SPECK, Canvas, Models, Rules, Votes

_MINOR_MODE = 0.1  # a share of a component that is not worth clustering again


class Round(NamedTuple):
    """What the last round did. `root` is 0 when no maximum is left."""

    root: int
    peak: int
    projected: int
    added: int


@step
def run_rounds(
    canvas: Canvas,
    votes: Votes,
    models: Models,
    search: Search,
    rules: Rules,
    eligible: Array,
    min_peak: int,
    work: int,
) -> tuple[int, int, int, int]:
    """Run steps 2 to 6 until `work` pixels have been projected, or once if 0; give the last `Round`."""
    while True:
        root = _global_maximum(votes, eligible)  # step 2
        peak = votes.counts[root]
        if peak < min_peak:
            return 0, 0, 0, 0
        found = find_cluster(votes.counts, votes.neighbours, search, rules.valley, root, votes.retired)  # 3
        top, distinctness = back_project(canvas, votes, models, search, rules, found)  # 4a, 4b
        removes_votes = canvas.by_size[0] > 0 or distinctness > 0
        _note_visit(votes, search, found, canvas.by_size[0] == 0)
        _test_components(canvas, votes, models, search, rules, top, distinctness)  # 4c, 4d
        added = _grow(canvas, votes, models, rules, top)  # 5
        if removes_votes:
            forget_links(search)  # 6
        work -= top + 1
        if work < 0:
            return root, peak, top, added


@step
def replay_rounds(
    canvas: Canvas,
    votes: Votes,
    models: Models,
    search: Search,
    rules: Rules,
    bins: Array,
    stops: Array,
    made: Array,
) -> None:
    """Run steps 4 and 5 for clusters that were found elsewhere: the parts of `bins` that end at `stops`.

    `made` gets the number of classes after each.
    """
    start = 0
    for cluster, stop in enumerate(stops):
        for _ in range(MAX_VISITS):
            choose_cluster(search, bins[start:stop])
            top, distinctness = back_project(canvas, votes, models, search, rules, stop - start)
            is_fruitless = canvas.by_size[0] == 0
            _test_components(canvas, votes, models, search, rules, top, distinctness)
            _grow(canvas, votes, models, rules, top)
            if is_fruitless:
                break
        start, made[cluster] = stop, models.made[0]


@inline
def _note_visit(votes: Votes, search: Search, found: int, is_fruitless: bool) -> None:
    """The last cluster's bins retire if it has no component to test, or if they have come up too often."""
    for own in search.members[:found]:
        votes.history[own, votes.visits[own]] = search.stamp[0]
        votes.visits[own] += 1
        votes.retired[own] = is_fruitless or votes.visits[own] == MAX_VISITS


@inline
def _grow(canvas: Canvas, votes: Votes, models: Models, rules: Rules, top: int) -> int:
    return grow(canvas, votes.counts, models, rules.reach, canvas.projected[:top], models.owners[:0])


@step
def _global_maximum(votes: Votes, eligible: Array) -> int:
    while votes.maxima[0]:
        key = votes.maxima[1]
        own = heap_item(key)
        current = heap_key(-votes.counts[own], own)
        in_play = votes.counts[own] > 0 and eligible[own] and not votes.retired[own]
        if in_play and key == current:
            return own
        heap_pop(votes.maxima)
        if in_play:
            heap_push(votes.maxima, current)
    return 0


@step
def _test_components(
    canvas: Canvas, votes: Votes, models: Models, search: Search, rules: Rules, top: int, distinctness: float
) -> None:
    """Accept the components from the largest down; one with several modes is first cut down to one."""
    none = votes.retired[:0]
    while canvas.by_size[0]:
        number = heap_item(heap_pop(canvas.by_size))
        start, stop = canvas.components[number, 0], canvas.components[number, 1]
        pixels = canvas.projected[start:stop]
        found = tally_bins(canvas, models, pixels)
        in_mode = 0
        forget_links(search)
        modal = find_cluster(models.tally, votes.neighbours, search, rules.valley, models.tallied[0], none)
        for own in search.members[:modal]:
            in_mode += models.tally[own]
        if in_mode >= (1 - _MINOR_MODE) * len(pixels):
            accept(canvas, votes, models, pixels, found)
        else:
            clear_tally(models, found)
            _keep_main_mode(canvas, search, rules, number)
    if distinctness >= 4 * DISTINCT:
        _accept_specks(canvas, votes, models, top)
    release(canvas, canvas.projected[:top])


@step
def _keep_main_mode(canvas: Canvas, search: Search, rules: Rules, number: int) -> None:
    """Replace a component by the largest one that its main mode, just found, has inside it."""
    top, stop = canvas.components[number, 0], canvas.components[number, 1]
    seeds = canvas.spare[: stop - top]
    for place in range(len(seeds)):
        seeds[place], canvas.projected[top + place] = canvas.projected[top + place], 0
    release(canvas, seeds)
    best = (0, 0)
    for seed in seeds:
        if canvas.bins[seed] > 0 and search.member_stamps[canvas.bins[seed]] == search.stamp[0]:
            start = top
            top, exposed = flood(canvas, search, seed, start)
            pixels = canvas.projected[start:top]
            if len(pixels) > best[1] - best[0] and is_evidence(canvas, rules, pixels, exposed):
                best = (start, top)
    if best[1]:
        list_component(canvas, best[0], best[1], number)


@step
def _accept_specks(canvas: Canvas, votes: Votes, models: Models, top: int) -> None:
    """Test the small distinct components as one, since each alone has too few pixels."""
    count = 0
    for pixel in canvas.projected[:top]:
        if canvas.kept[pixel] == SPECK:
            canvas.spare[count] = pixel
            count += 1
    specks = canvas.spare[:count]
    accept(canvas, votes, models, specks, tally_bins(canvas, models, specks))
