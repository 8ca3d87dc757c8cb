"""The files that one segmentation can become."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from terrazzo.core.errors import WriteError
from terrazzo.core.image import Image
from terrazzo.core.lazy import cached_property
from terrazzo.core.partition import Partition
from terrazzo.features.base import Feature
from terrazzo.io.naming import suffix_of
from terrazzo.io.writing import polygons, rasters
from terrazzo.io.writing.pictures import write_picture
from terrazzo.io.writing.spreadsheet import write_csv
from terrazzo.io.writing.staging import Inputs, staged
from terrazzo.report.page.build import Run, report_html
from terrazzo.report.picture import draw
from terrazzo.report.spectra import plot_spectra
from terrazzo.report.tables import Table, class_table, region_table, spectra_table

Content = Literal["regions", "classes", "spectra", "preview", "report"]

SMALL_PREVIEW, LARGEST_PREVIEW = 512, 1600  # pixels along the longer side


@dataclass(frozen=True, eq=False)
class Products:
    """Writes files straight to where it is told, measuring each table once however many need it."""

    image: Image
    partition: Partition
    run: Run
    simplify: float = 0
    feature: Feature | None = None

    def writer(self, content: str, suffix: str) -> Callable[[Path], None]:
        """The function that writes this content in this format."""
        writers: dict[str, dict[str, Callable[[Path], None]]] = {
            "regions": {
                **dict.fromkeys(rasters.SUFFIXES, self._region_raster),
                **dict.fromkeys(polygons.SUFFIXES, self._polygons),
                ".csv": lambda path: write_csv(path, self._regions),
            },
            "classes": {
                **dict.fromkeys(rasters.SUFFIXES, self._class_raster),
                ".csv": lambda path: write_csv(path, self._classes),
            },
            "spectra": {
                **dict.fromkeys((".png", ".svg", ".pdf"), self._plot),
                ".csv": lambda path: write_csv(path, spectra_table(self.image, self._classes)),
            },
            "preview": dict.fromkeys((".png", ".jpg", ".jpeg"), self._preview),
            "report": {".html": self._report},
        }
        if content not in writers:
            raise WriteError(f"there is no {content!r} to write; choose from {', '.join(writers)}")
        if suffix.lower() not in writers[content]:
            known = ", ".join(writers[content])
            raise WriteError(f"{content} cannot be written as {suffix!r}; end the name in one of {known}")
        return writers[content][suffix.lower()]

    @cached_property
    def _regions(self) -> Table:
        return region_table(self.image, self.partition, self.feature)

    @cached_property
    def _classes(self) -> Table:
        return class_table(self.image, self.partition, self.feature)

    def _region_raster(self, path: Path) -> None:
        rasters.write_raster(path, self.partition.regions, self.image, are_classes=False)

    def _class_raster(self, path: Path) -> None:
        rasters.write_raster(path, self.partition.classes, self.image, are_classes=True)

    def _polygons(self, path: Path) -> None:
        polygons.write_polygons(
            path, self.image, polygons.outliner(self.partition), self._regions, self.simplify
        )

    def _plot(self, path: Path) -> None:
        plot_spectra(self.image, self._classes).savefig(path)

    def _preview(self, path: Path) -> None:
        picture = draw(
            self.image,
            self.partition,
            feature=self.feature,
            min_size=SMALL_PREVIEW,
            max_size=LARGEST_PREVIEW,
        )
        write_picture(path, picture)

    def _report(self, path: Path) -> None:
        path.write_bytes(report_html(self.image, self.partition, self.feature, self.run).encode())


def write_file(path: Path, products: Products, content: Content, overwrite: bool) -> None:
    """See `Segmentation.write`."""
    write_staged(path, products.writer(content, suffix_of(path)), Inputs(products.image.files), overwrite)


def write_staged(path: Path, write: Callable[[Path], None], inputs: Inputs, overwrite: bool) -> None:
    with staged(path.parent, rasters.raster_files(path.name), inputs, overwrite) as scratch:
        write(scratch / path.name)
