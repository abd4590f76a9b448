"""Evaluating a model on encoded rows, which are (rows, features) float64 arrays.

A prediction takes three steps. The trees' answers are combined into a raw score, the link turns
that into a response (a value or a probability), and a classifier then decides on a class. Scores
and responses are (rows, outputs) throughout. To visit many stages, keep running sums: begin with
`start_sums`, advance them with `add_rounds`, and read them with `raw_from_sums`.
"""

from enum import StrEnum
from typing import TYPE_CHECKING, Any

import numpy as np

from gbviz.model.data.features import encode
from gbviz.model.data.inputs import absent_value, refuse_times
from gbviz.model.losses import LINKS
from gbviz.model.routing import add_trees
from gbviz.model.tree import MIN_STEPS_PER_THREAD, leaves_under, routes_of
from gbviz.utils.arrays import frozen
from gbviz.utils.caching import cached_per_object
from gbviz.utils.errors import GbvizError
from gbviz.utils.parallel import in_shards

if TYPE_CHECKING:
    from gbviz.model.ensemble import Ensemble

_MEDIAN_CELLS = 1_000_000  # rows × trees held at once for a median


class Combine(StrEnum):
    """How trees make a raw score. Only SUM adds `base`; for the rest it is the stage-0 guess."""

    SUM = "sum"  # boosting
    MEAN = "mean"  # forests
    VOTE = "vote"  # SAMME: each class's share of the weight of the trees
    MEDIAN = "median"  # AdaBoost.R2: the weighted median of the trees


def encode_for(model: Ensemble, X: Any) -> np.ndarray:
    """A user's table as encoded rows."""
    refuse_times(model, X)
    return encode(model.features, X, absent_value(model))


def checked_stage(model: Ensemble, stage: int | None) -> int:
    """The stage, or the model's default for None. One that the model lacks is refused."""
    if stage is None:
        return model.default_stage
    if not isinstance(stage, int | np.integer) or not 0 <= stage <= model.n_rounds:
        raise GbvizError(f"The stage must be from 0 to {model.n_rounds}, not {stage!r}.")
    return int(stage)


@cached_per_object
def scored_values(model: Ensemble) -> np.ndarray:
    """(nodes, width) what each node adds before weighting: its value, or its one vote."""
    values = model.trees.nodes.values
    if model.combine is Combine.VOTE:
        return frozen(np.eye(model.n_outputs)[values.argmax(axis=1)])
    return values


@cached_per_object
def round_weights(model: Ensemble) -> np.ndarray:
    """(rounds + 1,) the total weight at each stage, which a mean or a vote divides by."""
    return np.concatenate([[0.0], np.cumsum(model.weights[:: model.trees_per_round])])


def residual_sign(model: Ensemble) -> int:
    """The factor, 1 or −1, that signs a boosted leaf's value as prediction − actual."""
    return 1 if model.leaves_hold_residuals else -1


def raw_scores(model: Ensemble, X: np.ndarray, stage: int | None = None) -> np.ndarray:
    """The scores before the link, after `stage` rounds."""
    stage = checked_stage(model, stage)
    sums = start_sums(model, X)
    add_rounds(model, sums, X, 0, stage)
    return raw_from_sums(model, sums, X, stage)


def start_sums(model: Ensemble, X: np.ndarray) -> np.ndarray:
    """The running sums at stage 0, which include any offset."""
    sums = np.tile(model.base * model.is_additive, (len(X), 1))
    if model.offset is not None:
        sums += X[:, model.offset, None]
    return sums


def add_rounds(model: Ensemble, sums: np.ndarray, X: np.ndarray, first: int, stop: int) -> None:
    """Advance `sums` from stage `first` to stage `stop`, in place."""
    span = slice(first * model.trees_per_round, stop * model.trees_per_round)
    X, roots = frozen(X), model.trees.roots[span]
    routes = routes_of(model.trees.nodes)
    trees = (routes, roots, scored_values(model), model.weights[span], model.outputs[span])
    in_shards(
        lambda start, end: add_trees(*trees, X[start:end], sums[start:end]),
        len(X),
        MIN_STEPS_PER_THREAD // max(len(roots), 1),
    )


def raw_from_sums(model: Ensemble, sums: np.ndarray, X: np.ndarray, stage: int) -> np.ndarray:
    """The scores that go with running sums. A median is no sum, and is worked out from `X`."""
    if model.is_additive:
        return sums
    if stage == 0:
        return np.tile(model.base, (len(sums), 1))
    if model.combine is not Combine.MEDIAN:
        return sums / round_weights(model)[stage]
    roots, nodes, block = model.trees.roots[:stage], model.trees.nodes, _MEDIAN_CELLS // stage
    raw = np.empty((len(X), 1))
    for start in range(0, len(X), block):
        answers = nodes.value[roots + leaves_under(nodes, roots, X[start : start + block])]
        raw[start : start + block, 0] = weighted_median(answers, model.weights[:stage])
    return raw


def apply_link(model: Ensemble, raw: np.ndarray) -> np.ndarray:
    """The responses. A two-class model with one output gives the second class's chance."""
    return LINKS[model.link](raw if model.link_scale == 1 else raw * model.link_scale)


def class_probabilities(model: Ensemble, response: np.ndarray) -> np.ndarray:
    """(rows, classes) from a classifier's responses."""
    return np.hstack([1 - response, response]) if model.n_outputs == 1 else response


def as_answers(model: Ensemble, response: np.ndarray) -> np.ndarray:
    """(rows, 1) predictions, or (rows, classes) probabilities."""
    return class_probabilities(model, response) if model.target.classes else response


def shown_answers(model: Ensemble, raw: np.ndarray) -> np.ndarray:
    """`as_answers` for raw scores; but shares of a vote, which its probabilities would blur."""
    return raw if model.combine is Combine.VOTE else as_answers(model, apply_link(model, raw))


def decide(model: Ensemble, response: np.ndarray) -> np.ndarray:
    """(rows,) values, or positions in `target.classes`."""
    if model.target.classes:
        return class_probabilities(model, response).argmax(axis=1)
    return response[:, 0]


def weighted_median(answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(rows,) from (rows, trees): the lowest answer with half the weight at or below it."""
    order = np.argsort(answers, axis=1)
    reached = np.cumsum(weights[order], axis=1)
    middle = (reached >= 0.5 * reached[:, -1:]).argmax(axis=1)
    rows = np.arange(len(answers))
    return answers[rows, order[rows, middle]]
