"""Step 5: growth in both domains."""

from terrazzo.core.arrays import Array
from terrazzo.core.jit import inline, step
from terrazzo.methods.fsd.consistency import distance
from terrazzo.methods.fsd.projection import DISTINCT
from terrazzo.methods.fsd.state import Canvas, Models

_NEAR = 6.0  # with 3 for each axis: the squared deviations that bound a class's feature neighbourhood


@step
def grow(canvas: Canvas, counts: Array, models: Models, reach: int, pixels: Array, holders: Array) -> int:
    """Add the pixels next to the labelled among `pixels` that lie in their class's feature neighbourhood.

    That neighbourhood stays as the accepted components defined it; if it grew too, it would creep into
    the next region. The added pixels are left in `canvas.spare`; returns their number.

    `holders` lists, per bin, more classes that may take it; it is empty where there are none.
    """
    bins, labels, added = canvas.bins, canvas.labels, canvas.spare
    near = _NEAR + 3 * len(models.turn)
    done, count = -len(pixels), 0
    steps, step_end = 1, 0
    while done < count:
        if done == step_end:
            steps, step_end = steps + 1, count
            if steps > reach:
                break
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
            if (
                apart <= near
                or (len(holders) > 0 and _is_among(holders[own], label))
                or (apart < DISTINCT / 2 and disagreeing(canvas, other, label) == 0)
            ):
                bins[other], labels[other] = -own, label
                counts[own] -= 1
                added[count] = other
                count += 1
    return count


@inline
def _is_among(labels: Array, label: int) -> bool:
    found = False
    for other in labels:
        found |= other == label
    return found


@inline
def disagreeing(canvas: Canvas, pixel: int, label: int) -> float:
    """The area of a pixel's faces towards valid pixels that do not have this label."""
    area = 0.0
    for side, face in enumerate(canvas.faces):
        area += canvas.areas[side] * (
            (canvas.labels[pixel + face] != label) & (canvas.bins[pixel + face] != 0)
        )
    return area
