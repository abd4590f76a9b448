"""The one decorator for numba kernels, and the thread pool that runs them."""

import os
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import fields
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

_USUAL_THREADS = min(os.cpu_count() or 1, 8)


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and cache on disk where there is room."""
    return _compile(function, inline="never")


def inline_kernel(function: Function) -> Function:
    """A small rule that is pasted into the kernels that call it."""
    return _compile(function, inline="always")


def _compile(function: Any, inline: str) -> Any:
    # numba notices changes in a kernel's own file only. It names the cache after the kernel, so
    # a checksum of the other files' kernels in that name keeps the cache from going stale.
    imported = sorted(
        f"{callee.__qualname__}{_checksum(callee.__code__.co_filename)}"
        for callee in map(_source_of, function.__globals__.values())
        if callee is not None and callee.__module__ != function.__module__
    )
    function.__qualname__ += f"_{zlib.crc32(''.join(imported).encode()):x}"
    compiled = numba.njit(nogil=True, error_model="numpy", inline=inline)(function)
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


def frozen(values: Any, dtype: Any = np.float64) -> np.ndarray:
    """A read-only, C-ordered view. Kernels take only these, so each compiles once."""
    view = np.ascontiguousarray(values, dtype=dtype).view()
    view.flags.writeable = False
    return view


def by_constructor(instance: Any) -> tuple[type, tuple[Any, ...]]:
    """A `__reduce__` for dataclasses that freeze their arrays, which pickle hands back writable.

    Without it, a process that is sent a model would compile every kernel a second time.
    """
    return type(instance), tuple(getattr(instance, field.name) for field in fields(instance))


def thread_count() -> int:
    """Threads for one computation: `GBVIZ_THREADS`, or the cores, up to eight."""
    return max(1, int(os.environ.get("GBVIZ_THREADS", 0)) or _USUAL_THREADS)


@cache
def thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(16, thread_name_prefix="gbviz-kernel")


if hasattr(os, "register_at_fork"):
    # A forked process has none of the pool's threads, and would wait for them for ever.
    os.register_at_fork(after_in_child=thread_pool.cache_clear)


def in_shards(work: Callable[[int, int], Result], size: int, min_shard: int = 1) -> list[Result]:
    """Run `work(start, stop)` over `range(size)` on several threads; results come in order."""
    shards = max(1, min(thread_count(), size // max(min_shard, 1)))
    first, *others = pairwise(size * shard // shards for shard in range(shards + 1))
    futures = [thread_pool().submit(work, *bounds) for bounds in others]
    return [work(*first), *(future.result() for future in futures)]
