"""How a forest's three sources of randomness make its trees differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from gbviz.explain.correlation import correlate_trees
from gbviz.explain.inputs import with_weights
from gbviz.explain.scores.catalog import Purpose, Score, scores_for
from gbviz.explain.scores.outcomes import ScoredRows
from gbviz.explain.scores.staged import score_single_trees, score_stages
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.weights import of_rows
from gbviz.model.settings import Settings
from gbviz.training.fit import fit_all
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress, part_progress

TREES = 100
MOST_ROWS = 2000  # of the training rows, and of the test rows
_MOST_COUNTS = 6


class ForestKind(NamedTuple):
    splitter: str
    bootstrap: bool

    @property
    def name(self) -> str:
        return f"{self.splitter}, {'bootstrap' if self.bootstrap else 'no bootstrap'}"


FORESTS = tuple(ForestKind(*pair) for pair in product(("best", "random"), (True, False)))


@dataclass(frozen=True, eq=False)
class Diversity:
    data: Dataset
    counts: tuple[int, ...]  # of features per split
    weights: np.ndarray | None = None  # (rows,)
    # The mean and the standard deviation of the correlation over pairs of trees.
    found: Mapping[tuple[ForestKind, int], tuple[float, float]] = field(default_factory=dict)
    # The test rows' `score`: the mean of single trees', and that of the whole forest.
    errors: Mapping[tuple[ForestKind, int], tuple[float, float]] = field(default_factory=dict)

    @property
    def score(self) -> Score:
        scores = scores_for(Purpose.planned(self.data.target, Settings()))
        return scores["error_rate" if self.data.target.classes else "rmse"]

    @property
    def is_geometric(self) -> bool:
        """Whether `counts` grow by a factor, and so belong on a log scale."""
        return max(self.counts) > 2 * _MOST_COUNTS

    @property
    def is_sampled(self) -> bool:
        return max(map(len, self.counted)) > MOST_ROWS

    @property
    def counted(self) -> list[np.ndarray]:
        """The training rows and the test rows that have any weight."""
        rows = np.arange(self.data.n_rows) if self.weights is None else np.flatnonzero(self.weights)
        return np.split(rows, [rows.searchsorted(self.data.n_train)])

    def curve(self, forest: ForestKind) -> np.ndarray:
        """(2, counts) means and standard deviations; NaN where there is none yet."""
        return self._by_count(self.found, forest)

    def error_curve(self, forest: ForestKind) -> np.ndarray:
        """(2, counts) as `curve`, for the `errors`."""
        return self._by_count(self.errors, forest)

    def _by_count(self, pairs: Mapping[Any, tuple[float, float]], forest: ForestKind) -> np.ndarray:
        return np.array([pairs.get((forest, n), (np.nan, np.nan)) for n in self.counts]).T


def plan_diversity(
    data: Dataset, counts: Sequence[int] | None = None, sample_weight: Any = None
) -> Diversity:
    """An empty experiment: each of `FORESTS` with several numbers of features per split.

    Args:
        data: Training rows to grow the forests on, and test rows to compare their trees on.
        counts: The values of `max_features`; by default a few, from one to all.
        sample_weight: (rows,) weights for training and test rows, in place of `data.weights`.

    Returns:
        A `Diversity` for `run_diversity` to fill in.

    Example:
        >>> from gbviz.io.builtin import load_builtin
        >>> data = load_builtin("demo").dataset
        >>> plan_diversity(data).counts
        (1, 2, 3, 4, 5)
    """
    counts = counts or feature_counts(len(data.features) - (data.offset is not None))
    diversity = Diversity(data, tuple(counts), with_weights(data, sample_weight).weights)
    if data.y is None or min(map(len, diversity.counted)) < 2:
        raise GbvizError("The experiment needs training rows and test rows with actual values.")
    return diversity


def feature_counts(features: int) -> list[int]:
    """A few values of `max_features`, from one to all."""
    if features <= 2 * _MOST_COUNTS:
        return [*range(1, features, 1 if features <= _MOST_COUNTS else 2), features]
    return np.geomspace(1, features, _MOST_COUNTS).round().astype(int).tolist()


def run_diversity(
    diversity: Diversity, seed: int = 0, progress: Progress = no_progress
) -> Iterator[Diversity]:
    """Grow each forest of the experiment at full depth, and correlate and score its trees.

    A forest cannot take an offset, so that column is left out.

    Args:
        diversity: From `plan_diversity`.
        seed: Of the forests, and of the sample of rows.
        progress: Called with the share done, from 0 to 1.

    Returns:
        An iterator of the experiment with one more forest each time.

    Example:
        >>> from gbviz.io.builtin import load_builtin
        >>> data = load_builtin("demo").dataset
        >>> *_, done = run_diversity(plan_diversity(data, counts=[2]))
        >>> done.curve(FORESTS[0]).shape
        (2, 1)
    """
    data, random = diversity.data, np.random.default_rng(seed)
    train, test = (np.sort(random.permutation(rows)[:MOST_ROWS]) for rows in diversity.counted)
    data = replace(data, weights=diversity.weights).subset(train, test)
    if data.offset is not None:
        features = tuple(feature for feature in data.features if not feature.is_offset)
        data = replace(data, features=features, X=np.delete(data.X, data.offset, axis=1))
    weights, score = of_rows(data.weights, data.test), diversity.score
    rows = ScoredRows.of(data, data.weights, data.test)
    assert rows is not None
    base = Settings.of(data.target.task, method="random_forest", random_state=seed)
    trials = list(product(diversity.counts, FORESTS))
    for index, (count, forest) in enumerate(trials):
        settings = replace(base, n_estimators=TREES, max_features=count, **forest._asdict())
        model = fit_all(data, settings, progress=part_progress(progress, index, len(trials)))
        summary = correlate_trees(model, data.X[data.test], weights=weights).summary()
        alone = float(score_single_trees(score, model, data.X, rows).mean())
        ((_, together),) = score_stages([score], model, data.X, rows, [model.n_rounds])
        diversity = replace(
            diversity,
            found={**diversity.found, (forest, count): summary},
            errors={**diversity.errors, (forest, count): (alone, together.item())},
        )
        yield diversity
