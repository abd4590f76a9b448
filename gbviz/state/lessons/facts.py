"""Numbers from the live model that a lesson can quote, as `{name}` or `{name:argument}`."""

import math
import operator
import re
from collections.abc import Callable

from gbviz.explain.correlation import correlate_trees
from gbviz.explain.effects.importances import importances
from gbviz.explain.effects.interactions import rank_interactions
from gbviz.explain.scores.staged import score_single_trees
from gbviz.model.data.weights import of_rows
from gbviz.model.settings import SPECS
from gbviz.state.fan import distance_from_truth, refits, spread_of
from gbviz.state.lessons.arithmetic import worked_out
from gbviz.state.lessons.fact import (
    UNKNOWN,
    Fact,
    Finder,
    count,
    in_units,
    named,
    of_tree,
    round_named,
    rounded,
    share,
    stage_named,
)
from gbviz.state.lessons.other_settings import with_changes, without_changes
from gbviz.state.lessons.round_facts import OF_A_NODE, OF_A_STAGE, ROUND_FACTS
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import NUMBER, fixed, gain_text, number, plain
from gbviz.text.rules import rule_text
from gbviz.utils.errors import GbvizError

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_CLAIM = re.compile(r"(.+?) (<|>|==) (.+)")
_OF_A_ROW = re.compile(r"(.*?)(?:@(\d{1,9}))?", re.DOTALL)
_AGREEMENT = 1e-6  # of numbers that were worked out in two ways


def _setting(snapshot: Snapshot, name: str) -> Fact:
    value = vars(snapshot.run.document.settings)[name]
    if SPECS[name].each or value is None:
        return named(SPECS[name].text(value))
    return Fact(value, str(value).removesuffix(".0"))


def _error(snapshot: Snapshot, stage: str, part: int) -> Fact:
    value = snapshot.history.errors[stage_named(snapshot, stage), part]
    return Fact(value, number(value, 3))


def _accuracy(snapshot: Snapshot, stage: str) -> Fact:
    scores = snapshot.display.scores(snapshot.focus.tolerance)
    score = scores.get("within") or scores["accuracy"]
    return share(snapshot.history.curve(score)[stage_named(snapshot, stage), 1])


def _miss(snapshot: Snapshot, stage: str) -> Fact:
    residuals = snapshot.followed.residuals
    return (
        UNKNOWN
        if residuals is None
        else in_units(snapshot, abs(residuals[stage_named(snapshot, stage)]))
    )


def _rule(snapshot: Snapshot, node: int) -> Fact:
    if snapshot.tree.is_leaf(node):
        return UNKNOWN
    return named(rule_text(snapshot.model, snapshot.tree, node, snapshot.data))


def _trace(snapshot: Snapshot, stage: str, column: str) -> float:
    tree = round_named(snapshot, stage) * snapshot.model.trees_per_round + snapshot.focus.part
    return float(snapshot.followed.trace.columns[column][tree])


def _importance(snapshot: Snapshot, names: str) -> Fact:
    shares = importances(snapshot.model.at_stage(snapshot.stage))
    return share(shares[names.split("+")].sum())


def _top_feature(snapshot: Snapshot, _: str) -> Fact:
    return named(importances(snapshot.model.at_stage(snapshot.stage)).idxmax())


def _top_share(snapshot: Snapshot, most: str) -> Fact:
    return share(importances(snapshot.model.at_stage(snapshot.stage)).nlargest(int(most)).sum())


def _top_pair(snapshot: Snapshot, _: str) -> Fact:
    model = snapshot.model.at_stage(snapshot.stage)
    first, second, _strength = rank_interactions(model, snapshot.data.X[snapshot.data.train])[0]
    return named(f"{model.features[first].name} and {model.features[second].name}")


def _correlation(snapshot: Snapshot, _: str) -> Fact:
    X, weights = (
        snapshot.data.X[snapshot.data.test],
        of_rows(snapshot.history.weights, snapshot.data.test),
    )
    mean, _spread = correlate_trees(snapshot.model, X, weights=weights).summary()
    return Fact(mean, fixed(mean, 2))


def _single_tree_error(snapshot: Snapshot, _: str) -> Fact:
    display, rows = snapshot.display, snapshot.history.parts[1]
    if display.is_boosted or rows is None:
        return UNKNOWN
    mean = score_single_trees(display.shared_score, snapshot.model, snapshot.data.X, rows).mean()
    return Fact(mean, number(mean, 3))


def _off_truth(snapshot: Snapshot, _: str) -> Fact:
    gap = distance_from_truth(snapshot.run, snapshot.stage)
    return UNKNOWN if gap is None else Fact(gap, number(gap, 2))


def _over_refits(snapshot: Snapshot, name: str) -> Fact:
    value = getattr(spread_of(snapshot.run, list(refits(snapshot.run)), snapshot.stage), name)
    return UNKNOWN if value is None else Fact(value, number(value, 2))


FACTS: dict[str, Finder] = {
    "stage": lambda m, stage: count(stage_named(m, stage)),
    "train_rows": lambda m, _: count(m.data.n_train),
    "setting": _setting,
    "train_error": lambda m, stage: _error(m, stage, 0),
    "test_error": lambda m, stage: _error(m, stage, 1),
    "test_accuracy": _accuracy,
    "off_truth": _off_truth,
    "bias": lambda m, _: _over_refits(m, "squared_bias"),
    "variance": lambda m, _: _over_refits(m, "variance"),
    "actual": lambda m, _: in_units(m, m.data.actual[m.focus.row]),
    "prediction": lambda m, stage: in_units(m, m.followed.response[stage_named(m, stage), 0]),
    "miss": _miss,
    "leaf": lambda m, at: in_units(m, m.sign * _trace(m, at, "predicted_residual"), True),
    "step": lambda m, at: in_units(m, _trace(m, at, "step"), True),
    "rule": of_tree(_rule),
    "gain": of_tree(lambda m, node: Fact(g := m.tree.gain[node], gain_text(g))),
    "node_rows": of_tree(lambda m, node: count(int(m.node_moments.rows[node]))),
    "importance": _importance,
    "top_feature": _top_feature,
    "top_share": _top_share,
    "top_pair": _top_pair,
    "correlation": _correlation,
    "single_tree_error": _single_tree_error,
    **ROUND_FACTS,
}
_OF_A_STAGE = (
    "stage",
    "train_error",
    "test_error",
    "test_accuracy",
    "prediction",
    "miss",
    "leaf",
    "step",
)
_ARGUMENTS = {
    **dict.fromkeys((*_OF_A_STAGE, *OF_A_STAGE), (r"end|best|\d*", "a stage, end or best")),
    **dict.fromkeys(("rule", "gain", "node_rows", *OF_A_NODE), (r"\d*", "a node's number")),
    "setting": ("|".join(SPECS), "a setting's name, such as max_depth,"),
    "importance": (".+", "feature names joined by +"),
    "value": (".+", "a feature's name"),
    "prediction_at": (r"-?\d+(\.\d+)?", "a value of the first feature"),
    "top_share": (r"\d+", "a number of features"),
}


def check_text(text: str) -> None:
    for placeholder in _PLACEHOLDER.findall(text):
        name, argument, _row = _parts(without_changes(placeholder)[0])
        if name not in FACTS:
            raise GbvizError(f"{{{name}}} is not one of {', '.join(FACTS)}.")
        pattern, wanted = _ARGUMENTS.get(name, ("", "nothing"))
        if not re.fullmatch(pattern, argument):
            raise GbvizError(f"{{{placeholder}}} takes {wanted} after the colon.")


def check_arithmetic(text: str) -> None:
    check_text(text)
    try:
        _worked_out(text, lambda _: 1.0)
    except GbvizError as error:
        raise GbvizError(f"{error}, not {text!r:.80}.") from error


def check_claim(claim: object) -> None:
    if not (isinstance(claim, str) and (found := _CLAIM.fullmatch(claim))):
        raise GbvizError(f'a claim looks like "{{test_error}} < 0.5", not {claim!r}.')
    check_text(claim)
    for side in filter(_PLACEHOLDER.search, (found[1], found[3])):
        check_arithmetic(side)


def _parts(placeholder: str) -> tuple[str, str, str | None]:
    """The fact's name, its argument, and the row after an @."""
    found = _OF_A_ROW.fullmatch(placeholder)
    assert found is not None
    name, _, argument = found[1].partition(":")
    return name, argument.strip(), found[2]


def _fact(snapshot: Snapshot, placeholder: str) -> Fact:
    placeholder, changes = without_changes(placeholder)
    name, argument, row = _parts(placeholder)
    try:
        snapshot = with_changes(snapshot, changes) if changes else snapshot
        seen = snapshot if row is None else snapshot.looking(row=int(row), typed=None)
        return FACTS[name](seen, argument)
    except LookupError, ValueError:  # the learner has moved on to a model that lacks it
        return UNKNOWN


def filled(text: str, snapshot: Snapshot | None, gap: str = "…") -> str:
    """The text with its facts, or with gaps for them while there is no model yet."""
    return _PLACEHOLDER.sub(lambda found: _fact(snapshot, found[1]).text if snapshot else gap, text)


def has_gaps(text: str, snapshot: Snapshot) -> bool:
    """Whether the model lacks one of the text's facts."""
    return any(_fact(snapshot, each).text == UNKNOWN.text for each in _PLACEHOLDER.findall(text))


def evaluated(text: str, snapshot: Snapshot) -> Fact:
    """One fact, or arithmetic over facts."""
    if found := _PLACEHOLDER.fullmatch(text.strip()):
        return _fact(snapshot, found[1])
    return rounded(_worked_out(text, lambda placeholder: _fact(snapshot, placeholder).value))


def as_printed(text: str, snapshot: Snapshot) -> float:
    """What the arithmetic gives to one who knows the facts only as they are printed."""

    def printed(placeholder: str) -> float:
        shown = _fact(snapshot, placeholder).text
        digits, unit = shown.removesuffix("%"), 0.01 if shown.endswith("%") else 1
        return float(plain(digits)) * unit if NUMBER.fullmatch(digits) else math.nan

    return _worked_out(text, printed)


def _worked_out(text: str, value_of: Callable[[str], float | str]) -> float:
    parts = _PLACEHOLDER.split(text)
    values = map(value_of, parts[1::2])
    return worked_out(parts[::2], [math.nan if isinstance(v, str) else v for v in values])


def agree(left: float | str, right: float | str) -> bool:
    """Equal, but for the last digits of floating point."""
    if isinstance(left, str) or isinstance(right, str):
        return left == right
    return math.isclose(left, right, rel_tol=_AGREEMENT)


def holds(claim: str, snapshot: Snapshot) -> bool:
    found = _CLAIM.fullmatch(claim)
    assert found is not None
    left, right = (_operand(side.strip(), snapshot) for side in (found[1], found[3]))
    compare = {"<": operator.lt, ">": operator.gt, "==": agree}[found[2]]
    return isinstance(left, str) == isinstance(right, str) and bool(compare(left, right))


def _operand(text: str, snapshot: Snapshot) -> float | str:
    if _PLACEHOLDER.search(text):
        return evaluated(text, snapshot).value
    try:
        return float(text)
    except ValueError:
        return text
