"""The one place that decides how kernels are compiled."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite.binding import ffi
from numba.core import config, event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from terrazzo.core.kernel_cache import KernelCache
from terrazzo.core.lazy import cached_property
from terrazzo.core.threads import call_apart, stop_if_abandoned

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    # Sums may be reordered and fused, which vector instructions need. NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def kernel(function: Function) -> Function:
    """Compile a serial function that releases the GIL, and keep the machine code on disk."""
    return _compiled(_Kernel, function)


def step(function: Function) -> Function:
    """Like `kernel`, for a function that allocates no array.

    It counts no references, which otherwise costs more than the work of a short call.
    """
    return _compiled(_Kernel, function, _nrt=False)


def inline(function: Function) -> Function:
    """Compile a few lines that allocate no array into each kernel that calls them."""
    return _compiled(_Inlined, function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


def _compiled(kind: type, function: Function, **options: bool) -> Function:
    return function if config.DISABLE_JIT else cast(Function, kind(function, {}, _OPTIONS | options))


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._cache = KernelCache(self)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return CPUDispatcher.__call__(self, *arguments, **keywords)
        except SystemError as error:
            # Numba runs Python to hand back each array of a tuple, and carries on if Ctrl-C is raised there.
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None

    def _compile_for_args(self, *arguments: Any) -> Any:
        # Inside Numba, Ctrl-C can be swallowed by a callback from LLVM, or leave the compiler half set up.
        return call_apart(super()._compile_for_args, *arguments)


class _Inlined(_Kernel):
    """It lacks the wrapper for calls from Python, which takes longer to compile than its own few lines."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._wrapped(*arguments, **keywords)

    @cached_property
    def _wrapped(self) -> Any:
        return step(self.py_func)


class _StopBetweenPasses(event.Listener):  # type: ignore[misc]
    def on_start(self, _: Any) -> None:
        stop_if_abandoned()

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:run_pass", _StopBetweenPasses())

if hasattr(os, "register_at_fork"):
    # A fork waits for the compiler, or the child would inherit its locks held by a thread it does not have.
    # These hooks run last to first, which is the order in which Numba takes the locks.
    for _lock in (ffi.lib._lock._lock, global_compiler_lock._lock):
        os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
