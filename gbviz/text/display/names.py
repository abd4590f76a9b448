"""The names and digits of a model's trees, target and predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gbviz.explain.effects.surface_step import trees_are_increments
from gbviz.model.data.features import Feature, Kind
from gbviz.model.data.target_transforms import TARGET_TRANSFORMS
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import Combine, apply_link, shown_answers
from gbviz.model.trace import Trace
from gbviz.text.display.weights import training_weight_name
from gbviz.text.numbers import counted, decimals_for, exact, fixed, number, ordinal, percent
from gbviz.text.rules import class_label

_COMBINED = {
    Combine.MEAN: "averaged",
    Combine.VOTE: "in a weighted vote",
    Combine.MEDIAN: "by their weighted median",
}
_NAMED_PARTS = 5
_LINK_NAMES = {"logistic": "sigmoid", "expm1": "exp − 1", "unsigned_square": "square"}
_EXTRA_DECIMALS = 2  # for a value that would otherwise show no two digits
_NO_SUM = (
    "This model predicts the weighted median of its trees. A median is not a sum, so it has no"
    " SHAP values.\nImportances and partial dependence still apply. For SHAP, try another method."
)


def column_name(feature: Feature) -> str:
    """Its name, and whether it is the offset, or one that the model computes."""
    if feature.is_offset:
        return f"{feature.name} (offset)"
    return feature.name + " (computed)" * (feature.formula is not None)


def brief_name(feature: Feature) -> str:
    """`column_name` for a narrow place, where "a × b" or "PCA 0 (a, b)" says enough."""
    is_telling = feature.formula and (" × " in feature.name or feature.name.endswith(")"))
    return feature.name if is_telling and not feature.is_offset else column_name(feature)


def computed_from(features: Sequence[Feature], at: int) -> str:
    """Such as "Computed from a, b"; empty for a given column."""
    if (formula := features[at].formula) is None:
        return ""
    names = [features[part].name for part in sorted(formula.inputs)]
    return f"Computed from {', '.join(names[:_NAMED_PARTS])}" + ", …" * (len(names) > _NAMED_PARTS)


@dataclass(frozen=True, eq=False)
class ModelNames:
    model: Ensemble
    y: np.ndarray | None = None  # the training targets, which set the digits that are shown

    # The model and its trees

    @property
    def is_imported(self) -> bool:
        """Whether it was trained elsewhere, so that gbviz cannot train it again."""
        return self.model.settings is None

    @property
    def is_boosted(self) -> bool:
        """Whether trees are fitted to signed corrections, and not to the target itself."""
        return self.model.is_additive

    @property
    def is_sum(self) -> bool:
        """Whether the score is a weighted sum of the trees, as an average or a vote is too."""
        return self.model.combine is not Combine.MEDIAN

    @property
    def trees_are_increments(self) -> bool:
        """Whether a tree holds a part of one score, and not a whole answer."""
        return trees_are_increments(self.model)

    @property
    def reweights_rows(self) -> bool:
        """Whether rows' weights change from tree to tree, in a way that gbviz can follow."""
        return self.model.method == "adaboost" and not self.is_imported

    @property
    def round_noun(self) -> str:
        """What one stage adds."""
        return "tree" if self.model.trees_per_round == 1 else "round"

    def rounds(self, count: int) -> str:
        """Such as "3 trees"."""
        return counted(count, self.round_noun)

    def tree_name(self, tree: int) -> str:
        """Such as "Tree 30", or "Tree 31 · round 10, class Gentoo"."""
        model = self.model
        if model.trees_per_round == 1:
            return f"Tree {tree}"
        name = f"Tree {tree} · round {tree // model.trees_per_round}"
        if model.n_outputs == 1:
            return name
        return f"{name}, class {self.class_names[model.outputs[tree]]}"

    def tree_title(self, tree: int) -> str:
        """As `tree_name`, beside a count of trees: "Tree 28, the 29th"."""
        if self.model.trees_per_round == 1:
            return f"Tree {tree}, the {ordinal(tree + 1)}"
        return self.tree_name(tree)

    @property
    def part_names(self) -> list[str]:
        """A name for each tree of a round."""
        outputs = self.model.outputs[: self.model.trees_per_round]
        if self.has_score_per_class:
            return [f"Class {self.class_names[output]}" for output in outputs]
        return [f"No. {place}" for place in range(len(outputs))]

    def how_combined(self, stage: int, sign: int) -> str:
        """Words to follow `rounds(stage)`, on how the last tree joined the others."""
        model = self.model
        if not self.is_boosted:
            return f" {_COMBINED[model.combine]}" * (stage > 1)
        if model.trees_per_round > 1 or self.is_imported:
            return ""
        weight = sign * model.weights[stage - 1]
        plus, step = "−" if weight < 0 else "+", f"{rate_text(weight)} × tree {stage - 1}"
        if self.multiplies:
            return f" = before × exp({plus.strip('+')}{step})"
        return f" = before {plus} {step}" + ", in log-odds" * bool(self.class_names)

    # Weights and the offset

    @property
    def weighted_in_training(self) -> bool:
        """Whether gbviz trained it with row weights or class weights."""
        return bool(training_weight_name(self.model))

    @property
    def offset_name(self) -> str | None:
        """The column that is added to the raw score, if any."""
        offset = self.model.offset
        return None if offset is None else self.model.features[offset].name

    @cached_property
    def learnt_features(self) -> dict[int, str]:
        """The names of the features that trees may ask about, by position: all but the offset."""
        return {
            at: column_name(each)
            for at, each in enumerate(self.model.features)
            if not each.is_offset
        }

    # The target and the predictions

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        """Empty for a target that is a number."""
        return self.model.target.class_names

    @property
    def class_labels(self) -> list[str]:
        """The names, for use in a sentence."""
        return list(map(class_label, self.class_names))

    @property
    def target(self) -> Feature:
        """The target as a column, to lay along an axis."""
        kind = Kind.CATEGORY if self.class_names else Kind.NUMBER
        return Feature(self.model.target.output or self.model.target.name, kind, self.class_names)

    @property
    def is_target_transformed(self) -> bool:
        """Whether the trees were fitted to a function of the target, such as its logarithm."""
        return self.model.target_transform is not None

    def on_fitted_scale(self, name: str) -> str:
        """Such as "log(price)", for a value in the target's units."""
        transform = self.model.target_transform
        return name if transform is None else TARGET_TRANSFORMS[transform].pattern.format(name)

    def tree_answers(self, trace: Trace) -> np.ndarray:
        """(trees,) what each tree of a forest predicts by itself, in the target's units."""
        return apply_link(self.model, trace.values[:, :1])[:, 0]

    @property
    def output_noun(self) -> str:
        """The word "prediction", or what the model gives in its place, such as "ranking score"."""
        return self.model.target.output or "prediction"

    @property
    def predicts_target(self) -> bool:
        """Whether its output estimates the target, so that it can be too high or too low."""
        return self.model.target.output is None

    @property
    def predicted_name(self) -> str:
        """Such as "predicted price" or "hazard ratio"."""
        return self.model.target.output or f"predicted {self.model.target.name}"

    @property
    def has_score_per_class(self) -> bool:
        return self.model.n_outputs > 1

    def label_of_output(self, output: int) -> str:
        """The class that a raw score speaks for. A single score is that of the second class."""
        return self.class_labels[output if self.has_score_per_class else 1]

    def raw_score_name(self, output: int) -> str:
        """What the score before the link is, in words."""
        model = self.model
        if self.is_target_transformed:
            return self.on_fitted_scale(self.output_noun)
        if not self.class_names:
            linked = f"log {self.output_noun}" if self.multiplies else "raw score"
            return self.output_noun if model.link == "identity" else linked
        name = self.label_of_output(output)
        if model.combine is Combine.VOTE:
            return f"share of the vote for {name}"
        if model.link == "identity":
            return f"probability of {name}"
        return f"{self.raw_noun} of {name}"

    @property
    def raw_noun(self) -> str:
        """The word for the sum that a link turns into a prediction."""
        model = self.model
        return "log-odds" if model.link == "logistic" and model.link_scale == 1 else "score"

    @property
    def link_name(self) -> str:
        """The usual word for the function from a raw score to a prediction."""
        if self.model.target_transform == "log10":
            return "10ˣ"
        return _LINK_NAMES.get(self.model.link, self.model.link)

    @property
    def multiplies(self) -> bool:
        """Whether the score is the log of the prediction, so that a step multiplies that."""
        return self.is_boosted and self.model.link == "exp" and self.model.link_scale == 1

    @property
    def leaves_in_target_units(self) -> bool:
        """Whether leaves have the target's scale, and not that of a link such as log-odds."""
        return self.model.link == "identity"

    @property
    def has_sigmoid(self) -> bool:
        """Whether one running score becomes the probability of the second of two classes."""
        return (
            bool(self.class_names) and self.link_name == "sigmoid" and not self.has_score_per_class
        )

    def probabilities(self, raw: np.ndarray) -> np.ndarray:
        """(n,) what the sigmoid makes of these scores."""
        return apply_link(self.model, raw[:, None])[:, 0]

    def raw_score_text(self, output: int, raw: float, response: float) -> str:
        """A raw score by name, and what the link makes of it."""
        text = f"{self.raw_score_name(output)} = {fixed(raw, self.decimals)}"
        if self.model.link == "identity" or self.model.combine is Combine.VOTE:
            return text
        if self.class_names:
            return f"{text} → probability {percent(response)}"
        return f"{text} → {self.output_noun} {self.prediction_text(response)}"

    def prediction_text(self, value: float) -> str:
        """A predicted number. Through a link, predictions can be of any size."""
        return fixed(value, self.decimals) if self.leaves_in_target_units else number(value)

    def actual_text(self, value: float) -> str:
        """An actual number. Under a log link it is often a count, which needs no decimals."""
        is_count = self.multiplies and value.is_integer()
        return fixed(value, 0 if is_count else max(self.target_decimals, 0))

    def class_scores(self, raw: np.ndarray) -> np.ndarray | None:
        """(classes,) from one row's raw scores; None where they are shares already."""
        if not self.is_boosted:
            return None
        return raw if self.has_score_per_class else np.array([0.0, raw[0]])

    @property
    def answer_name(self) -> str:
        """What `answers_by_stage` holds."""
        if not self.class_names:
            return self.output_noun
        return "share of the vote" if self.model.combine is Combine.VOTE else "probability"

    def answers_by_stage(self, trace: Trace) -> np.ndarray:
        """(stages, 1) one row's prediction, or (stages, classes) each class's share."""
        return shown_answers(self.model, trace.raw[:: self.model.trees_per_round])

    @property
    def spread_name(self) -> str:
        """What `spread_values` gives."""
        if not self.class_names:
            return self.raw_score_name(0) if self._is_skewed else self.output_noun
        whose = "the likeliest class" if len(self.class_names) > 2 else self.class_labels[1]
        return f"{self.answer_name} of {whose}"

    def spread_values(self, raw: np.ndarray) -> np.ndarray:
        """(rows,) one number for each row's (rows, outputs) raw scores."""
        if self._is_skewed:
            return raw[:, 0]
        answers = shown_answers(self.model, raw)
        return answers.max(axis=1) if len(self.class_names) > 2 else answers[:, -1]

    @property
    def _is_skewed(self) -> bool:
        """Hazard ratios and survival times span several powers of ten."""
        return self.multiplies and not self.predicts_target

    @cached_property
    def decimals(self) -> int:
        """For raw scores, leaf values and steps: enough to see a typical step."""
        model, y = self.model, self.y
        if model.target_transform == "sqrt":  # unlike a logarithm, it can be of any size
            scale = 0.1 * abs(float(model.base[0])) or 0.5
        elif self.class_names or model.link != "identity":
            scale = 0.5
        elif y is not None and len(y):
            scale = 0.6 * _usual_spread(y[:: len(y) // 1000 + 1]) or abs(float(y[0]))
        else:
            scale = float(model.trees[0].values.std())
        if not self.is_boosted:
            return decimals_for(scale)
        # Other libraries fold the rate into their leaves.
        leaf = float(model.trees[0].values.std()) if model.origin else scale
        return max(decimals_for(scale), decimals_for(abs(model.weights[0]) * leaf, 2))

    @cached_property
    def target_decimals(self) -> int:
        """For columns of predictions and residuals, which a link puts on another scale."""
        if self.class_names or self.leaves_in_target_units:
            return self.decimals
        y = self.y
        if y is None or not len(y):
            return decimals_for(float(apply_link(self.model, self.model.base[None])[0, 0]))
        return decimals_for(float(np.abs(y).mean()))

    def decimals_to_show(self, value: float) -> int:
        """As `decimals`, with a few more for a late tree's small leaf or step."""
        wanted = decimals_for(value, 2) if value and self.is_boosted else self.decimals
        return min(max(self.decimals, wanted), self.decimals + _EXTRA_DECIMALS)

    @property
    def why_no_shap(self) -> str | None:
        return None if self.is_sum else _NO_SUM


def _usual_spread(y: np.ndarray) -> float:
    """The standard deviation; that of the middle 90% if outliers make it ten times as large."""
    cut = len(y) // 20
    whole, middle = float(y.std()), float(np.sort(y)[cut : len(y) - cut].std())
    return middle if 0 < 10 * middle < whole else whole


def rate_text(weight: float) -> str:
    """The size of a tree's weight, as a learning rate is written."""
    return exact(float(f"{abs(weight):.6g}"))
