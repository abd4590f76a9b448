"""The split debugger's findings as sums and sentences."""

import numpy as np
import pandas as pd

from gbviz.explain.splits.candidates import (
    BETWEEN_BINS,
    NOT_SAMPLED,
    TOO_FEW_ROWS,
    Curve,
    NodeSearch,
    is_tie,
    noise_of,
)
from gbviz.explain.splits.evaluation import SplitEvaluation
from gbviz.explain.stability import Stability
from gbviz.explain.stages.fitted import denoised
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature, Kind, encode_column
from gbviz.model.edits import Split
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import exact_thresholds
from gbviz.text.display import ModelDisplay
from gbviz.text.numbers import counted, decimals_for, exact, fixed, number, percent, value_text
from gbviz.text.rules import comparison, rule_text
from gbviz.text.steps import Arithmetic
from gbviz.training.refit import stump
from gbviz.training.replay.targets import loss_of
from gbviz.training.replay.tree_problem import TreeProblem
from gbviz.utils.errors import GbvizError

_LISTED_ROWS = 40


def split_text(split: Split, model: Ensemble, data: Dataset) -> str:
    """`rule_text` for a split that is in no tree."""
    if split.column(model.features) is None:
        return f"a split by {split.feature}"
    return rule_text(model, stump(split, model.features), 0, data)


def split_entry(split: Split, search: NodeSearch) -> str:
    """The split as one would type it: its threshold, or the categories that go left."""
    if split.threshold is None:
        return ", ".join(split.categories)
    if split.threshold == np.inf:
        return "inf"
    model, data = search.problem.model, search.problem.data
    return comparison(model, stump(split, model.features), 0, data)[1].split(" ", 1)[1]


def parsed_split(text: str, feature: Feature, model: Ensemble) -> Split:
    """The inverse of `split_entry`. A threshold means what it would in the model's own library."""
    if feature.kind is Kind.CATEGORY:
        names = {name.strip() for name in text.split(",")} - {""}
        for name in sorted(names - set(feature.categories)):
            raise GbvizError(f"{feature.name} has no category {name!r}.")
        return Split(feature.name, None, tuple(c for c in feature.categories if c in names))
    try:
        is_date = feature.kind is Kind.DATE
        threshold = (
            encode_column(feature, pd.Series([text]))[0]
            if is_date
            else float(text.replace("−", "-"))
        )
    except ValueError:
        threshold = np.nan
    if np.isnan(threshold):
        raise GbvizError(f"A threshold of {feature.name} must be a {feature.kind}, not {text!r}.")
    if model.origin is not None:
        threshold = exact_thresholds(model.origin, np.array([threshold]))[0]
    return Split(feature.name, float(threshold))


def searched_noun(problem: TreeProblem, sign: int) -> str:
    """One of the problem's targets, after it is multiplied by `sign`."""
    if problem.is_newton:
        return "gradient / hessian" if sign > 0 else "Newton step"
    return ModelDisplay(problem.model).fitted_noun(sign)


def gain_sum(
    search: NodeSearch, evaluation: SplitEvaluation, sign: int = 1, yes_first: bool = True
) -> Arithmetic:
    """A split's gain, written as a sum.

    `yes_first` says whether the picture has the rows that answer yes on its left.
    """
    problem, noun = search.problem, searched_noun(search.problem, sign)
    sides = (evaluation.whole, *(evaluation.left, evaluation.right)[:: 1 if yes_first else -1])
    largest = decimals_for(evaluation.whole.error, 5)
    decimals = min(max(largest, decimals_for(evaluation.gain, 3)), largest + 5)
    errors = " − ".join(fixed(side.error, decimals) for side in sides)
    measure = f"Σ ({noun} − mean)²" + " + L2 penalty" * (problem.params.l2 > 0)
    if problem.n_classes:
        measure = "rows × Gini impurity"
    weighted = ", weighted" * search.is_weighted
    legend = f"error before − error left − error right = gain; error is {measure}{weighted}"
    return Arithmetic(f"{errors} = {fixed(evaluation.gain, decimals)}", legend)


def rank_text(search: NodeSearch, evaluation: SplitEvaluation) -> str:
    """How a candidate fared in the search."""
    params, is_own = search.problem.params, evaluation.split == search.own
    whose = ("your edit" if search.is_edited else "the model's split") if is_own else "a candidate"
    if not min(evaluation.left.rows, evaluation.right.rows):
        return "no split: every row goes the same way"
    if evaluation.refusal and search.problem.model.settings is None:
        return f"{whose}: a side is smaller than any leaf of the model"
    if evaluation.refusal:
        reasons = {
            TOO_FEW_ROWS: f"a side has under {counted(params.min_leaf, 'row')}",
            NOT_SAMPLED: "its feature was not sampled here",
            BETWEEN_BINS: "it lies between the cuts of the bins",
        }
        return f"{whose}, not allowed: {reasons[evaluation.refusal]}"
    top = max(evaluation.gain, *(curve.gain for curve in search.eligible_curves[:1]), 0.0)
    if top == 0:
        return f"{whose}: no split has a gain here"
    # The search and a single split add up in different orders.
    if evaluation.gain < top * (1 - 1e-9):
        drawn = is_own and params.random_threshold and not search.is_edited
        whose = "drawn at random" if drawn else whose
        return f"{whose}: {percent(min(evaluation.gain / top, 0.999))} of the best gain"
    if rivals := [
        c.feature.name for c in search.tied if c.feature.name != evaluation.split.feature
    ]:
        return f"{whose}: tied for best with {', '.join(rivals)}"
    return "the winner" if is_own and not search.is_edited else f"{whose}: the best"


def curve_mark(search: NodeSearch, curve: Curve) -> str:
    """A word on how a feature fared."""
    tied = curve in search.tied
    if curve.index == search.own_feature:
        gains = np.array([rival.gain for rival in search.eligible_curves])
        ahead = int(np.count_nonzero((gains > curve.gain) & ~is_tie(gains, curve.gain)))
        rank = f", rank {ahead + 1:,}" * (ahead > 0)
        if search.is_edited:
            return "edited" + rank
        if not search.problem.model.settings or search.problem.params.random_threshold:
            return "chosen" + rank
        return "won tie" if tied else "winner"
    if not curve.sampled:
        return "not sampled"
    if curve.best is None:
        return "too few rows" if len(curve.possible) else "one value"
    if curve is search.eligible_curves[0] or tied:
        return "tied" if tied else "best"
    return (
        "runner-up"
        if not search.tied and is_tie(curve.gain, search.eligible_curves[1].gain)
        else ""
    )


def on_test_rows(search: NodeSearch, evaluation: SplitEvaluation) -> str:
    if not search.problem.data.n_test:
        return "There are no test rows to check it on; add some in File › Import options."
    if not len(search.test_rows):
        return "No test row reaches this node."
    if not evaluation.test_error > 0 or not evaluation.whole.error > 0:
        return "There is no error left here for a split to remove."
    share, trained = (
        evaluation.test_gain / evaluation.test_error,
        evaluation.gain / evaluation.whole.error,
    )
    return (
        f"On {counted(len(search.test_rows), 'test row')} it {'adds' if share < 0 else 'removes'} "
        f"{percent(abs(share))} {'to' if share < 0 else 'of'} the error; "
        f"on training rows it removes {percent(trained)}."
    )


def under_resampling(curve: Curve, stability: Stability) -> str:
    name, won = curve.feature.name, np.array(stability.thresholds.get(curve.index, ()))
    text = f"In {stability.done} resamples of these rows, {name} wins "
    text += f"{stability.wins[curve.index]:.0%}"
    if len(won := won[np.isfinite(won)]):
        ends = np.quantile(won, [0.05, 0.95], method="nearest")
        low, high = (value_text(curve.feature, end, 4) for end in ends)
        text += f", mostly at {low}" + f" to {high}" * (low != high) + " (the ticks)"
    return text + ("." if stability.done == stability.planned else "…")


def leaf_account(search: NodeSearch, decimals: int, sign: int) -> Arithmetic:
    """How the node's value came about. `sign` is that of the residuals as they are shown."""
    problem, rows, model = search.problem, search.rows, search.problem.model
    values, noun = problem.tree.values[search.node], searched_noun(problem, sign)
    weights, gradients, l2 = problem.weights[rows], problem.gradients, problem.params.l2
    total = number(weights.sum()) if search.is_weighted else f"{len(rows):,}"
    unit = "weight" if search.is_weighted else "rows"
    if model.settings is None:
        stored = fixed(values.max(), decimals, model.is_additive)
        mean = fixed(sign * search.whole.mean.max(), decimals)
        noun = "top class share" if problem.n_classes else f"mean {noun}"
        return Arithmetic(f"value {stored}", f"as the model stores it; your rows' {noun} is {mean}")
    if problem.n_classes:
        top = int(values.argmax())
        own = float(f"{weights[problem.targets[rows] == top].sum():.6g}")
        text = f"{model.target.class_names[top]}: {exact(own)} / {total} = {percent(values[top])}"
        return Arithmetic(text, f"{unit} of the commonest class / all {unit} = its share")
    value = fixed(sign * values[0], decimals)
    shrunk = f" × {total} / ({total} + {exact(l2)})" if l2 else ""
    loss = loss_of(model)
    if loss and gradients.residual is not None:
        rule = loss.leaf_formula + ", moved by the clipped mean distance" * (gradients.clip > 0)
        centre = fixed(sign * values[0] * (1 + l2 / weights.sum()), decimals)
        text = f"{centre}{shrunk} = {value}" if l2 else value
        return Arithmetic(text, f"{rule}, over {counted(len(rows), 'row')}" + "; L2" * (l2 > 0))
    if loss and gradients.hessian is not None:
        total, unit = number(weights @ gradients.hessian[0, rows], 6), f"Σ {loss.hessian_name}"
    if l2:
        total, unit = f"({total} + {exact(l2)})", f"({unit} + L2)"
    summed = denoised(weights @ problem.targets[rows], weights.sum() * noise_of(problem))
    text = f"{number(sign * summed, 6)} / {total} = {value}"
    legend = f"Σ {noun} / {unit} = the leaf's value"
    if gradients.factor != 1:
        text, legend = f"{gradients.factor:.6g} × {text}", f"(classes − 1) / classes × {legend}"
    return Arithmetic(text, legend)


def why_leaf(search: NodeSearch, sign: int = 1) -> str:
    problem, params = search.problem, search.problem.params
    if search.is_edited:
        return "It is a leaf because you made it one."
    if problem.model.settings is None:
        return "It is a leaf; the imported model does not record why."
    if len(problem.tree.path_to(search.node)) > params.max_depth:
        return f"It is a leaf because trees may be only {params.max_depth} deep."
    if len(search.rows) < params.min_split:
        return f"It is a leaf because a split takes {params.min_split:,} rows at least."
    if np.ptp(problem.targets[search.rows]) == 0:
        return f"It is a leaf because all its rows have the same {searched_noun(problem, sign)}."
    if search.eligible_curves:
        return "It is a leaf because no split that was tried had a gain."
    return "It is a leaf because no allowed split parts its rows."


def rows_held(search: NodeSearch) -> str:
    listed = ", ".join(map(str, search.rows[:_LISTED_ROWS]))
    more = ", …" * (len(search.rows) > _LISTED_ROWS)
    return f"It holds {counted(len(search.rows), 'training row')}: {listed}{more}"
