"""Every example in the README, the manual and the command's help, run on the sample files."""

import os
import re
import runpy
import shlex
import shutil
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from results import run

import terrazzo as tz
from terrazzo.cli import command

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if BLOCK.search(page.read_text("utf-8"))
]
# A reader follows these in order. On other pages, each command is an alternative, and may reuse "out".
WALKS = {
    "README",
    "seeing",
    *re.search(r"Jobs\n(.*?)```", (ROOT / "docs/index.md").read_text("utf-8"), re.DOTALL)[1].split(),
}

matplotlib.use("agg")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "samples"
    runpy.run_path(str(ROOT / "docs/samples.py"))["write_samples"](folder)
    return folder


@pytest.fixture
def _among_samples(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "samples"))
    yield
    plt.close("all")


def run_commands(text, are_alternatives=False):
    """Run the lines that call terrazzo. The others install or build it."""
    for line in text.replace("\\\n", " ").splitlines():
        if line.strip().startswith("terrazzo "):
            if are_alternatives and "-o out" in line:
                shutil.rmtree("out", ignore_errors=True)
            done = run(*shlex.split(line, comments=True)[1:])
            assert done.exit_code == 0, f"{line}\n{done.output}"


@pytest.mark.usefixtures("_among_samples")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_of_a_page_run(page):
    photo, scan = tz.read("photo.jpg").data, np.load("scan.npy")
    names = {"image": photo, "photo": photo, "scan": scan, "inside": scan > 0}  # the reader's own arrays
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, os.fspath(page), "exec"), names)
        else:
            run_commands(code, page.stem not in WALKS)


@pytest.mark.usefixtures("_among_samples")
@pytest.mark.parametrize("words", [[], *([name] for name in command.commands)], ids=str)
def test_the_examples_in_the_help_run(words):
    examples = run(*words, "--help").output.partition("Examples:\n")[2]
    assert "terrazzo " in examples
    if words != ["warmup"]:  # which is slow, and has a test of its own
        run_commands(examples)


def test_the_api_reference_has_every_public_name():
    listed = re.findall(r":: terrazzo\.(\w+)$", (ROOT / "docs/api.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(listed) == sorted(tz.__all__)


def test_the_table_of_the_papers_names_code_and_tests_that_exist():
    text = (ROOT / "docs/papers.md").read_text("utf-8")
    rows = re.findall(r"\| `(.*)` \| `(.*)::(.*)` \|", text)
    assert len(rows) == text.count("::") > 0
    for source, file, test in rows:
        assert (ROOT / "src/terrazzo" / source).is_file()
        assert f"def {test}(" in (ROOT / "tests" / file).read_text("utf-8"), f"{file}::{test}"
