"""One round of AdaBoost as a sheet: how the rows' weights change."""

from collections.abc import Callable
from math import exp, isclose, log

import numpy as np

from gbviz.explain.stages.beat import Beat
from gbviz.explain.stages.history import History
from gbviz.model.settings import Settings
from gbviz.text.display import display_of
from gbviz.text.display.names import rate_text
from gbviz.text.numbers import fixed, ordinal
from gbviz.text.splits.digits import operands
from gbviz.text.steps import Arithmetic
from gbviz.text.worksheet.rounding import printed
from gbviz.text.worksheet.start import usual_decimals
from gbviz.text.worksheet.table import (
    Sheet,
    SheetColumn,
    data_columns,
    leaf_column,
)
from gbviz.training.methods.sampling import RowSampling

_DECIMALS = 3


def reweighting_sheet(history: History, stage: int) -> Sheet:
    """Weights are shown as shares, which add up to 1."""
    model, data = history.model, history.data
    assert model.settings is not None
    shares = _shares(history, max(stage - 1, 0))
    columns = data_columns(history)
    own = "rows" if history.weights is None else "own weights"
    help = f"Weights start in proportion to the {own}, and add up to 1."
    if stage == 0:
        start = Arithmetic(f"weight = 1 / {data.n_train} = {fixed(shares[0], _DECIMALS)}", "")
        working = (lambda _: start) if history.weights is None else None
        columns.append(_column(history, "weight", shares, help, 0, working=working))
        return Sheet("the start", columns, "weight")
    help = help if stage == 1 else "The weight that the round before ended with."
    columns.append(_column(history, "weight", shares, help, 0, is_given=True))
    tree = model.trees[stage - 1]
    in_leaf, leaves = leaf_column(model, tree, data, Beat.FIT)
    misses = RowSampling(data, model.settings).row_losses(tree)
    columns += [in_leaf, *_answers(history, stage, misses)]
    error, alpha = float(shares @ misses), float(model.weights[stage - 1])
    account = _tree_weight(model.settings, len(model.target.classes), error, alpha)
    if account is None:
        why = "makes no mistake" if not error else "is no better than a guess"
        note = f"This tree {why}, so AdaBoost stops, and no weight changes."
        return Sheet(f"{ordinal(stage)} round", columns, "in leaf", leaves, note=note)
    columns += _new_weights(history, shares, misses, alpha, account)
    return Sheet(f"{ordinal(stage)} round", columns, "factor", leaves)


def _shares(history: History, round: int) -> np.ndarray:
    """(n_train,) The sample holds every row of a small table, but for those of weight 0."""
    weights, shares = history.sample_weights[round], np.zeros(history.data.n_train)
    shares[history.sample[: history.n_sample_train]] = 1 if weights is None else weights
    return shares / shares.sum()


def _column(
    history: History,
    heading: str,
    values: np.ndarray,
    help: str,
    beat: int,
    decimals: int = _DECIMALS,
    **details: object,
) -> SheetColumn:
    """Test rows have no weight, so their cells are empty."""
    tested = history.data.n_test
    cells = printed(values, decimals) + [""] * tested
    values, is_share = np.r_[values, np.zeros(tested)], heading.endswith("weight")
    return SheetColumn(
        heading,
        heading,
        cells,
        help,
        beat,
        values=values,
        is_share=is_share,
        **details,  # type: ignore[arg-type]
    )


def _answers(history: History, stage: int, misses: np.ndarray) -> list[SheetColumn]:
    display, tree = display_of(history), history.model.trees[stage - 1]
    values = tree.values[tree.apply(history.data.X)]
    if display.class_names:
        cells = [display.class_names[code] for code in values.argmax(axis=1)]
        help = "A leaf votes for the class with the most weight in it."
        rule, decimals = "A miss is 1 where the tree is wrong, and 0 where it is right.", 0
    else:
        cells = printed(values[:, 0], usual_decimals(display))
        help = "The tree is fitted to rows that are drawn at random, by their weights."
        rule, decimals = "A miss is |actual − tree|, as a share of the largest.", _DECIMALS
    return [
        SheetColumn("tree says", "tree says", cells, help, Beat.FIT),
        _column(history, "miss", misses, rule, Beat.FIT, decimals),
    ]


def _tree_weight(settings: Settings, classes: int, error: float, alpha: float) -> Arithmetic | None:
    """None for a last tree, whose weight of 1 follows from no formula."""
    others, rate = max(classes - 1, 1), settings.learning_rate

    def formula(error: float) -> float:
        return rate * log((1 - error) / error * others) if 0 < error < 1 else np.nan

    if not isclose(formula(error), alpha, rel_tol=1e-6):
        return None
    answer = fixed(alpha, _DECIMALS)
    (share,) = operands([error], lambda e: fixed(formula(e), _DECIMALS), answer, _DECIMALS)
    before, after = f"{rate_text(rate)} × " * (rate != 1), f" × {others}" * (others > 1)
    return Arithmetic(
        f"error = {share}, so α = {before}ln((1 − {share}) / {share}{after}) = {answer}",
        f"{before}ln((1 − error) / error{after})",
    )


def _new_weights(
    history: History, shares: np.ndarray, misses: np.ndarray, alpha: float, account: Arithmetic
) -> list[SheetColumn]:
    factors = np.exp(alpha * misses)
    total = float(shares @ factors)
    new = shares * factors / total

    def working(row: int) -> Arithmetic:
        answer = fixed(new[row], _DECIMALS)
        rule: Callable[..., str] = lambda w, f, t: fixed(w * f / t, _DECIMALS)  # noqa: E731
        terms = operands((shares[row], factors[row], total), rule, answer, _DECIMALS)
        return Arithmetic("{} × {} / {} = ".format(*terms) + answer, "weight × factor / Σ of those")

    rule = f"A factor is exp(α × miss), with α = {account.legend} and error = Σ weight × miss."
    summary = Arithmetic(account.sum, "error = Σ weight × miss; factor = exp(α × miss)")
    return [
        _column(
            history,
            "factor",
            factors,
            rule,
            Beat.SHRINK,
            working=lambda _: summary,
            mistakes=lambda row: [
                (alpha, "That is α itself. The factor is exp(α × miss)."),
                (
                    exp(alpha * misses[row] / 2),
                    "That halves α, as some books do; here it is whole.",
                ),
            ],
        ),
        _column(
            history,
            "new weight",
            new,
            "A new weight is weight × factor, divided by the sum of those over all rows.",
            Beat.ADD,
            working=working,
            mistakes=lambda row: [
                (new[row] * total, "Now divide, so that the weights add up to 1.")
            ],
        ),
    ]
