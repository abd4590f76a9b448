"""The decorators for numba kernels.

Every kernel compiles on first use, releases the GIL, and is cached on disk where there is room.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

# numba compiles a callee again for each integer literal that it is passed; `int64(0)` is none.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]
_ALWAYS = {"nopython": True, "nogil": True, "error_model": "numpy"}
# Counting references to dozens of arrays at every call would take longer than the work.
_BORROWING = {"_nrt": False, "no_cfunc_wrapper": True, "no_rewrites": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A compiled function, for Python or other kernels to call."""
    return _compile(function)


def inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A function whose source is pasted into the kernels that call it.

    That suits a small rule. It also suits a step with one caller and many callees, since numba
    optimises all that lies below a function again for each level of calls.
    """
    return _compile(function, inline="always")


def borrowing_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that allocates nothing, and works only on the arrays that it is given."""
    return _compile(function, **_BORROWING)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """A borrowing kernel that only other kernels call. With no Python entry, it compiles faster."""
    return _compile(function, **_BORROWING, no_cpython_wrapper=True, forceinline=True)


def fused_subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """A subroutine in which `a * b + c` may be one instruction, which rounds only once."""
    return _compile(
        function, **_BORROWING, no_cpython_wrapper=True, forceinline=True, fastmath={"contract"}
    )


def specialiser(**constants: bool) -> Callable[[Any], Any]:
    """A function that copies a kernel and its callees, with other values for some globals.

    numba takes a global as a constant, and leaves out the branches that it rules out, with all
    that they call. A kernel that depends on none of the constants is shared, not copied.
    """
    suffix = "".join(f"_{name}_{value}" for name, value in constants.items())

    @cache
    def copy_of(original: Any) -> Any:
        function, changed = original.py_func, {}
        for name in function.__code__.co_names:
            value = function.__globals__.get(name)
            if name in constants:
                changed[name] = constants[name]
            elif is_jitted(value) and copy_of(value) is not value:
                changed[name] = copy_of(value)
        if not changed:
            return original
        copy = FunctionType(function.__code__, function.__globals__ | changed)
        copy.__qualname__ = function.__qualname__ + suffix
        # Dropping dead branches is one of numba's rewrites.
        return _compile(copy, **original.targetoptions | {"no_rewrites": False})

    return copy_of


def _compile(function: Any, **options: Any) -> Any:
    # numba notices changes in a kernel's own file only. It names the cache after the kernel, so
    # a checksum of the other files' kernels in that name keeps the cache from going stale.
    imported = sorted(
        f"{callee.__qualname__}{_checksum(callee.__code__.co_filename)}"
        for callee in map(_source_of, function.__globals__.values())
        if callee is not None and callee.__module__ != function.__module__
    )
    # numba lists a kernel before it writes the code. Under an old name, a second process could
    # meanwhile load the old code.
    own = f"{_checksum(function.__code__.co_filename)}{numba.__version__}"
    function.__qualname__ += f"_{zlib.crc32(''.join([own, *imported]).encode()):x}"
    compiled = numba.jit(**_ALWAYS | options)(function)
    with suppress(RuntimeError):  # no writable folder: compile at every launch instead
        compiled.enable_caching()
    return compiled


def _source_of(value: object) -> Any:
    """The function behind a kernel or an intrinsic; None for anything else."""
    is_from_numba = type(value).__module__.startswith("numba.")
    return getattr(value, "__wrapped__", None) if is_from_numba else None


@cache
def _checksum(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())
