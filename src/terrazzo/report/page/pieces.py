"""Regions as the report holds them: a raster of pieces, their measurements, and the order they merge in."""

import base64
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.core.relabelling import relabel
from terrazzo.methods.hierarchy.costs import LEVELS_PER_OCTAVE
from terrazzo.methods.hierarchy.layers import TreeLayers
from terrazzo.regions.nodes import label_sizes
from terrazzo.report.palette import palette
from terrazzo.report.picture import mean_colours
from terrazzo.report.tables import band_titles, region_table
from terrazzo.report.views import View, lay_out

Record = dict[str, Any]

_EXTENTS = {"area_m2": "Area (m²)", "area": "Area", "volume": "Volume"}  # the first in the table is shown


def packed(array: Array, dtype: str) -> Record:
    """An array as the page's `unpack` reads it."""
    import imagecodecs

    values = np.ascontiguousarray(array, np.dtype(dtype).newbyteorder("<"))
    data = imagecodecs.deflate_encode(values.tobytes(), level=3)  # zlib's format, in a third of its time
    return {"dtype": dtype, "deflated": base64.b64encode(data).decode()}


class Pieces:
    """Describes labellings of one image, as its views show it. Piece 0 is no data."""

    def __init__(self, image: Image, views: list[View], rgb: Array, bands: Array, most: int) -> None:
        """Up to `most` pieces of each labelling are measured, in these bands."""
        self._image, self._views, self._rgb, self._most = image, views, rgb, most
        self._titles = np.array(band_titles(image), object)[bands]

    def of_result(self, partition: Partition) -> Record:
        """The regions that are visible, largest first, since only the first are measured."""
        sheet = lay_out(partition.regions, self._views)
        sizes = label_sizes(partition.regions, partition.n_regions + 1)
        visible = np.flatnonzero(np.bincount(sheet.ravel())[1:]) + 1
        numbers = np.append(0, visible[np.argsort(-sizes[visible], kind="stable")])
        pieces = np.zeros(partition.n_regions + 1, np.int32)
        pieces[numbers] = np.arange(len(numbers))
        classes = partition.region_classes[numbers]
        measured = relabel(partition.regions, pieces * (pieces <= self._most))
        return self._described(pieces[sheet], len(numbers) - 1, measured) | {
            "numbers": packed(numbers, "int32"),
            "classes": packed(classes, "int32"),
            "classColours": packed(palette(int(classes.max()))[classes], "uint8"),
        }

    def of_tree(self, layers: TreeLayers, min_size: int | None) -> Record | None:
        """The finest cut that may be measured, numbered in scan order, and every merge above it."""
        tree = layers.tree
        groups = tree.groups(count=self._most, min_size=min_size)
        count = int(groups.max())
        if count > self._most:  # islands in no data, which never merge
            return None
        ends = groups[tree.ends]
        rows = _spanning_rows(ends, count)
        finest = relabel(tree.leaves, groups)
        octaves = (tree.levels[rows] - layers.context.level) / LEVELS_PER_OCTAVE
        return self._described(lay_out(finest, self._views), count, finest) | {
            "merges": packed(ends[rows], "int32"),
            "octaves": packed(octaves, "float32"),
        }

    def _described(self, sheet: Labels, count: int, measured: Labels) -> Record:
        n_measured = min(count, self._most)
        table = region_table(self._image, Partition.classified(measured, np.zeros(n_measured + 1, np.int32)))
        axes = "xyz"[: len(self._image.shape)]
        means, deviations = (
            np.stack([table[f"{kind}_{title}"] for title in self._titles], axis=1) for kind in ("mean", "std")
        )
        # Single precision halves the file; measured from each band's middle, it loses no shown digit.
        origin = np.median(means, axis=0) if n_measured else np.zeros(len(self._titles))
        unit = np.maximum(abs(means - origin), deviations).max(axis=0, initial=1e-300)
        extent = next((name for name in _EXTENTS if name in table), None)
        return {
            "count": count,
            "raster": packed(sheet, "int32"),
            "colours": packed(mean_colours(self._rgb, sheet, count), "uint8"),
            "shown": packed(np.bincount(sheet.ravel(), minlength=count + 1), "int32"),
            "pixels": packed(table["pixels"], "float64"),
            "extentName": extent and _EXTENTS[extent],
            "extent": extent and packed(table[extent], "float32"),
            **{
                name: packed(np.stack([table[f"{name}_{axis}"] for axis in axes], axis=1), "float32")
                for name in ("centroid", "min", "max")
            },
            "origin": packed(origin, "float64"),
            "unit": packed(unit, "float64"),
            "means": packed((means - origin) / unit, "float32"),
            "deviations": packed(deviations / unit, "float32"),
        }


def _spanning_rows(ends: Array, count: int) -> Array:
    """The rows that join two pieces which no earlier rows have joined."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    low, high = np.sort(ends, axis=1).T.astype(np.int64)
    rows = np.unique(low * (count + 1) + high, return_index=True)[1]
    rows = rows[low[rows] != high[rows]]
    places = low[rows].astype(np.int32), high[rows].astype(np.int32)
    graph = coo_array((rows + 1.0, places), shape=(count + 1, count + 1))
    return np.array(np.sort(minimum_spanning_tree(graph).data) - 1, np.int64)
