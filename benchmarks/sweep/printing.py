"""The sweep's table, and what stands out in it."""

import itertools
from statistics import median

from benchmarks.sweep.case import LARGE

_LEAD = 2  # times the fastest peer
_THREAD_GAIN = 1.6
_GROWTH = 1.5  # of the cost of a pixel, from one size to the next
_COLUMNS = (
    "megapixels",
    "cases",
    "with a peer",
    f"{_LEAD} times ahead or more",
    "ahead by less",
    "behind",
    "median lead",
    "two threads over one: median (range)",
)


def heading(size):
    print(f"\n{f'{size:g} megapixels':<54}{'ms':>9}{'peak MB':>9}{'1/2 threads':>12}{'passes':>8}  lead")


def row(found):
    lead = f"{_lead(found)} x {found.peer.name}" if found.peer else ""
    gain = f"{found.gain:.2f}" if found.one_thread else ""
    print(
        f"{found.case.name:<54}{1e3 * found.seconds:9.1f}{found.peak / 1e6:9.1f}{gain:>12}"
        f"{found.seconds / found.one_pass:8.0f}  {lead}".rstrip(),
        flush=True,
    )


def failure(case, error):
    print(f"{case.name:<54}  failed: {error!r}", flush=True)


def summary(rows, failures, late, seconds):
    """In Markdown, to be published as it stands."""
    print(f"\n{len(rows)} measurements took {seconds / 60:.1f} minutes. ", end="")
    print("The lead is the fastest peer's time over ours; ~ marks a peer's time that is extrapolated.\n")
    table = [_totals(size, list(own)) for size, own in itertools.groupby(rows, lambda found: found.size)]
    for cells in (_COLUMNS, ["---"] * len(_COLUMNS), *table):
        print(f"| {' | '.join(map(str, cells))} |")
    _section(
        "Behind the fastest peer (the lead, and our time)",
        [
            (found.lead, found, f"{_lead(found)}, {1e3 * found.seconds:.1f} ms")
            for found in rows
            if found.peer and found.lead < 1
        ],
    )
    gains = [(found.gain, found) for found in rows if found.size >= LARGE]
    _section(
        f"Two threads give less than {_THREAD_GAIN} times one",
        [(gain, found, f"{gain:.2f}") for gain, found in gains if gain < _THREAD_GAIN],
    )
    by_case = itertools.pairwise(sorted(rows, key=lambda found: (found.case.name, found.size)))
    growths = [
        ((large.seconds / large.size) / (small.seconds / small.size), large)
        for small, large in by_case
        if small.case.name == large.case.name
    ]
    _section(
        "Grows faster than its input (the cost of a pixel over that at the size before)",
        [(-growth, found, f"{growth:.1f}") for growth, found in growths if growth > _GROWTH],
    )
    if failures:
        print(f"\nFailed: {len(failures)}\n")
        print("\n".join(f"- `{case.name}`, {size:g} megapixels: {error!r}" for case, size, error in failures))
    if late:
        print(f"\nNot run, for lack of time: {len(late)}, from `{late[0][0].name}` at {late[0][1]:g} on.")


def _totals(size, rows):
    leads = [found.lead for found in rows if found.peer]
    gains = [found.gain for found in rows if found.one_thread]
    return (
        f"{size:g}",
        len(rows),
        len(leads),
        sum(lead >= _LEAD for lead in leads),
        sum(1 <= lead < _LEAD for lead in leads),
        sum(lead < 1 for lead in leads),
        f"{median(leads):.1f}" if leads else "",
        f"{median(gains):.2f} ({min(gains):.2f} to {max(gains):.2f})" if gains else "",
    )


def _lead(found):
    return f"{'~' * found.peer.is_estimate}{found.lead:.2f}"


def _section(title, entries):
    print(f"\n{title}: {len(entries) or 'none'}", end="\n\n" if entries else "\n")
    ordered = sorted(entries, key=lambda entry: (entry[1].size, entry[0]))
    for size, own in itertools.groupby(ordered, lambda entry: entry[1].size):
        named = "; ".join(f"`{found.case.name}` ({remark})" for _, found, remark in own)
        print(f"- {size:g} megapixels: {named}.")
