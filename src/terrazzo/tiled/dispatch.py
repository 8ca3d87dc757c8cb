"""Which jobs run on the grid of blocks. The answer is the same in memory and in tiles."""

import math
from typing import Any, NamedTuple

import numpy as np

from terrazzo.core.field import Field
from terrazzo.core.image import Image
from terrazzo.features.setting import in_setting
from terrazzo.methods.base import Method, Request
from terrazzo.methods.gt import GT
from terrazzo.methods.hierarchy.method import Hierarchy
from terrazzo.methods.kmeans import CentreMethod
from terrazzo.methods.meanshift import MeanShift
from terrazzo.tiled import grid
from terrazzo.tiled.fields import Fields
from terrazzo.tiled.hierarchy import BlockTree, grow_tree
from terrazzo.tiled.labels import BlockPartition
from terrazzo.tiled.meanshift import shift_and_fuse
from terrazzo.tiled.pixelwise import label_pixels, merges_regions


class BlockOutcome(NamedTuple):
    partition: BlockPartition
    chosen: dict[str, Any]
    tree: BlockTree | None = None


def is_large(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and math.prod(shape) > grid.LARGEST_WHOLE


def depends_on_grid(method: Method, request: Request) -> bool:
    """False where blocks give exactly the labels of the whole, so that an image in memory can skip them."""
    return not method.is_pixelwise or merges_regions(request)


def why_whole(image: Image, method: Method, request: Request) -> str | None:
    """What makes this job need all its features at once, or None if it runs on blocks."""
    nothing = np.zeros((1, 1, 1), np.float32)
    example = in_setting(Field(nothing, nothing[0] == 0, np.zeros(1), 1.0, np.zeros(1)), image)
    if not is_large(image.shape) and depends_on_grid(method, request):
        return "a raster of so few pixels"
    if isinstance(method, CentreMethod):
        return None
    if isinstance(method, GT):
        return "gt with n_classes or a partial result" if method.is_partial or request.n_classes else None
    if isinstance(method, MeanShift):
        if request.n_classes or request.n_regions:
            return "meanshift with n_classes or n_regions"
        return "meanshift on a photo" if example.is_view else None
    if isinstance(method, Hierarchy):
        field = method.in_kind(example)
        if field.is_view or (request.n_classes and not field.is_map):
            return f"{'a photo' if field.is_view else 'n_classes'} (unless the hierarchy's kind is map)"
        return None
    return method.name


def on_blocks(fields: Fields, method: Method, request: Request, spooled: bool) -> BlockOutcome | None:
    """Run a job that `why_whole` lets pass. None if it asks for more regions than blocks can give."""
    if isinstance(method, Hierarchy):
        grown = grow_tree(fields, method, request, spooled)
        outcome = grown and BlockOutcome(grown[0].cut(request), grown[1], grown[0])
    elif isinstance(method, MeanShift):
        outcome = BlockOutcome(*shift_and_fuse(fields, method, request, spooled))
    else:
        assert isinstance(method, CentreMethod | GT)
        labelled = label_pixels(fields, method, request, spooled)
        outcome = labelled and BlockOutcome(*labelled)
    return outcome and outcome._replace(chosen=outcome.chosen | {"block_size": grid.BLOCK})
