"""Running sums over trees at any stage, from a bounded number of stored ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

_MOST_CHECKPOINTS = 128
_MOST_BYTES = 96 << 20

# Adds the rounds from one stage up to another to some sums, in place.
AddRounds = Callable[[np.ndarray, int, int], None]


@dataclass(frozen=True, eq=False)
class Checkpoints:
    """Sums of any shape, stored at stages 0, stride, 2 × stride, ..."""

    stored: tuple[np.ndarray, ...] = ()
    stride: int = 2

    @property
    def next_stage(self) -> int:
        """The stage whose sums `with_next` expects."""
        return len(self.stored) * self.stride

    def with_next(self, sums: np.ndarray) -> Checkpoints:
        """Keep `sums`; when full, drop every other checkpoint."""
        stored = (*self.stored, sums)
        if len(stored) > max(2, min(_MOST_CHECKPOINTS, _MOST_BYTES // max(sums.nbytes, 1))):
            return Checkpoints(stored[::2], self.stride * 2)
        return Checkpoints(stored, self.stride)

    def until(self, stage: int) -> Checkpoints:
        """These checkpoints, without those past a stage."""
        return replace(self, stored=self.stored[: stage // self.stride + 1])

    def sums(
        self, stage: int, add: AddRounds, recent: tuple[int, np.ndarray] | None = None
    ) -> np.ndarray:
        """A new array, from the nearest checkpoint, or from `recent` (stage, sums) if nearer.

        It only ever steps forwards, so that the digits are those of `predict`.
        """
        nearest = min(stage // self.stride, len(self.stored) - 1)
        start, known = nearest * self.stride, self.stored[nearest]
        if recent is not None and start < recent[0] <= stage:
            start, known = recent
        sums = known.copy()
        if start < stage:
            add(sums, start, stage)
        return sums
