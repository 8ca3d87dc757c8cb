import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = [path for path in Path(__file__).parents[1].glob("examples/*.py") if "scenes" not in path.stem]


@pytest.mark.parametrize("path", sorted(EXAMPLES), ids=lambda path: path.stem)
def test_an_example_runs_and_draws_a_picture(path, tmp_path):
    subprocess.run([sys.executable, path], cwd=tmp_path, check=True, env=os.environ | {"MPLBACKEND": "agg"})
    assert any(file.suffix in (".png", ".jpg") for file in tmp_path.rglob("*"))
