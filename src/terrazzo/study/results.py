"""What a comparison found, as tables."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.io.writing.spreadsheet import write_csv
from terrazzo.io.writing.staging import Inputs, staged
from terrazzo.study.figure import Panel, draw_figure

FILES = ("mean.csv", "deviation.csv", "figure.png", "scores.csv")


@dataclass(frozen=True, eq=False)
class Study:
    """`scores` is SIM by (scene, method, feature). `panels` holds each scene's row of the figure."""

    scenes: tuple[str, ...]
    methods: tuple[str, ...]
    features: tuple[str, ...]
    scores: Array
    panels: tuple[tuple[Panel, ...], ...]
    files: tuple[Path, ...] = ()

    @property
    def mean(self) -> Array:
        """(method, feature), over the scenes."""
        return np.asarray(self.scores.mean(axis=0))

    @property
    def deviation(self) -> Array:
        """The sample standard deviation over the scenes; 0 for one scene."""
        return np.asarray(self.scores.std(axis=0, ddof=int(len(self.scenes) > 1)))

    def table(self, values: Array) -> str:
        """`mean` or `deviation` as Markdown, with a row for each feature."""
        rows: list[Iterable[str]] = [("feature", *self.methods)]
        rows += [
            (name, *map("{:.4f}".format, row)) for name, row in zip(self.features, values.T, strict=True)
        ]
        width = max(len(cell) for row in rows for cell in row)
        rows.insert(1, ["-" * width] * (1 + len(self.methods)))
        return "\n".join("| " + " | ".join(cell.ljust(width) for cell in row) + " |" for row in rows)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write mean.csv, deviation.csv, scores.csv and figure.png."""
        keys = np.meshgrid(self.scenes, self.methods, self.features, indexing="ij")
        every = dict(
            zip(("scene", "method", "feature", "sim"), map(np.ravel, (*keys, self.scores)), strict=True)
        )
        with staged(Path(folder), FILES, Inputs(self.files), overwrite) as scratch:
            for name, values in (("mean.csv", self.mean), ("deviation.csv", self.deviation)):
                columns = dict(zip(self.features, values.T, strict=True))
                write_csv(scratch / name, {"method": np.array(self.methods), **columns})
            write_csv(scratch / "scores.csv", every)
            draw_figure(self.panels).save(scratch / "figure.png")
