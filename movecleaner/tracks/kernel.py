"""The one way in which loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a scalar loop, cached on disk and free of the interpreter's lock."""
    try:
        compiled = numba.njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # No folder can be written to: compile in each process.
        compiled = numba.njit(function, nogil=True, error_model="numpy")
    return cast(Function, compiled)
