"""How a boosted leaf's value comes about: in words, and with the numbers of its own rows."""

from collections import Counter

import numpy as np

from gbviz.explain.splits.candidates import search_node
from gbviz.text.display import ModelDisplay
from gbviz.text.numbers import exact, fixed
from gbviz.text.splits.sums import leaf_account
from gbviz.text.steps import Arithmetic
from gbviz.text.worksheet.rounding import printed
from gbviz.text.worksheet.table import MOST_TERMS, added, printed_value, without_zeros
from gbviz.training.replay.targets import loss_of
from gbviz.training.replay.tree_problem import TreeProblem

_MOST_MORE_DECIMALS = 4
_MOST_CHARACTERS = 72  # of a division that lists its terms


def hessian_heading(problem: TreeProblem) -> str:
    """Its formula, where that is short."""
    loss = loss_of(problem.model)
    formula = loss.hessian_name_for(problem.model.n_outputs) if loss else ""
    return formula if 0 < len(formula) <= 8 else "hessian"


def leaf_rule(problem: TreeProblem, sign: int) -> str:
    """A sentence without any of the round's numbers."""
    display, loss = ModelDisplay(problem.model), loss_of(problem.model)
    gradients, l2, noun = problem.gradients, problem.params.l2, display.fitted_noun(sign)
    if display.is_imported or loss is None:
        return "A leaf's value follows from its rows' gradients, by the library's own rule."
    if gradients.residual is not None:
        rule = f"{loss.leaf_formula} of its rows ({_tie_rule(sign)})"
        rule += ", moved by their clipped mean distance from it" * (gradients.clip > 0)
        rule += f", times rows / (rows + {exact(l2)})" * (l2 > 0)
    elif gradients.hessian is None and not l2:
        rule = f"the mean {noun} of its rows"
    else:
        rule = f"{_formula(problem, sign)}, over its rows"
    rule += ", by weight" * bool(np.isin(problem.weights, (0, 1), invert=True).any())
    rule += ", unless a monotonic constraint holds it back" * any(problem.model.constraints)
    if np.isfinite(loss.largest_step):
        rule += f", up to a step of {exact(loss.largest_step)}"
    return f"A leaf holds {rule}."


def leaf_working(
    problem: TreeProblem, leaf: int, answer: str, decimals: int, sign: int
) -> Arithmetic:
    """With its few rows' own terms; or else as the Splits tab gives it."""
    rows, residuals = problem.rows_at(leaf), problem.gradients.residual
    is_own = problem.model.settings is not None
    has_terms = is_own and len(rows) <= MOST_TERMS and (problem.weights[rows] == 1).all()
    if (
        has_terms
        and residuals is None
        and (text := _division(problem, rows, answer, decimals, sign))
    ):
        return Arithmetic(text, _formula(problem, sign))
    text, legend = leaf_account(search_node(problem, leaf), decimals, sign)
    if not f" {text}".endswith(f" {answer}") or not (is_own or " = " in text):
        return Arithmetic(answer, "" if is_own else "as the model stores it")
    legend = legend.removesuffix(" = the leaf's value")
    if not is_own:
        return Arithmetic(text, legend.partition(";")[0].removesuffix(" of your rows"))
    if not has_terms or residuals is None or "held" in text:
        return Arithmetic(text, legend)
    terms = "; ".join(fixed(each, decimals) for each in np.sort(sign * residuals[0, rows]))
    is_tied = (len(rows) * problem.gradients.quantile).is_integer()
    legend = legend.partition(", over ")[0] + f"; {_tie_rule(sign)}" * is_tied
    return Arithmetic(f"({terms}) → {text}", legend)


def _division(problem: TreeProblem, rows: np.ndarray, answer: str, decimals: int, sign: int) -> str:
    """Such as "(−17 − 12 − 4) / 3 = −11"; empty if it is too long, or not what the leaf holds."""
    gradients, l2, count = problem.gradients, problem.params.l2, len(rows)
    hessians = np.ones(count) if gradients.hessian is None else gradients.hessian[0, rows]

    def value(*terms: float) -> str:
        below = sum(terms[count:]) + l2
        return fixed(gradients.factor * sum(terms[:count]) / below, decimals) if below else ""

    numbers = np.r_[sign * problem.targets[rows], hessians]
    for more in range(_MOST_MORE_DECIMALS + 1):  # the sheet's own cells, if they will do
        terms = list(map(without_zeros, printed(numbers, decimals + more)))
        if value(*map(printed_value, terms)) == answer:
            break
    else:
        return ""
    below = [t if n == 1 else f"{n} × {t}" for t, n in Counter(terms[count:]).items()]
    below = ([str(count)] if gradients.hessian is None else below) + [exact(l2)] * (l2 > 0)
    top, bottom = (f"({s})" if " " in s else s for s in (added(terms[:count]), added(below)))
    text = f"{_factor_text(problem)}{top} / {bottom} = {answer}"
    return text if len(text) <= _MOST_CHARACTERS else ""


def _formula(problem: TreeProblem, sign: int) -> str:
    below = "rows" if problem.gradients.hessian is None else f"Σ {hessian_heading(problem)}"
    below = f"({below} + {exact(l2)})" if (l2 := problem.params.l2) else below
    return f"{_factor_text(problem)}Σ {ModelDisplay(problem.model).fitted_noun(sign)} / {below}"


def _factor_text(problem: TreeProblem) -> str:
    classes = problem.model.n_outputs
    return f"{classes - 1}/{classes} × " * (problem.gradients.factor != 1)


def _tie_rule(sign: int) -> str:
    return f"between two, the {'higher' if sign > 0 else 'lower'}"
