"""Steps 4a and 4b: back-projection of a cluster, and its connected components."""

from terrazzo.clustering.modes import Search
from terrazzo.core.arrays import Array
from terrazzo.core.heap import heap_key, heap_push
from terrazzo.core.jit import inline, step
from terrazzo.methods.fsd.consistency import distance, jump
from terrazzo.methods.fsd.state import ANCHOR, SPECK, UNLIMITED, Canvas, Models, Rules, Votes

DISTINCT = 6.5**2  # squared deviations that noise does not reach in a billion pixels
_SCAN_SHARE = 24
_SOLID = 0.78  # share of a component's faces that lie inside it


@inline
def _take_run(canvas: Canvas, members: Array, stamp: int, pixel: int, top: int) -> tuple[int, float]:
    """Append the row of cluster pixels around `pixel`; give the new top and its exposed end faces."""
    bins = canvas.bins
    while bins[pixel - 1] > 0 and members[bins[pixel - 1]] == stamp:
        pixel -= 1
    exposed = int(bins[pixel - 1] != 0)
    while bins[pixel] > 0 and members[bins[pixel]] == stamp:
        bins[pixel] = -bins[pixel]
        canvas.labels[pixel] = -1
        canvas.projected[top] = pixel
        top += 1
        pixel += 1
    return top, canvas.areas[0] * (exposed + int(bins[pixel] != 0))


@inline
def flood(canvas: Canvas, search: Search, seed: int, start: int) -> tuple[int, float]:
    """Append the component of `seed` at `start`; give its end, and its area towards other valid pixels."""
    bins, members, stamp = canvas.bins, search.member_stamps, search.stamp[0]
    top, exposed = _take_run(canvas, members, stamp, seed, start)
    done = start
    while done < top:
        pixel = canvas.projected[done]
        done += 1
        for side in range(2, len(canvas.faces)):
            face = canvas.faces[side]
            own = bins[pixel + face]
            if own > 0 and members[own] == stamp:
                top, ends = _take_run(canvas, members, stamp, pixel + face, top)
                exposed += ends
            else:
                exposed += canvas.areas[side] * ((own != 0) & (canvas.labels[pixel + face] >= 0))
    return top, exposed


@inline
def is_evidence(canvas: Canvas, rules: Rules, pixels: Array, exposed: float) -> bool:
    """Whether a component is a region, and not the scattered tail of some other region's distribution."""
    return (
        len(pixels) >= rules.evidence
        and _is_solid(canvas, len(pixels), exposed)
        and is_narrow(canvas, rules, pixels)
    )


@inline
def _is_solid(canvas: Canvas, size: int, exposed: float) -> bool:
    return exposed <= (1 - _SOLID) * sum(canvas.areas) * size


@inline
def is_narrow(canvas: Canvas, rules: Rules, pixels: Array) -> bool:
    if rules.widest == UNLIMITED:
        return True
    top, left = bottom, right = divmod(pixels[0], canvas.faces[3])
    for pixel in pixels:
        row, column = divmod(pixel, canvas.faces[3])
        top, bottom, left, right = min(top, row), max(bottom, row), min(left, column), max(right, column)
        if max(bottom - top, right - left) >= rules.widest:
            return False
    return True


@inline
def _is_outlined(canvas: Canvas, models: Models, rules: Rules, pixels: Array, exposed: float) -> bool:
    """Whether the features jump at nearly all of a solid component's boundary, and do not just drift."""
    if len(pixels) < rules.outlined or not _is_solid(canvas, len(pixels), exposed):
        return False
    gradual = 0.0
    for pixel in pixels:
        for side, face in enumerate(canvas.faces):
            if canvas.labels[pixel + face] >= 0 and canvas.bins[pixel + face] != 0:
                apart = jump(models, -canvas.bins[pixel], abs(canvas.bins[pixel + face]))
                gradual += canvas.areas[side] * (apart < DISTINCT / 2)
        if 4 * gradual > exposed:
            return False
    return 20 * gradual <= exposed or is_narrow(canvas, rules, pixels)


@step
def list_component(canvas: Canvas, start: int, stop: int, number: int) -> None:
    canvas.components[number, 0], canvas.components[number, 1] = start, stop
    heap_push(canvas.by_size, heap_key(start - stop, number))


@step
def back_project(
    canvas: Canvas, votes: Votes, models: Models, search: Search, rules: Rules, found: int
) -> tuple[int, float]:
    """List the components of the cluster's `found` bins by size, and mark the small but distinct as kept.

    Gives the number of pixels projected, and how distinct the marked ones are in all.
    """
    top, distinctness, size = 0, 0.0, 0
    for own in search.members[:found]:
        size += votes.counts[own]
    if size * _SCAN_SHARE > len(canvas.bins):  # scanning the image in order is then quicker than the lists
        bins, members, stamp = canvas.bins, search.member_stamps, search.stamp[0]
        for seed in range(len(bins)):
            if members[max(bins[seed], 0)] == stamp:
                top, apart = _project_component(canvas, models, search, rules, seed, top)
                distinctness += apart
        return top, distinctness
    for own in search.members[:found]:
        stop = votes.starts[own]
        for seed in votes.voters[votes.starts[own] : votes.stops[own]]:
            if canvas.labels[seed] <= 0:  # labelled pixels drop out of the list
                votes.voters[stop] = seed
                stop += 1
                if canvas.bins[seed] > 0:
                    top, apart = _project_component(canvas, models, search, rules, seed, top)
                    distinctness += apart
        votes.stops[own] = stop
    return top, distinctness


@inline
def _project_component(
    canvas: Canvas, models: Models, search: Search, rules: Rules, seed: int, start: int
) -> tuple[int, float]:
    top, exposed = flood(canvas, search, seed, start)
    pixels = canvas.projected[start:top]
    if is_evidence(canvas, rules, pixels, exposed) or _is_outlined(canvas, models, rules, pixels, exposed):
        list_component(canvas, start, top, canvas.by_size[0])
        canvas.kept[pixels[len(pixels) // 2]] = ANCHOR
    elif len(pixels) >= rules.speck:
        return top, _mark_if_distinct(canvas, models, rules, pixels, exposed)
    return top, 0.0


@inline
def _mark_if_distinct(canvas: Canvas, models: Models, rules: Rules, pixels: Array, exposed: float) -> float:
    """Keep a component that lies among labelled pixels and far from all their classes."""
    known = total = 0.0
    for pixel in pixels:
        for side, face in enumerate(canvas.faces):
            label = canvas.labels[pixel + face]
            if label == 0 and canvas.bins[pixel + face] < 0:  # beside uncertain pixels, noise is greater
                return 0.0
            if label > 0:
                apart = distance(models, label, -canvas.bins[pixel])
                known += canvas.areas[side]
                total += canvas.areas[side] * apart
                if apart < DISTINCT / 2 or total < DISTINCT * (known - 2):
                    return 0.0
    if known == 0 or 4 * known < 3 * exposed or total < DISTINCT * known:
        return 0.0
    if (20 * known < 19 * exposed or total < 4 * DISTINCT * known) and not is_narrow(canvas, rules, pixels):
        return 0.0
    for pixel in pixels:
        canvas.kept[pixel] = SPECK
    return total / known * len(pixels)


@step
def release(canvas: Canvas, pixels: Array) -> None:
    """Hand back the projected pixels that got no label."""
    for pixel in pixels:
        if canvas.labels[pixel] < 0:
            canvas.labels[pixel], canvas.kept[pixel] = 0, 0
            canvas.bins[pixel] = -canvas.bins[pixel]
