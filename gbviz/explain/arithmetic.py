"""One step of one prediction, spelled out in the terms of the model's own method."""

from typing import NamedTuple

import numpy as np

from gbviz.explain.digits import exact, fixed, number, percent
from gbviz.explain.rules import class_label
from gbviz.model.ensemble import Combine, Ensemble
from gbviz.model.trace import Trace

_GUESSES = {"absolute_error": "median", "huber": "median", "quantile": "quantile"}


class Arithmetic(NamedTuple):
    sum: str
    legend: str


def starting_guess(model: Ensemble, decimals: int) -> Arithmetic:
    response = model.respond(model.base[None]) if model.is_additive else model.base[None]
    if model.target.classes:
        chances = model.probabilities(response)[0]
        best = int(chances.argmax())
        shown = f"{percent(chances[best])} for {class_label(model.target.class_names[best])}"
        source = "each class's share of the training rows"
    else:
        shown = fixed(response[0, 0], decimals)
        source = f"the {_GUESSES.get(model.loss, 'mean')} of the training targets"
    if model.origin is not None:
        source = "the model's base score"
    return Arithmetic(f"start at {shown}", f"before any tree, every row gets {source}")


def step_arithmetic(trace: Trace, tree: int, decimals: int, flipped: bool = False) -> Arithmetic:
    model = trace.model
    if model.combine is Combine.MEDIAN:
        answer, median = fixed(trace.values[tree, 0], decimals), trace.raw[tree + 1, 0]
        return Arithmetic(
            f"{answer} with weight {number(model.weights[tree], 3)} → {fixed(median, decimals)}",
            "this tree's answer → the weighted median of all",
        )
    if model.is_additive:
        return _boosting_step(trace, tree, decimals, flipped)
    column = int(trace.values[tree].argmax())
    output = int(model.outputs[tree]) + column
    name = f"{class_label(model.target.class_names[output])}: " if model.n_outputs > 1 else ""
    earlier = tree // model.trees_per_round
    before, after = trace.raw[tree : tree + 2, output]
    if model.combine is Combine.VOTE:
        so_far, total = before * model.round_weights[earlier], model.round_weights[earlier + 1]
        return Arithmetic(
            f"{name}({so_far:.3f} + {model.weights[tree]:.3f}) / {total:.3f} = {percent(after)}",
            "(its votes so far + this tree's weight) / all weight",
        )
    answer = trace.values[tree, column]
    if not earlier:
        return Arithmetic(name + fixed(answer, decimals), "the average of one tree is its answer")
    return Arithmetic(
        f"{name}({earlier} × {_bracketed(before, decimals)} + {_bracketed(answer, decimals)})"
        f" / {earlier + 1} = {fixed(after, decimals)}",
        "(trees × average so far + this answer) / new count",
    )


def _boosting_step(trace: Trace, tree: int, decimals: int, flipped: bool) -> Arithmetic:
    model = trace.model
    output, weight, value = model.outputs[tree], model.weights[tree], trace.values[tree, 0]
    before, after = (fixed(raw, decimals) for raw in trace.raw[tree : tree + 2, output])
    if flipped and weight < 0:
        weight, value = -weight, -value
    sign = "−" if weight < 0 else "+"
    rate, rate_name = f"{exact(float(f'{abs(weight):.6g}'))} × ", "learning rate × "
    if model.origin is not None and weight == 1:
        rate = rate_name = ""
    text = f"{before} {sign} {rate}{_bracketed(value, decimals)} = {after}"
    legend = f"so far {sign} {rate_name}leaf {leaf_noun(model)} = new "
    if model.link == "identity" and not model.target.classes:
        return Arithmetic(text, legend + "prediction")
    response = trace.after_round[tree, output]
    if not model.target.classes:
        return Arithmetic(f"{text} → {number(response)}", legend + "score → prediction")
    name = class_label(model.target.class_names[output if model.n_outputs > 1 else 1])
    legend = f"score {sign} {rate_name}leaf {leaf_noun(model)} → probability of {name}"
    return Arithmetic(f"{text} → {percent(response)}", legend)


def leaf_noun(model: Ensemble) -> str:
    """The word for what a leaf holds."""
    settings = model.settings
    if settings is None or model.target.classes:
        return "value"
    plain = model.loss == "squared_error" and settings.l2_regularization == 0
    return "mean" if plain or not model.is_additive else "value"


def moved_away(trace: Trace, actual: float | None) -> np.ndarray:
    """(trees,) flags for the steps that took the prediction further from the truth."""
    if actual is None:
        return np.zeros(len(trace.leaves), bool)
    model = trace.model
    if model.target.classes:
        return np.diff(model.probabilities(trace.response)[:, int(actual)]) < 0
    return np.diff(np.abs(trace.response[:, 0] - actual)) > 0


def _bracketed(value: float, decimals: int) -> str:
    text = fixed(value, decimals)
    return f"({text})" if text.startswith("−") else text
