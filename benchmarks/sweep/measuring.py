"""Time and peak memory of one case, and of its peers. It needs Linux, for /proc and processor affinity."""

import contextlib
import ctypes
import functools
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numba.core.event import install_recorder
from threadpoolctl import ThreadpoolController

from benchmarks.sweep.case import SIZES, SMALL, Case

_ENOUGH = 0.04  # seconds of repeats; the best of them counts
_LONG = 1.0  # seconds
_SLOW_PEER, _HOPELESS_PEER = 1.0, 6.0  # seconds
_CLEAR_LEAD = 5
_LADDER = sorted((*SIZES, 4 * SMALL))  # it takes two sizes to tell a fixed cost from that of a pixel
_COMMAND = (
    "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()));"
    "from terrazzo.cli import main; main()"
)
_peer_times = {}


class Rival(NamedTuple):
    seconds: float
    name: str
    is_estimate: bool = False


class Row(NamedTuple):
    case: Case
    size: float
    seconds: float
    peak: int  # bytes
    one_thread: float | None
    one_pass: float
    peer: Rival | None

    @property
    def lead(self):
        return self.peer.seconds / self.seconds

    @property
    def gain(self):
        return self.one_thread / self.seconds


def measure(case, size, with_peers=True):
    with _prepared(case, size) as job:
        work = functools.partial(_command, job.ours) if isinstance(job.ours, list) else _watched(job.ours)
        with install_recorder("numba:compile") as compiled:
            seconds, peak = work()
        first = seconds
        if compiled.buffer or seconds < 2 * _LONG or (isinstance(job.ours, list) and size == SMALL):
            seconds, peak = work()
        plain = work if isinstance(job.ours, list) else job.ours
        seconds = min(first, seconds)
        if seconds < _LONG / 4:
            seconds = min(seconds, _best(plain))
        one_thread = None
        if size > SMALL:
            with _cores(1):
                one_thread = _best(plain)
                if one_thread > 2 * seconds:  # more than a second core can explain
                    one_thread = min(one_thread, _once(plain))
        one_pass = min(_once(lambda: np.array(job.data, np.float32)) for _ in range(3))
        peers = [_rival(case, name, size, seconds, job) for name in job.peers if with_peers]
    return Row(case, size, seconds, peak, one_thread, one_pass, min(peers, default=None))


@contextlib.contextmanager
def _prepared(case, size):
    with tempfile.TemporaryDirectory() as folder, _cores(2):
        yield case.prepare(size, Path(folder))


@contextlib.contextmanager
def _cores(count):
    """Let this thread, and the processes it starts, see so many cores."""
    every = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(every)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, every)


def _once(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _best(work):
    times = [_once(work)]
    while sum(times) < _ENOUGH or (len(times) < 2 and times[0] < 5 * _ENOUGH):
        times.append(_once(work))
    return min(times)


def _watched(work):
    def run():
        """Seconds, and how far resident memory rose; that counts what kernels and libraries allocate too."""
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        before = _high_water(Path("/proc/self/status").read_text())
        return _once(work), _high_water(Path("/proc/self/status").read_text()) - before

    return run


def _command(arguments):
    """Seconds and peak memory of a whole process."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", _COMMAND, *arguments], stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - start, _high_water(done.stdout.decode())


def _high_water(status):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])


def _rival(case, name, size, ours, job=None):
    """A peer's time. One that would be slow is carried on in a straight line from the smaller sizes."""
    if (key := (name, case.input, size)) in _peer_times:
        return _peer_times[key]
    if len(smaller := [other for other in _LADDER if other < size][-2:]) == 2:
        early, late = (_rival(case, name, other, ours * other / size).seconds for other in smaller)
        estimate = late + (late - early) * (size - smaller[1]) / (smaller[1] - smaller[0])
        if estimate > min(max(_SLOW_PEER, _CLEAR_LEAD * ours), _HOPELESS_PEER):
            return Rival(estimate, name, is_estimate=True)
    with contextlib.nullcontext(job) if job else _prepared(case, size) as ready:
        _peer_times[key] = Rival(_at_best_threads(ready.peers[name], size), name)
    return _peer_times[key]


def _at_best_threads(work, size):
    """On few cores a peer can be faster without its threads."""
    times = []
    for threads in (2, 1):
        cv2.setNumThreads(threads)
        with _thread_pools().limit(limits=threads):
            times.append(_best(work))
        if times[0] > _LONG and size > SMALL:
            break
    return min(times)


@functools.cache
def _thread_pools():
    return ThreadpoolController()
