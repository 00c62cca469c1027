"""How this package compiles its loops."""

from collections.abc import Callable
from typing import Any, cast

import numba


def compiled[Function: Callable[..., object]](function: Function) -> Function:
    """Compile on first use, keep the result on disk, and release the GIL while running.

    numba notices only when a function's own file changes, so a compiled function must call
    no compiled function of another file.
    """
    return cast(Function, numba.njit(cache=True, nogil=True)(function))


def borrowing[Function: Callable[..., object]](function: Function) -> Function:
    """For a function that makes no array. numba then counts no references to those it is given,
    which would cost more than a short word's work."""
    options: dict[str, Any] = {"_nrt": False}  # as numba's own string functions are compiled
    return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))


def vectorised[Function: Callable[..., object]](function: Function) -> Function:
    """For loops over floats, which a check for division by zero would keep from being vectorised.

    No fastmath: it orders sums by the processor's vector width, and rounding to int8 would then
    grow the last bit's difference into another score.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined[Function: Callable[..., object]](function: Function) -> Function:
    """For a step inside a hot loop, where passing arrays would cost more than the step."""
    return cast(Function, numba.njit(inline="always")(function))
