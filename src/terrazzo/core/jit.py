"""The one place that decides how kernels are compiled and cached."""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, which vector instructions need. NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}


def kernel(function: Function) -> Function:
    """Compile a serial function that releases the GIL, and keep the machine code on disk."""
    return _cached(function)


def step(function: Function) -> Function:
    """Like `kernel`, for a function that allocates no array.

    It counts no references, which otherwise costs more than the work of a short call.
    """
    return _cached(function, _nrt=False)


def inline(function: Function) -> Function:
    """Compile a few lines that allocate no array into each kernel that calls them."""
    compiled = numba.njit(function, _nrt=False, forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)
    return cast(Function, compiled)


def _cached(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(function, no_cfunc_wrapper=True, **_OPTIONS, **options)
    # Numba raises RuntimeError where no folder is writable; each process then compiles for itself.
    with contextlib.suppress(RuntimeError):
        cache = FunctionCache(function)
        # Numba watches only the kernel's own file, and would miss a change to a callee in another.
        cache._cache_file._source_stamp = _source_digest(function.__module__)
        dispatcher._cache = cache
    return cast(Function, dispatcher)


@functools.cache
def _source_digest(module_name: str) -> bytes:
    """Digest of a module and of every module of this package whose functions or classes it imports."""
    module = sys.modules[module_name]
    homes = {getattr(value, "__module__", None) for value in vars(module).values() if callable(value)}
    imported = sorted(home for home in homes - {module_name} if home and home.startswith("terrazzo."))
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes())
    for name in imported:
        digest.update(_source_digest(name))
    return digest.digest()
