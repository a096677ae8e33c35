"""The one place that sets how Numba compiles earwise's kernels."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` on first use: serial, without the GIL, cached on disk.

    The cache notices edits only to the kernel's own file. After changing something that it
    calls in another file, delete `__pycache__`. Copy arrays with loops: assigning one to a slice
    takes 1.5 s to compile, for the sake of its error message.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in every process
        compiled.enable_caching()
    return compiled


def inline(function: F) -> F:
    """Compile a helper that only kernels call."""
    return numba.njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True)(function)
