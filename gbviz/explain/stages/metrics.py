"""How good predictions are: RMSE, MAE, R² and accuracy, or log loss and a confusion matrix.

To add a score, give `ValueScores` or `ClassScores` a field, fill it in `score_stages`, which runs
at every stage, return it from `named`, and label it in `SCORE_LABELS`. The panel and `gbviz train`
then list it.
"""

from dataclasses import dataclass
from itertools import repeat
from math import nan, sqrt

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import class_probabilities, decide
from gbviz.model.setting_spec import SettingSpec
from gbviz.utils.arrays import frozen
from gbviz.utils.jit import kernel

DEFAULT_TOLERANCE = 15  # percent
MAX_TOLERANCE = 100
TOLERANCE = SettingSpec("within", "The percentage", "", int, (1, MAX_TOLERANCE))
SCORE_LABELS = {
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "log_loss": "Log loss",
    "accuracy": "Accuracy",
}
_ROUNDING = 2 * np.finfo(np.float64).eps  # of the targets' mean size
SMALLEST_CHANCE = np.finfo(np.float64).eps  # as scikit-learn clips a log loss


@dataclass(frozen=True, eq=False)
class ValueScores:
    rmse: float
    mae: float
    r2: float
    first_within: np.ndarray  # entry p counts the rows that are within p%, but not (p − 1)%

    @property
    def error(self) -> float:
        return self.rmse

    def accuracy(self, percent: int) -> float:
        """The share of rows with |prediction − actual| < percent of |actual|."""
        return float(self.first_within[: percent + 1].sum() / self.first_within.sum())

    def named(self, percent: int = DEFAULT_TOLERANCE) -> dict[str, float]:
        scores = {"rmse": self.rmse, "mae": self.mae, "r2": self.r2}
        return {**scores, "accuracy": self.accuracy(percent)}


@dataclass(frozen=True, eq=False)
class ClassScores:
    log_loss: float
    confusion: np.ndarray  # (actual, predicted) counts
    is_boosted: bool

    @property
    def error_rate(self) -> float:
        rows = self.confusion.sum()
        return float((rows - self.confusion.trace()) / rows)

    @property
    def error(self) -> float:
        return self.log_loss if self.is_boosted else self.error_rate

    def named(self, percent: int = DEFAULT_TOLERANCE) -> dict[str, float]:
        accuracy = float(self.confusion.trace() / self.confusion.sum())
        return {"log_loss": self.log_loss, "accuracy": accuracy}


Scores = ValueScores | ClassScores


def shared_error(scores: Scores | None) -> float:
    """The measure that is fair to every method: RMSE, or the error rate."""
    if scores is None:
        return nan
    return scores.error_rate if isinstance(scores, ClassScores) else scores.rmse


def score(
    model: Ensemble, response: np.ndarray, y: np.ndarray, variance: float | None = None
) -> Scores:
    """Score one or more rows. Pass y's `variance` when scoring the same rows many times."""
    return score_stages(model, response[None], y, variance)[0]


def score_stages(
    model: Ensemble, responses: np.ndarray, y: np.ndarray, variance: float | None = None
) -> list[Scores]:
    """As `score`, for responses of (stages, rows, outputs)."""
    stages, rows, outputs = responses.shape
    if classes := len(model.target.classes):
        response, actual = responses.reshape(-1, outputs), np.tile(y.astype(np.intp), stages)
        chance = class_probabilities(model, response)[np.arange(len(actual)), actual]
        losses = -np.log(np.maximum(chance, SMALLEST_CHANCE)).reshape(stages, rows).mean(axis=1)
        lines = np.repeat(np.arange(stages) * classes, rows) + actual
        pairs = np.bincount(lines * classes + decide(model, response), None, stages * classes**2)
        matrices = pairs.reshape(stages, classes, classes)
        return list(map(ClassScores, losses.tolist(), matrices, repeat(model.is_additive)))
    first_within = np.zeros((stages, MAX_TOLERANCE + 2), np.int32)
    means = np.empty((stages, 2))
    _mean_errors(frozen(responses[:, :, 0]), frozen(y), means, first_within)
    variance = float(y.var()) if variance is None else variance
    return [
        ValueScores(
            sqrt(squared), absolute, 1 - squared / variance if variance > 0 else nan, within
        )
        for (squared, absolute), within in zip(means.tolist(), first_within, strict=True)
    ]


def residuals(model: Ensemble, response: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(rows,) prediction − actual. With an output per class: the true class's chance − 1."""
    if model.n_outputs == 1:
        return response[:, 0] - y
    return response[np.arange(len(y)), y.astype(np.intp)] - 1


@kernel
def _mean_errors(
    predicted: np.ndarray, actual: np.ndarray, means: np.ndarray, first_within: np.ndarray
) -> None:
    for stage in range(len(predicted)):
        squared = absolute = sizes = 0.0
        for row in range(len(actual)):
            miss, size = abs(predicted[stage, row] - actual[row]), abs(actual[row])
            squared += miss * miss
            absolute += miss
            sizes += size
            percent = MAX_TOLERANCE + 1
            if miss < size:
                percent = int(100.0 * miss / size + 0.5)
                percent += not miss < percent / 100.0 * size  # the definition settles the rounding
            elif miss == 0:
                percent = 0
            first_within[stage, percent] += 1
        if absolute <= _ROUNDING * sizes:  # a perfect fit
            squared = absolute = 0.0
        means[stage, 0], means[stage, 1] = squared / len(actual), absolute / len(actual)
