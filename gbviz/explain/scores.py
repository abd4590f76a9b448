"""How good predictions are: RMSE, MAE, R² and accuracy, or log loss and a confusion matrix."""

from dataclasses import dataclass
from math import nan, sqrt

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.model.kernels import frozen, kernel
from gbviz.model.setting_spec import SettingSpec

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
_SMALLEST_CHANCE = np.finfo(np.float64).eps  # as scikit-learn clips a log loss


@dataclass(frozen=True, eq=False)
class ValueScores:
    rmse: float
    mae: float
    r2: float
    first_within: np.ndarray  # rows by the lowest whole percentage that they are within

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


def error_name(model: Ensemble) -> str:
    """What `Scores.error` measures. Log loss would misjudge shares of votes, so they get a rate."""
    if not model.target.classes:
        return "RMSE"
    return "log loss" if model.is_additive else "error rate"


def shared_error(scores: Scores | None) -> float:
    """The measure that is fair to every method: RMSE, or the error rate."""
    if scores is None:
        return nan
    return scores.error_rate if isinstance(scores, ClassScores) else scores.rmse


def score(
    model: Ensemble, response: np.ndarray, y: np.ndarray, variance: float | None = None
) -> Scores:
    """Score one or more rows. Pass y's `variance` when scoring the same rows many times."""
    if classes := len(model.target.classes):
        actual = y.astype(np.intp)
        chance = model.probabilities(response)[np.arange(len(y)), actual]
        pairs = np.bincount(actual * classes + model.decide(response), minlength=classes**2)
        log_loss = -np.log(np.maximum(chance, _SMALLEST_CHANCE)).mean()
        return ClassScores(float(log_loss), pairs.reshape(classes, classes), model.is_additive)
    first_within = np.zeros(MAX_TOLERANCE + 2, np.int32)
    squared, absolute = _mean_errors(frozen(response[:, 0]), frozen(y), first_within)
    variance = float(y.var()) if variance is None else variance
    r2 = 1 - squared / variance if variance > 0 else nan
    return ValueScores(sqrt(squared), absolute, r2, first_within)


def residuals(model: Ensemble, response: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(rows,) prediction − actual. With an output per class: the true class's chance − 1."""
    if model.n_outputs == 1:
        return response[:, 0] - y
    return response[np.arange(len(y)), y.astype(np.intp)] - 1


def fitted_values(model: Ensemble, response: np.ndarray, y: np.ndarray, output: int) -> np.ndarray:
    """(rows,) what the next tree learns: one output's residuals if boosting, else y itself."""
    if not model.is_additive:
        return y
    return response[:, output] - (y if model.n_outputs == 1 else y == output)


@kernel
def _mean_errors(
    predicted: np.ndarray, actual: np.ndarray, first_within: np.ndarray
) -> tuple[float, float]:
    squared = absolute = 0.0
    for row in range(len(actual)):
        miss, size = abs(predicted[row] - actual[row]), abs(actual[row])
        squared += miss * miss
        absolute += miss
        percent = MAX_TOLERANCE + 1
        if miss < size:
            percent = int(100.0 * miss / size + 0.5)
            percent += not miss < percent / 100.0 * size  # the definition settles the rounding
        elif miss == 0:
            percent = 0
        first_within[percent] += 1
    return squared / len(actual), absolute / len(actual)
