"""Numbers from the live model that a lesson can quote, as `{name}` or `{name:argument}`."""

import math
import operator
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gbviz.explain.correlation import correlate_trees
from gbviz.explain.digits import fixed, gain_text, number, percent
from gbviz.explain.importances import importances
from gbviz.explain.interactions import rank_interactions
from gbviz.explain.rules import rule_text
from gbviz.io.builtin import true_function
from gbviz.model.errors import GbvizError
from gbviz.model.settings import SPECS
from gbviz.state.moment import Moment

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_CLAIM = re.compile(r"(.+?) (<|>|==) (.+)")
_COMPARISONS = {"<": operator.lt, ">": operator.gt, "==": operator.eq}


class Fact(NamedTuple):
    value: float | str
    text: str


_UNKNOWN = Fact(math.nan, "–")


def _stage(moment: Moment, argument: str) -> int:
    """The shown stage, or the one that the argument names."""
    history = moment.history
    named = {"": moment.stage, "end": history.last_stage, "best": history.best_test_stage}
    stage = named[argument] if argument in named else int(argument)
    if stage is None or not 0 <= stage <= history.last_stage:
        raise LookupError(argument)
    return stage


def _in_units(moment: Moment, value: float, signed: bool = False) -> Fact:
    return Fact(value, fixed(value, moment.history.decimals, signed))


def _count(value: int) -> Fact:
    return Fact(value, f"{value:,}")


def _share(value: float) -> Fact:
    return Fact(value, percent(value))


def _error(moment: Moment, stage: str, part: int) -> Fact:
    value = moment.history.errors[_stage(moment, stage), part]
    return Fact(value, number(value, 3))


def _accuracy(moment: Moment, stage: str) -> Fact:
    scores = moment.history.summaries[_stage(moment, stage)].test
    return _share(scores.named(moment.focus.tolerance)["accuracy"]) if scores else _UNKNOWN


def _miss(moment: Moment, stage: str) -> Fact:
    residuals = moment.followed.residuals
    return (
        _UNKNOWN if residuals is None else _in_units(moment, abs(residuals[_stage(moment, stage)]))
    )


def _of_tree(fact: Callable[[Moment, int], Fact]) -> Callable[[Moment, str], Fact]:
    """A fact of the shown tree, at the given node or else the chosen one."""
    return lambda m, node: fact(m, int(node or m.focus.node or 0)) if m.stage else _UNKNOWN


def _rule(moment: Moment, node: int) -> Fact:
    if moment.tree.is_leaf(node):
        return _UNKNOWN
    return Fact(*[rule_text(moment.model, moment.tree, node, moment.data)] * 2)


def _trace(moment: Moment, column: str) -> float:
    return float(moment.followed.trace.columns[column][moment.tree_index])


def _importance(moment: Moment, names: str) -> Fact:
    shares = importances(moment.model.at_stage(moment.stage))
    return _share(shares[names.split("+")].sum())


def _top_feature(moment: Moment, _: str) -> Fact:
    return Fact(*[importances(moment.model.at_stage(moment.stage)).idxmax()] * 2)


def _top_share(moment: Moment, count: str) -> Fact:
    return _share(importances(moment.model.at_stage(moment.stage)).nlargest(int(count)).sum())


def _top_pair(moment: Moment, _: str) -> Fact:
    model = moment.model.at_stage(moment.stage)
    first, second, _strength = rank_interactions(model, moment.data.X[moment.data.train])[0]
    return Fact(*[f"{model.features[first].name} and {model.features[second].name}"] * 2)


def _correlation(moment: Moment, _: str) -> Fact:
    mean, _spread = correlate_trees(moment.model, moment.data.X[moment.data.test]).summary()
    return Fact(mean, fixed(mean, 2))


def _off_truth(moment: Moment, _: str) -> Fact:
    truth = true_function(moment.run.document.source)
    if truth is None:
        return _UNKNOWN
    gap = np.sqrt(np.mean((moment.sample_response[:, 0] - truth(moment.sample_X)) ** 2))
    return Fact(gap, number(gap, 2))


FACTS: dict[str, Callable[[Moment, str], Fact]] = {
    "stage": lambda m, stage: _count(_stage(m, stage)),
    "train_rows": lambda m, _: _count(m.data.n_train),
    "setting": lambda m, name: Fact(v := vars(m.run.document.settings)[name], str(v)),
    "train_error": lambda m, stage: _error(m, stage, 0),
    "test_error": lambda m, stage: _error(m, stage, 1),
    "test_accuracy": _accuracy,
    "off_truth": _off_truth,
    "actual": lambda m, _: _in_units(m, m.data.actual[m.focus.row]),
    "prediction": lambda m, stage: _in_units(m, m.followed.response[_stage(m, stage), 0]),
    "miss": _miss,
    "leaf": _of_tree(lambda m, _: _in_units(m, m.sign * _trace(m, "predicted_residual"), True)),
    "step": _of_tree(lambda m, _: _in_units(m, _trace(m, "step"), True)),
    "rule": _of_tree(_rule),
    "gain": _of_tree(lambda m, node: Fact(g := m.tree.gain[node], gain_text(g))),
    "node_rows": _of_tree(lambda m, node: _count(int(m.node_moments.rows[node]))),
    "importance": _importance,
    "top_feature": _top_feature,
    "top_share": _top_share,
    "top_pair": _top_pair,
    "correlation": _correlation,
}
_OF_A_STAGE = ("stage", "train_error", "test_error", "test_accuracy", "prediction", "miss")
_ARGUMENTS = {
    **dict.fromkeys(_OF_A_STAGE, (r"end|best|\d*", "a stage, end or best")),
    **dict.fromkeys(("rule", "gain", "node_rows"), (r"\d*", "a node's number")),
    "setting": ("|".join(SPECS), "a setting's name, such as max_depth,"),
    "importance": (".+", "feature names joined by +"),
    "top_share": (r"\d+", "a number of features"),
}


def check_text(text: str) -> None:
    for placeholder in _PLACEHOLDER.findall(text):
        name, _, argument = placeholder.partition(":")
        if name not in FACTS:
            raise GbvizError(f"{{{name}}} is not one of {', '.join(FACTS)}.")
        pattern, wanted = _ARGUMENTS.get(name, ("", "nothing"))
        if not re.fullmatch(pattern, argument.strip()):
            raise GbvizError(f"{{{placeholder}}} takes {wanted} after the colon.")


def check_claim(claim: object) -> None:
    if not (isinstance(claim, str) and _CLAIM.fullmatch(claim)):
        raise GbvizError(f'a claim looks like "{{test_error}} < 0.5", not {claim!r}.')
    check_text(claim)


def _fact(moment: Moment, placeholder: str) -> Fact:
    name, _, argument = placeholder.partition(":")
    try:
        return FACTS[name](moment, argument.strip())
    except (LookupError, ValueError):  # the learner has moved on to a model that lacks it
        return _UNKNOWN


def filled(text: str, moment: Moment | None) -> str:
    """The text with its facts, or with gaps for them while there is no model yet."""
    return _PLACEHOLDER.sub(lambda found: _fact(moment, found[1]).text if moment else "…", text)


def holds(claim: str, moment: Moment) -> bool:
    found = _CLAIM.fullmatch(claim)
    assert found is not None
    left, right = (_operand(side.strip(), moment) for side in (found[1], found[3]))
    return isinstance(left, str) == isinstance(right, str) and _COMPARISONS[found[2]](left, right)


def _operand(text: str, moment: Moment) -> float | str:
    if found := _PLACEHOLDER.fullmatch(text):
        return _fact(moment, found[1]).value
    try:
        return float(text)
    except ValueError:
        return text
