import csv

import numpy as np
import pandas as pd
import pytest
from results import SKEWED, result_of


def test_the_file_holds_the_table(tmp_path):
    result = result_of(georeference=SKEWED, band_names=['a "b", c', "µ %s"])
    result.write(tmp_path / "regions.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "regions.csv"), result.table(), check_dtype=False, rtol=1e-11
    )


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("content", ["regions", "spectra"])
def test_band_names_stay_text(tmp_path, content, delimiter):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", " =2", "a;=3", "b\t=4", "c\n=5"]
    data = np.ones((30, 40, len(names)))
    result_of(data=data, band_names=names).write(tmp_path / "table.csv", content)
    with (tmp_path / "table.csv").open(newline="") as file:
        cells = [cell.strip() for row in csv.reader(file, delimiter=delimiter) for cell in row]
    assert any("=1+1" in cell for cell in cells)
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
