"""The words for a row on its loss curve."""

import math
from dataclasses import dataclass
from functools import cached_property

from gbviz.explain.descent.curve import Descent, LossCurve
from gbviz.explain.descent.participation import Participation, participation
from gbviz.model.losses.base import TrainableLoss
from gbviz.model.losses.huber import Huber
from gbviz.model.losses.squared import SquaredError
from gbviz.model.losses.variants import FixedHuber
from gbviz.text.display import ModelDisplay
from gbviz.text.numbers import compact, counted, decimals_for, exact, exact_decimals, fixed, number
from gbviz.training.replay.targets import loss_of

_NOT_FITTED = {
    Participation.TEST: "No tree is fitted to a test row.",
    Participation.WEIGHTLESS: "No tree is fitted to a row of weight 0.",
    Participation.VALIDATION: "No tree is fitted to a row held back for early stopping.",
    Participation.NOT_DRAWN: "Subsampling leaves the row out of this round.",
    Participation.DROPOUT: "With dart, the tree saw the slope at another score.",
}


def why_no_loss_curve(display: ModelDisplay, has_actual: bool) -> str | None:
    if not display.is_boosted:
        return "Only gradient boosting fits its trees to the slope of a loss."
    if loss_of(display.model) is None:
        return f"gbviz does not know the {display.model.loss} loss."
    return None if has_actual and display.model.n_rounds else "A loss needs actual values."


def chance_text(chance: float) -> str:
    """With enough digits to tell it from certainty."""
    doubt = min(chance, 1 - chance)
    if doubt < 1e-6:
        return "≈100%" if chance > 0.5 else "≈0%"
    return f"{fixed(100 * chance, decimals_for(100 * doubt, 1))}%"


def _brief(value: float) -> str:
    return min(exact(value), compact(value, 4), key=len)


@dataclass(frozen=True, eq=False)
class DescentWords:
    display: ModelDisplay
    descent: Descent
    row: int
    sign: int  # as `Snapshot.sign`
    has_moved: bool  # whether the round's step has been taken
    hides_answers: bool = False

    # Axes and labels

    @property
    def shows_response(self) -> bool:
        """Whether the axis gives a prediction or a probability beside each score."""
        return not self.display.leaves_in_target_units

    @property
    def score_title(self) -> str:
        display = self.display
        name = display.raw_score_name(self.descent.curve.output)
        name += " with the offset" * (display.offset_name is not None and self.shows_response)
        return name + f" ({display.answer_name})" * self.shows_response

    @property
    def loss_title(self) -> str:
        curve = self.descent.curve
        held = ", other scores held" * self.display.has_score_per_class
        return curve.loss.formula + self._parameter(curve) + held

    def response_text(self, score: float) -> str:
        response = self.descent.curve.response(score)
        return chance_text(response) if self.display.class_names else compact(response, 3)

    @property
    def actual(self) -> str:
        display, value = self.display, self.descent.actual
        if display.class_names:
            return f"actual: {display.class_labels[int(value)]}"
        return f"actual {min(exact(value), display.actual_text(value), key=len)}"

    def stage_name(self, stage: int) -> str:
        return self.display.rounds(stage) if stage else "start"

    def point_name(self, stage: int) -> str:
        """The stage, and for two classes the probability that the row has there."""
        name = self.stage_name(stage)
        if self.hides_answers or not self.display.has_sigmoid:
            return name
        return f"{name}: {self.response_text(float(self.descent.scores[stage]))}"

    @property
    def slope(self) -> str:
        return self._named("slope", self._slope_text(self.descent.curve))

    @property
    def residual(self) -> float | None:
        """As it is shown, where it is a distance along the axis."""
        curve = self.descent.curve
        is_distance = curve.actual_score is not None and curve.loss.link.name == "identity"
        return self.sign * (curve.score - curve.y) if is_distance else None

    @property
    def residual_label(self) -> str:
        return self._named("residual", self._amount(self.residual or 0.0))

    def alternative(self, curve: LossCurve) -> str:
        assert isinstance(curve.loss, TrainableLoss)
        if self.hides_answers:
            return curve.loss.label
        is_same = curve.slope == self.descent.curve.slope
        return (
            f"{curve.loss.label}: {'the same' if is_same else f'slope {self._slope_text(curve)}'}"
        )

    @property
    def lowest_point(self) -> str:
        step = self.descent.curve.newton_step
        assert step is not None
        return "lowest point" if self.hides_answers else f"−g ÷ h = {self._amount(step)}"

    def read_out(self, score: float) -> str | None:
        """The loss and its slope at any score."""
        if self.hides_answers:
            return None
        own = self.descent.curve
        lines = [self.display.raw_score_text(own.output, score, own.response(score))]
        for curve in (own, *self.descent.alternatives):
            name = curve.loss.formula + self._parameter(curve)
            slope = compact(curve.derivatives(score)[0], 4, signed=True)
            lines.append(f"{name} = {compact(curve.value(score), 4)}, slope {slope}")
        return "\n".join(lines)

    # Sentences

    @property
    def sentences(self) -> str:
        return " ".join(filter(None, [self._tie, self._weight, self._newton, self._step]))

    @cached_property
    def _participation(self) -> Participation:
        return participation(self.descent.history, self.row, self.descent.round)

    @property
    def _tie(self) -> str:
        """From the slope to the number that the tree is fitted to."""
        if self.hides_answers:  # the tie is itself an answer
            return _NOT_FITTED.get(self._participation, "")
        descent, curve = self.descent, self.descent.curve
        noun = self.display.fitted_noun(self.sign)
        if curve.loss.link_scale != 1 or curve.is_at_corner:  # no residual has that size or sign
            noun = "gradient" if self.sign > 0 else "negative gradient"
        noun += f", {self._slope_text(curve, self.sign)},"
        slope = "the slope" if self.sign > 0 else "minus the slope"
        tie = f"The {noun} is {slope}" + " chosen for this corner" * curve.is_at_corner
        if self._participation in _NOT_FITTED:
            return f"{tie}. {_NOT_FITTED[self._participation]}"
        fitted = f"tree {descent.tree} {'is' if descent.stage else 'will be'} fitted to it"
        is_unknown = self._participation is Participation.UNKNOWN
        return f"{tie}, and {fitted}" + ", if its rows include this one" * is_unknown + "."

    @property
    def _weight(self) -> str:
        weights = self.descent.history.tree_weights
        if weights is None or weights[self.row] == 1 or self._participation in _NOT_FITTED:
            return ""
        return f"It counts with a weight of {_brief(float(weights[self.row]))}."

    @property
    def _newton(self) -> str:
        curve = self.descent.curve
        if curve.newton_step is None:
            return ""
        if isinstance(curve.loss, SquaredError):
            return "Newton's parabola is this loss itself."
        hessian = "" if self.hides_answers else f" = {_brief(curve.hessian)}"
        return f"Newton's parabola has that slope, g, and bends by h{hessian}."

    @property
    def _step(self) -> str:
        """The step is the leaf's, so it need not suit this row."""
        if not self.has_moved:
            return ""
        descent, curve, model = self.descent, self.descent.curve, self.display.model
        subject, verb = "Its leaf", "moves"
        if model.trees_per_round > model.n_outputs:
            subject, verb = "Its leaves", "move"
        elif not self.display.is_imported:
            rows = int(model.trees[descent.tree].rows[descent.trace.leaves[descent.tree]])
            subject += f", fitted to {counted(rows, 'row')},"
        if self.hides_answers:
            return f"{subject} then {verb} it."
        if not descent.step:
            return f"{subject} {verb} it by 0."
        after = curve.score + descent.step
        rises = curve.value(after) > curve.height
        way = "uphill" if rises else "downhill"
        if curve.slope and not curve.is_at_corner:  # it knows better where the step is tiny
            actual = curve.actual_score
            crosses = actual is not None and (curve.score < actual) != (after < actual)
            way = "past the bottom" if crosses else "downhill"
            way = way if descent.step * curve.slope < 0 else "uphill"
        return f"{subject} {verb} it by {self._amount(descent.step)}, {way}."

    # Numbers

    def _named(self, name: str, amount: str) -> str:
        return name if self.hides_answers else f"{name} {amount}"

    def _amount(self, value: float) -> str:
        """On the scale of the scores, with two digits however small it is."""
        if abs(value) <= self.descent.history.noise * self.descent.curve.loss.in_target_units:
            return "0"
        decimals = max(self.display.decimals, decimals_for(value, 2))
        decimals = min(decimals, exact_decimals([value], decimals))
        return fixed(value, decimals, True) if abs(value) >= 1e-5 else compact(value, 2, True)

    def _slope_text(self, curve: LossCurve, sign: int = 1) -> str:
        slope = sign * curve.slope
        if curve.loss.leaf_statistic:  # one of two plain numbers
            return "+" * (slope > 0) + exact(float(f"{slope:z.6g}"))
        if curve.loss.link.name == "identity" or self.display.class_names:
            return self._amount(slope)
        return compact(slope, 4, signed=True) if slope else "0"

    def _parameter(self, curve: LossCurve) -> str:
        loss = curve.loss
        if isinstance(loss, Huber | FixedHuber):
            delta = loss.delta if isinstance(loss, Huber) else loss.parameter
            return f", δ = {number(delta)}" * (math.isfinite(delta) and not self.hides_answers)
        return ""
