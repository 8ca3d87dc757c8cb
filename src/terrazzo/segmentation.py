"""The result that users hold."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.edges import label_edges
from terrazzo.core.errors import InputError
from terrazzo.core.extras import require
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.core.records import as_record
from terrazzo.features.base import Feature
from terrazzo.features.depth.feature import Range
from terrazzo.features.depth.slopes import Slopes
from terrazzo.features.motion.input import FlowFeature
from terrazzo.io.coordinates import Origin, labelled_like
from terrazzo.io.writing.folder import save_folder
from terrazzo.io.writing.outputs import Outputs
from terrazzo.io.writing.polygons import outliner, region_polygons
from terrazzo.io.writing.products import Content, Products, write_file
from terrazzo.io.writing.staging import Inputs
from terrazzo.methods.base import Layers, Request
from terrazzo.regions.contours import rings_by_region
from terrazzo.report import notebook
from terrazzo.report.page.build import Run
from terrazzo.report.picture import Style, draw
from terrazzo.report.tables import class_table, region_table, spectra_table
from terrazzo.report.views import checked_slice


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """An image split into regions and classes.

    Labels are int32 and run from 1 in the order in which a raster scan first meets them; 0 is no data,
    or left unassigned. `parameters` records the options given and the values chosen from the data.
    """

    image: Image
    partition: Partition
    parameters: Mapping[str, Any]
    feature: Feature | None = None
    layers: Layers | None = None
    origin: Origin | None = None

    @property
    def regions(self) -> Labels:
        """The face-connected area that each pixel lies in."""
        return self.partition.regions

    @property
    def classes(self) -> Labels:
        """The kind of surface that each pixel shows; a class may lie in many places."""
        return self.partition.classes

    @property
    def n_regions(self) -> int:
        return self.partition.n_regions

    @property
    def n_classes(self) -> int:
        return self.partition.n_classes

    def cut(
        self,
        *,
        scale: float = 1.0,
        n_regions: int | None = None,
        n_classes: int | None = None,
        min_size: int | None = None,
    ) -> "Segmentation":
        """The same tree cut at another place, without building it again. Options are as for `segment`."""
        return self._cut(Request(n_classes, n_regions, scale, min_size, self.parameters.get("seed", 0)))

    def _cut(self, request: Request) -> "Segmentation":
        partition = self._tree().cut(request) if self.n_regions else self.partition
        return replace(self, partition=partition, parameters={**self.parameters, **as_record(request)})

    @property
    def boundary_strength(self) -> Array:
        """Per pixel, the largest `scale` at which a boundary parts it from a next neighbour, or 0."""
        return self._tree().strength() if self.n_regions else np.zeros(self.image.shape, np.float32)

    def _tree(self) -> Layers:
        if self.layers is None:
            raise InputError("this result has no tree; segment with method='hierarchy' and without a model")
        return self.layers

    def edges(self) -> Mask:
        """True at each pixel whose next neighbour along some axis is in another region, or in none."""
        return label_edges(self.partition.regions)

    def boundaries(self, slice_index: int | None = None) -> dict[int, list[Array]]:
        """The closed contours of each region: its outline, then its holes.

        A contour is (n, 2) points x, y that end where they start. x is the column and pixel centres are
        whole numbers, so contours run along halves. For a volume, give the slice to outline.
        """
        if slice_index is None and self.regions.ndim == 3:
            raise InputError("contours are 2-D, and this is a volume; give slice_index, or use edges()")
        plane = ... if slice_index is None else checked_slice(self.image.shape, slice_index)
        return rings_by_region(self.partition.regions[plane], self.n_regions)

    def polygons(self, simplify: float = 0) -> Array:
        """A Shapely polygon for each region, in order, in map coordinates where the image has them.

        `simplify` straightens shared sides by about so many pixels, leaving no gaps or overlaps.
        """
        return region_polygons(self.image, outliner(self.partition), simplify)

    def picture(
        self, style: Style = "boundaries", *, slice_index: int | None = None, max_size: int | None = None
    ) -> Array:
        """An RGB uint8 array, black where there is no data.

        Args:
            style: the image with "boundaries" drawn on it, each region in its "means" colour, or a colour
                for each of the "classes" or "regions".
            slice_index: the slice of a volume to show; by default, three cuts through its middle.
            max_size: shrink the picture until no side is longer than this.
        """
        return draw(
            self.image,
            self.partition,
            style,
            feature=self.feature,
            slice_index=slice_index,
            max_size=max_size,
        )

    def table(self) -> Any:
        """A pandas DataFrame of each region's class, size, place, outline and band values."""
        return _frame(region_table(self.image, self.partition, self.feature))

    def class_table(self) -> Any:
        """The same as `table`, for each class that occurs."""
        return _frame(class_table(self.image, self.partition, self.feature))

    def planes(self) -> Any:
        """A pandas DataFrame of each region's plane and residual. For range data."""
        if not isinstance(self.feature, Range | Slopes):
            raise InputError("planes are fitted to range data; segment with features='range'")
        columns = self.feature.region_columns(self.image, self.partition)
        return _frame({"region": np.arange(1, self.n_regions + 1)} | columns)

    def motions(self) -> Any:
        """A pandas DataFrame of the affine motion of each class that occurs. For optic flow."""
        if not isinstance(self.feature, FlowFeature):
            raise InputError("motions are fitted to optic flow; segment with features='flow'")
        columns = self.feature.class_columns(self.image, self.partition)
        classes = np.unique(self.partition.region_classes[1:])
        return _frame({"class": classes} | columns)

    def spectra(self) -> Any:
        """A pandas DataFrame with a row for each band, holding every class's mean and deviation."""
        return _frame(spectra_table(self.image, class_table(self.image, self.partition)))

    def to_xarray(self) -> Any:
        """An xarray Dataset of `regions` and `classes`.

        It has the dimensions and coordinates of an xarray input; otherwise y and x (and z), placed by the
        image's georeferencing or spacing.
        """
        return labelled_like(self.image, self.origin, regions=self.regions, classes=self.classes)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False, **outputs: Any) -> list[Path]:
        """Write regions.tif, classes.tif, regions.csv, preview.png and run.json, and return their paths.

        The other keywords are those of `Outputs`, such as `polygons=True`. The files appear together or
        not at all. An input is never replaced, and an earlier result only with `overwrite`.
        """
        chosen, inputs = Outputs(**outputs), Inputs(self.image.files)
        return save_folder(
            Path(folder), self.image, self.partition, self._run, chosen, inputs, overwrite, self.feature
        )

    def write(
        self,
        path: str | os.PathLike[str],
        content: Content = "regions",
        *,
        simplify: float = 0,
        overwrite: bool = False,
    ) -> None:
        """Write one file, under the rules of `save`, in the format that its suffix names.

        "regions" and "classes" go to .tif, .png, .img (ENVI), .nii.gz, .npy or .csv, and "regions" also to
        .gpkg or .geojson; "spectra" to .csv, .png, .svg or .pdf; "preview" to .png or .jpg; "report" to
        .html.
        """
        write_file(
            Path(path),
            Products(self.image, self.partition, self._run, simplify, self.feature),
            content,
            overwrite,
        )

    def report(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the interactive report: one .html file that works offline, with a slider for the tree."""
        self.write(path, "report", overwrite=overwrite)

    @property
    def _run(self) -> Run:
        return Run(self.parameters, self.layers)

    def _repr_html_(self) -> str:
        picture = draw(
            self.image,
            self.partition,
            feature=self.feature,
            min_size=notebook.SMALLEST,
            max_size=notebook.LARGEST,
        )
        how = (
            f"; {name} {self.parameters[name]}" for name in ("method", "features") if name in self.parameters
        )
        return notebook.figure_html(picture, repr(self)[1:-1] + "".join(how))

    def __repr__(self) -> str:
        size = " x ".join(map(str, self.image.shape))
        return f"<Segmentation of {size}: {self.n_regions} region(s), {self.n_classes} class(es)>"


def _frame(columns: Mapping[str, Any]) -> Any:
    return require("pandas", "tables").DataFrame(columns)
