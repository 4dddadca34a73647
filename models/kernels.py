"""Loops that Numba compiles. Each is compiled, or read from the cache, only when it is first called."""

import functools
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_COMPILERS: list[Callable[[], object]] = []
_COMPILING = threading.Lock()


def kernel(
    signature: str, **options: Any
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """As `numba.njit`, cached on disk and free of the interpreter's lock. Only Python may call the result."""

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        @functools.cache
        def compiled() -> Callable[Parameters, Result]:
            import numba

            with _COMPILING:  # a second thread then finds it in the cache
                return numba.njit(signature, cache=True, nogil=True, **options)(function)

        _COMPILERS.append(compiled)
        return functools.wraps(function)(lambda *arguments, **named: compiled()(*arguments, **named))

    return decorate


def compile_kernels() -> None:
    """All those of the modules imported so far."""
    for compiled in _COMPILERS:
        compiled()
