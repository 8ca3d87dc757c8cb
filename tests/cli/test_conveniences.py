"""What all commands share: --version, --quiet, --json and completion."""

import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from results import run, save_photo

COMMANDS = {
    "segment photo.png -o out": lambda printed: printed[0]["n_regions"] == 3,
    "lines photo.png -o out": lambda printed: printed["n_segments"] == 2,
    "estimate photo.png -o cube.npz": lambda printed: printed["n_channels"] == 31,
}


@pytest.fixture(autouse=True)
def _photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_photo("photo.png")


def test_version():
    assert run("--version").output == f"terrazzo, version {importlib.metadata.version('terrazzo')}\n"


@pytest.mark.parametrize("line", COMMANDS)
def test_quiet_prints_nothing_and_json_nothing_else(line):
    quiet = run(*line.split(), "--quiet")
    assert (quiet.exit_code, quiet.output) == (0, "")
    assert COMMANDS[line](json.loads(run(*line.split(), "--json", "--quiet", "--overwrite").output))


@pytest.mark.parametrize("start", ["info", "segment -o out"])
def test_json_names_the_file_that_failed(start):
    Path("bad.png").write_text("no picture")
    done = run(*start.split(), "photo.png", "bad.png", "--json")
    assert done.exit_code == 1
    failed = {record["source"]: record["error"] is not None for record in json.loads(done.stdout)}
    assert failed == {"photo.png": False, "bad.png": True}


@pytest.mark.skipif(shutil.which("bash") is None, reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("seg", "segment"),
        ("segment --rep", "--report"),
        ("segment --method f", "fsd"),
        ("lines --features gr", "grey"),
    ],
)
def test_bash_completes(typed, offered):
    script = f"""{run("completion", "bash").stdout}
        COMP_WORDS=(terrazzo {typed}) COMP_CWORD={len(typed.split())}
        _terrazzo_completion terrazzo; echo "${{COMPREPLY[@]}}" """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", script], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    assert done.stdout.split() == [offered]
