"""The one way in which loops are compiled."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib.metadata import version
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: Any = {"error_model": "numpy"}  # A division by zero gives infinity, and raises nothing.
# The disk is full, the cache is damaged, or it names a class that has since moved.
CACHE_FAULTS = OSError, EOFError, UnpicklingError, ImportError, AttributeError
RELEASE = re.sub(r"\W", "_", version("movecleaner"))


def kernel(function: Function) -> Function:
    """Compile a scalar loop on its first use.

    Called from Python, it is cached on disk and frees the interpreter's lock. Called from another
    kernel, it becomes a part of that one, which takes far less time to compile.
    """
    compiled: Any = None

    @wraps(function)
    def call(*args: Any, **named: Any) -> Any:
        nonlocal compiled
        compiled = compiled or _compile(function)
        try:
            return compiled(*args, **named)
        except CACHE_FAULTS:
            with suppress(OSError):
                _compile(function).recompile()  # This empties the cache.
            compiled = _compile(function, cache=False)
            return compiled(*args, **named)

    overload(call, jit_options=OPTIONS, strict=False)(lambda *args, **named: function)
    # numba names a cache for its function, and misses changes to the other files that it draws on.
    function.__qualname__ += f"_{RELEASE}"
    return cast(Function, call)


def kernel_part(function: Function) -> Function:
    """Compile a small function only as a part of kernels. Called from Python, it runs as it is."""
    return cast(Function, register_jitable(**OPTIONS)(function))


def _compile(function: Callable[..., Any], cache: bool = True) -> Any:
    options = OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}  # No kernel is called from C.
    try:
        return njit(function, cache=cache, **options)
    except RuntimeError:  # No folder can be written to.
        return _compile(function, cache=False)
