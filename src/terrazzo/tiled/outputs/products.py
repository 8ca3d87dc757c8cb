"""The files of a tiled result, made without holding the raster."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from terrazzo.core import progress
from terrazzo.core.arrays import Array, Mask
from terrazzo.core.image import Image
from terrazzo.core.lazy import cached_property
from terrazzo.core.partition import Partition
from terrazzo.io.reading.raster import Window
from terrazzo.io.writing import polygons
from terrazzo.io.writing.outputs import Outputs
from terrazzo.io.writing.pictures import write_picture
from terrazzo.io.writing.products import LARGEST_PREVIEW, SMALL_PREVIEW
from terrazzo.io.writing.rasters import label_type
from terrazzo.io.writing.spreadsheet import write_csv
from terrazzo.io.writing.streams import stream_envi, stream_geotiff, stream_npy, stream_zarr
from terrazzo.report.display import shown_bands
from terrazzo.report.ground import ground_columns
from terrazzo.report.picture import Style, draw
from terrazzo.report.spectra import plot_spectra
from terrazzo.report.tables import Table, class_rows, region_rows, spectra_table
from terrazzo.report.views import choose_views
from terrazzo.tiled.grid import within
from terrazzo.tiled.inputs.source import Source
from terrazzo.tiled.labels import BlockLabels, BlockPartition
from terrazzo.tiled.outputs.outlines import joined_outlines
from terrazzo.tiled.outputs.statistics import measure_blocks
from terrazzo.tiled.plan import Plan

_RGB = ("red", "green", "blue")
_RASTERS = (".tif", ".zarr", ".npy", ".img")
_STREAMED = {
    "regions": (*_RASTERS, ".csv", ".gpkg", ".geojson"),
    "classes": (*_RASTERS, ".csv"),
    "spectra": (".csv", ".png"),
    "preview": (".png",),
}


def is_streamed(content: str, suffix: str) -> bool:
    return suffix in _STREAMED.get(content, ())


def unstreamed(outputs: Outputs) -> list[str]:
    """The files that cannot be made from blocks."""
    return [name for name in outputs.files() if not is_streamed(Path(name).stem, Path(name).suffix)]


@dataclass(frozen=True, eq=False)
class BlockProducts:
    source: Source
    partition: BlockPartition
    plan: Plan

    def writer(self, content: str, suffix: str, simplify: float = 0) -> Callable[[Path], None]:
        """The function that writes this content in a format that `is_streamed` accepts."""
        if suffix in _RASTERS:
            return partial(self._raster, content == "classes")
        if suffix in polygons.SUFFIXES:
            return lambda path: polygons.write_polygons(
                path, self.source.header, self.outlines, self.regions, simplify
            )
        if content == "preview":
            return lambda path: write_picture(
                path, self.picture("boundaries", SMALL_PREVIEW, LARGEST_PREVIEW)
            )
        if suffix == ".png":
            return lambda path: plot_spectra(self.source.header, self.classes).savefig(path)
        return lambda path: write_csv(path, getattr(self, content))

    @cached_property
    def regions(self) -> Table:
        return self._table(region_rows, self.partition.regions, self.partition.n_regions)

    @cached_property
    def classes(self) -> Table:
        return self._table(class_rows, self.partition.classes, self.partition.n_classes)

    def _table(self, rows: Callable[..., Table], blocks: list[BlockLabels], count: int) -> Table:
        with self.plan.running() as runner:
            found, header = measure_blocks(self.source, blocks, count, runner), self.source.header
        parts = ((block(), (block.window[0].start, block.window[1].start)) for block in blocks)
        return rows(header, found, self.partition.region_classes) | ground_columns(header, found.label, parts)

    @property
    def spectra(self) -> Table:
        return spectra_table(self.source.header, self.classes)

    def outlines(self, longest_side: int | None, simplify: float) -> Iterator[Array]:
        with self.plan.running() as runner:
            yield from joined_outlines(self.partition.regions, runner, longest_side, simplify)

    def picture(self, style: Style, min_size: int, max_size: int) -> Array:
        """As `draw`, from only the pixels that it would show."""
        header, blocks = self.source.header, self.partition.regions
        ((_, _, rows, columns),) = choose_views(header, None, min_size, max_size)
        bands, shape = shown_bands(header), (len(rows), len(columns))
        values = np.zeros((*shape, len(bands)), header.data.dtype)
        valid, regions = np.zeros(shape, bool), np.zeros(shape, np.int32)
        with self.plan.running() as runner:
            for parts in runner.map("drawing", partial(_shown, self.source, bands, rows, columns), blocks):
                for place, *pixels in parts:
                    values[place], valid[place], regions[place] = pixels
        small = Image(
            values, valid, channel_axis=-1, is_colour=header.is_colour, band_names=_RGB[: len(bands)]
        )
        return draw(small, Partition.classified(regions, self.partition.region_classes), style)

    def _raster(self, are_classes: bool, path: Path) -> None:
        labels = self.partition.classes if are_classes else self.partition.regions
        dtype, colours = label_type(self.partition.n_classes if are_classes else None)

        def blocks() -> Iterator[tuple[Window, Array]]:
            for done, block in enumerate(labels):
                progress.report(f"writing {path.name}", done / len(labels))
                yield block.window, block()

        with self.plan.limited():
            if path.suffix == ".zarr":
                stream_zarr(path, blocks(), self.source.header, dtype)
            elif path.suffix == ".npy":
                stream_npy(path, blocks(), self.source.header, np.dtype(np.int32))
            elif path.suffix == ".img":
                stream_envi(path, blocks(), self.source.header, dtype, colours)
            else:
                stream_geotiff(path, blocks(), self.source.header, dtype, colours)


def _shown(
    source: Source, bands: list[int], rows: Array, columns: Array, block: BlockLabels
) -> list[tuple[Window, Array, Mask, Array]]:
    """For each strip of a block: where it lies in the picture, and its values, mask and regions there."""
    labels, parts = block(), []
    for strip in source.strips(block.window):
        down, across = (
            slice(*np.searchsorted(shown, [span.start, span.stop]))
            for shown, span in zip((rows, columns), strip, strict=True)
        )
        if down.start < down.stop:
            image, picked = (
                source.read(strip),
                np.ix_(rows[down] - strip[0].start, columns[across] - strip[1].start),
            )
            own = labels[within(strip, block.window)]
            parts.append(((down, across), image.cube[picked][..., bands], image.mask[picked], own[picked]))
    return parts
