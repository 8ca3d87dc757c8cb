"""Everything timed on generated inputs, beside the fastest peer. docs/speed.md describes the method."""

import argparse
import importlib
import math
import re
import time
import warnings

from benchmarks.sweep import inputs, printing
from benchmarks.sweep.case import SIZES
from benchmarks.sweep.measuring import measure

MODULES = ["segmenting", "tools", "scoring", "files", "command"]  # each has `cases()`


def main(arguments=()):
    parser = argparse.ArgumentParser("python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("patterns", nargs="*", help="run the cases whose 'job on input' matches any of these")
    parser.add_argument("--sizes", nargs="+", type=float, default=SIZES, help="in megapixels")
    parser.add_argument("--every-size", action="store_true", help="also at the sizes that a case leaves out")
    parser.add_argument("--no-peers", action="store_true", help="compare with one pass over the data only")
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no case after so long")
    parser.add_argument("--list", action="store_true", help="name the cases and their sizes, and stop")
    options = parser.parse_args(arguments)
    every = (case for name in MODULES for case in importlib.import_module(f"{__name__}.{name}").cases())
    cases = [case for case in every if re.search("|".join(options.patterns), case.name)]
    if not cases:
        parser.error("no case matches; --list names them")
    if options.list:
        print("\n".join(f"{case.name:<56}{' '.join(map(str, case.sizes))}" for case in cases))
        return
    warnings.simplefilter("ignore")
    rows, failures, late, start = [], [], [], time.monotonic()
    try:
        for size in sorted(set(options.sizes)):
            printing.heading(size)
            for case in (case for case in cases if case.runs_at(size) or options.every_size):
                if time.monotonic() - start > 60 * options.minutes:
                    late.append((case, size))
                    continue
                try:
                    rows.append(measure(case, size, with_peers=not options.no_peers))
                    printing.row(rows[-1])
                except Exception as error:  # the other cases are still worth their time
                    failures.append((case, size, error))
                    printing.failure(case, error)
            inputs.forget()
    finally:
        printing.summary(rows, failures, late, time.monotonic() - start)
    if failures:
        raise SystemExit(1)
