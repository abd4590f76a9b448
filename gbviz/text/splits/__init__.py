"""The split debugger's findings in words. `sums` and `similarity` write out the arithmetic."""

import numpy as np
import pandas as pd

from gbviz.explain.splits.candidates import (
    AGAINST_CONSTRAINT,
    BETWEEN_BINS,
    GIVEN_UP,
    NO_INTERACTION,
    NOT_PASSED_ON,
    NOT_SAMPLED,
    NOT_TRIED,
    REFUSALS,
    TOO_FEW_ROWS,
    TOO_LIGHT,
    Curve,
    NodeSearch,
    is_tie,
)
from gbviz.explain.splits.evaluation import SplitEvaluation
from gbviz.explain.stability import Stability
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature, Kind, encode_column
from gbviz.model.edits import Split
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import SearchSettings, exact_thresholds
from gbviz.text.display import ModelDisplay
from gbviz.text.numbers import compact, counted, exact, percent, value_text
from gbviz.text.rules import comparison, rule_text
from gbviz.text.splits.digits import operand
from gbviz.text.splits.record import is_passed_over, why_passed_over
from gbviz.text.splits.similarity import against_pruning
from gbviz.training.refit import stump
from gbviz.training.replay.cut_gains import Refusal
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


def rank_text(search: NodeSearch, evaluation: SplitEvaluation) -> str:
    """How a candidate fared in the search."""
    is_own = evaluation.split == search.own
    whose = ("your edit" if search.is_edited else "the model's split") if is_own else "a candidate"
    if not min(evaluation.left.rows, evaluation.right.rows):
        return "no split: every row goes the same way"
    if evaluation.breach:
        return f"{whose}, not allowed: it would break a constraint"
    if evaluation.refusal:
        return f"{whose}, not allowed: {why_refused(search, evaluation.refusal)}"
    if search.record is not None and is_own and not search.is_edited:
        if search.record.doubt:  # it was chosen on other rows, so these do not judge it
            return whose
        if is_passed_over(search) and not search.problem.params.random_threshold:
            return f"{whose}: the best that it was offered"
    standing = _standing(search, evaluation, whose)
    if not (data := search.problem.data).has_training_rows:
        standing += f" on {data.row_sets[0]} rows"
    return "; ".join(filter(None, [standing, _pruning(search, evaluation)]))


def why_refused(search: NodeSearch, refusal: str) -> str:
    params, origin = search.problem.params, search.record and search.problem.model.origin
    library = origin.library if origin else "the trainer"
    reasons = {
        TOO_FEW_ROWS: f"a side has under {counted(params.min_leaf, 'row')}",
        TOO_LIGHT: f"a side's H is under min_child_weight {exact(params.min_child_weight)}",
        AGAINST_CONSTRAINT: "it goes against its feature's constraint",
        NOT_SAMPLED: "its feature was not sampled here",
        BETWEEN_BINS: "it lies between the cuts of the bins",
        NOT_TRIED: f"{library} does not try these groups of categories",
        NOT_PASSED_ON: "the pipeline does not pass its feature on by itself",
        NO_INTERACTION: "an interaction constraint keeps its feature off this path",
        GIVEN_UP: f"{library} gave up its feature, which had no gain higher up",
    }
    if origin and origin.search.folded:
        reasons[NOT_TRIED] = "the pipeline's columns cannot part the rows so"
    if origin and origin.search.min_rows is None:
        reasons[TOO_FEW_ROWS] = "a side is smaller than any leaf of the model"
    elif library == "LightGBM":
        reasons[TOO_FEW_ROWS] += ", counted by H" * search.problem.is_newton
    if origin and origin.search.min_child_weight is None:
        reasons[TOO_LIGHT] = "a side's H is under that of any leaf of the model"
    return reasons[refusal]


def _pruning(search: NodeSearch, evaluation: SplitEvaluation) -> str:
    problem, least = search.problem, search.problem.params.min_split_gain
    text = against_pruning(evaluation.gain, least)
    if evaluation.gain >= least or evaluation.split != search.own or search.is_edited:
        return text
    return text and f"{text}, {why_kept(problem.model, problem.index, search.node)}"


def why_kept(model: Ensemble, index: int, node: int) -> str:
    """Why pruning spared a split whose own gain is too small."""
    below = model.trees[index].subtree(node)
    edited = [at for _, tree, at in model.edited_nodes if tree == index and below[at]]
    return f"kept for {'your edit' if edited else 'a stronger split below'}"


def _standing(search: NodeSearch, evaluation: SplitEvaluation, whose: str) -> str:
    """Of an allowed candidate, against the best."""
    params, is_own = search.problem.params, evaluation.split == search.own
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
    tied, is_doubtful = curve in search.tied, bool(search.record and search.record.doubt)
    if curve.index == search.own_feature:
        rank = f", rank {len(search.ahead) + 1:,}" * bool(search.ahead)
        if search.is_edited:
            return "edited" + rank
        if is_doubtful or is_passed_over(search):  # its library saw another ranking
            return "chosen"
        if search.problem.params.random_threshold:
            return "chosen" + rank
        return "won tie" if tied else "winner"
    if not curve.sampled:
        return {
            NO_INTERACTION: "no interaction",
            GIVEN_UP: "given up",
            NOT_PASSED_ON: "not passed on",
        }.get(curve.why_unoffered, "not sampled")
    if curve.best is None:
        words = next(iter(refusal_words(curve).values()), "one value")
        return {TOO_LIGHT: "H too small"}.get(words, words)
    if is_doubtful:
        return ""
    if is_passed_over(search):
        return why_passed_over(search)[0] * (curve in search.ahead)
    if search.own is None and search.problem.params.min_split_gain > curve.gain > 0:
        is_pruned = curve is search.eligible_curves[0] and not _why_unsearched(search)
        return "pruned" if is_pruned else ""
    if curve is search.eligible_curves[0] or tied:
        return "tied" if tied else "best"
    return (
        "runner-up"
        if not search.tied and is_tie(curve.gain, search.eligible_curves[1].gain)
        else ""
    )


def refusal_words(curve: Curve) -> dict[Refusal, str]:
    """A few words for each reason that rules out some of a curve's cuts, the weightiest first."""
    words = dict(zip(Refusal, REFUSALS, strict=True))
    words[Refusal.AGAINST_CONSTRAINT] = "breaks a constraint"
    found = np.unique(curve.cuts.refusals[~np.isnan(curve.cuts.gains)])
    return {Refusal(why): words[why] for why in found[::-1].tolist() if why}


def on_test_rows(search: NodeSearch, evaluation: SplitEvaluation) -> str:
    data = search.problem.data
    if not data.n_test and not data.has_training_rows:
        if search.is_edited or evaluation.split != search.own:
            return f"These {data.row_sets[0]} rows are not the set that the model was trained on."
        return f"These {data.row_sets[0]} rows are not the set that the split was chosen on."
    if not data.n_test:
        return "There are no test rows to check it on; add some in File › Import options."
    if not len(search.test_rows):
        return "No test row reaches this node."
    if not evaluation.test_error > 0 or not evaluation.whole.error > 0:
        return "There is no error left here for a split to remove."
    share, trained = (
        evaluation.test_gain / evaluation.test_error,
        evaluation.gain / evaluation.whole.error,
    )
    weighted = "weighted " * search.has_row_weights
    return (
        f"On {counted(len(search.test_rows), 'test row')} it {'adds' if share < 0 else 'removes'} "
        f"{percent(abs(share))} {'to' if share < 0 else 'of'} the {weighted}error; "
        f"on {data.row_sets[0]} rows it removes {percent(trained)}."
    )


def under_resampling(search: NodeSearch, curve: Curve, stability: Stability) -> str:
    name, won = curve.feature.name, np.array(stability.thresholds.get(curve.index, ()))
    text = f"In {stability.done} resamples of these rows, {name} wins "
    text += f"{stability.wins[curve.index]:.0%}"
    if len(won := won[np.isfinite(won)]):
        ends = np.quantile(won, [0.05, 0.95], method="nearest")
        low, high = (_threshold_text(search, curve.feature, float(end)) for end in ends)
        text += f", mostly at {low}" + f" to {high}" * (low != high) + " (the ticks)"
    return text + ("." if stability.done == stability.planned else "…")


def _threshold_text(search: NodeSearch, feature: Feature, threshold: float) -> str:
    """An imported model's is written as its nodes write it, since rounding may cross a value."""
    if search.problem.model.settings is None:
        return split_entry(Split(feature.name, threshold), search)
    return value_text(feature, threshold, 4)


def why_leaf(search: NodeSearch, sign: int = 1) -> str:
    if reason := _why_unsearched(search, sign):
        return reason
    params, curves = search.problem.params, [curve for curve in search.curves if curve.sampled]
    best = max((curve.gain for curve in search.eligible_curves), default=np.nan)
    if 0 < best < params.min_split_gain:
        least = params.min_split_gain
        digits = next((n for n in range(3, 17) if float(f"{best:.{n}g}") < least), 17)
        gain = compact(best, digits)
        return f"It was pruned: its best gain, {gain}, is {against_pruning(best, least)}."
    refusals = {why for curve in curves for why in refusal_words(curve)}
    if search.eligible_curves:
        limited = Refusal.AGAINST_CONSTRAINT in refusals or np.isfinite(search.bounds).any()
        tried = "keeps the constraints" if limited else "was tried"
        return f"It is a leaf because no split that {tried} had a gain."
    if Refusal.AGAINST_CONSTRAINT in refusals:
        return "It is a leaf because every split that is large enough would break a constraint."
    if Refusal.LIGHT in refusals and not (search.record and Refusal.FEW_ROWS in refusals):
        least = params.min_child_weight
        return (
            f"It is a leaf because every split leaves an H under min_child_weight {exact(least)}."
        )
    return "It is a leaf because no allowed split parts its rows."


def _why_unsearched(search: NodeSearch, sign: int = 1) -> str:
    """Why a leaf was not even offered a split; empty if it was."""
    problem, params = search.problem, search.problem.params
    if search.is_edited:
        return "It is a leaf because you made it one."
    if len(problem.tree.path_to(search.node)) > params.max_depth:
        return f"It is a leaf because trees may be only {params.max_depth} deep."
    if problem.model.settings is None:
        return _why_imported_leaf(search)
    if len(search.rows) < params.min_split:
        return f"It is a leaf because a split takes {params.min_split:,} rows at least."
    if np.ptp(problem.targets[search.rows]) == 0:
        noun = ModelDisplay(problem.model).fitted_noun(sign)
        return f"It is a leaf because all its rows have the same {noun}."
    return ""


def _why_imported_leaf(search: NodeSearch) -> str:
    """Empty if its candidates show why."""
    problem, record = search.problem, search.record
    settings = problem.model.origin.search if problem.model.origin else SearchSettings()
    is_whole = all(tree != problem.index for _, tree, _ in problem.model.edited_nodes)
    if is_whole and settings.max_leaves == (problem.tree.n_nodes + 1) // 2:
        return f"It is a leaf because trees may have only {settings.max_leaves:,} leaves."
    best = max((curve.gain for curve in search.eligible_curves), default=0.0)
    is_explained = best <= problem.params.min_split_gain and settings.min_child_weight is not None
    if is_explained and record is not None and not record.doubt:
        return ""
    return "It is a leaf; the imported model does not record why."


def rows_held(search: NodeSearch) -> str:
    listed = ", ".join(map(str, search.rows[:_LISTED_ROWS]))
    more = ", …" * (len(search.rows) > _LISTED_ROWS)
    weight = f" of weight {operand(search.whole.weight, 4)}" * search.has_row_weights
    rows = counted(len(search.rows), f"{search.problem.data.row_sets[0]} row")
    return f"It holds {rows}{weight}: {listed}{more}"
