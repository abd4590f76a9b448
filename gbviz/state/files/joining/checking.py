"""Checking a source's rows against a finished model, and taking the causes that make them fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from operator import is_

import numpy as np

from gbviz.explain.record.causes import with_causes
from gbviz.explain.record.search import CauseSearch, Finding, likely_columns
from gbviz.io.preparation.source import Source
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Kind
from gbviz.model.data.row_check import Causes, RowCheck
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import apply_link, raw_scores
from gbviz.training.replay.start import with_own_start
from gbviz.utils.errors import GbvizError

_LARGEST_PREDICTION = 1e100  # whose squares can still be added up


@dataclass(frozen=True, kw_only=True)
class CheckedRows(RowCheck):
    """The result of `gbviz.check_rows`.

    Attributes:
        verdict: "training" for the model's training rows, "other" for other rows like them, and
            "mismatch" if something is off.
        reason: The evidence in a sentence or two, with the feature or the likely cause.
        overlaps: Whether other rows may share many with the training rows, so that their scores
            flatter the model.
        causes: What the verdict takes for granted, such as `missing_value=0`, `class_order`,
            `target_transform`, `weight` or `offset`.
        options: Further `causes`, each of which could explain a mismatch.
        model: The model under those causes, which is the one to predict and explain with.
    """

    causes: Causes
    model: Ensemble = field(repr=False)


def for_model(model: Ensemble, rows: Source) -> tuple[Ensemble, Source]:
    """The model under the causes in the rows' recipe, and the rows as it reads them."""
    model = with_causes(model, rows.recipe.causes)
    fixed = model.features, model.target
    if (
        rows.fixed is not None
        and rows.check is None
        and all(map(is_, rows.fixed, fixed, strict=True))
    ):
        return model, rows  # a copy would encode them again
    return model, replace(rows, fixed=fixed, check=None)


def checked(model: Ensemble, rows: Source, finds_causes: bool) -> tuple[Ensemble, Source]:
    """As `for_model`, with the rows' check, and with any further causes that are beyond doubt."""
    adjusted, source = for_model(model, rows)
    data, given = _without_test_rows(source.dataset), rows.recipe.causes
    if not data.n_rows:
        return adjusted, source
    _refuse_overflow(adjusted, source.dataset, given)
    adjusted = with_own_start(adjusted, data)
    search = CauseSearch(adjusted, data, given, lambda: _number_columns(source))
    found = search.run() if finds_causes and not rows.recipe.accept_mismatch else search.as_given()
    if found.causes != given:
        adjusted, source = for_model(model, replace(rows, recipe=rows.recipe.under(found.causes)))
        adjusted = with_own_start(adjusted, source.dataset)
    return adjusted, source.with_check(_worded(found, given, model.target.name))


def _refuse_overflow(model: Ensemble, data: Dataset, given: Causes) -> None:
    """An amount that is taken for its own logarithm leaves nothing to show."""
    if model.link == "identity" or (model.offset is None and given.target_transform is None):
        return
    row = 0 if model.offset is None else int(data.X[:, model.offset].argmax())
    with np.errstate(over="ignore"):
        predicted = apply_link(model, raw_scores(model, data.X[row : row + 1]))
    if (np.abs(predicted) > _LARGEST_PREDICTION).any():
        causes = Causes(target_transform=given.target_transform).phrases(
            model.target.name, Causes()
        )
        if model.offset is not None:
            causes.append(f"{model.features[model.offset].name!r} was the offset")
        raise GbvizError(f"Predictions would be too large to hold if {_listed(causes, 'and')}.")


def _worded(found: Finding, given: Causes, target: str) -> RowCheck:
    check = found.check
    reason = check.reason
    if found.options:
        options = [option.phrases(target, found.causes)[0] for option in found.options]
        reason = f"{found.target_problem} They would agree if {_listed(options, 'or if')}."
    if taken := found.causes.phrases(target, Causes(weight=given.weight)):
        lead = "It is taken" if found.causes == given else "The model's record shows"
        reason = f"{lead} that in training, {_listed(taken, 'and')}. {reason}"
    return replace(check, reason=reason, options=found.options or check.options)


def _listed(phrases: list[str], last: str) -> str:
    return f", {last} ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def _without_test_rows(data: Dataset) -> Dataset:
    y, weights = of_rows(data.y, data.train), of_rows(data.weights, data.train)
    return replace(data, X=data.X[data.train], y=y, weights=weights)


def _number_columns(source: Source) -> Mapping[str, np.ndarray]:
    """Those that might be the weight or the offset, for the rows that are checked."""
    table, data, used = source.table, source.dataset, source.columns_in_use
    numbers = [name for name, dtype in table.dtypes.items() if dtype.kind in "fiu"]
    features = {each.name for each in data.features if each.kind is Kind.NUMBER}
    spare, taken = [n for n in numbers if n not in used], [n for n in numbers if n in features]
    rows = source.table_rows[data.train]
    return {
        name: table[name].to_numpy(np.float64, na_value=np.nan)[rows]
        for name in likely_columns(spare, taken)
    }
