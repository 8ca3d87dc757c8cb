"""From a segmentation to the text of its report."""

import base64
import hashlib
import json
import operator
import shlex
import string
from collections.abc import Callable, Mapping, Sequence
from importlib import resources
from typing import Any, NamedTuple

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.core.threads import map_threads
from terrazzo.features.base import Feature
from terrazzo.methods.base import Layers
from terrazzo.methods.hierarchy.layers import TreeLayers
from terrazzo.report.encoding import picture_address
from terrazzo.report.histogram import most_telling, resolved_histograms
from terrazzo.report.page.pieces import Pieces, Record, packed
from terrazzo.report.palette import palette
from terrazzo.report.shading import appearance
from terrazzo.report.tables import band_titles
from terrazzo.report.views import choose_views

MOST_BYTES = 9_500_000
_LONGEST_SIDE = 2048
_MOST_PIECES, _MOST_BANDS = 20_000, 512
_MOST_VALUES = 400_000  # pieces times bands
_LONGEST_NAME, _LONGEST_COMMAND = 120, 50_000


class Run(NamedTuple):
    """How a segmentation came about."""

    parameters: Mapping[str, Any]
    layers: Layers | None = None
    command: Sequence[str] = ()  # the words that build the same tree, without a count or a destination


def report_html(image: Image, partition: Partition, feature: Feature | None, run: Run) -> str:
    """The report. It holds as much detail as fits in `MOST_BYTES`."""
    order = np.argsort(np.arange(image.n_channels) if image.wavelengths is None else image.wavelengths)
    bands = order[:: -(-len(order) // _MOST_BANDS)]
    titles, command = band_titles(image), shlex.join(run.command)
    histograms = resolved_histograms(image, partition, feature, run.parameters)
    facts = {
        # Names only: a report gets passed on, and the folders above a file are the user's own business.
        "name": image.files[0].name[:_LONGEST_NAME] if image.files else "Segmentation",
        "shape": image.shape,
        "channels": image.n_channels,
        "validPixels": int(np.count_nonzero(image.mask)),
        "regions": int(partition.n_regions),
        "classes": int(np.count_nonzero(np.unique(partition.region_classes))),
        "method": run.parameters.get("method"),
        "features": run.parameters.get("features"),
        "minSize": int(run.parameters.get("min_size") or 0),
        "savedIsCut": not run.parameters.get("n_classes"),
        "command": command if len(command) < _LONGEST_COMMAND else "",
        "bands": [titles[band][:_LONGEST_NAME] for band in bands],
        "positions": (bands + 1 if image.wavelengths is None else image.wavelengths[bands]).tolist(),
        "positionName": "Band" if image.wavelengths is None else "Wavelength (nm)",
        "telling": most_telling(histograms),
        "histograms": [
            {
                "title": one.title[:_LONGEST_NAME],
                "top": one.top,
                "classes": one.classes.tolist(),
                "colours": palette(one.classes.max(initial=0))[one.classes].tolist(),
                **{name: packed(getattr(one, name), "float64") for name in ("edges", "total", "parts")},
            }
            for one in histograms
        ],
    }
    side, most = _LONGEST_SIDE, min(_MOST_PIECES, _MOST_VALUES // len(bands))
    while True:
        page = _filled(facts | _detail(image, partition, feature, run, bands, side, most))
        if len(page) <= MOST_BYTES:
            return page
        side, most = side * 2 // 3, most * 4 // 5


def _detail(
    image: Image, partition: Partition, feature: Feature | None, run: Run, bands: Array, side: int, most: int
) -> Record:
    views = choose_views(image, None, 1, side)
    rgb = appearance(image, views, feature)
    pieces = Pieces(image, views, rgb, bands, most)
    layers, min_size = run.layers, run.parameters.get("min_size")
    parts: list[Callable[[], Any]] = [
        lambda: pieces.of_tree(layers, min_size) if isinstance(layers, TreeLayers) else None,
        lambda: pieces.of_result(partition),
        lambda: picture_address(rgb),
    ]
    tree, saved, picture = map_threads(operator.call, parts)
    return {
        "picture": picture,
        "height": rgb.shape[0],
        "width": rgb.shape[1],
        "cuts": [("zyx"[across], position) for across, position, _, _ in views if across is not None],
        "saved": saved,
        "tree": tree,
    }


def _filled(data: Record) -> str:
    folder = resources.files("terrazzo.report.page")
    template, style, *scripts = (
        (folder / name).read_text("ascii")
        for name in ("page.html", "page.css", "cuts.js", "viewer.js", "charts.js", "page.js")
    )
    script = "\n".join(scripts)
    return string.Template(template).substitute(
        style=style,
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no "<" in it, nothing in a name can end the element that holds the data.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
    )
