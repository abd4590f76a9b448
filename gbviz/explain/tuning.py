"""Choosing depth, learning rate and the number of trees by cross-validation on training rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from gbviz.explain.inputs import with_weights
from gbviz.explain.scores.catalog import Purpose, Score, lead_score, score_named, scores_for
from gbviz.explain.scores.outcomes import scored_parts
from gbviz.explain.scores.staged import score_stages
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.row_weights import row_weights
from gbviz.model.settings import Settings
from gbviz.training.fit import fit_all
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress, part_progress

MIN_ROWS = 10
_FEWER_FOLDS_ABOVE_ROWS = 5000
_MOST_STAGES = 40

Cell = tuple[int, int]  # positions in `Sweep.depths` and `Sweep.values`


@dataclass(frozen=True, eq=False)
class Sweep:
    """Depth against one other setting, each pair scored after several numbers of trees."""

    data: Dataset
    base: Settings  # with the most trees that are tried
    depths: tuple[int | None, ...]
    setting: str
    values: tuple[Any, ...]
    folds: int  # running it lowers this if there are too few times or groups
    score: Score
    curves: Mapping[Cell, np.ndarray] = field(default_factory=dict)  # its mean at `stages`
    test_error: float | None = None  # the score of the choice, once all cells are in

    @cached_property
    def stages(self) -> np.ndarray:
        return np.unique(np.geomspace(1, self.base.n_estimators, _MOST_STAGES).round().astype(int))

    @property
    def cells(self) -> list[Cell]:
        return list(product(range(len(self.depths)), range(len(self.values))))

    @property
    def measure(self) -> str:
        return self.score.name

    @property
    def has_tree_per_class(self) -> bool:
        """Whether a round of its models has several trees."""
        return len(self.data.target.classes) > 2 and self.base.method == "gradient_boosting"

    @property
    def choice(self) -> Cell | None:
        """The cell with the best score, or None until every cell is in."""
        return min(self.cells, key=self.rank) if len(self.curves) == len(self.cells) else None

    def error(self, cell: Cell) -> float:
        """A cell's best score."""
        return float(self.curves[cell][self.score.best(self.curves[cell])])

    def rank(self, cell: Cell) -> float:
        """Lower is better, whatever the score."""
        return self.score.sign * self.error(cell)

    def settings(self, cell: Cell) -> Settings:
        """A cell's settings, with its best number of trees once that is known."""
        best = self.score.best(self.curves[cell]) if cell in self.curves else -1
        return replace(
            self.base,
            n_estimators=int(self.stages[best]),
            max_depth=self.depths[cell[0]],
            **{self.setting: self.values[cell[1]]},
        )


def plan_sweep(
    data: Dataset,
    settings: Settings,
    most_trees: int,
    sample_weight: Any = None,
    scoring: str | Score | None = None,
) -> Sweep:
    """An empty sweep of depth against learning rate, or for a forest, against leaf size.

    Args:
        data: The rows; only its training rows take part in the choice.
        settings: Those that every cell starts from.
        most_trees: The most trees that are tried.
        sample_weight: (rows,) weights for training and test rows, in place of `data.weights`.
        scoring: The key of a score that applies, or scikit-learn's name for it. By default RMSE,
            or for classes log loss, and for AdaBoost's the error rate.

    Returns:
        A `Sweep` for `run_sweep` to fill in.

    Example:
        >>> from gbviz.io.builtin import load_builtin
        >>> data = load_builtin("demo").dataset
        >>> len(plan_sweep(data, gbviz.Settings(), most_trees=10).cells)
        25
    """
    data, purpose = with_weights(data, sample_weight), Purpose.planned(data.target, settings)
    if data.y is None or len(_counted(data, settings)) < MIN_ROWS:
        raise GbvizError(f"Tuning needs at least {MIN_ROWS} training rows with actual values.")
    if scoring is None:
        scoring = default_score(data, settings) if data.target.classes else "rmse"
    score = scoring if isinstance(scoring, Score) else score_named(purpose, scoring)
    base = replace(settings, n_estimators=most_trees, early_stopping=False)
    folds = 3 if data.n_train > _FEWER_FOLDS_ABOVE_ROWS else 5
    if settings.applies("learning_rate", data.target.task):
        return Sweep(
            data, base, (1, 2, 3, 4, 6), "learning_rate", (0.01, 0.03, 0.1, 0.3, 1.0), folds, score
        )
    return Sweep(data, base, (2, 4, 8, 12, None), "min_samples_leaf", (1, 3, 10, 30), folds, score)


def default_score(data: Dataset, settings: Settings) -> Score:
    """The one that fits the loss. AdaBoost's vote shares are no probabilities, for a log loss."""
    purpose = Purpose.planned(data.target, settings)
    if purpose.has_classes and settings.method != "adaboost":
        return scores_for(purpose)["log_loss"]
    return lead_score(purpose)


def run_sweep(sweep: Sweep, progress: Progress = no_progress) -> Iterator[Sweep]:
    """Score every cell of a sweep by cross-validation. Only the last step reads the test rows.

    Args:
        sweep: From `plan_sweep`.
        progress: Called with the share done, from 0 to 1.

    Returns:
        An iterator of the sweep with one more cell each time. The last has a `choice`.

    Example:
        >>> from gbviz.io.builtin import load_builtin
        >>> data = load_builtin("demo").dataset
        >>> *_, sweep = run_sweep(plan_sweep(data, gbviz.Settings(), most_trees=10))
        >>> sweep.settings(sweep.choice).n_estimators <= 10
        True
    """
    data = sweep.data
    counted = _counted(data, sweep.base)
    pool = data if len(counted) == data.n_train else data.subset(counted, counted[:0])
    folds = fold_rows(pool, sweep.folds, sweep.base.random_state)
    sweep, steps = replace(sweep, folds=len(folds)), len(sweep.cells) * len(folds) + 1
    for index, cell in enumerate(sweep.cells):
        errors = []
        for fold, rows in enumerate(folds):
            part = pool.subset(*rows)
            step = part_progress(progress, index * len(folds) + fold, steps)
            model = fit_all(part, sweep.settings(cell), progress=step)
            errors.append(_test_scores(model, part, sweep.stages, sweep.score))
            if np.isnan(errors[-1]).all():
                raise GbvizError(
                    f"{sweep.score.label} is undefined in a fold: it needs {sweep.score.needs}. "
                    "Tune by another score."
                )
        sweep = replace(sweep, curves={**sweep.curves, cell: np.mean(errors, axis=0)})
        yield sweep
    if scored_parts(data, row_weights(data, sweep.base))[1] and sweep.choice is not None:
        step = part_progress(progress, steps - 1, steps)
        model = fit_all(data, sweep.settings(sweep.choice), progress=step)
        (error,) = _test_scores(model, data, np.array([model.n_rounds]), sweep.score)
        yield replace(sweep, test_error=float(error))


def fold_rows(data: Dataset, folds: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each fold's training rows and held-out rows, chosen the way the test rows were."""
    if data.split_keys:
        return data.split_keys.of(data.train).folds(folds, seed)
    order = np.random.default_rng(seed).permutation(data.n_train)
    if data.target.classes:  # they are spread evenly
        order = order[np.argsort(data.actual[order], kind="stable")]
    fold_of = np.argsort(order) % folds
    return [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(folds)]


def _counted(data: Dataset, settings: Settings) -> np.ndarray:
    """The training rows that have any weight."""
    weights = row_weights(data, settings)
    return np.arange(data.n_train) if weights is None else np.flatnonzero(weights[data.train])


def _test_scores(model: Ensemble, data: Dataset, stages: np.ndarray, score: Score) -> np.ndarray:
    rows = scored_parts(data, row_weights(data, model.settings))[1]
    assert rows is not None
    reached = np.minimum(stages, model.n_rounds).tolist()  # AdaBoost may stop early
    blocks = score_stages([score], model, data.X, rows, reached)
    return np.concatenate([values[:, 0] for _, values in blocks])
