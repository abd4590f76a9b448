"""What every benchmark shares: a stopwatch and a row of the table."""

import time
from dataclasses import dataclass


def best_of(work, repeats=3):
    """The shortest time in seconds, after one run that loads kernels and warms caches."""
    work()
    return min(seconds(work) for _ in range(repeats))


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@dataclass(frozen=True)
class Result:
    """Give `limit` for an absolute target, or `peer`, `peer_value` and `speedup` for a ratio."""

    work: str
    value: float
    limit: float | None = None
    peer: str = ""
    peer_value: float | None = None
    speedup: float | None = None
    unit: str = "s"

    def shown(self, value):
        if self.unit != "s":
            return f"{value:.3g} {self.unit}"
        return f"{value:.3g} s" if value >= 0.9995 else f"{value * 1000:.3g} ms"

    def row(self):
        peer, target, met = "", "", None
        if self.peer_value is not None:
            ratio = self.peer_value / self.value
            peer = f"{self.peer} {self.shown(self.peer_value)} ({ratio:.2f}×)"
            if self.speedup is not None:
                target, met = f"{self.speedup:.2g}×", ratio >= self.speedup
        if self.limit is not None:
            target, met = self.shown(self.limit), self.value <= self.limit
        verdict = {None: "", True: "met", False: "**missed**"}[None if met is None else bool(met)]
        return f"| {self.work} | {self.shown(self.value)} | {peer} | {target} | {verdict} |"
