"""Which truths go with which results."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from terrazzo.core.errors import ReadError
from terrazzo.io.naming import stem_of
from terrazzo.io.reading import images_in
from terrazzo.io.writing.folder import RECORD
from terrazzo.io.writing.rasters import SUFFIXES


class Pair(NamedTuple):
    name: str
    result: Path
    truths: list[Path]


def pair_up(results: Path, truths: Sequence[Path], content: str) -> tuple[list[Pair], list[Path]]:
    """Each result with its truths, and the truths left over.

    `results` is a label file, a saved result (whose `content` raster is taken), or a folder of either.
    A truth that is a file goes with a single result; in a folder, the stems must agree.
    """
    found = _results(results, content)
    loose = [path for path in truths if not path.is_dir()]
    if loose and len(found) > 1:
        raise ReadError(f"{results} holds {len(found)} results, but {loose[0]} is one truth; give a folder")
    by_stem = defaultdict(list)
    for file in (file for folder in truths if folder.is_dir() for file in images_in(folder)):
        by_stem[stem_of(file)].append(file)
    pairs = [Pair(name, file, [*loose, *by_stem[name]]) for name, file in found]
    for pair in pairs:
        if not pair.truths:
            raise ReadError(f"no truth is named {pair.name}, for {pair.result}; add one or move that result")
    named = {pair.name for pair in pairs}
    return pairs, [file for stem, files in by_stem.items() if stem not in named for file in files]


def _results(path: Path, content: str) -> list[tuple[str, Path]]:
    if not path.is_dir():
        return [(stem_of(path), path)]
    records = [path / RECORD] if (path / RECORD).exists() else sorted(path.glob(f"*/{RECORD}"))
    return [_saved(record, content) for record in records] or [(stem_of(f), f) for f in images_in(path)]


def _saved(path: Path, content: str) -> tuple[str, Path]:
    """The name of the image that a saved result came from, and its labels."""
    try:
        record = json.loads(path.read_bytes())
        names = [stem_of(Path(source)) for source in record["input"]["files"]]
        labels = next(content + suffix for suffix in SUFFIXES if content + suffix in record["files"])
    except (OSError, ValueError, LookupError, TypeError, StopIteration, RecursionError) as error:
        raise ReadError(f"{path} does not describe a result; name the label files themselves") from error
    return names[0] if names else path.resolve().parent.name, path.with_name(labels)
