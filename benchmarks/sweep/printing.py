"""The sweep's table, and what stands out in it."""

import itertools

from benchmarks.sweep.case import LARGE

_LEAD = 2  # times the fastest peer
_THREAD_GAIN = 1.6
_GROWTH = 1.5  # of the cost of a pixel, from one size to the next
_LISTED = 12


def heading(size):
    print(f"\n{f'{size:g} megapixels':<54}{'ms':>9}{'peak MB':>9}{'1/2 threads':>12}{'passes':>8}  lead")


def row(found):
    gain = f"{found.one_thread / found.seconds:.2f}" if found.one_thread else ""
    print(
        f"{found.case.name:<54}{1e3 * found.seconds:9.1f}{found.peak / 1e6:9.1f}{gain:>12}"
        f"{found.seconds / found.one_pass:8.0f}  {_lead(found) if found.peer else ''}".rstrip(),
        flush=True,
    )


def summary(rows):
    raced = [(found.peer.seconds / found.seconds, found) for found in rows if found.peer]
    print(
        f"\nOf {len(raced)} rows with a peer, {sum(lead < 1 for lead, _ in raced)} are behind it and "
        f"{sum(lead >= _LEAD for lead, _ in raced)} are at least {_LEAD} times as fast."
    )
    _section(
        f"Less than {_LEAD} times the fastest peer",
        [(lead, found, _lead(found)) for lead, found in raced if lead < _LEAD],
        most=None,
    )
    _section(
        "Most passes over the data, where there is no peer",
        [(-(n := found.seconds / found.one_pass), found, f"{n:.0f}") for found in rows if not found.peer],
    )
    gains = [(found.one_thread / found.seconds, found) for found in rows if found.size == LARGE]
    _section(
        f"Two threads give less than {_THREAD_GAIN} times one",
        [(gain, found, f"{gain:.2f}") for gain, found in gains if gain < _THREAD_GAIN],
    )
    by_case = itertools.pairwise(sorted(rows, key=lambda found: (found.case.name, found.size)))
    growths = [
        ((large.seconds / large.size) / (small.seconds / small.size), large, small.size)
        for small, large in by_case
        if small.case.name == large.case.name
    ]
    _section(
        "Grows faster than its input",
        [
            (-growth, found, f"a pixel costs {growth:.1f} times as much as at {before:g}")
            for growth, found, before in growths
            if growth > _GROWTH
        ],
        most=None,
    )


def _lead(found):
    return f"{'~' * found.peer.is_estimate}{found.peer.seconds / found.seconds:.2f} x {found.peer.name}"


def _section(title, entries, most=_LISTED):
    print(f"\n{title}: {len(entries) or 'none'}")
    for _, found, remark in sorted(entries, key=lambda entry: entry[0])[:most]:
        print(f"  {found.case.name:<54}{found.size:>4g}  {remark}")
