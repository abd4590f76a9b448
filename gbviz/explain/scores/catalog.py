"""The one list of scores.

To add a score, add an entry to `SCORES`. The panel, the curves, Compare, tuning, permutation and
`gbviz train` then offer it wherever it applies.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gbviz.explain.scores.kernels import MAX_TOLERANCE
from gbviz.explain.scores.outcomes import SMALLEST_CHANCE, Outcomes
from gbviz.model.data.target import Target
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses import LOSSES
from gbviz.model.losses.tweedie import Tweedie
from gbviz.model.setting_spec import SettingSpec
from gbviz.model.settings import Settings
from gbviz.training.methods.boosting import loss_for
from gbviz.utils.errors import GbvizError

DEFAULT_TOLERANCE = 15  # percent
TOLERANCE = SettingSpec("within", "The percentage", "", int, (1, MAX_TOLERANCE))
_EVERY_CLASS = "rows of every class"


class Purpose(NamedTuple):
    """What a model is trained for, which decides the scores that apply to it."""

    has_classes: bool
    loss: str | None  # None unless it is boosted
    loss_parameter: float | None

    @classmethod
    def of(cls, model: Ensemble) -> Purpose:
        loss = model.loss if model.is_additive else None
        return cls(bool(model.target.classes), loss, model.loss_parameter)

    @classmethod
    def planned(cls, target: Target, settings: Settings) -> Purpose:
        """That of a model which is yet to be trained."""
        if settings.method != "gradient_boosting":
            return cls(bool(target.classes), None, None)
        loss = loss_for(settings, target)
        return cls(bool(target.classes), loss.name, loss.parameter if loss.setting else None)

    @property
    def power(self) -> float | None:
        """Of a Poisson, gamma or Tweedie loss."""
        kind = LOSSES.get(self.loss or "")
        if kind is None or not issubclass(kind, Tweedie):
            return None
        return self.loss_parameter if kind.setting else kind().power

    @property
    def quantile(self) -> float | None:
        return self.loss_parameter if self.loss == "quantile" else None


@dataclass(frozen=True)
class Score:
    """One way to judge predictions. Equal scores mean the same, and may share an axis."""

    key: str
    label: str = field(compare=False)  # in a table
    name: str = field(compare=False)  # in a sentence; both may hold {} for the parameter
    # None where it does not apply. Otherwise its parameter, which is 0 if it needs none.
    parameter_for: Callable[[Purpose], float | None] = field(compare=False, repr=False)
    # (stages,) from the outcomes and the parameter, with NaN where it is undefined.
    compute: Callable[[Outcomes, float], np.ndarray] = field(compare=False, repr=False)
    aliases: tuple[str, ...] = ()  # scikit-learn's names for it, and a loss's `measure`
    lower_is_better: bool = True
    is_share: bool = False  # shown as a percentage
    is_slow: bool = False  # it sorts the rows, and so is worked out only on demand
    is_listed: bool = True  # tables leave out one that only mirrors another
    needs: str = "finite predictions"  # without which it is undefined
    parameter: float = 0.0

    @property
    def sign(self) -> int:
        """Multiply a value by this, and lower is better."""
        return 1 if self.lower_is_better else -1

    def is_called(self, name: str) -> bool:
        return name == self.key or name in self.aliases

    def of(self, outcomes: Outcomes) -> np.ndarray:
        return self.compute(outcomes, self.parameter)

    def best(self, values: Sequence[float] | np.ndarray) -> int | None:
        """The position of the first best value; None if none is defined."""
        return None if np.isnan(values).all() else int(np.nanargmin(np.multiply(self.sign, values)))


def _numbers(purpose: Purpose, parameter: float | None = 0.0) -> float | None:
    return None if purpose.has_classes else parameter


def _classes(purpose: Purpose, parameter: float = 0.0) -> float | None:
    return parameter if purpose.has_classes else None


# fmt: off
SCORES = (
    Score("deviance", "Deviance", "deviance (power {:g})", lambda p: _numbers(p, p.power),
          Outcomes.deviance, needs="predictions above 0, and actual values that its loss allows"),
    Score("pinball_loss", "Pinball loss", "pinball loss at {:g}", lambda p: _numbers(p, p.quantile),
          Outcomes.pinball_loss, ("Quantile loss",)),
    Score("rmse", "RMSE", "RMSE", _numbers, lambda o, _: np.sqrt(o.misses.squared),
          ("neg_root_mean_squared_error", "RMSE")),
    Score("mae", "MAE", "MAE", _numbers, lambda o, _: o.misses.absolute,
          ("neg_mean_absolute_error", "MAE")),
    Score("r2", "R²", "R²", _numbers, lambda o, _: 1 - o.misses.squared / o.rows.variance,
          lower_is_better=False, needs="actual values that vary, and these are all the same"),
    Score("within", "Within {:g}%", "share within {:g}%", lambda p: _numbers(p, DEFAULT_TOLERANCE),
          Outcomes.share_within, lower_is_better=False, is_share=True),
    Score("log_loss", "Log loss", "log loss", lambda p: _classes(p, SMALLEST_CHANCE),
          Outcomes.log_loss, ("neg_log_loss", "log loss")),
    Score("accuracy", "Accuracy", "accuracy", _classes, lambda o, _: o.share(right=True),
          lower_is_better=False, is_share=True),
    Score("error_rate", "Error rate", "error rate", _classes, lambda o, _: o.share(right=False),
          ("error rate",), is_share=True, is_listed=False),
    Score("auc", "AUC", "AUC", _classes, lambda o, _: o.ranking.auc,
          ("roc_auc", "roc_auc_ovr"), lower_is_better=False, is_slow=True, needs=_EVERY_CLASS),
    Score("average_precision", "Avg. precision", "average precision", _classes,
          lambda o, _: o.ranking.average_precision, lower_is_better=False, is_slow=True,
          needs=_EVERY_CLASS),
    Score("brier_score", "Brier score", "Brier score", _classes, lambda o, _: o.guesses.brier,
          ("neg_brier_score",)),
)
# fmt: on

_DEVIANCES = {1.0: "Poisson", 2.0: "gamma"}


@lru_cache(maxsize=64)
def scores_for(purpose: Purpose, tolerance: int = DEFAULT_TOLERANCE) -> Mapping[str, Score]:
    """The scores that apply, by key, each with its parameter."""
    return {
        score.key: _with_parameter(score, tolerance if score.key == "within" else parameter)
        for score in SCORES
        if (parameter := score.parameter_for(purpose)) is not None
    }


def _with_parameter(score: Score, parameter: float) -> Score:
    label, name = score.label.format(parameter), score.name.format(parameter)
    if score.key == "deviance" and (family := _DEVIANCES.get(parameter)):
        name = f"{family} deviance"
        score = replace(score, aliases=(f"neg_mean_{family.lower()}_deviance",))
    return replace(score, label=label, name=name, parameter=parameter)


def lead_score(purpose: Purpose) -> Score:
    """The one that fits the loss. Log loss would misjudge a forest's shares of votes."""
    scores = scores_for(purpose)
    if purpose.has_classes:
        return scores["log_loss" if purpose.loss else "error_rate"]
    return scores["mae"] if purpose.loss == "absolute_error" else next(iter(scores.values()))


def score_named(purpose: Purpose, scoring: str) -> Score:
    """By its key, or by scikit-learn's name for it."""
    scores = scores_for(purpose)
    for score in scores.values():
        if isinstance(scoring, str) and score.is_called(scoring):
            return score
    *most, last = map(repr, scores)
    raise GbvizError(
        f"For this model, scoring must be {', '.join(most)} or {last}, not {scoring!r}."
    )
