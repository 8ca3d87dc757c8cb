"""Which jobs run on the grid of blocks. The answer is the same in memory and in tiles."""

from typing import Any, NamedTuple

from terrazzo.methods.base import Method, Request
from terrazzo.methods.fsd.method import FSD
from terrazzo.methods.gt import GT
from terrazzo.methods.hierarchy.method import Hierarchy
from terrazzo.methods.kmeans import CentreMethod
from terrazzo.methods.meanshift import MeanShift
from terrazzo.tiled.fields import Fields
from terrazzo.tiled.labels import BlockPartition
from terrazzo.tiled.methods.block_tree import BlockTree
from terrazzo.tiled.methods.fsd import cluster_blocks
from terrazzo.tiled.methods.hierarchy import grow_tree
from terrazzo.tiled.methods.meanshift import shift_and_fuse
from terrazzo.tiled.methods.photo import grow_photo
from terrazzo.tiled.methods.pixelwise import is_conformed, label_pixels


class BlockOutcome(NamedTuple):
    partition: BlockPartition
    chosen: dict[str, Any]
    tree: BlockTree | None = None


def depends_on_grid(method: Method, request: Request) -> bool:
    """False where blocks give exactly the labels of the whole, so that an image in memory can skip them."""
    return not method.is_pixelwise or is_conformed(method, request)


def why_whole(method: Method) -> str | None:
    """What makes a method need all its features at once, or None if it runs on blocks."""
    if isinstance(method, FSD | GT):
        return f"{method.name} with a partial result" if method.is_partial else None
    return None if isinstance(method, CentreMethod | MeanShift | Hierarchy) else method.name


def on_blocks(fields: Fields, method: Method, request: Request, spooled: bool) -> BlockOutcome | None:
    """Run a job that `why_whole` lets pass. None if it asks for more regions than blocks can give."""
    if isinstance(method, Hierarchy):
        is_photo = method.in_kind(fields.example).is_view
        grown = (
            grow_photo(fields, request, spooled) if is_photo else grow_tree(fields, method, request, spooled)
        )
        return grown and BlockOutcome(grown[0].cut(fields, request, spooled), grown[1], grown[0])
    if isinstance(method, FSD):
        return BlockOutcome(*cluster_blocks(fields, method, request, spooled))
    if isinstance(method, MeanShift):
        return BlockOutcome(*shift_and_fuse(fields, method, request, spooled))
    assert isinstance(method, CentreMethod | GT)
    return BlockOutcome(*label_pixels(fields, method, request, spooled))
