"""Tables and polygons of 100,000 regions, beside scikit-image and rasterio."""

import tempfile
import timeit
from pathlib import Path

import numpy as np
import rasterio.features
from scipy import ndimage
from skimage.measure import regionprops_table

import terrazzo as tz
from terrazzo.regions.components import partition_of

PROPERTIES = ("label", "area", "centroid", "bbox", "perimeter", "intensity_mean", "intensity_std")


def cells(side: int, count: int, seed: int) -> np.ndarray:
    """A square cut into the cells around so many random points."""
    centres = np.zeros(side * side, np.int32)
    centres[np.random.default_rng(seed).choice(centres.size, count, replace=False)] = np.arange(1, count + 1)
    centres = centres.reshape(side, side)
    nearest = ndimage.distance_transform_edt(centres == 0, return_distances=False, return_indices=True)
    return centres[tuple(nearest)]


def seconds(work, repeats: int = 3) -> float:
    """The best of a few runs, so that compiling is left out."""
    return min(timeit.repeat(work, number=1, repeat=repeats))


def show(job: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{job:<34}{ours:9.3f} s   {peer:<40}{theirs:9.3f} s  {theirs / ours:7.1f} times ours")


def tables_and_polygons(side: int, count: int) -> None:
    bands = np.random.default_rng(0).integers(0, 10_000, (side, side, 4), np.uint16)
    place = tz.Georeference("EPSG:32633", (10.0, 0.0, 500_000.0, 0.0, -10.0, 4_100_000.0))
    result = tz.Segmentation(tz.Image(bands, georeference=place), partition_of(cells(side, count, 0)), {})
    labels = result.regions
    print(f"{result.n_regions:,} regions in {side} x {side} pixels of 4 bands")
    properties = seconds(lambda: regionprops_table(labels, bands, PROPERTIES), 1)
    shapes = seconds(lambda: list(rasterio.features.shapes(labels, transform=place.transform)), 2)
    with tempfile.TemporaryDirectory() as folder:

        def write(name: str) -> float:
            return seconds(lambda: result.write(Path(folder, name), overwrite=True), 2)

        show("table, as a DataFrame", seconds(result.table), "scikit-image regionprops_table", properties)
        show("table, written as CSV", write("regions.csv"), "the same, not written", properties)
        show("polygons", seconds(result.polygons), "rasterio.features.shapes", shapes)
        show("polygons and table, as GeoPackage", write("regions.gpkg"), "the same, not written", shapes)


def main() -> None:
    tables_and_polygons(2048, 100_000)


if __name__ == "__main__":
    main()
