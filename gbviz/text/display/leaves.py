"""The words for what trees are fitted to, and for what their leaves hold."""

from functools import cached_property
from typing import Any

import numpy as np

from gbviz.model.losses.base import Loss
from gbviz.model.predict import Combine, apply_link, residual_sign
from gbviz.text.display.names import ModelNames
from gbviz.text.numbers import fixed
from gbviz.training.replay.targets import loss_of


class LeafWords(ModelNames):
    def residual_name(self, sign: int) -> str:
        return "prediction − actual" if sign > 0 else "actual − prediction"

    def fitted_residual_name(self, sign: int) -> str:
        """As `residual_name`, on the scale on which the trees were fitted."""
        if self._loss is None:
            return self.residual_name(sign)
        return " − ".join(map(self.on_fitted_scale, self.residual_name(sign).split(" − ")))

    def row_residual_name(self, sign: int) -> str:
        """As `residual_name`, for `residuals`, which gives each row one number."""
        if not self.has_score_per_class:
            return self.residual_name(sign)
        return "p(true class) − 1" if sign > 0 else "1 − p(true class)"

    def fitted_sign(self, sign: int) -> int:
        """Multiply what a tree was fitted to by this: a forest's targets are never flipped."""
        return sign if self.is_boosted else 1

    def fitted_noun(self, sign: int) -> str:
        """One of `fitted_values`, after it is multiplied by `sign`."""
        if not self.is_boosted:
            return self.on_fitted_scale(self.target.name)
        name = self._loss.gradient_name if self._loss else "residual"
        if self._loss and self.is_target_transformed and name == "residual":
            return "root residual" if self.model.target_transform == "sqrt" else "log residual"
        return "negative gradient" if name == "gradient" and sign < 0 else name

    def fitted_phrase(self, sign: int, defined: bool = True) -> str:
        """All of them, to follow "fitted to". `defined` adds which way a residual is taken."""
        noun = self.fitted_noun(sign)
        if not self.is_boosted:
            return noun
        if self._loss is None:
            return f"the gradient of the {self.model.loss} loss; dots are residuals"
        if noun.endswith("gradient"):
            return f"the {noun} of the {self.model.loss.replace('tweedie', 'Tweedie')} loss"
        plural = "signs of the residuals" if self.leaf_rule else f"{noun}s"
        return f"the {plural}" + f" ({self.fitted_residual_name(sign)})" * defined

    @property
    def has_log_link(self) -> bool:
        """Whether its loss itself works through a logarithm, so that leaves hold Newton steps."""
        return self.multiplies and not self.is_target_transformed

    @property
    def fits_chances(self) -> bool:
        """Whether trees are fitted to errors of probabilities, which lie between −1 and 1."""
        return bool(self.class_names) and self.is_boosted and self.fitted_noun(1) == "residual"

    @property
    def baseline_name(self) -> str:
        """What the initial guess is, of the training targets."""
        name = self._loss.baseline_name if self._loss else "mean"
        return "weighted " * self.weighted_in_training + name

    @property
    def leaf_rule(self) -> str:
        """What a leaf holds, where its split was chosen by residuals' signs; otherwise empty."""
        statistic = self._loss.leaf_statistic if self._loss else ""
        by_weight = ", by weight" * self.weighted_in_training
        return statistic and f"leaves hold {statistic} of residuals{by_weight}"

    @property
    def leaf_noun(self) -> str:
        """The word for what a leaf holds."""
        model, settings = self.model, self.model.settings
        if settings is None or self.class_names:
            return "value"
        plain = model.loss == "squared_error" and settings.l2_regularization == 0
        if self.is_boosted and (model.constraints or not plain):  # a constraint may bound a leaf
            return "value"
        return "weighted mean" if self.weighted_in_training else "mean"

    @property
    def leaves_are_shrunken_means(self) -> bool:
        """Whether a leaf is its mean residual, drawn toward 0 by the L2 penalty."""
        settings, is_squared = self.model.settings, self.model.loss == "squared_error"
        is_penalised = settings is not None and settings.l2_regularization > 0
        return is_penalised and is_squared and self.is_boosted and not self.leaves_hold_steps

    def leaf_sign(self, sign: int) -> int:
        """Multiply a leaf's value by this to print it. Only leaves of residuals follow `sign`."""
        return sign if self.model.leaves_hold_residuals else 1

    def as_residuals(self, values: Any) -> Any:
        """Leaves' values, signed as prediction − actual."""
        return residual_sign(self.model) * values

    def rate_of(self, tree: int) -> float | None:
        """What a boosted tree's leaves are multiplied by; None if they are the steps themselves."""
        weight = float(self.model.weights[tree])
        return None if not self.is_boosted or (self.model.origin and weight == 1) else weight

    @property
    def leaves_hold_steps(self) -> bool:
        """Whether the library has put its learning rate into the leaves."""
        return self.is_boosted and (self.rate_of(0) is None or self.rate_noun != "learning rate")

    @property
    def rate_noun(self) -> str:
        """What `rate_of` is. Most libraries put the learning rate into the leaves instead."""
        origin = self.model.origin
        is_rate = origin is None or origin.library in ("gbviz", "scikit-learn")
        return "learning rate" if is_rate else "tree weight"

    def leaf_effect(self, tree: int, values: np.ndarray, brief: bool = False) -> str:
        """What a leaf with these values does: "raises them by 0.0013", or in brief "up 0.0013"."""
        model = self.model
        if len(values) > 1:
            verb = "votes" if model.combine is Combine.VOTE else "favours"
            return f"{verb} {self.class_labels[int(values.argmax())]}"
        if not self.is_boosted:
            if self.is_target_transformed:
                return f"predicts {self.prediction_text(apply_link(model, values[None])[0, 0])}"
            verb = "predicts" if self.leaves_in_target_units else f"gives {self.raw_noun}"
            return f"{verb} {fixed(values[0], self.decimals)}"
        step = float(model.weights[tree] * values[0])
        decimals = self.decimals_to_show(step)
        if abs(step) <= 0.5 * 10.0**-decimals:
            return "no change" if brief else "hardly moves them" if step else "does not move them"
        if self.multiplies:
            return f"{'×' if brief else 'multiplies by'} {fixed(float(np.exp(step)), decimals)}"
        if brief:
            return f"{'up' if step > 0 else 'down'} {fixed(abs(step), decimals)}"
        what = "them" if self.leaves_in_target_units else self.raw_noun
        return f"{'raises' if step > 0 else 'lowers'} {what} by {fixed(abs(step), decimals)}"

    @property
    def clips_residuals(self) -> bool:
        """Whether a leaf can lie beyond all the values that its tree was fitted to."""
        return self._loss is not None and self._loss.clips_residuals

    @cached_property
    def _loss(self) -> Loss | None:
        return loss_of(self.model)
