"""Predictions at any stage from a bounded number of stored ones."""

from dataclasses import dataclass, replace

import numpy as np

from gbviz.model.ensemble import Ensemble

_MOST_CHECKPOINTS = 128
_MOST_BYTES = 96 << 20


@dataclass(frozen=True, eq=False)
class Checkpoints:
    """Running sums for rows `X` at stages 0, stride, 2 × stride, ..."""

    X: np.ndarray
    stored: tuple[np.ndarray, ...] = ()
    stride: int = 2

    def wants(self, stage: int) -> bool:
        return stage == len(self.stored) * self.stride

    def with_next(self, sums: np.ndarray) -> "Checkpoints":
        """Keep `sums`; when full, drop every other checkpoint."""
        stored = (*self.stored, sums)
        if len(stored) > max(2, min(_MOST_CHECKPOINTS, _MOST_BYTES // max(sums.nbytes, 1))):
            return Checkpoints(self.X, stored[::2], self.stride * 2)
        return Checkpoints(self.X, stored, self.stride)

    def until(self, stage: int) -> "Checkpoints":
        return replace(self, stored=self.stored[: stage // self.stride + 1])

    def sums(self, model: Ensemble, stage: int) -> np.ndarray:
        """Steps forwards only, so that the digits are those of `predict`."""
        nearest = min(stage // self.stride, len(self.stored) - 1)
        sums = self.stored[nearest].copy()
        if nearest * self.stride < stage:
            model.add_rounds(sums, self.X, nearest * self.stride, stage)
        return sums

    def raw(self, model: Ensemble, stage: int) -> np.ndarray:
        return model.raw_from_sums(self.sums(model, stage), self.X, stage)
