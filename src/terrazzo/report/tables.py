"""Tables of regions, classes and spectra, as named columns."""

from collections import Counter

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.features.base import Feature
from terrazzo.regions.placement import pixel_areas, pixel_sides, placement, to_map
from terrazzo.regions.statistics import Statistics, measure
from terrazzo.report.ground import ground_columns

Table = dict[str, Array]


def region_table(image: Image, partition: Partition, feature: Feature | None = None) -> Table:
    """One row for each region."""
    statistics = measure(partition.regions, partition.n_regions, image.cube)
    table = region_rows(image, statistics, partition.region_classes)
    table |= feature.region_columns(image, partition) if feature else {}
    return table | ground_columns(image, statistics.label, [(partition.regions, (0, 0))])


def region_rows(image: Image, statistics: Statistics, region_classes: Labels) -> Table:
    identity = {"region": statistics.label, "class": region_classes[statistics.label]}
    return identity | _measurements(image, statistics)


def class_table(image: Image, partition: Partition, feature: Feature | None = None) -> Table:
    """One row for each class that occurs in this image."""
    statistics = measure(partition.classes, int(partition.region_classes.max()), image.cube)
    table = class_rows(image, statistics, partition.region_classes)
    table |= feature.class_columns(image, partition) if feature else {}
    return table | ground_columns(image, statistics.label, [(partition.classes, (0, 0))])


def class_rows(image: Image, statistics: Statistics, region_classes: Labels) -> Table:
    regions = np.bincount(region_classes)[statistics.label]
    return {"class": statistics.label, "regions": regions} | _measurements(image, statistics)


def spectra_table(image: Image, classes: Table) -> Table:
    """The class table turned on its side: one row for each band, with every class's mean and deviation."""
    table: Table = {"band": np.array(image.band_names or range(1, image.n_channels + 1))}
    if image.wavelengths is not None:
        table["wavelength_nm"] = image.wavelengths
    for kind in ("mean", "std"):
        spectra = np.stack([classes[f"{kind}_{band}"] for band in band_titles(image)], axis=1)
        table |= {f"{kind}_class_{n}": row for n, row in zip(classes["class"], spectra, strict=True)}
    return table


def band_titles(image: Image) -> list[str]:
    """A title for each band, distinct even to a database that ignores case."""
    if image.band_names is not None:
        titles = [" ".join(name.split()) for name in image.band_names]
    elif image.wavelengths is not None:
        titles = [f"{wavelength:g}nm" for wavelength in image.wavelengths]
    else:
        titles = ["red", "green", "blue"] if image.is_colour else [""] * image.n_channels
    titles = [title or f"band_{n}" for n, title in enumerate(titles, start=1)]
    while len(uses := Counter(title.casefold() for title in titles)) < len(titles):
        titles = [t if uses[t.casefold()] == 1 else f"{t}_band_{n}" for n, t in enumerate(titles, start=1)]
    return titles


def _measurements(image: Image, statistics: Statistics) -> Table:
    table = {"pixels": statistics.size}
    table["perimeter_pixels" if len(image.shape) == 2 else "surface_pixels"] = statistics.faces.sum(axis=1)
    for name, values in (
        ("centroid", statistics.centroid),
        ("min", statistics.low),
        ("max", statistics.high),
    ):
        table |= {f"{name}_{axis}": column for axis, column in zip("xyz", values.T[::-1], strict=False)}
    table |= _in_map_units(image, statistics)
    for kind, values in (("mean", statistics.mean), ("std", statistics.deviation)):
        table |= {f"{kind}_{band}": column for band, column in zip(band_titles(image), values.T, strict=True)}
    return table


def _in_map_units(image: Image, statistics: Statistics) -> Table:
    table: Table = {}
    if image.spacing is not None:
        size, outline = ("area", "perimeter") if len(image.shape) == 2 else ("volume", "surface")
        cell = np.prod(image.spacing)
        face_sizes = np.array([np.prod(np.delete(image.spacing, axis)) for axis in range(len(image.shape))])
        table = {size: statistics.size * cell, outline: (statistics.faces * face_sizes).sum(axis=1)}
    if place := placement(image.georeference):
        centres = statistics.centroid[:, :-3:-1] + 0.5
        if len(image.shape) == 2:
            across, down = pixel_sides(place, centres)
            table["area"] = statistics.size * pixel_areas(place, centres)
            tops, sides = statistics.faces.T
            table["perimeter"] = tops * np.hypot(*across.T) + sides * np.hypot(*down.T)
        table["map_x"], table["map_y"] = to_map(place, centres).T
    return table
