"""The importances of several models side by side, for one stage after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gbviz.explain.importances import importances_by_stage, score_drops
from gbviz.explain.running import sampled
from gbviz.model.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.progress import Progress

MOST_SHUFFLED_ROWS = 20_000
SHUFFLES = 5


class Entrant(NamedTuple):
    name: str
    data_name: str
    model: Ensemble
    data: Dataset


@dataclass(frozen=True, eq=False)
class Standings:
    kind: str  # "gain", "splits" or "permutation"
    entrants: tuple[Entrant, ...]
    stages: tuple[int, ...]  # at which each was measured
    values: np.ndarray  # (entrants, features)
    spread: np.ndarray  # the standard deviation over the shuffles; 0 for the other kinds
    build_up: np.ndarray | None  # (stages, features) for the first entrant, at its last stage only


class StagedImportances:
    """Call it with the first entrant's model as it is now, and a stage.

    The others keep in step until they run out of trees. At stage `rounds`, all are complete.
    """

    def __init__(self, kind: str, entrants: Sequence[Entrant], rounds: int) -> None:
        self._kind, self._entrants, self._rounds = kind, tuple(entrants), rounds
        self._tables: dict[int, np.ndarray] = {}

    def __call__(self, model: Ensemble, stage: int, progress: Progress) -> Standings:
        entrants = (self._entrants[0]._replace(model=model), *self._entrants[1:])
        lasts = [entrant.model.n_rounds for entrant in entrants]
        stages = tuple(last if stage == self._rounds else min(stage, last) for last in lasts)
        measured = []
        for place, entrant in enumerate(entrants):

            def report(share: float, place: int = place) -> None:
                progress((place + share) / len(entrants))

            report(0.0)
            measured.append(self._measure(place, entrant, stages[place], report))
        values, spread = np.mean(measured, axis=2), np.std(measured, axis=2)
        build_up = self._tables.get(0) if stage == model.n_rounds else None
        return Standings(self._kind, entrants, stages, values, spread, build_up)

    def _measure(self, place: int, entrant: Entrant, stage: int, progress: Progress) -> np.ndarray:
        """(features, repeats)."""
        model, data = entrant.model, entrant.data
        if self._kind == "permutation":
            rows = data.n_train + sampled(data.n_test, MOST_SHUFFLED_ROWS)
            X, y = data.X[rows], data.actual[rows]
            return score_drops(model.at_stage(stage), X, y, SHUFFLES, progress=progress)
        if len(self._tables.get(place, ())) <= stage:
            self._tables[place] = importances_by_stage(model.at_stage(model.n_rounds), self._kind)
        return self._tables[place][stage, :, None]


def can_shuffle(data: Dataset) -> bool:
    return data.y is not None and data.n_test > 1
