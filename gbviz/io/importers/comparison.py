"""Checking an imported model against the library that it came from."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.importers.library import Answers, Library, reason
from gbviz.io.importers.pipeline.wrappers import Parts, Step, as_table, first_fitted, rows_for
from gbviz.model.data.containers import is_sparse
from gbviz.model.data.features import Kind, encode
from gbviz.model.data.formulas import Formula
from gbviz.model.data.inputs import absent_value, as_frame, frame_for
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import apply_link, class_probabilities, raw_scores, scored_values
from gbviz.model.tree import leaves_under
from gbviz.utils.errors import GbvizError

_MAX_CELLS = 1_000_000  # rows × trees compared, which keeps opening quick
_MIN_ROWS = 100
_ROUNDINGS = 8  # allowed for the base score and the link, beside one for each tree


def compare(library: Library, model: Any, ensemble: Ensemble, X: Any) -> str:
    """A sentence for the user; an error if any leaf or prediction differs."""

    def ask(sample: Any) -> Answers:
        if is_sparse(sample) and np.isnan(absent_value(ensemble)):
            return library.ask(model, sample)
        return library.ask(model, _as_trained(ensemble, frame_for(ensemble, sample)))

    return _compared(library.name, ask, ensemble, X)


def compare_with_pipeline(library: Library, parts: Parts, ensemble: Ensemble, X: Any) -> str:
    """As `compare`, with the whole pipeline's predictions, and the leaves of its last model."""
    whole, first = parts.wrappers[0], first_fitted(parts.steps or [Step("", parts.model)])

    def ask(sample: Any) -> Answers:
        given = rows = rows_for(first, sample)
        for step in parts.steps:
            rows = step.transformer.transform(rows.copy())
        if not (is_sparse(rows) and library.package == "xgboost"):  # to the others, absent is 0
            rows = as_table(rows)
        has_chances = ensemble.target.classes and hasattr(whole, "predict_proba")
        values = (whole.predict_proba if has_chances else whole.predict)(given.copy())
        return library.ask(parts.model, rows)._replace(values=values, raw=False)

    name = "pipeline" if parts.steps else type(whole).__name__.replace("Pipeline", "pipeline")
    with warnings.catch_warnings(action="ignore"):
        return _compared(f"the whole {name}", ask, ensemble, X, _advice(ensemble))


def _advice(ensemble: Ensemble) -> str:
    formulas = tuple(feature.formula for feature in ensemble.features if feature.formula)
    if all(part.operation != "round_to_bits" for part in Formula("all", formulas).parts()):
        return ""
    return " A step that mixes float32 columns rounds in its own way: pass X as float64."


def _compared(
    name: str, ask: Callable[[Any], Answers], ensemble: Ensemble, X: Any, advice: str = ""
) -> str:
    """`ask` gets some of the rows, in the form in which the user gave them."""
    table = X.tocsr() if is_sparse(X) else X if type(X) is np.ndarray else as_frame(X)
    if not (total := table.shape[0]):
        return f"Not checked against {name}: there are no rows."
    count = min(total, max(_MAX_CELLS // len(ensemble.trees), _MIN_ROWS))
    chosen = np.arange(count) * total // count
    sample = getattr(table, "iloc", table)[chosen]
    rows = encode(ensemble.features, sample, absent_value(ensemble))
    try:
        answers = ask(sample)
    except Exception as error:  # each library has its own kinds
        return f"Not checked against {name}, which refuses these rows: {reason(error)}"

    roots = ensemble.trees.roots[: ensemble.default_stage * ensemble.trees_per_round]
    leaves = roots + leaves_under(ensemble.trees.nodes, roots, rows)
    difference, allowed = _differences(ensemble, rows, leaves, answers)
    for what, wrong in (
        ("leaves", _misplaced(leaves, answers.leaves)),
        ("predictions", ~(difference <= allowed).all(axis=1)),
    ):
        if wrong.any():
            raise GbvizError(
                f"gbviz and {name} disagree on the {what} of {wrong.sum():,} of "
                f"{count:,} rows, such as row {chosen[wrong.argmax()]}, so the model is not shown."
                + advice
            )
    scope = f"all {count:,} rows" if count == total else f"{count:,} of {total:,} rows"
    gap = "are identical"
    if difference.any():
        gap = f"agree to its own rounding (the largest difference is {difference.max():.2g})"
    subject = "raw scores" if answers.raw else "predictions"
    return f"Checked against {name} on {scope}: the leaves match, and the {subject} {gap}."


def _as_trained(ensemble: Ensemble, sample: pd.DataFrame) -> pd.DataFrame:
    """The model's own columns in its order, with text as the categories that libraries expect."""
    columns = {}
    for feature in ensemble.given_features:
        column = columns[feature.name] = sample[feature.name]
        is_text = column.dtype == object or isinstance(column.dtype, pd.StringDtype)
        if feature.kind is Kind.CATEGORY and is_text:
            known = pd.Index(feature.categories)
            others = pd.Index(column.dropna().astype(str).unique()).difference(known)
            columns[feature.name] = column.astype("string").astype(
                pd.CategoricalDtype(known.append(others))
            )
    return pd.DataFrame(columns)


def _misplaced(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """(rows,) flags. Libraries number leaves in their own ways, so compare who shares a leaf."""
    theirs = np.asarray(theirs, np.int64).reshape(len(ours), -1)
    # One of their trees may stand for one of ours per class.
    theirs = np.repeat(theirs, ours.shape[1] // theirs.shape[1], axis=1)
    if theirs.shape != ours.shape:
        return np.ones(len(ours), bool)
    sizes = theirs.max(axis=0) + 1
    theirs = theirs + np.cumsum(sizes) - sizes
    wrong = np.zeros(ours.shape, bool)
    for one, other in ((ours, theirs), (theirs, ours)):
        partner = np.zeros(one.max() + 1, np.int64)
        partner[one] = other
        wrong |= partner[one] != other
    return np.any(wrong, axis=1)


def _differences(
    ensemble: Ensemble, rows: np.ndarray, leaves: np.ndarray, answers: Answers
) -> tuple[np.ndarray, np.ndarray]:
    """How far each prediction is from the library's, and how far its rounding can explain."""
    theirs = np.asarray(answers.values, np.float64).reshape(len(rows), -1)
    raw = raw_scores(ensemble, rows)
    steps = (
        np.abs(scored_values(ensemble)).max(axis=1)[leaves] * ensemble.weights[: leaves.shape[1]]
    )
    size = np.abs(ensemble.base).max() + np.abs(steps).sum(axis=1, keepdims=True)
    rounding = np.finfo(answers.precision).eps * (leaves.shape[1] + _ROUNDINGS)
    allowed = rounding * size
    if ensemble.link != "identity":  # its logarithms and powers round too, however small the score
        allowed = rounding * (1 + size) * max(ensemble.link_scale, 1.0)
    if answers.raw:
        return np.abs(raw - theirs), allowed
    ours = apply_link(ensemble, raw)
    if theirs.shape != ours.shape:
        ours = class_probabilities(ensemble, ours)
    slope = 1.0 if ensemble.link == "identity" else 1 + np.abs(ours)
    return np.abs(ours - theirs), allowed * slope
