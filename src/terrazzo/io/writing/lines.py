"""An image's straight lines as a folder of files."""

from pathlib import Path

from terrazzo.core.arrays import Array
from terrazzo.io.writing.pictures import write_picture
from terrazzo.io.writing.spreadsheet import write_csv
from terrazzo.io.writing.staging import Inputs, staged
from terrazzo.report.tables import Table

_OVERLAY, _TABLE = "lines.png", "lines.csv"


def save_lines(folder: Path, table: Table, overlay: Array, inputs: Inputs, overwrite: bool) -> list[Path]:
    """See `Lines.save`."""
    with staged(folder, [_OVERLAY, _TABLE], inputs, overwrite) as scratch:
        write_picture(scratch / _OVERLAY, overlay)
        write_csv(scratch / _TABLE, table)
    return [folder / _TABLE, folder / _OVERLAY]
