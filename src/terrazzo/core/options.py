"""Checks of the numbers that users give as options."""

import math
import numbers

from terrazzo.core.errors import InputError


def check_count(name: str, value: object, least: int = 1, most: float = math.inf) -> None:
    """Accept None, or a whole number from `least` to `most`."""
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        bounds = f"{least} or more" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{name}={value!r} must be a whole number, {bounds}")


def check_positive(name: str, value: object, most: float = math.inf, least: float = 0) -> None:
    """Accept None, or a finite number above 0, from `least` to `most`."""
    if value is None:
        return
    try:
        number = float(value) if isinstance(value, numbers.Real) else math.nan
    except OverflowError:
        number = math.inf
    if not (0 < number < math.inf and least <= number <= most):
        lower = f"of at least {least:g}" if least else "above 0"
        upper = "" if most == math.inf else f" and at most {most:g}"
        raise InputError(f"{name}={value!r} must be a number {lower}{upper}")
