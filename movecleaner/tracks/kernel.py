"""The one way in which loops are compiled."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

Function = TypeVar("Function", bound=Callable[..., Any])


class _Checksummed(CompileResultCacheImpl):
    """Damaged machine code would crash the process, so it is stored with zlib's checksum."""

    def reduce(self, cres: Any) -> bytes:
        return zlib.compress(dumps(super().reduce(cres)), level=1)

    def rebuild(self, target_context: Any, payload: bytes) -> Any:
        return super().rebuild(target_context, pickle.loads(zlib.decompress(payload)))


class _Cache(FunctionCache):
    """A cache only saves time: where it is damaged or its disk is full, compile and go on."""

    _impl_class = _Checksummed

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(Exception):  # Unpickling damaged bytes can raise anything.
            return super().load_overload(sig, target_context)
        self._forget()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:  # Saving reads the index too, and may leave it naming older code.
            self._forget()

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()


def kernel(function: Function) -> Function:
    """Compile a scalar loop, cached on disk and free of the interpreter's lock."""
    compiled: Any = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # No folder can be written to: compile in each process.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)
