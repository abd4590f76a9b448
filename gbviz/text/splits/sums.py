"""A split's gain and a leaf's value, written out with the node's own numbers."""

from math import isclose

import numpy as np

from gbviz.explain.splits.candidates import NodeSearch, Side, noise_of
from gbviz.explain.splits.evaluation import SplitEvaluation
from gbviz.explain.stages.fitted import denoised
from gbviz.text.display import ModelDisplay
from gbviz.text.numbers import counted, decimals_for, exact, fixed, percent
from gbviz.text.splits import searched_noun
from gbviz.text.splits.digits import decimals_of_sum, operands, rounded_sum, sum_text
from gbviz.text.splits.similarity import (
    NodeSums,
    bounds_term,
    by_bounds,
    hessian_sum,
    holding_limit,
    penalties_text,
    similarity_formula,
    similarity_sum,
)
from gbviz.text.steps import Arithmetic
from gbviz.training.refit import free_values
from gbviz.training.replay.imported_gain import recorded_l2
from gbviz.training.replay.libraries.gain import Searcher
from gbviz.training.replay.libraries.problem import LibraryProblem
from gbviz.training.replay.targets import loss_of

_LEAF_DIGITS = 6


def gain_sum(
    search: NodeSearch, evaluation: SplitEvaluation, sign: int = 1, yes_first: bool = True
) -> tuple[Arithmetic, str]:
    """A split's gain as a sum and, for Newton's gain, a line on where its terms come from.

    `yes_first` says whether the picture has the rows that answer yes on its left.
    """
    problem, gain, whole = search.problem, evaluation.gain, evaluation.whole
    left, right = (evaluation.left, evaluation.right)[:: 1 if yes_first else -1]
    is_bounded = bool(np.isfinite(search.bounds).any())
    if problem.params.newton:
        feature = evaluation.split.column(problem.data.features)
        sides = [_sums_of(search, side, sign, feature) for side in (left, right)]
        (text, legend), working = similarity_sum(
            sides[0], sides[1], _sums_of(search, whole, sign), gain, is_bounded, _other_term(search)
        )
        return Arithmetic(text, f"similarity {legend}"), " · ".join(working)
    terms = [whole.error, -left.error, -right.error]
    change = by_bounds(gain, terms) if is_bounded else []
    last_sign, name = bounds_term(change)
    rounded, total, decimals = rounded_sum(terms + change, gain, decimals_of_sum(whole.error, gain))
    measure = f"Σ ({searched_noun(problem, sign)} − mean)²" + " + L2 penalty" * (
        problem.params.l2 > 0
    )
    if problem.n_classes:
        measure = "rows × Gini impurity"
    weighted = ", weighted" * search.is_weighted
    legend = f"error before − error left − error right{name} = gain; error is {measure}{weighted}"
    return Arithmetic(sum_text(rounded, f"−−{last_sign}", total, decimals), legend), ""


def _other_term(search: NodeSearch) -> str:
    """What else, beside bounds, makes another library's gain differ from its three similarities."""
    problem = search.problem
    if not isinstance(problem, LibraryProblem):
        return ""
    if problem.gain.searcher is Searcher.HISTOGRAM and search.node == 0:
        return "parent, which scikit-learn leaves in at a root"
    if problem.gain.max_step < np.inf:
        return "the effect of max_delta_step" + " and bounds" * bool(
            np.isfinite(search.bounds).any()
        )
    return "XGBoost's α under constraints" * (problem.gain.held_without_l1 and problem.gain.l1 > 0)


def similarity_key(search: NodeSearch, sign: int, feature: int | None = None) -> str:
    """What the letters of Newton's gain stand for; empty under any other gain."""
    problem = search.problem
    if not problem.params.newton:
        return ""
    noun = ModelDisplay(problem.model).fitted_noun(sign)
    hessian = hessian_sum(problem.model, problem.is_newton, search.is_weighted)
    letters = f"G = Σ {noun}, H = {hessian}{', both weighted' * search.is_weighted}"
    is_assumed = problem.model.settings is None and recorded_l2(problem.model) is None
    sums = _sums_of(search, search.whole, sign, feature)
    note = " (assumed)" * is_assumed
    if sums.l2 != problem.params.l2:
        note += f", or {exact(sums.l2)} with cat_l2 on the sides"
    penalties = penalties_text(problem.params.l2, sums.l1, note)
    return f"similarity = {similarity_formula(sums.l1)}, with {letters}, {penalties}"


def leaf_similarity(search: NodeSearch, sign: int) -> str:
    """A leaf's own, to follow `leaf_account`."""
    sums = _sums_of(search, search.whole, sign)
    return f"similarity {sums.similarity_text(decimals_for(sums.similarity))}"


def _sums_of(search: NodeSearch, side: Side, sign: int, feature: int | None = None) -> NodeSums:
    """`feature` is that of the split which the rows are a side of."""
    problem, l2, l1 = search.problem, search.problem.params.l2, 0.0
    if isinstance(problem, LibraryProblem):
        l2, l1 = l2 + problem.side_l2(feature), problem.gain.l1
    return NodeSums(sign * side.gradient, side.hessian, l2, l1)


def leaf_account(search: NodeSearch, decimals: int, sign: int) -> Arithmetic:
    """How the node's value came about. `sign` is that of the residuals as they are shown."""
    problem, model = search.problem, search.problem.model
    values = problem.tree.values[search.node]
    if model.settings is None:
        return _imported_leaf(search, decimals, sign)
    if problem.n_classes:
        top, weights = int(values.argmax()), problem.weights[search.rows]
        counts = weights[problem.targets[search.rows] == top].sum(), weights.sum()
        share, unit = percent(values[top]), "weight" if search.is_weighted else "rows"
        own, total = operands(counts, lambda a, b: percent(a / b), share)
        text = f"{model.target.class_names[top]}: {own} / {total} = {share}"
        return Arithmetic(text, f"{unit} of the commonest class / all {unit} = its share")
    free, stored = sign * free_values(problem, search.rows)[0], sign * values[0]
    limit = holding_limit(model, free, stored, noise_of(problem))
    by_rule = _quantile_leaf if problem.gradients.residual is not None else _divided_leaf
    text, legend = by_rule(search, free if limit else stored, decimals, sign)
    if limit:
        legend = f"{legend.removesuffix(" = the leaf's value")}, held by {limit}"
        return Arithmetic(f"{text}, held at {fixed(stored, decimals)}", legend)
    return Arithmetic(text, legend)


def _imported_leaf(search: NodeSearch, decimals: int, sign: int) -> Arithmetic:
    problem = search.problem
    stored = fixed(problem.tree.values[search.node].max(), decimals, problem.model.is_additive)
    if problem.params.newton and problem.gradients.residual is None and problem.model.is_additive:
        above = problem.tree.feature[problem.tree.parent[search.node]] if search.node else None
        sums = _sums_of(search, search.whole, sign, above)
        text = f"{sums.division(decimals)} = {fixed(sums.value, decimals)}"
        formula = "(G ∓ α) / (H + λ)" if sums.l1 else "G / (H + λ)"
        rate = problem.model.origin and problem.model.origin.search.learning_rate
        step = problem.tree.values[search.node, 0]
        if rate and isclose(-sign * rate * sums.value, step, rel_tol=1e-5):
            factor = f"{'−' * (sign > 0)}{exact(rate)}"
            return Arithmetic(
                text,
                f"{formula}; × {factor}, by the learning rate, it is the model's step {stored}",
            )
        return Arithmetic(text, f"{formula} of your rows; the model stores the step {stored}")
    mean = fixed(sign * search.whole.mean.max(), decimals)
    noun = f"{'weighted ' * search.is_weighted}mean {searched_noun(problem, sign)}"
    noun = "top class share" if problem.n_classes else noun
    return Arithmetic(f"value {stored}", f"as the model stores it; your rows' {noun} is {mean}")


def _quantile_leaf(search: NodeSearch, value: float, decimals: int, sign: int) -> Arithmetic:
    problem, weight, text = search.problem, search.whole.weight, fixed(value, decimals)
    loss, l2 = loss_of(problem.model), problem.params.l2
    assert loss is not None
    if l2:
        centre, total = operands(
            (value * (1 + l2 / weight), weight),
            lambda c, w: fixed(c * w / (w + l2), decimals),
            text,
        )
        text = f"{centre} × {total} / ({total} + {exact(l2)}) = {text}"
    rule = loss.leaf_formula + ", moved by the clipped mean distance" * (problem.gradients.clip > 0)
    rows = counted(len(search.rows), "weighted row" if search.is_weighted else "row")
    return Arithmetic(text, f"{rule}, over {rows}" + "; L2" * (l2 > 0))


def _divided_leaf(search: NodeSearch, value: float, decimals: int, sign: int) -> Arithmetic:
    problem, rows, whole = search.problem, search.rows, search.whole
    gradients, l2, factor = problem.gradients, problem.params.l2, problem.gradients.factor
    hessian = whole.weight
    if gradients.hessian is not None:
        hessian = float(problem.weights[rows] @ gradients.hessian[0, rows])
    answer = fixed(denoised(value, noise_of(problem) * (not whole.gradient)), decimals)
    times, top, bottom = operands(
        (factor, sign * whole.gradient, hessian),
        lambda f, g, h: fixed(f * NodeSums(g, h, l2).value, decimals),
        answer,
        _LEAF_DIGITS,
    )
    unit = hessian_sum(problem.model, gradients.hessian is not None, search.is_weighted)
    if l2:
        bottom, unit = f"({bottom} + {exact(l2)})", f"({unit} + L2)"
    weighted = "weighted " * search.is_weighted
    text = f"{top} / {bottom} = {answer}"
    legend = f"{weighted}Σ {searched_noun(problem, sign)} / {unit} = the leaf's value"
    if problem.params.newton:
        legend = "G / (H + λ) = the leaf's value"
    if factor != 1:
        text, legend = f"{times} × {text}", f"(classes − 1) / classes × {legend}"
    return Arithmetic(text, legend)
