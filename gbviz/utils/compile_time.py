"""Waits for numba, so that the window can explain them and timings can leave them out."""

import threading
import time

from numba.core import event


class _Counter(event.Listener):
    running = 0

    def on_start(self, _: event.Event) -> None:
        self.running += 1

    def on_end(self, _: event.Event) -> None:
        self.running -= 1


class _Waits(event.Listener, threading.local):
    """How long this thread has spent compiling kernels or loading them from disk."""

    depth, seconds = 0, 0.0

    def on_start(self, _: event.Event) -> None:
        self.seconds -= 0 if self.depth else time.perf_counter()
        self.depth += 1

    def on_end(self, _: event.Event) -> None:
        self.depth -= 1
        self.seconds += 0 if self.depth else time.perf_counter()


_COMPILATIONS, _WAITS = _Counter(), _Waits()
event.register("numba:compile", _COMPILATIONS)
event.register("numba:compiler_lock", _WAITS)


def is_compiling() -> bool:
    return _COMPILATIONS.running > 0


def work_clock() -> float:
    """Seconds on a clock that stands still while this thread waits for a kernel."""
    return time.perf_counter() - _WAITS.seconds
