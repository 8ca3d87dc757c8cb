"""Machine code on disk.

Each signature of each kernel is one checksummed file, named by everything it depends on and put in place
whole. So processes need no lock, a damaged file is just compiled again, and a read-only folder still serves.
Numba's own cache, an index beside numbered files, has none of these properties.
"""

import contextlib
import functools
import hashlib
import logging
import pickle
import sys
import tempfile
import uuid
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import compiler, config, serialize, sigutils
from numba.core.caching import NullCache
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir

from terrazzo.core.fingerprint import fingerprint

_BESIDE_PACKAGE = Path(__file__).parents[1] / "__pycache__" / "kernels"
_CHECKSUM_SIZE = hashlib.sha256().digest_size
_VERSIONS = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__


def cache_folders() -> tuple[Path, Path]:
    """Machine code is read from both, and written to the first that is writable."""
    first = Path(config.CACHE_DIR, "terrazzo") if config.CACHE_DIR else _BESIDE_PACKAGE
    return first, Path(user_cache_dir("terrazzo", appauthor=False))


def writable_folder() -> Path | None:
    for folder in cache_folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


class KernelCache(NullCache):  # type: ignore[misc]
    """What a Numba dispatcher asks for machine code, always while it holds the compiler's lock."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._file_name(signature)
        for folder in cache_folders():
            try:
                content = (folder / name).read_bytes()
            except OSError:
                continue
            checksum, body = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
            if checksum == hashlib.sha256(body).digest():
                rtsys.initialize(context)  # all that loaded code needs; the whole compiler takes 0.25 s more
                return compiler.CompileResult._rebuild(context, *pickle.loads(body))
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        folder = writable_folder()
        if folder is None or result.library.has_dynamic_globals:  # those are addresses in this process
            return
        body, path = serialize.dumps(result._reduce()), folder / self._file_name(signature)
        draft = folder / f"{uuid.uuid4().hex}.tmp"
        with contextlib.suppress(OSError):  # a full disk costs the next run time, but not this one its result
            if folder == _BESIDE_PACKAGE:  # the other folders may serve several versions
                for outdated in folder.glob(f"{path.stem}.*"):
                    outdated.unlink()
            try:
                draft.write_bytes(hashlib.sha256(body).digest() + body)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _file_name(self, signature: Any) -> str:
        kernel, kinds = self._dispatcher, sigutils.normalize_signature(signature)[0]
        settings = [config.BOUNDSCHECK, config.OPT, config.LOOP_VECTORIZE, *sorted(kernel.targetoptions)]
        variant = fingerprint([str(kinds), kernel.targetctx.codegen().magic_tuple(), _VERSIONS, settings])
        source = fingerprint([kernel, [_fields_of(kind) for kind in kinds]])
        return f"{kernel.__module__}.{kernel.__name__}.{variant}.{source}"


def _fields_of(kind: Any) -> list[Any]:
    """The order of a named tuple's fields, which the text of its type leaves out."""
    return [getattr(kind, "fields", None), *map(_fields_of, getattr(kind, "types", ()))]


@functools.cache
def _announce_compiling() -> None:
    # With no logging set up this reaches standard error; a program can silence or redirect it.
    logging.getLogger("terrazzo").warning(
        "terrazzo is compiling for this machine, which can take half a minute. %s",
        "Later runs skip this."
        if writable_folder()
        else "No cache folder is writable; set NUMBA_CACHE_DIR to one, or every run will do so.",
    )
