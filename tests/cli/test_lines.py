import csv

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

from terrazzo.cli import command


@pytest.fixture
def box(tmp_path):
    picture = np.zeros((80, 120), np.uint8)
    picture[20:50, 20:100] = 200
    PIL.Image.fromarray(picture).save(tmp_path / "box.png")
    return tmp_path / "box.png"


def run(*arguments):
    return CliRunner().invoke(command, ["lines", *map(str, arguments)])


def test_writes_a_table_and_an_overlay(box, tmp_path):
    assert "2 segment(s)" in run(box, "-o", tmp_path / "out", "--min-length", 50).output
    with (tmp_path / "out/lines.csv").open() as file:
        assert sorted(round(float(row["rho"]), 1) for row in csv.DictReader(file)) == [19.5, 49.5]
    overlay = np.array(PIL.Image.open(tmp_path / "out/lines.png"))
    zoom = len(overlay) // 80
    assert np.ptp(overlay[20 * zoom, 60 * zoom]) > 50


def test_an_image_without_lines_gives_only_a_header(box, tmp_path):
    assert run(box, "-o", tmp_path, "--crop", "0,0,15,15").exit_code == 0
    assert len((tmp_path / "lines.csv").read_text().splitlines()) == 1


def test_nothing_is_replaced_unasked_and_an_input_never(box, tmp_path):
    assert run(box, "-o", tmp_path).exit_code == 0
    assert "--overwrite" in run(box, "-o", tmp_path).output
    (tmp_path / "lines.png").write_bytes(box.read_bytes())
    assert "is an input" in run(box, "-o", tmp_path, "--overwrite", "--mask", tmp_path / "lines.png").output
