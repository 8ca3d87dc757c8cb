"""Curves from CSV, as a spreadsheet saves it, and from rawtoaces JSON."""

import csv
import io
import json
import math
import os
import re
from pathlib import Path

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError, ReadError
from terrazzo.spectra.curves import Curves

Row = tuple[int, list[str]]  # a line's number and its cells

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(nm|%)?", re.IGNORECASE)
_SEPARATORS = ("\t", ";", ",", "|", " ")


def read_curves(path: str | os.PathLike[str]) -> Curves:
    """Read spectra: a table with the wavelengths down one column or along its first row, or JSON."""
    try:
        text = Path(path).read_text("utf-8-sig")
    except OSError as error:
        raise ReadError(f"cannot read {path} ({error.strerror}); name a CSV or JSON file") from error
    except UnicodeDecodeError as error:
        raise ReadError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    try:
        return _from_json(text) if text.lstrip().startswith("{") else _from_table(text)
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
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"it is not rawtoaces JSON ({error}); give spectral_data with index.main and data.main"
        ) from error


def _number(cell: str) -> float:
    """NaN for text. A comma that did not separate cells is a decimal comma."""
    match = _NUMBER.fullmatch(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    return math.nan if match is None else float(match[1]) / (100 if match[2] == "%" else 1)


def _count_numbers(cells: list[str]) -> int:
    return sum(not math.isnan(_number(cell)) for cell in cells)


def _split(text: str) -> list[Row]:
    """The rows that hold anything, cut at the separator that gives the most rows of numbers."""
    tables = []
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        tables.append([(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith("#")])
    return max(tables, key=lambda rows: sum(_count_numbers(cells) > 1 for _, cells in rows))


def _from_table(text: str) -> Curves:
    rows = _split(text)
    numeric = [index for index, (_, cells) in enumerate(rows) if _count_numbers(cells) > 1]
    if len(numeric) < 2:
        raise InputError("it holds no table of numbers; give wavelengths, with a column for each curve")
    rows = rows[max(numeric[0] - 1, 0) : numeric[-1] + 1]  # one header, and no titles or notes
    lines = np.array([line for line, _ in rows])
    width = max(len(cells) for _, cells in rows)
    cells = np.array([row + [""] * (width - len(row)) for _, row in rows], object)
    lines_of = np.broadcast_to(lines[:, None], cells.shape)
    numbers = np.vectorize(_number, [float])(cells)
    layouts = [
        (len(found[0]), found, grids)
        for grids in ((numbers, cells, lines_of), (numbers.T, cells.T, lines_of.T))
        if (found := _find_wavelengths(grids[0])) is not None
    ]
    if not layouts:
        raise InputError(
            "no column or row holds the wavelengths; give each once, in nanometres, and no text among them"
        )
    if (
        len(layouts) == 2
        and layouts[0][1][0][0] == layouts[1][1][1]
        and layouts[0][1][1] == layouts[1][1][0][0]
    ):
        layouts.pop()  # a row of large values that starts with a wavelength is no header
    _, (body, column), grids = layouts[0]
    return _curves_beside(body, column, *grids)


def _find_wavelengths(numbers: Array) -> tuple[Array, int] | None:
    """The rows of data, and the first column in which they hold plausible, distinct wavelengths."""
    for column in range(min(numbers.shape[1], 3)):
        values = numbers[:, column]
        body = np.flatnonzero(~np.isnan(values))
        if len(body) > 1 and values[body].min() >= 100 and len(np.unique(values[body])) == len(body):
            return body, column
    return None


def _curves_beside(body: Array, column: int, numbers: Array, cells: Array, lines: Array) -> Curves:
    kept = [c for c in range(column + 1, numbers.shape[1]) if not np.isnan(numbers[body, c]).all()]
    rows = np.arange(body[0], len(numbers))
    rows = rows[~np.isnan(numbers[rows]).all(axis=1)]
    for row, place in np.argwhere(np.isnan(numbers[rows][:, [column, *kept]]))[:1]:
        at = rows[row], [column, *kept][place]
        raise InputError(f"line {lines[at]} has {cells[at]!r} where a number should be; correct or remove it")
    header = cells[body[0] - 1, kept].tolist()
    names = header if body[0] and all(header) else None
    return Curves(numbers[body, column], numbers[body][:, kept].T, names)
