"""A round of boosting, row by row, as one would work it by hand."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gbviz.explain.inputs import encode_training_rows
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import DROPOUT
from gbviz.model.predict import add_rounds, apply_link, checked_stage, residual_sign, start_sums
from gbviz.training.leaf_scale import fitted_values, recorded_rate
from gbviz.training.methods.sampling import RowSampling
from gbviz.training.replay.start import with_own_start
from gbviz.training.replay.targets import loss_of
from gbviz.training.replay.tree_problem import TreeProblem, tree_problem
from gbviz.utils.errors import GbvizError

MOST_LINES = 5_000_000
_SAME = 1e-6


def why_no_steps(model: Ensemble) -> str | None:
    """Why a model's rounds cannot be written as gradient, leaf and step; None if they can."""
    if not model.is_additive:
        return (
            "A worksheet needs gradient boosting. This model's trees are fitted to the target "
            "itself, so they have no gradients or steps."
        )
    if loss_of(model) is None:
        return f"gbviz does not know the gradients of this model's objective, {model.loss}."
    if model.trees.nodes.values.shape[1] > 1 or model.trees_per_round != model.n_outputs:
        return "A worksheet needs a model that adds one tree to each score in a round."
    if model.origin is not None and model.origin.search.obstacle == DROPOUT:
        return f"This model has no worksheet: {DROPOUT}."
    return None


@dataclass(frozen=True, eq=False)
class TreeSteps:
    """What one boosted tree does to each row. Arrays are (rows,), for the tree's own score."""

    problem: TreeProblem
    scores_after: np.ndarray  # (rows, outputs) after the tree's round

    @property
    def output(self) -> int:
        return int(self.problem.model.outputs[self.problem.index])

    @property
    def prediction(self) -> np.ndarray:
        return self.problem.scores[:, self.output]

    @property
    def new_prediction(self) -> np.ndarray:
        return self.scores_after[:, self.output]

    @property
    def response(self) -> np.ndarray:
        return apply_link(self.problem.model, self.problem.scores)[:, self.output]

    @property
    def new_response(self) -> np.ndarray:
        return apply_link(self.problem.model, self.scores_after)[:, self.output]

    @property
    def hessian(self) -> np.ndarray | None:
        hessian = self.problem.gradients.hessian
        return None if hessian is None else hessian[0]

    @cached_property
    def step(self) -> np.ndarray:
        problem = self.problem
        return problem.model.weights[problem.index] * problem.tree.value[problem.leaves] + 0.0

    @cached_property
    def rate(self) -> float:
        """The learning rate, or 1 if a library has put it into the leaves and kept no record."""
        model, tree = self.problem.model, self.problem.index
        weight = -residual_sign(model) * float(model.weights[tree])
        return weight * float(recorded_rate(model, tree) or 1)

    @property
    def knows_rate(self) -> bool:
        model = self.problem.model
        return model.origin is None or self.rate != 1 or bool(model.origin.search.learning_rate)

    @property
    def leaf(self) -> np.ndarray:
        """Before shrinking, and signed as the step."""
        return self.step / self.rate


def worksheet(
    model: Ensemble, X: Any, y: Any, sample_weight: Any = None, stage: int | None = None
) -> pd.DataFrame:
    """Every round of gradient boosting, row by row, as one would work it by hand.

    Args:
        model: A boosted `Ensemble`, another library's fitted model, or the path of a model file.
        X: (rows, features) the rows that it was trained on.
        y: (rows,) their actual values.
        sample_weight: The weights that it was trained with: (rows,) numbers, or the name of a
            column of X. A gbviz model finds its own column of weights in X.
        stage: How many rounds to list. By default, all that `predict` uses.

    Returns:
        A DataFrame with a line for each round and row. Both count from 0, as in `model.trace`.
        `prediction` is the raw score before the round: for two classes, the log-odds of the
        second. `gradient` is the loss's slope there, which for squared loss is prediction −
        actual. `leaf` is the value of the row's leaf, and points the other way, down the slope.
        `step` is the learning rate × `leaf`, and `new_prediction` is `prediction` + `step`.

        Where they apply, these follow: `class`, with a line for each of three classes or more;
        `hessian`; `weight`, which is 0 for a row that the tree did not see; and `probability`
        and `new_probability`, or under another link, `response` and `new_response`.

    Example:
        >>> model = gbviz.train([[1], [2]], [10.0, 30.0], n_estimators=1, learning_rate=0.5)
        >>> gbviz.worksheet(model, [[1], [2]], [10.0, 30.0])
           round  row  prediction  gradient  leaf  step  new_prediction
        0      0    0        20.0      10.0 -10.0  -5.0            15.0
        1      0    1        20.0     -10.0  10.0   5.0            25.0
    """
    if reason := why_no_steps(model):
        raise GbvizError(reason)
    if (stage := checked_stage(model, stage)) == 0:
        raise GbvizError("Stage 0 has no round to list. The first begins from its prediction.")
    data = encode_training_rows(model, X, y, sample_weight)
    if (lines := data.n_rows * stage * model.trees_per_round) > MOST_LINES:
        raise GbvizError(
            f"A worksheet may have {MOST_LINES:,} lines, and this one would have {lines:,}. "
            "List fewer rounds, with stage=..."
        )
    if model.weight_name is not None and data.weights is None:
        raise GbvizError(
            f"The model was trained with the weights {model.weight_name!r}. "
            "Pass them as sample_weight."
        )
    trees = list(map(_columns, _all_steps(with_own_start(model, data), data, stage)))
    table = pd.DataFrame({name: np.concatenate([t[name] for t in trees]) for name in trees[0]})
    return table.drop(columns="weight") if (table["weight"] == 1).all() else table


def _all_steps(model: Ensemble, data: Dataset, stage: int) -> Iterator[TreeSteps]:
    sampling = RowSampling(data, model.settings) if model.settings else None
    after, per_round = start_sums(model, data.X), model.trees_per_round
    for round in range(stage):
        before, after = after, after.copy()
        add_rounds(model, after, data.X, round, round + 1)
        for tree in range(round * per_round, (round + 1) * per_round):
            problem = tree_problem(model, data, tree, before, sampling)
            _check_rows(problem)
            yield TreeSteps(problem, after)


def _check_rows(problem: TreeProblem) -> None:
    """Other rows would give gradients that the leaves do not follow from."""
    if problem.model.settings is None:  # `check_rows` has compared them with its record
        return
    tree, rows = problem.tree, np.flatnonzero(problem.weights)
    counts = np.bincount(problem.leaves[rows], minlength=tree.n_nodes)
    fits = np.array_equal(counts[tree.left < 0], tree.rows[tree.left < 0])
    if fits and problem.index == 0 and not any(problem.model.constraints):
        reached, values, _ = fitted_values(problem, rows, problem.leaves)
        free = values[:, 0].clip(-problem.params.largest_value, problem.params.largest_value)
        noise = _SAME * float(np.abs(problem.targets).max())
        fits = np.allclose(free, tree.value[reached], _SAME, noise)
    if not fits:
        raise GbvizError(
            "These are not the rows that the model was trained on: "
            f"they do not give the leaves of tree {problem.index}. For any row, see model.trace."
        )


def _columns(steps: TreeSteps) -> dict[str, np.ndarray]:
    problem, model = steps.problem, steps.problem.model
    count = problem.data.n_rows
    columns = {
        "round": np.full(count, problem.index // model.trees_per_round),
        "row": np.arange(count),
        "prediction": steps.prediction,
        "gradient": problem.targets,
        "leaf": steps.leaf,
        "step": steps.step,
        "new_prediction": steps.new_prediction,
    }
    if model.n_outputs > 1:
        columns["class"] = np.array(model.target.classes)[np.full(count, steps.output)]
    if steps.hessian is not None:
        columns["hessian"] = steps.hessian
    columns["weight"] = problem.weights
    if model.link != "identity":
        name = "probability" if model.target.classes else "response"
        columns |= {name: steps.response, f"new_{name}": steps.new_response}
    return columns
