"""Checks of the numbers that users give as options."""

import math
import numbers

from terrazzo.core.errors import InputError


def check_count(name: str, value: object, least: int = 1) -> None:
    """Accept None, or a whole number from `least` up."""
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name}={value!r} must be a whole number, {least} or more")


def check_positive(name: str, value: object, most: float = math.inf) -> None:
    """Accept None, or a finite number above 0 and up to `most`."""
    if value is None:
        return
    if not isinstance(value, numbers.Real) or not math.isfinite(value) or not 0 < float(value) <= most:
        bound = "" if most == math.inf else f" and at most {most:g}"
        raise InputError(f"{name}={value!r} must be a number above 0{bound}")
