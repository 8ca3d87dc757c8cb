"""Start-up, the first run, and how soon Ctrl-C is answered: `python -m benchmarks.startup [PART ...]`."""

import compileall
import contextlib
import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
from PIL import Image
from skimage import data

import terrazzo as tz
from benchmarks.sweep import inputs
from terrazzo.methods.choice import METHODS

COMMAND = [sys.executable, "-c", "from terrazzo.cli import main; main()"]
UNIT = [sys.executable, "-c", "import numba, rasterio, scipy.ndimage"]
MEGAPIXELS = 24


def seconds(words, repeats=1, **environment):
    def once():
        start = time.perf_counter()
        subprocess.run(words, env=os.environ | environment, check=True, capture_output=True)
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def cache_in(folder):
    return {"NUMBA_CACHE_DIR": str(folder), "XDG_CACHE_HOME": str(folder)}


def segmenting(path, *options):
    return [*COMMAND, "segment", path, "-o", path.with_suffix(""), "--overwrite", *options]


def start_up(folder):
    compileall.compile_dir(Path(tz.__file__).parent, quiet=1)  # as installing does
    unit, photo, cache = seconds(UNIT, 5), segmenting(folder / "photo.jpg"), cache_in(folder / "first")
    print(f"the unit, `{UNIT[-1]}`: {unit:.2f} s")
    for name, words, repeats, target in (
        ("--help", [*COMMAND, "--help"], 5, 0.5),
        ("a 600 x 400 photo to files, the first run ever", photo, 1, 50),
        ("the same again", photo, 5, 3),
    ):
        taken = seconds(words, repeats, **cache)
        print(f"{name:<50}{taken:7.2f} s{taken / unit:7.2f} units (target {target})", flush=True)


def warm_up(folder):
    taken = seconds([*COMMAND, "warmup"], **cache_in(folder / "all"))
    sizes = [path.stat().st_size for path in (folder / "all/terrazzo").iterdir()]
    print(f"terrazzo warmup: {taken:.0f} s; {len(sizes)} files, {sum(sizes) / 1e6:.0f} MB")


def time_to_exit(words, delay, **environment):
    """Seconds from a SIGINT after `delay` until the process has gone; 0 if it had finished by then."""
    with subprocess.Popen(words, env=os.environ | environment, stdout=DEVNULL, stderr=DEVNULL) as process:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(delay)
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
    return time.perf_counter() - start


def while_compiling(folder):
    program = [sys.executable, "-c", f"import terrazzo; terrazzo.segment({str(folder / 'photo.jpg')!r})"]
    for name, words in (("command", segmenting(folder / "photo.jpg")), ("library", program)):
        # Each run takes up the compiling where the last was stopped.
        delays = [time_to_exit(words, delay, **cache_in(folder / name)) for delay in np.linspace(1, 3, 6)]
        print(
            f"Ctrl-C while compiling, {name}: the process is gone in at most {max(delays):.2f} s", flush=True
        )


@contextlib.contextmanager
def alarm(handler, delay, interval=0.0):
    signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, delay, interval)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def longest_deafness(job):
    """The longest that a signal waits for its handler, and when that wait begins."""
    heard = [time.perf_counter()]
    with alarm(lambda *_: heard.append(time.perf_counter()), 0.01, 0.01):
        job()
    return max((after - before, before - heard[0]) for before, after in itertools.pairwise(heard))


def time_to_raise(job, delay):
    start = time.perf_counter()
    with contextlib.suppress(KeyboardInterrupt), alarm(signal.default_int_handler, delay):
        job()
    return time.perf_counter() - start - delay


def large_jobs():
    for name, method in itertools.product(("noisy", "volume"), METHODS):
        options = {"method": method} | ({"n_classes": 6} if method in ("kmeans", "spectral") else {})
        yield name, options | ({"channel_axis": None} if name == "volume" else {})
    yield "noisy", {"n_classes": 6}
    yield "depth", {"features": "range"}
    yield "flow", {"features": "flow"}


def in_library(_):
    print(f"Ctrl-C in tz.segment at {MEGAPIXELS} megapixels: the longest wait for a signal to be heard,")
    print("and the time to KeyboardInterrupt when it is sent as that wait begins")
    for name, options in large_jobs():
        _ = tz.segment(inputs.INPUTS[name](0.2), **options).classes

        def job(name=name, options=options):
            return tz.segment(inputs.INPUTS[name](MEGAPIXELS), **options).classes

        inputs.INPUTS[name](MEGAPIXELS)
        wait, moment = longest_deafness(job)
        print(f"{name:<8}{options!s:<66}{wait:6.2f} s{time_to_raise(job, moment + 0.02):6.2f} s", flush=True)


def in_command(folder):
    print(f"Ctrl-C in the command at {MEGAPIXELS} megapixels: the longest of three times until it is gone")
    for name, options in large_jobs():
        path = folder / f"{name}.npy"
        if not path.exists():
            np.save(path, inputs.INPUTS[name](MEGAPIXELS))
        words = segmenting(path, *(f"--{key.replace('_', '-')}={value}" for key, value in options.items()))
        whole = seconds(words)
        worst = max(time_to_exit(words, share * whole) for share in (0.35, 0.6, 0.85))
        print(f"{name:<8}{options!s:<66}{worst:6.2f} s in a run of {whole:.1f} s", flush=True)


PARTS = {part.__name__: part for part in (start_up, warm_up, while_compiling, in_library, in_command)}


def main(parts=PARTS):
    with tempfile.TemporaryDirectory() as name:
        Image.fromarray(data.coffee()).save(Path(name, "photo.jpg"))
        for part in parts:
            PARTS[part](Path(name))


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
