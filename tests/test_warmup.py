"""`terrazzo warmup` leaves nothing to compile. This file, run afresh, checks that."""

import importlib
import json
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

from results import run
from rule_cases import SUBJECTS, check_odd_case, layouts

import terrazzo as tz
from terrazzo.core import kernel_cache
from terrazzo.core.fingerprint import _names_in
from terrazzo.core.jit import _Kernel


def all_kernels():
    modules = [importlib.import_module(m.name) for m in pkgutil.walk_packages(tz.__path__, "terrazzo.")]
    return {value for module in modules for value in vars(module).values() if isinstance(value, _Kernel)}


def signatures(kernels):
    return {f"{k.__module__}.{k.__name__}{signature}" for k in kernels for signature in k.signatures}


def callees(kernel):
    named = (kernel.py_func.__globals__.get(name) for name in _names_in(kernel.py_func.__code__))
    return {value for value in named if isinstance(value, _Kernel)}


def unreached(kernels):
    """Those that have not run, and that none which has run calls."""
    reached = [kernel for kernel in kernels if kernel.signatures]
    for kernel in reached:
        reached += callees(kernel) - set(reached)
    return sorted(f"{kernel.__module__}.{kernel.__name__}" for kernel in kernels - set(reached))


def returning_named_tuples(kernels):
    def is_named(kind):
        return hasattr(kind, "fields") or any(map(is_named, getattr(kind, "types", ())))

    outer = kernels.difference(*map(callees, kernels))
    return [k.__name__ for k in outer if any(is_named(s.return_type) for s in k.nopython_signatures)]


def use_every_dtype_and_layout():
    for subject in SUBJECTS.values():
        for form in layouts(subject.scene(side=24)[0].astype("i2"))[::2]:
            subject.segment(form, None).picture("means")
    for form in layouts(SUBJECTS["colour"].scene()[0]):
        tz.segment(form, n_classes=3).table()
        tz.lines(form), tz.mean_shift_filter(form), tz.kmeans(form[0], 3)
        tz.convert_colour(form, "lab", white_level=255), tz.metrics.evaluate(form[..., 0], form[..., 1])
    for seed in range(200):
        check_odd_case(seed)


def main():
    kernels = all_kernels()
    assert not signatures(kernels), "importing must compile nothing"
    done = run("warmup", "--json", "--quiet")
    assert done.exit_code == 0, done.exception
    kept = {path.name for path in Path(json.loads(done.stdout)["folder"]).iterdir()}
    assert {k._cache._file_name(signature) for k in kernels for signature in k.signatures} <= kept
    assert not unreached(kernels), f"warmup.py needs a job that reaches {unreached(kernels)}"
    # Numba crashes if Ctrl-C comes while it makes one.
    assert not (named := returning_named_tuples(kernels)), f"return a plain tuple to Python from {named}"
    warmed = signatures(kernels)
    use_every_dtype_and_layout()
    assert signatures(kernels) == warmed, f"compiled after the warm-up: {signatures(kernels) - warmed}"


def test_nothing_compiles_after_it_whatever_the_dtype_or_layout():
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, __file__], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_it_fails_where_nothing_can_be_kept(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(kernel_cache, "cache_folders", lambda: (tmp_path / "file",) * 2)
    done = run("warmup")
    assert (done.exit_code, "NUMBA_CACHE_DIR" in done.output) == (1, True)


if __name__ == "__main__":
    main()
