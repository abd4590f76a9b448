"""Numbers from the live model that a lesson can quote, as `{name}` or `{name:argument}`."""

import math
import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from gbviz.explain.correlation import correlate_trees
from gbviz.explain.effects.importances import importances
from gbviz.explain.effects.interactions import rank_interactions
from gbviz.model.data.weights import of_rows
from gbviz.model.settings import SPECS
from gbviz.state.fan import distance_from_truth, refits, spread_of
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import fixed, gain_text, number, percent
from gbviz.text.rules import rule_text
from gbviz.utils.errors import GbvizError

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_CLAIM = re.compile(r"(.+?) (<|>|==) (.+)")
_COMPARISONS = {"<": operator.lt, ">": operator.gt, "==": operator.eq}


class Fact(NamedTuple):
    value: float | str
    text: str


_UNKNOWN = Fact(math.nan, "–")


def _stage(snapshot: Snapshot, argument: str) -> int:
    """The shown stage, or the one that the argument names."""
    history = snapshot.history
    named = {"": snapshot.stage, "end": history.last_stage, "best": history.best_test_stage}
    stage = named[argument] if argument in named else int(argument)
    if stage is None or not 0 <= stage <= history.last_stage:
        raise LookupError(argument)
    return stage


def _in_units(snapshot: Snapshot, value: float, signed: bool = False) -> Fact:
    return Fact(value, fixed(value, snapshot.display.decimals, signed))


def _count(value: int) -> Fact:
    return Fact(value, f"{value:,}")


def _share(value: float) -> Fact:
    return Fact(value, percent(value))


def _error(snapshot: Snapshot, stage: str, part: int) -> Fact:
    value = snapshot.history.errors[_stage(snapshot, stage), part]
    return Fact(value, number(value, 3))


def _accuracy(snapshot: Snapshot, stage: str) -> Fact:
    scores = snapshot.display.scores(snapshot.focus.tolerance)
    share = scores.get("within") or scores["accuracy"]
    return _share(snapshot.history.curve(share)[_stage(snapshot, stage), 1])


def _miss(snapshot: Snapshot, stage: str) -> Fact:
    residuals = snapshot.followed.residuals
    return (
        _UNKNOWN
        if residuals is None
        else _in_units(snapshot, abs(residuals[_stage(snapshot, stage)]))
    )


def _of_tree(fact: Callable[[Snapshot, int], Fact]) -> Callable[[Snapshot, str], Fact]:
    """A fact of the shown tree, at the given node or else the chosen one."""
    return lambda m, node: fact(m, int(node or m.focus.node or 0)) if m.stage else _UNKNOWN


def _rule(snapshot: Snapshot, node: int) -> Fact:
    if snapshot.tree.is_leaf(node):
        return _UNKNOWN
    return Fact(*[rule_text(snapshot.model, snapshot.tree, node, snapshot.data)] * 2)


def _trace(snapshot: Snapshot, column: str) -> float:
    return float(snapshot.followed.trace.columns[column][snapshot.tree_index])


def _importance(snapshot: Snapshot, names: str) -> Fact:
    shares = importances(snapshot.model.at_stage(snapshot.stage))
    return _share(shares[names.split("+")].sum())


def _top_feature(snapshot: Snapshot, _: str) -> Fact:
    return Fact(*[importances(snapshot.model.at_stage(snapshot.stage)).idxmax()] * 2)


def _top_share(snapshot: Snapshot, count: str) -> Fact:
    return _share(importances(snapshot.model.at_stage(snapshot.stage)).nlargest(int(count)).sum())


def _top_pair(snapshot: Snapshot, _: str) -> Fact:
    model = snapshot.model.at_stage(snapshot.stage)
    first, second, _strength = rank_interactions(model, snapshot.data.X[snapshot.data.train])[0]
    return Fact(*[f"{model.features[first].name} and {model.features[second].name}"] * 2)


def _correlation(snapshot: Snapshot, _: str) -> Fact:
    X, weights = (
        snapshot.data.X[snapshot.data.test],
        of_rows(snapshot.history.weights, snapshot.data.test),
    )
    mean, _spread = correlate_trees(snapshot.model, X, weights=weights).summary()
    return Fact(mean, fixed(mean, 2))


def _off_truth(snapshot: Snapshot, _: str) -> Fact:
    gap = distance_from_truth(snapshot.run, snapshot.stage)
    return _UNKNOWN if gap is None else Fact(gap, number(gap, 2))


def _over_refits(snapshot: Snapshot, name: str) -> Fact:
    value = getattr(spread_of(snapshot.run, list(refits(snapshot.run)), snapshot.stage), name)
    return _UNKNOWN if value is None else Fact(value, number(value, 2))


FACTS: dict[str, Callable[[Snapshot, str], Fact]] = {
    "stage": lambda m, stage: _count(_stage(m, stage)),
    "train_rows": lambda m, _: _count(m.data.n_train),
    "setting": lambda m, name: Fact(
        v := vars(m.run.document.settings)[name],
        SPECS[name].text(v) if SPECS[name].each else str(v),
    ),
    "train_error": lambda m, stage: _error(m, stage, 0),
    "test_error": lambda m, stage: _error(m, stage, 1),
    "test_accuracy": _accuracy,
    "off_truth": _off_truth,
    "bias": lambda m, _: _over_refits(m, "squared_bias"),
    "variance": lambda m, _: _over_refits(m, "variance"),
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


def _fact(snapshot: Snapshot, placeholder: str) -> Fact:
    name, _, argument = placeholder.partition(":")
    try:
        return FACTS[name](snapshot, argument.strip())
    except LookupError, ValueError:  # the learner has moved on to a model that lacks it
        return _UNKNOWN


def filled(text: str, snapshot: Snapshot | None) -> str:
    """The text with its facts, or with gaps for them while there is no model yet."""
    return _PLACEHOLDER.sub(lambda found: _fact(snapshot, found[1]).text if snapshot else "…", text)


def holds(claim: str, snapshot: Snapshot) -> bool:
    found = _CLAIM.fullmatch(claim)
    assert found is not None
    left, right = (_operand(side.strip(), snapshot) for side in (found[1], found[3]))
    return isinstance(left, str) == isinstance(right, str) and _COMPARISONS[found[2]](left, right)


def _operand(text: str, snapshot: Snapshot) -> float | str:
    if found := _PLACEHOLDER.fullmatch(text):
        return _fact(snapshot, found[1]).value
    try:
        return float(text)
    except ValueError:
        return text
