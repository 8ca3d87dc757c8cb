"""Print terrazzo's figures beside the peers': `python -m benchmarks [NAME ...]`."""

import importlib
import sys

NAMES = [
    "photos",
    "problems",
    "scaling",
    "classes",
    "clustering",
    "study",
    "lines",
    "range",
    "motion",
    "outputs",
    "report",
    "tiles",
    "sweep",
    "vectors",
    "startup",
]

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"There is no benchmark {name!r}; choose from {', '.join(NAMES)}.")
    print(f"\n== {name}", flush=True)
    importlib.import_module(f"benchmarks.{name}").main()
