"""The parts of a file's name, and names for results from those of their inputs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path


def stem_of(path: Path) -> str:
    """A file's name without its format: `scan` for scan.png and for scan.nii.gz."""
    return Path(path.name.removesuffix(".gz")).stem


def suffix_of(path: Path) -> str:
    """A file's format, in lower case: `.png`, or `.nii.gz`."""
    return ".nii.gz" if path.name.lower().endswith(".nii.gz") else path.suffix.lower()


def distinct_names(paths: Sequence[Path], reserved: Iterable[str]) -> list[str]:
    """Stems, told apart by format, then by folder, then by a number, even where case is ignored."""
    names = [stem_of(path).strip(". ") or "image" for path in paths]
    names = _extended(names, [path.suffix[1:] for path in paths])
    names = _extended(names, [path.absolute().parent.name for path in paths])
    uses = Counter(reserved)
    for index, name in enumerate(names):
        uses[name.casefold()] += 1
        while uses[name.casefold()] > 1:
            name = f"{name}_{uses[name.casefold()]}"
            uses[name.casefold()] += 1
        names[index] = name
    return names


def _extended(names: Sequence[str], endings: Sequence[str]) -> list[str]:
    """Add to each name its ending, where that sets it apart from a namesake."""
    pairs = list(zip(names, endings, strict=True))
    seen = defaultdict(set)
    for name, ending in pairs:
        seen[name.casefold()].add(ending)
    return [f"{name}_{ending}" if len(seen[name.casefold()]) > 1 else name for name, ending in pairs]
