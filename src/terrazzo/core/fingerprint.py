"""A digest of all that goes into a kernel's machine code.

Numba's own cache watches only the kernel's file, and so misses a callee or a constant that lies in another.
"""

import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher


def fingerprint(value: Any) -> str:
    """The same in every process, until the value, or code or data that it names, changes."""
    return hashlib.sha256(repr(list(_facts(value, (), set()))).encode()).hexdigest()[:16]


def _facts(value: Any, names: tuple[str, ...], seen: set[Dispatcher]) -> Iterator[object]:
    """`names` are all that the enclosing code mentions, and so all that it can take from a module."""
    parts: Any = ()
    if isinstance(value, Dispatcher):
        yield value.__module__, value.__qualname__
        if value not in seen:
            seen.add(value)
            function = value.py_func
            names = _names_in(function.__code__)
            parts = [
                sorted(value.targetoptions.items()),
                function.__code__,
                function.__defaults__,
                [cell.cell_contents for cell in function.__closure__ or ()],
                [function.__globals__.get(name) for name in names],
            ]
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        parts = value.co_consts
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, list | tuple | set | frozenset):
        yield len(value), getattr(value, "_fields", None)
        parts = value if isinstance(value, list | tuple) else sorted(value, key=repr)
    elif isinstance(value, ModuleType):
        yield value.__name__
        parts = [vars(value).get(name) for name in names] if _is_ours(value.__name__) else ()
        names = ()
    elif hasattr(value, "_fields"):  # the class of a named tuple
        yield value._fields
        parts = value._field_defaults.values()
    elif callable(value):
        # An intrinsic, or a function that Numba has been taught: its file says how it compiles.
        home = inspect.getmodule(getattr(value, "_defn", value))
        yield getattr(value, "__name__", None)
        yield inspect.getsource(home) if home and _is_ours(home.__name__) else None
    else:
        yield repr(value)
    for part in parts:
        yield from _facts(part, names, seen)


def _names_in(code: CodeType) -> tuple[str, ...]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return sum(inner, code.co_names)


def _is_ours(module_name: str) -> bool:
    return module_name.startswith("terrazzo.")
