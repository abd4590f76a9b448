"""A row's loss as a function of one of its scores, in one round."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gbviz.explain.stages.fitted import denoised
from gbviz.explain.stages.history import History
from gbviz.model.data.target_transforms import fitted_target
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses.absolute import AbsoluteError
from gbviz.model.losses.base import Loss
from gbviz.model.losses.huber import Huber
from gbviz.model.losses.squared import SquaredError
from gbviz.model.losses.tweedie import Gamma, Poisson
from gbviz.model.predict import apply_link
from gbviz.model.trace import Trace


@dataclass(frozen=True, eq=False)
class LossCurve:
    """The score of `output` varies, and any others are held as they were before the round."""

    model: Ensemble
    loss: Loss  # as the round used it
    y: float  # on the scale that the trees were fitted on
    raw: np.ndarray  # (outputs,) before the round
    output: int
    noise: float = 0.0

    @property
    def score(self) -> float:
        """Where the slope is taken."""
        return float(self.raw[self.output])

    def values(self, scores: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self.loss.values(np.full(len(scores), self.y), self._with(scores))

    def value(self, score: float) -> float:
        return float(self.values(np.array([score]))[0])

    def response(self, score: float) -> float:
        """The prediction or the probability that a score stands for."""
        with np.errstate(all="ignore"):
            return float(apply_link(self.model, self._with(np.array([score])).T)[0, self.output])

    def derivatives(self, score: float) -> tuple[float, float]:
        """The gradient, and the hessian that training counts the row with."""
        with np.errstate(all="ignore"):
            found = self.loss.gradients(np.array([self.y]), self._with(np.array([score])))
        hessian = 1.0 if found.hessian is None else float(found.hessian[self.output, 0])
        noise = self.noise * self.loss.in_target_units  # a tiny probability is no rounding error
        return float(denoised(found.gradient[self.output, 0], noise)), hessian

    @cached_property
    def height(self) -> float:
        return self.value(self.score)

    @cached_property
    def slope(self) -> float:
        return self.derivatives(self.score)[0]

    @cached_property
    def hessian(self) -> float:
        return self.derivatives(self.score)[1]

    def parabola(self, scores: np.ndarray) -> np.ndarray:
        """What Newton's gain takes the loss to be."""
        steps = scores - self.score
        return self.height + steps * (self.slope + self.hessian * steps / 2)

    @property
    def newton_step(self) -> float | None:
        """To the lowest point of the `parabola`. None unless splits are chosen by Newton's gain."""
        return -self.slope / self.hessian if self.loss.newton and self.hessian > 0 else None

    @cached_property
    def actual_score(self) -> float | None:
        """The score that predicts the actual value. No score does for a class, or a count of 0."""
        y, link = self.y, self.loss.link.name
        if self.model.target.classes:
            return None
        if link == "exp" and y > 0:
            return math.log(y)
        if link == "logistic" and 0 < y < 1:
            return math.log(y / (1 - y)) / self.loss.link_scale
        return y if link == "identity" else None

    @property
    def is_at_corner(self) -> bool:
        """Whether the loss has no one slope here, so that training has to choose one."""
        return bool(self.loss.leaf_statistic) and self.score == self.y

    @property
    def even_score(self) -> float:
        """The score at which a class is as likely as not."""
        if self.model.link != "softmax":
            return 0.0
        scale = self.loss.link_scale
        return float(np.logaddexp.reduce(np.delete(self.raw, self.output) * scale)) / scale

    def _with(self, scores: np.ndarray) -> np.ndarray:
        raw = np.repeat(self.raw[:, None], len(scores), axis=1)
        raw[self.output] = scores
        return raw


@dataclass(frozen=True, eq=False)
class Descent:
    """A row in the round that made `stage`; at stage 0, in the round to come."""

    history: History
    trace: Trace
    actual: float
    stage: int
    part: int = 0

    @property
    def round(self) -> int:
        return max(self.stage - 1, 0)

    @property
    def tree(self) -> int:
        return self.round * self.history.model.trees_per_round + self.part

    @cached_property
    def curve(self) -> LossCurve:
        history, model = self.history, self.history.model
        loss = history.round_targets[self.round].loss
        assert loss is not None
        y = float(fitted_target(model, np.array([self.actual]))[0])
        raw = self.trace.raw[self.round * model.trees_per_round]
        return LossCurve(model, loss, y, raw, int(model.outputs[self.tree]), history.noise)

    @property
    def scores(self) -> np.ndarray:
        """(stages,) the score that the curve varies, at every stage of the run."""
        return self.trace.raw[:: self.history.model.trees_per_round, self.curve.output]

    @property
    def step(self) -> float:
        return float(self.scores[self.stage] - self.scores[self.round])

    @cached_property
    def alternatives(self) -> list[LossCurve]:
        """The usual other losses of the same score, for a model that could be trained with them."""
        own, settings = self.curve, self.history.model.settings
        if settings is None:
            return []
        losses: list[Loss] = []
        if own.loss.link.name == "identity":
            losses = [SquaredError(), AbsoluteError(), Huber(delta=self._delta(settings.alpha))]
        elif own.loss.link.name == "exp":
            losses = [Poisson(), Gamma()]
        curves = (replace(own, loss=loss) for loss in losses)
        others = (each for each in curves if each.loss.name != own.loss.name)
        return [each for each in others if math.isfinite(each.height)]

    def _delta(self, share: float) -> float:
        """Huber's, had this round used it; on large data, as the sample puts it."""
        history = self.history
        rows = history.sample[: history.n_sample_train]
        predicted = history.sample_response(self.round)[: len(rows), 0]
        sizes = np.abs(predicted - history.data.actual[rows])
        weights = of_rows(history.weights, rows)
        # The trainer's kernel gives the same, but might be compiled while the window waits.
        return float(np.quantile(sizes, share, method="inverted_cdf", weights=weights))
