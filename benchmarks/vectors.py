"""Whether the kernels that take most of the sweep's time use vector instructions, read from their assembly.

`python -m benchmarks.vectors [PATTERN ...]` looks only at the sweep's cases that match.
"""

import cProfile
import os
import pstats
import re
import sys
from collections import Counter

import numba
from numba.core.dispatcher import Dispatcher

from benchmarks.sweep import scoring, segmenting, tools
from benchmarks.sweep.case import SMALL

_SHARE = 0.92  # of all the time in kernels
_LABEL = re.compile(r"(\.?LBB\w+):")
_JUMP = re.compile(r"\s+(?:j\w+|b\.\w+|b|cbn?z\s.*,)\s+(\.?LBB\w+)")
# Arithmetic and comparison on several values at once, for x86 and for Arm. Moves and zeroing do not count.
_PACKED = re.compile(
    r"\s+(v?(add|sub|mul|div|sqrt|min|max|cmp\w*|fn?m(add|sub)\d+|cvt\w+)p[sd]|v?p(add|sub|mul|min|max|cmp)\w+"
    r"|\w+\s+v\d+\.\d+[bhsd],)"
)
_WIDTHS = {"zmm": 512, "ymm": 256}


def kernels():
    """Those imported so far, by the name that the profiler knows them by."""
    modules = [module for name, module in sys.modules.items() if name.startswith("terrazzo.")]
    found = [value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)]
    return {cProfile.label(kernel.py_func.__code__): kernel for kernel in found}


def shares(cases):
    """Each kernel's share of a case's time, summed over the cases, so that slow cases count no more."""
    total = Counter()
    for case in cases:
        work, profile = case.prepare(SMALL, None).ours, cProfile.Profile()
        work()
        profile.runcall(work)
        stats, known = pstats.Stats(profile), kernels()
        total.update(
            {known[key]: row[2] / stats.total_tt for key, row in stats.stats.items() if key in known}
        )
    return total


def assembly(kernel):
    """Machine code from the cache has no assembly, so this compiles again."""
    fresh = numba.jit(**kernel.targetoptions | {"no_cpython_wrapper": True})(kernel.py_func)
    fresh.compile(kernel.signatures[0])
    return fresh.inspect_asm(fresh.signatures[0]).splitlines()


def innermost_loops(lines):
    """The lines from a label to a jump back to it, where no other loop lies between."""
    labels, last_end = {}, -1
    for number, line in enumerate(lines):
        if label := _LABEL.match(line):
            labels[label[1]] = number
        elif (jump := _JUMP.match(line)) and labels.get(jump[1], -1) > last_end:
            yield lines[labels[jump[1]] : number]
            last_end = number


def packed_width(loop):
    """The bits of the widest packed arithmetic, or 0."""
    packed = "".join(line for line in loop if _PACKED.match(line))
    return max([bits for name, bits in _WIDTHS.items() if name in packed], default=128 if packed else 0)


def main(patterns=()):
    cases = [case for module in (segmenting, tools, scoring) for case in module.cases()]
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])  # the profiler sees one thread
    found = shares(case for case in cases if re.search("|".join(patterns), case.name))
    os.sched_setaffinity(0, cores)
    print(f"{'kernel':<58}{'share':>6}  innermost loops that are packed")
    covered = 0.0
    for kernel, weight in found.most_common():
        widths = [packed_width(loop) for loop in innermost_loops(assembly(kernel))]
        name = f"{kernel.py_func.__module__.removeprefix('terrazzo.')}.{kernel.py_func.__name__}"
        verdict = f"{sum(map(bool, widths))} of {len(widths)}, {max(widths)} bits" if any(widths) else "none"
        print(f"{name:<58}{weight / found.total():6.1%}  {verdict}", flush=True)
        if (covered := covered + weight / found.total()) >= _SHARE:
            break


if __name__ == "__main__":
    main(sys.argv[1:])
