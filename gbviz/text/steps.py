"""One step of one prediction, spelled out in the terms of the model's own method."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import Combine, apply_link, class_probabilities, round_weights
from gbviz.model.trace import Trace
from gbviz.text.display import ModelDisplay
from gbviz.text.display.names import rate_text
from gbviz.text.numbers import fixed, number, percent, plain
from gbviz.text.rules import class_label

_PERCENT_DECIMALS = 3  # of a share, as `percent` prints it
_MOST_MORE_DECIMALS = 6


class Arithmetic(NamedTuple):
    sum: str
    legend: str


def first_guess(model: Ensemble, decimals: int) -> tuple[str, str]:
    """What every row is given before any tree, and where that comes from."""
    base, display = model.base[None], ModelDisplay(model)
    if display.offset_name is not None:
        shown = f"{fixed(base[0, 0], decimals)} + {display.offset_name}"
        if model.link != "identity":
            name, minus, rest = display.link_name.partition(" − ")
            shown = f"{name}({shown}){minus}{rest}"
        return shown, "one base score plus its own offset"
    response = base if model.combine is Combine.VOTE else apply_link(model, base)
    if model.target.classes:
        chances = class_probabilities(model, response)[0]
        best = int(chances.argmax())
        shown = f"{percent(chances[best])} for {class_label(model.target.class_names[best])}"
        source = "each class's share of the training rows"
        source += "' weight" * display.weighted_in_training
    else:
        shown = (
            fixed(response[0, 0], decimals)
            if display.leaves_in_target_units
            else number(response[0, 0])
        )
        source = f"the {display.baseline_name} of the training targets"
    return shown, source if model.origin is None else "the model's base score"


def starting_guess(model: Ensemble, decimals: int) -> Arithmetic:
    shown, source = first_guess(model, decimals)
    return Arithmetic(f"start at {shown}", f"before any tree, every row gets {source}")


def start_arithmetic(trace: Trace, decimals: int) -> Arithmetic:
    """As `starting_guess`, with the row's own offset and what it adds up to."""
    model, display = trace.model, ModelDisplay(trace.model)
    if trace.offset is None:
        return starting_guess(model, decimals)
    terms = float(model.base[0]), trace.offset, float(trace.raw[0, 0])
    decimals = _decimals_that_add_up(*terms, decimals)
    text = f"{fixed(terms[0], decimals)} + {_bracketed(terms[1], decimals)}"
    text += f" = {fixed(terms[2], decimals)}"
    legend, response = "base score + offset", trace.response[0, 0]
    if model.target.classes:
        legend += f" → {display.link_name} → P({display.label_of_output(0)})"
        return Arithmetic(f"{text} → {percent(response)}", legend)
    if model.link == "identity":
        return Arithmetic(text, f"{legend} = first guess")
    return Arithmetic(
        f"{text} → {number(response)}", f"{legend} → {display.link_name} → first guess"
    )


def _decimals_that_add_up(first: float, second: float, total: float, least: int) -> int:
    """The fewest from `least` with which the rounded terms give the rounded total."""
    for decimals in range(least, least + _MOST_MORE_DECIMALS):
        shown = [Decimal(plain(fixed(each, decimals))) for each in (first, second, total)]
        if shown[0] + shown[1] == shown[2]:
            return decimals
    return least


def step_in_words(trace: Trace, tree: int | None, decimals: int) -> str:
    """What the offset, or a tree's step, does under a log link; otherwise empty."""
    display = ModelDisplay(trace.model)
    if not display.multiplies:
        return ""
    noun = display.output_noun
    if tree is not None:
        factor = fixed(trace.columns["factor"][tree], decimals)
        return f"This step multiplies the {noun} by {factor}."
    if trace.offset is None:
        return f"Each step will multiply the {noun}."
    return f"The offset multiplies the {noun} by {number(np.exp(trace.offset))}."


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
        so_far, total = before * round_weights(model)[earlier], round_weights(model)[earlier + 1]
        return Arithmetic(
            f"{name}({so_far:.3f} + {model.weights[tree]:.3f}) / {total:.3f} = {percent(after)}",
            "(its votes so far + this tree's weight) / all weight",
        )
    answer, linked, linked_name = trace.values[tree, column], "", ""
    if model.link != "identity":  # it is scores that are averaged
        response, display = trace.after_round[tree, output], ModelDisplay(model)
        linked = f" → {percent(response) if model.target.classes else number(response)}"
        linked_name = f" → {display.link_name}"
    if not earlier:
        legend = "the average of one tree is its answer"
        return Arithmetic(name + fixed(answer, decimals) + linked, legend + linked_name)
    return Arithmetic(
        f"{name}({earlier} × {_bracketed(before, decimals)} + {_bracketed(answer, decimals)})"
        f" / {earlier + 1} = {fixed(after, decimals)}{linked}",
        f"(trees × average so far + this answer) / new count{linked_name}",
    )


def _boosting_step(trace: Trace, tree: int, decimals: int, flipped: bool) -> Arithmetic:
    model, display = trace.model, ModelDisplay(trace.model)
    output, weight, value = model.outputs[tree], model.weights[tree], trace.values[tree, 0]
    before, after = (fixed(raw, decimals) for raw in trace.raw[tree : tree + 2, output])
    if display.leaf_sign(-1 if flipped else 1) < 0:
        weight, value = -weight, -value
    sign = "−" if weight < 0 else "+"
    rate, rate_name = f"{rate_text(weight)} × ", f"{display.rate_noun} × "
    if display.rate_of(tree) is None:
        rate = rate_name = ""
    text = f"{before} {sign} {rate}{_bracketed(value, decimals)} = {after}"
    legend = f"so far {sign} {rate_name}leaf {display.leaf_noun} = new "
    if model.link == "identity" and not model.target.classes:
        return Arithmetic(text, legend + display.output_noun)
    response = trace.after_round[tree, output]
    if not model.target.classes:
        legend = f"score {sign} {rate_name}leaf → {display.link_name} → {display.output_noun}"
        return Arithmetic(f"{text} → {number(response)}", legend)
    name = display.label_of_output(output)
    legend = f"{display.raw_noun} {sign} {rate_name}leaf → {display.link_name} → P({name})"
    return Arithmetic(f"{text} → {percent(response)}", legend)


def moved_away(trace: Trace, actual: float | None, decimals: int) -> np.ndarray:
    """(trees,) flags for the steps that took the prediction further from the truth.

    A step that is too small to show with these `decimals` is not among them.
    """
    if actual is None:
        return np.zeros(len(trace.leaves), bool)
    model = trace.model
    if model.target.classes:
        answers = class_probabilities(model, trace.response)[:, int(actual)]
        away, answer_decimals = np.diff(answers) < 0, _PERCENT_DECIMALS
    else:
        answers = trace.response[:, 0]
        away, answer_decimals = np.diff(np.abs(answers - actual)) > 0, decimals
    if "step" in trace.columns:
        return away & (np.abs(trace.columns["step"]) > 0.5 * 10.0**-decimals)
    return away & (np.diff(answers.round(answer_decimals)) != 0)


def _bracketed(value: float, decimals: int) -> str:
    text = fixed(value, decimals)
    return f"({text})" if text.startswith("−") else text
