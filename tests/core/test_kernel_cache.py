"""The cache of machine code, tried on tiny kernels in processes of their own."""

import os
import subprocess
import sys
from collections import namedtuple

import numpy as np
import pytest

from terrazzo.core import kernel_cache
from terrazzo.core.fingerprint import fingerprint
from terrazzo.core.jit import inline, kernel

PROGRAM = """
import sys
from terrazzo.core.jit import inline, kernel

@inline
def double(x):
    return x + x

@kernel
def quadruple(x):
    return double(double(x))

kinds = {"int": 3, "float": 0.25, "complex": 1j}
for name in sys.argv[1:]:
    assert repr(quadruple(kinds[name])) == repr(4 * kinds[name])
print(sum(quadruple.stats.cache_misses.values()))
"""


def test_processes_share_a_cold_cache_and_say_once_that_they_compile(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def start(*kinds):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
        command = [sys.executable, tmp_path / "program.py", *kinds]
        return subprocess.Popen(command, env=environment, text=True, stdout=-1, stderr=-1)

    for racer in [start("int", "float"), start("complex", "float")]:
        _, said = racer.communicate()
        assert (racer.returncode, said.count("compiling"), said.count("\n")) == (0, 1, 1)
    assert start("complex", "float", "int").communicate() == ("0\n", "")


def add_one(x):
    return x + 1


def compiles(function, argument=1):
    """Whether a new process would have to compile the function."""
    fresh = kernel(function)
    assert fresh(argument) == function(argument)
    return bool(fresh.stats.cache_misses)


@pytest.fixture
def folders(tmp_path, monkeypatch):
    pair = tmp_path / "first", tmp_path / "second"
    monkeypatch.setattr(kernel_cache, "cache_folders", lambda: pair)
    return pair


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:900] + bytes([b[900] ^ 1]) + b[901:]],
    ids=["empty", "cut", "one bit"],
)
def test_a_damaged_file_is_compiled_again_and_mended(folders, damage):
    assert compiles(add_one)
    (path,) = folders[0].iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert compiles(add_one)
    assert not compiles(add_one)


def test_a_read_only_folder_serves_and_what_it_lacks_goes_to_the_second(folders, monkeypatch):
    assert compiles(add_one)
    monkeypatch.setattr(kernel_cache, "writable_folder", lambda: folders[1])
    folders[1].mkdir()
    assert [compiles(add_one, argument) for argument in (1, 0.5, 0.5)] == [False, True, False]
    assert [len(list(folder.iterdir())) for folder in folders] == [1, 1]


def test_with_nowhere_to_write_or_a_failed_write_kernels_still_run(folders, monkeypatch):
    for folder in folders:
        folder.touch()
    assert compiles(add_one)
    monkeypatch.setattr(kernel_cache, "writable_folder", lambda: folders[0])
    assert compiles(add_one)


def test_the_package_keeps_one_version_of_a_kernel(folders, monkeypatch):
    monkeypatch.setattr(kernel_cache, "_BESIDE_PACKAGE", folders[0])
    assert compiles(lambda x: x + 1)
    assert compiles(lambda x: x + 2)
    assert len(list(folders[0].iterdir())) == 1


def test_the_order_of_an_arguments_fields_is_watched(folders):
    def first(pair):
        return pair.a

    assert compiles(first, namedtuple("Pair", "a b")(1, 2))
    assert compiles(first, namedtuple("Pair", "b a")(1, 2))


def caller(body="x * GAIN + TABLE[0]", decorator=inline, gain=2.0, entry=1, fields="a b", unrelated=0):
    """A kernel whose callee lives among other globals, as if in another module."""
    other = {"GAIN": gain, "TABLE": np.full(2000, entry), "UNUSED": unrelated, "__name__": "other"}
    exec(f"def callee(x): return {body}", other)
    own = {"callee": decorator(other["callee"]), "Pair": namedtuple("Pair", fields), "__name__": "own"}
    exec("\n" * unrelated + "def caller(x): return Pair(*[callee(x) for _ in range(2)])", own)
    return kernel(own["caller"])


@pytest.mark.parametrize(
    "change",
    [
        {"body": "x * GAIN - TABLE[0]"},
        {"body": "x * GAIN + TABLE[1]"},
        {"decorator": kernel},
        {"gain": 3.0},
        {"gain": np.float32(2)},
        {"entry": 2},
        {"fields": "b a"},
    ],
)
def test_the_fingerprint_follows_callees_and_constants_and_nothing_else(change):
    assert fingerprint(caller()) == fingerprint(caller(unrelated=5)) != fingerprint(caller(**change))
