"""The result of a tiled run."""

import os
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.extras import require
from terrazzo.core.image import Image
from terrazzo.core.lazy import cached_property
from terrazzo.core.partition import Partition
from terrazzo.core.records import as_record
from terrazzo.io.coordinates import Origin, labelled_like
from terrazzo.io.writing.folder import describe_input, write_folder
from terrazzo.io.writing.outputs import Outputs
from terrazzo.io.writing.polygons import region_polygons
from terrazzo.io.writing.products import LARGEST_PREVIEW, Content, write_staged
from terrazzo.io.writing.staging import Inputs
from terrazzo.methods.base import Layers, Request
from terrazzo.report.picture import Style
from terrazzo.report.views import checked_slice
from terrazzo.segmentation import Segmentation
from terrazzo.tiled.cluster import dask_labels
from terrazzo.tiled.engine import Found, Task, in_tiles
from terrazzo.tiled.inputs.source import Source
from terrazzo.tiled.labels import BlockLabels, BlockPartition
from terrazzo.tiled.methods.block_tree import LayersInMemory
from terrazzo.tiled.outputs.products import BlockProducts, is_streamed, unstreamed
from terrazzo.tiled.plan import Plan
from terrazzo.tiled.runner import Runner


class TiledSegmentation(Segmentation):
    """A `Segmentation` whose `regions` and `classes` are Dask arrays.

    Tables, polygons, pictures and files are made block by block, and read the input again. Anything else,
    such as `edges` or `image`, loads the whole raster if it fits.
    """

    _source: Source
    _plan: Plan
    _task: Task
    _found: Found
    _products: BlockProducts

    def __init__(
        self, source: Source, plan: Plan, task: Task, origin: Origin | None = None, found: Found | None = None
    ) -> None:
        source = plan.fitted(source)
        found = found or in_tiles(source, plan, task)
        vars(self).update(
            _source=source,
            _plan=plan,
            _task=task,
            _found=found,
            _products=BlockProducts(source, found.partition, plan),
            parameters=found.parameters,
            feature=task.feature,
            origin=origin,
        )

    @cached_property
    def image(self) -> Image:
        return self._source.whole()

    @cached_property
    def partition(self) -> Partition:
        self._source.require_room("the labels", 8)
        return self._found.partition.whole()

    @cached_property
    def layers(self) -> Layers | None:
        if self._found.tree is None:
            return self._found.layers
        self._source.require_room("the labels", 12)
        return LayersInMemory(self._found.tree, lambda request: self._cut(request).partition)

    @cached_property
    def regions(self) -> Any:
        return self._as_dask(self._found.partition.regions)

    @cached_property
    def classes(self) -> Any:
        return self._as_dask(self._found.partition.classes)

    @property
    def region_classes(self) -> Labels:
        """The class of each region, indexed by region number."""
        return self._found.partition.region_classes

    @property
    def n_regions(self) -> int:
        return self._found.partition.n_regions

    @property
    def n_classes(self) -> int:
        return self._found.partition.n_classes

    def _cut(self, request: Request) -> "TiledSegmentation":
        """A cut finer than the blocks were taken to segments anew."""
        if not self.n_regions:
            return self
        found, task = self._found, replace(self._task, request=request)
        if found.tree is None or found.fields is None:
            partition = BlockPartition.of(self._tree().cut(request))
        elif found.tree.serves(request):
            # Only classes need the pixels again, and so a cluster that may be gone.
            running = self._plan.running() if request.n_classes else nullcontext(Runner(1))
            with running as runner:
                partition = found.tree.cut(found.fields.on(runner), request, spooled=True)
        else:
            return TiledSegmentation(self._source, self._plan, task, self.origin)
        found = found._replace(partition=partition, parameters=found.parameters | as_record(request))
        return TiledSegmentation(self._source, self._plan, task, self.origin, found)

    def polygons(self, simplify: float = 0) -> Array:
        return region_polygons(self._source.header, self._products.outlines, simplify)

    def picture(
        self, style: Style = "boundaries", *, slice_index: int | None = None, max_size: int | None = None
    ) -> Array:
        """As for any result, but no larger than a preview unless `max_size` says so."""
        if slice_index is not None:
            checked_slice(self._source.shape, slice_index)
        return self._products.picture(style, 1, max_size or LARGEST_PREVIEW)

    def table(self) -> Any:
        return require("pandas", "tables").DataFrame(self._products.regions)

    def class_table(self) -> Any:
        return require("pandas", "tables").DataFrame(self._products.classes)

    def spectra(self) -> Any:
        return require("pandas", "tables").DataFrame(self._products.spectra)

    def to_xarray(self) -> Any:
        return labelled_like(self._source.header, self.origin, regions=self.regions, classes=self.classes)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False, **outputs: Any) -> list[Path]:
        chosen = Outputs(**outputs)
        if unstreamed(chosen):
            return super().save(folder, overwrite=overwrite, **outputs)
        return self.save_beside(Inputs(self._source.first.files), Path(folder), chosen, overwrite)

    def save_beside(self, inputs: Inputs, folder: Path, outputs: Outputs, overwrite: bool) -> list[Path]:
        """`save` of outputs that stream, leaving these inputs alone."""
        header = self._source.header
        outputs.check(header)
        record = {
            "input": describe_input(header, self._found.fields.n_valid if self._found.fields else 0),
            "parameters": dict(self.parameters),
            "n_regions": self.n_regions,
            "n_classes": self.n_classes,
        }
        writer = partial(self._products.writer, simplify=outputs.simplify)
        return write_folder(folder, writer, record, outputs, inputs, overwrite)

    def write(
        self,
        path: str | os.PathLike[str],
        content: Content = "regions",
        *,
        simplify: float = 0,
        overwrite: bool = False,
    ) -> None:
        target = Path(path)
        if not is_streamed(content, target.suffix):
            return super().write(target, content, simplify=simplify, overwrite=overwrite)
        write = self._products.writer(content, target.suffix, simplify)
        return write_staged(target, write, Inputs(self._source.first.files), overwrite)

    def _as_dask(self, blocks: list[BlockLabels]) -> Any:
        return dask_labels([block.window for block in blocks], list(blocks), self._plan.tile_size)

    def _repr_html_(self) -> None:  # type: ignore[override]
        """A picture would read the whole raster again."""

    def __repr__(self) -> str:
        size = " x ".join(map(str, self._source.shape))
        return f"<Segmentation of {size}, in tiles: {self.n_regions} region(s), {self.n_classes} class(es)>"
