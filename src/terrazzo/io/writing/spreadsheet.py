"""Tables as CSV."""

import re
from pathlib import Path

from terrazzo.core.threads import spans
from terrazzo.report.tables import Table

# A spreadsheet runs a cell that starts so; where the list separator is a semicolon, a cell starts there too.
_FORMULA_START = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@])""")
_FORMATS = {"i": "%d", "u": "%d", "f": "%.12g"}


def write_csv(path: Path, table: Table) -> None:
    """Write UTF-8 CSV with twelve significant digits, in which text stays text."""
    columns = list(table.values())
    # One format for a whole row is several times as fast as the csv module.
    row_format = ",".join(_FORMATS.get(column.dtype.kind, "%s") for column in columns) + "\n"
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write(",".join(map(_text_cell, table)) + "\n")
        for start, stop in spans(len(columns[0]), len(columns)):
            cells = [
                part.tolist() if part.dtype.kind in _FORMATS else map(_text_cell, part)
                for part in (column[start:stop] for column in columns)
            ]
            file.writelines(row_format % row for row in zip(*cells, strict=True))


def _text_cell(value: object) -> str:
    text = _FORMULA_START.sub(r"\1'", str(value))
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",\r\n]', text) else text
