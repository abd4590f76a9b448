"""How each source of randomness makes a forest's trees less alike."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from gbviz.explain.correlation import correlate_trees
from gbviz.model.dataset import Dataset
from gbviz.model.errors import GbvizError
from gbviz.model.progress import Progress, no_progress
from gbviz.model.settings import Settings
from gbviz.training.fit import fit_all

_MOST_COUNTS = 10


class Trial(NamedTuple):
    """One forest, and the correlation between its trees on the test rows."""

    splitter: str
    bootstrap: bool
    max_features: int
    mean: float
    std: float


def feature_counts(n_features: int) -> list[int]:
    """The values of `max_features` to try: every one, or a spread that favours the small."""
    if n_features <= _MOST_COUNTS:
        return list(range(1, n_features + 1))
    return np.unique(np.geomspace(1, n_features, _MOST_COUNTS).round().astype(int)).tolist()


def correlation_experiment(
    data: Dataset,
    counts: Sequence[int] | None = None,
    n_estimators: int = 100,
    random_state: int = 0,
    progress: Progress = no_progress,
) -> Iterator[Trial]:
    """Full-depth forests with best and random thresholds, and bootstrap on and off."""
    if data.n_test < 2:
        raise GbvizError("Correlation between trees needs two test rows at least.")
    counts = feature_counts(len(data.features)) if counts is None else counts
    plans = list(product(counts, ("best", "random"), (True, False)))
    for done, (count, splitter, bootstrap) in enumerate(plans):
        settings = Settings.of(
            data.target.task,
            method="random_forest",
            n_estimators=n_estimators,
            random_state=random_state,
            max_features=count,
            splitter=splitter,
            bootstrap=bootstrap,
        )
        forest = fit_all(data, settings, progress=_part_of(progress, done, len(plans)))
        correlation = correlate_trees(forest, data.X[data.test])
        yield Trial(splitter, bootstrap, count, *correlation.summary())


def _part_of(progress: Progress, part: int, parts: int) -> Progress:
    return lambda share: progress((part + share) / parts)
