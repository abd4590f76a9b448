"""Sharing work between threads. Kernels release the GIL, so threads use all cores."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

from gbviz.utils.progress import Progress

_USUAL_THREADS = min(os.cpu_count() or 1, 8)


def thread_count() -> int:
    """Threads for one computation: `GBVIZ_THREADS`, or the cores, up to eight."""
    return max(1, int(os.environ.get("GBVIZ_THREADS", 0)) or _USUAL_THREADS)


@cache
def thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(16, thread_name_prefix="gbviz-kernel")


if hasattr(os, "register_at_fork"):
    # A forked process has none of the pool's threads, and would wait for them for ever.
    os.register_at_fork(after_in_child=thread_pool.cache_clear)


def in_shards[Result](
    work: Callable[[int, int], Result], size: int, min_shard: int = 1
) -> list[Result]:
    """Run `work(start, stop)` over `range(size)` on several threads; results come in order."""
    shards = max(1, min(thread_count(), size // max(min_shard, 1)))
    first, *others = pairwise(size * shard // shards for shard in range(shards + 1))
    futures = [thread_pool().submit(work, *bounds) for bounds in others]
    return [work(*first), *(future.result() for future in futures)]


def in_blocks[Result](
    work: Callable[[slice], Result], size: int, block: int, progress: Progress
) -> Iterator[Result]:
    """`work` on each block of `range(size)`, in order. Blocks do not depend on the threads."""
    blocks = [slice(start, start + block) for start in range(0, size, block)]

    def run(start: int, stop: int) -> list[Result]:
        return [work(span) for span in batch[start:stop]]

    threads = thread_count()
    for first in range(0, len(blocks), threads):
        progress(first / len(blocks))
        batch = blocks[first : first + threads]
        for results in in_shards(run, len(batch)):
            yield from results
    progress(1.0)
