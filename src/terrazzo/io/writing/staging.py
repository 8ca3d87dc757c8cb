"""Files that appear whole or not at all, and replace only what they may."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from terrazzo.core.errors import WriteError

# What GDAL and SQLite keep beside a file. Left over from an earlier result, they would be read with the new.
_SIDECARS = (".aux.xml", ".ovr", ".msk", "-wal", "-shm", "-journal")


class Inputs:
    """Files that must never be replaced, known by identity so that no link or other spelling hides one."""

    def __init__(self, files: Iterable[Path] = ()) -> None:
        self._identities: set[tuple[int, int]] = set()
        self.add(files)

    def add(self, files: Iterable[Path]) -> None:
        self._identities.update(filter(None, map(_identity, files)))

    def __contains__(self, path: Path) -> bool:
        return _identity(path) in self._identities


def check_free(folder: Path, names: Sequence[str], inputs: Inputs, overwrite: bool) -> None:
    """Raise unless files of these names may be written in `folder`."""
    with _write_errors(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise WriteError(f"{nearest} is a file, not a folder; choose another place for the output")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise WriteError(f"{nearest} is not writable; choose another place for the output")
        taken = _existing(folder, names)
        for path in taken:
            if path in inputs:
                raise WriteError(f"{path} is an input and is never overwritten; write somewhere else")
            if path.is_dir() and not _is_zarr_array(path):
                raise WriteError(
                    f"{path} is a folder, where a file should go; move it or write somewhere else"
                )
        if not overwrite and (earlier := [path for path in taken if path.name in names]):
            raise WriteError(
                f"{earlier[0]} already exists; write somewhere else, or replace it with "
                "--overwrite (overwrite=True in Python)"
            )


@contextlib.contextmanager
def staged(folder: Path, names: Sequence[str], inputs: Inputs, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch folder whose files replace `names` in `folder` if the block ends well.

    Otherwise `folder` is left as it was. The last name is the last to appear.
    """
    check_free(folder, names, inputs, overwrite)
    with (
        _write_errors(folder),
        _created(folder),
        tempfile.TemporaryDirectory("", ".partial-", folder) as scratch,
    ):
        new = Path(scratch).absolute()  # one folder for new and old, since removing one is slow
        yield new
        written = sorted(new.iterdir(), key=lambda path: path.name == names[-1])
        for path in filter(Path.is_file, new.rglob("*")):
            with path.open("r+b") as file:
                os.fsync(file.fileno())  # some file systems report a full disk only now
        check_free(folder, names, inputs, overwrite)  # another run may have finished here meanwhile
        moves = [(path, new / f".old-{n}") for n, path in enumerate(reversed(_existing(folder, names)))]
        _move_all([*moves, *((path, folder / path.name) for path in written)])


def _is_zarr_array(folder: Path) -> bool:
    """The one kind of folder that a result can be: an array's description and chunks, and no more."""
    names = {path.name for path in folder.iterdir()}
    return folder.suffix == ".zarr" and names in ({"zarr.json"}, {"zarr.json", "c"})


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.replace(source)
        raise


def _existing(folder: Path, names: Sequence[str]) -> list[Path]:
    paths = (folder / f"{name}{suffix}" for name in names for suffix in ("", *_SIDECARS))
    return [path for path in paths if os.path.lexists(path)]


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


@contextlib.contextmanager
def _created(folder: Path) -> Iterator[None]:
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for path in missing:
            with contextlib.suppress(OSError):
                path.rmdir()
        raise


@contextlib.contextmanager
def _write_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError(
            f"cannot write in {folder}: {error.strerror or error}; check the path, permissions and free space"
        ) from error
