"""Curves from CSV, as a spreadsheet saves it, and from rawtoaces JSON."""

import csv
import io
import itertools
import json
import math
import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError, ReadError, shortened
from terrazzo.spectra.curves import SHORTEST_WAVELENGTH, Curves

Row = tuple[int, list[str]]  # a line's number and its cells

_NUMBER = re.compile(r"([-+]?(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?)\s*+(nm|%)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_WAVELENGTH_TITLE = re.compile(r"wave|lambda|λ|\b(wl|nm)\b", re.IGNORECASE)
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]$|N/A$)")  # but not a spreadsheet's error, such as #REF!
_SUMMARY = re.compile(r"(grand |sub-?)?(totals?|sum|mean|average):?", re.IGNORECASE)
_MOST_CHARACTERS, _MOST_CELLS = 64 << 20, 16_000_000
_SNIFFED = 1 << 16  # characters from which the separator is chosen
_SEPARATORS = ("\t", ";", ",", "|", " ")


def read_curves(path: str | os.PathLike[str]) -> Curves:
    """Read spectra: a table with the wavelengths down one column or along its first row, or JSON."""
    try:
        with Path(path).open(encoding="utf-8-sig", errors="replace") as file:  # only names can suffer
            text = file.read(_MOST_CHARACTERS + 1)
    except OSError as error:
        raise ReadError(f"cannot read {path} ({error.strerror}); name a CSV or JSON file") from error
    if len(text) > _MOST_CHARACTERS:
        raise ReadError(f"{path} is over {_MOST_CHARACTERS >> 20} MiB; give a table with fewer curves")
    try:
        return _from_json(text) if Path(path).suffix.lower() == ".json" else _from_table(text)
    except (InputError, csv.Error) as error:
        raise ReadError(f"{path}: {error}") from error


def _from_json(text: str) -> Curves:
    try:
        spectral = json.loads(text)["spectral_data"]
        names, data = spectral["index"]["main"], spectral["data"]["main"]
        wavelengths, values = np.array(list(data), float), np.array(list(data.values()), float)
        return Curves(wavelengths, values.T, list(names))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(
            f"it is not rawtoaces JSON ({shortened(error, 100)}); "
            "give spectral_data with index.main and data.main"
        ) from error


def _number(cell: str) -> float:
    """NaN for text. A comma that did not separate cells is a decimal comma."""
    match = _NUMBER.fullmatch(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    return math.nan if match is None else float(match[1]) / (100 if match[2] == "%" else 1)


def _has_numbers(cells: list[str]) -> bool:
    """Whether there are two or more."""
    numbers = (cell for cell in cells if not math.isnan(_number(cell)))
    return len(list(itertools.islice(numbers, 2))) == 2


def _split(text: str, separator: str) -> list[Row]:
    """The rows that hold anything."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [(line, cells) for line, cells in rows if any(cells) and not _COMMENT.match(cells[0])]


def _separator(text: str) -> str:
    """The one that gives the most rows of numbers."""
    ends = text if len(text) < 2 * _SNIFFED else f"{text[:_SNIFFED]}\n{text[-_SNIFFED:]}"
    return max(_SEPARATORS, key=lambda one: sum(_has_numbers(cells) for _, cells in _split(ends, one)))


class _Sheet(NamedTuple):
    """The cells as text and as numbers, with the line of each. Curves run down its columns."""

    cells: Array
    numbers: Array
    lines: Array

    def body(self, column: int) -> Array:
        return np.flatnonzero(~np.isnan(self.numbers[:, column]))

    def is_titled(self, column: int) -> bool:
        return any(map(_WAVELENGTH_TITLE.search, self.cells[: self.body(column)[0], column]))

    def wavelength_column(self) -> int | None:
        """A column of distinct values that can be nanometres: one so titled, or else one of the first."""
        plausible = [
            column
            for column, values in enumerate(self.numbers.T)
            if len(known := values[~np.isnan(values)]) > 1
            and known.min() >= SHORTEST_WAVELENGTH
            and len(np.unique(known)) == len(known)
        ]
        return next(iter([*filter(self.is_titled, plausible), *(c for c in plausible if c < 3)]), None)

    def curves(self, column: int) -> Curves:
        body = self.body(column)
        filled = ~np.isnan(self.numbers[body]).all(axis=0)
        is_counter = (self.numbers[body[1:]] == self.numbers[body[:-1]] + 1).all(axis=0)
        before = np.arange(self.numbers.shape[1]) < column
        filled &= ~(before & (is_counter | (not self.is_titled(column))))  # row numbers and the like
        kept = [int(other) for other in np.flatnonzero(filled) if other != column]
        # A header may number the curves, but a row of fractions is data that lost its wavelength.
        above = body[0] - 1
        is_data = above >= 0 and (self.numbers[above, kept] > np.floor(self.numbers[above, kept])).any()
        first = above if is_data and not _WAVELENGTH_TITLE.search(self.cells[above, column]) else body[0]
        missing = np.isnan(self.numbers[:, [column, *kept]])
        for row in first + np.flatnonzero(missing[first:].any(axis=1) & ~missing[first:].all(axis=1)):
            if not _SUMMARY.fullmatch(self.cells[row, column]):
                place = row, [column, *kept][missing[row].argmax()]
                line, cell = self.lines[place], self.cells[place]
                raise InputError(
                    f"line {line} has {shortened(cell)!r} where a number should be; correct or remove it"
                )
        is_summary = [any(map(_SUMMARY.fullmatch, self.cells[: body[0], other])) for other in kept]
        if is_summary.count(False) > 1:  # beside a single curve, or none, it is what was measured
            kept = [other for other, dropped in zip(kept, is_summary, strict=True) if not dropped]
        headers = (row.tolist() for row in self.cells[: body[0], kept])
        names = next((row for row in headers if all(row) and len(set(row)) == len(row)), None)
        return Curves(self.numbers[body, column], self.numbers[body][:, kept].T, names)


def _from_table(text: str) -> Curves:
    down = _sheet(text)
    across = _Sheet(*(grid.T for grid in down))
    layouts = [(sheet, c) for sheet in (down, across) if (c := sheet.wavelength_column()) is not None]
    if not layouts:
        raise InputError("no column or row holds the wavelengths; give each once, in nanometres")
    if len(layouts) == 2:
        titled = [(sheet, column) for sheet, column in layouts if sheet.is_titled(column)]
        (_, column), (_, row) = layouts
        if not titled and np.isnan(down.numbers[row, column]):
            raise InputError("both a column and a row could be the wavelengths; title them 'wavelength'")
        layouts = titled or sorted(layouts, key=lambda layout: -len(layout[0].body(layout[1])))
    return layouts[0][0].curves(layouts[0][1])


def _sheet(text: str) -> _Sheet:
    """The rows of numbers and up to two header rows, without the titles above and the notes below."""
    rows = _split(text, _separator(text))
    numeric = [index for index, (_, cells) in enumerate(rows) if _has_numbers(cells)]
    if len(numeric) < 2:
        raise InputError(
            "it holds no table of numbers; give UTF-8 CSV, with wavelengths and curves in columns, "
            "and no separators of thousands"
        )
    # A last row that has only its wavelength is no note, and must not pass for one.
    cut_short = itertools.takewhile(lambda row: _NUMBER.fullmatch(row[1][0]), rows[numeric[-1] + 1 :])
    rows = [*rows[max(numeric[0] - 2, 0) : numeric[-1] + 1], *cut_short]
    with_commas = [
        cell
        for _, cells in rows
        for cell in cells
        if "," in cell and _NUMBER.fullmatch(cell.replace(",", "."))
    ]
    if with_commas and all(map(_THOUSANDS.fullmatch, with_commas)):
        raise InputError(f"the comma of {with_commas[0]!r} may mark thousands or decimals; write it without")
    width = max(len(cells) for _, cells in rows)
    if width * len(rows) > _MOST_CELLS:
        raise InputError(
            f"it has {len(rows):,} rows of up to {width:,} cells; give at most {_MOST_CELLS:,} cells"
        )
    cells, numbers = np.full((len(rows), width), "", object), np.full((len(rows), width), np.nan)
    for index, (_, row) in enumerate(rows):
        cells[index, : len(row)], numbers[index, : len(row)] = row, [_number(cell) for cell in row]
    return _Sheet(cells, numbers, np.broadcast_to([[line] for line, _ in rows], cells.shape))
