"""The facts that it takes to work a round by hand: of a row, of a node, and of AdaBoost's trees."""

import numpy as np

from gbviz.explain.stages.residuals import residuals
from gbviz.model.data.features import with_computed
from gbviz.model.predict import decide
from gbviz.model.trace import follow_row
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
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import value_text


def _value(snapshot: Snapshot, name: str) -> Fact:
    features = snapshot.model.features
    index = [feature.name for feature in features].index(name)
    value = float(snapshot.followed.x[index])
    text = value_text(features[index], value, 4)
    return named(text) if features[index].categories else Fact(value, text)


def _residual(snapshot: Snapshot, stage: str) -> Fact:
    if (by_stage := snapshot.followed.residuals) is None:
        return UNKNOWN
    return in_units(snapshot, snapshot.sign * by_stage[stage_named(snapshot, stage)], True)


def _largest_miss(snapshot: Snapshot, stage: str) -> Fact:
    """Among the training rows that are drawn."""
    response = snapshot.history.sample_response(stage_named(snapshot, stage))
    misses = np.abs(residuals(snapshot.model, response, snapshot.sample_y))
    return in_units(snapshot, misses[: snapshot.history.n_sample_train].max())


def _raw_score(snapshot: Snapshot, stage: str) -> Fact:
    trees = stage_named(snapshot, stage) * snapshot.model.trees_per_round
    return in_units(snapshot, snapshot.followed.trace.raw[trees, 0])


def _prediction_at(snapshot: Snapshot, value: str) -> Fact:
    """For the followed row with another value of the first feature."""
    x = np.r_[float(value), snapshot.followed.x[1:]]
    x = with_computed(snapshot.model.features, x[None])[0]
    return in_units(snapshot, follow_row(snapshot.model, x, snapshot.stage).response[-1, 0])


def _class(snapshot: Snapshot, code: float | None) -> Fact:
    return UNKNOWN if code is None else named(snapshot.model.target.class_names[int(code)])


def _predicted_class(snapshot: Snapshot, stage: str) -> Fact:
    response = snapshot.followed.response[None, stage_named(snapshot, stage)]
    return _class(snapshot, decide(snapshot.model, response)[0])


def _fitted(snapshot: Snapshot, _: int) -> Fact:
    value = snapshot.followed_fitted
    return UNKNOWN if value is None else in_units(snapshot, value, True)


def _node_value(snapshot: Snapshot, node: int) -> Fact:
    """As the tree inspector shows it: for a tree of class shares, the class."""
    values = snapshot.tree.values[node]
    if len(values) > 1:
        return _class(snapshot, values.argmax())
    return in_units(snapshot, snapshot.display.leaf_sign(snapshot.sign) * values[0])


def _similarity(snapshot: Snapshot, node: int) -> Fact:
    moments, l2 = snapshot.node_moments, snapshot.run.document.settings.l2_regularization
    return rounded(moments.gradient[node] ** 2 / (moments.hessian[node] + l2))


def _row_shares(snapshot: Snapshot, round: int) -> np.ndarray:
    history = snapshot.history
    if history.n_sample_train < snapshot.data.n_train:
        raise LookupError(round)  # only the sample's weights are kept
    weights = history.sample_weights[round]
    weights = np.ones(history.n_sample_train) if weights is None else weights.astype(float)
    return weights / weights.sum()


def _row_weight(snapshot: Snapshot, stage: str) -> Fact:
    """As the views show it, with a mean of 1."""
    shares = _row_shares(snapshot, round_named(snapshot, stage))
    return _single(shares[snapshot.focus.row] * len(shares))


def _tree_error(snapshot: Snapshot, stage: str) -> Fact:
    shares = _row_shares(snapshot, round := round_named(snapshot, stage))
    tree, data = snapshot.model.trees[round], snapshot.data
    if tree.values.shape[1] == 1:
        return UNKNOWN
    answers = tree.values.argmax(axis=1)[tree.apply(data.X[data.train])]
    return _single(shares[answers != data.actual[data.train]].sum())


def _single(value: float) -> Fact:
    """Rows' weights are kept in single precision, whose last digits say nothing."""
    return rounded(float(f"{value:.6g}"))


def _wrong_rows(snapshot: Snapshot, stage: str) -> Fact:
    data = snapshot.data
    if not data.target.classes:
        return UNKNOWN
    answers = decide(snapshot.model, snapshot.history.response(stage_named(snapshot, stage)))
    return count(int((answers != data.actual)[data.train].sum()))


def _feature(snapshot: Snapshot, index: int | None) -> Fact:
    return UNKNOWN if index is None or index < 0 else named(snapshot.model.features[index].name)


OF_A_STAGE: dict[str, Finder] = {
    "residual": _residual,
    "raw_score": _raw_score,
    "probability": lambda m, stage: share(m.followed.response[stage_named(m, stage), 0]),
    "predicted_class": _predicted_class,
    "largest_miss": _largest_miss,
    "wrong_rows": _wrong_rows,
    "row_weight": _row_weight,
    "tree_error": _tree_error,
    "tree_weight": lambda m, stage: rounded(
        m.model.weights[round_named(m, stage) * m.model.trees_per_round]
    ),
}
OF_A_NODE: dict[str, Finder] = {
    "node_value": of_tree(_node_value),
    "node_feature": of_tree(lambda m, node: _feature(m, m.tree.feature[node])),
    "G": of_tree(lambda m, node: rounded(m.fitted_sign * m.node_moments.gradient[node])),
    "H": of_tree(lambda m, node: rounded(m.node_moments.hessian[node])),
    "similarity": of_tree(_similarity),
}
ROUND_FACTS: dict[str, Finder] = {
    **OF_A_STAGE,
    **OF_A_NODE,
    "row": lambda m, _: count(m.focus.row),
    "value": _value,
    "class": lambda m, _: _class(m, m.followed.actual),
    "prediction_at": _prediction_at,
    "fitted": of_tree(_fitted),
    "row_leaf": of_tree(lambda m, _: count(int(m.path[-1]))),
    "node": of_tree(lambda _, node: count(node)),
    "leaves": of_tree(lambda m, _: count(int((m.tree.left < 0).sum()))),
    "feature": lambda m, _: _feature(m, m.focus.feature),
}
