"""Attributes that are computed when first read."""

import contextlib
import functools
from typing import TypeVar

Value = TypeVar("Value")


class cached_property(functools.cached_property[Value]):  # noqa: TID251
    """The standard one as it is from Python 3.12.

    Until then all instances share a lock, which makes threads wait on each other and hangs a forked child.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)
        self.lock = contextlib.nullcontext()
