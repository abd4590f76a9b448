"""What a pipeline's model asks about, and which of the user's columns that comes from."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gbviz.io.importers.library import unsupported
from gbviz.io.importers.naming import default_names
from gbviz.io.importers.pipeline.tracing import (
    IMPUTING,
    REFUSED,
    UNSEEN,
    Block,
    Output,
    Tracer,
    keys_of,
    matching,
    source_of,
)
from gbviz.model.data.category_hashes import category_hash, stand_in_name
from gbviz.model.data.features import OTHER, Feature, Kind, describe_column
from gbviz.model.data.formulas import Formula
from gbviz.model.ensemble import Ensemble
from gbviz.utils.errors import GbvizError

_FOR_ANY_KIND = ("constant", "equals", "is_missing", *IMPUTING)
_MOST_LEVELS = 100_000


@dataclass
class Input:
    """One of the user's columns."""

    feature: Feature
    column: pd.Series | None  # if there is data
    readers: list[int] = field(default_factory=list)  # the model's features that depend on it
    keys: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of its categories


def naming_table(block: Block, columns: dict[int, pd.Series], tracer: Tracer) -> pd.DataFrame:
    """Rows of the model's own columns with every category of the data, for their names."""
    levels = {at: column.drop_duplicates()[:_MOST_LEVELS] for at, column in columns.items()}
    found = []
    for output in block.outputs:
        source, *others = output.formula.inputs
        if others or source not in levels or tracer.obstacle(output.formula, REFUSED):
            found.append(pd.Series([np.nan]))
        elif output.formula == Formula.column(source):
            found.append(levels[source])
        else:
            keys = np.unique(tracer.values(output.formula, tracer.keys(levels[source])))
            keys = keys[~np.isnan(keys)] if len(keys) > 1 else keys
            found.append(
                pd.Series(list(map(tracer.name, keys)) if tracer.is_text(keys).any() else keys)
            )
    rows = np.arange(max(map(len, found)))
    arrays = (column.array[rows % len(column)] for column in found)
    return pd.DataFrame(dict(zip(default_names(len(found)), arrays, strict=True)))


def asked_outputs(model: Ensemble, block: Block, tracer: Tracer) -> list[Output]:
    """For each of the model's features, the value that its trees compare."""
    outputs, given = [], model.given_features
    for feature, output in zip(given, block.outputs, strict=True):
        formula = output.formula
        if feature.kind is Kind.CATEGORY:
            codes = {tracer.key(name): code for code, name in enumerate(feature.categories)}
            other = codes.pop(tracer.key(OTHER), np.nan)
            codes = _by_hash(feature, formula, tracer) | codes
            if {"False", "True"} & {*feature.categories} and source_of(formula) is not None:
                tracer.booleans |= formula.inputs
            formula = matching(formula, {**codes, np.nan: np.nan}, other)
        elif block.is_sparse and model.origin and model.origin.absent_is_missing:
            formula = formula.then("blank", 0, 0)
        if feature.missing_range is not None:
            formula = formula.then("blank", *feature.missing_range)
        outputs.append(replace(output, formula=formula))
    formulas = dict(enumerate(output.formula for output in outputs))
    for feature in model.features[len(given) :]:  # the library's own computed columns
        assert feature.formula is not None
        labels = {given[at].name: outputs[at].label for at in feature.formula.inputs}
        outputs.append(Output(_respelled(feature.name, labels), feature.formula.reading(formulas)))
    return outputs


def _by_hash(feature: Feature, formula: Formula, tracer: Tracer) -> dict[float, int]:
    """CatBoost's codes for the values that the steps themselves put in, such as an imputer's."""
    code_of = {hashed: code for code, hashed in enumerate(feature.hashes)}
    keys: set[float] = set()
    for part in formula.parts() if code_of else ():
        keys.update(range(len(part.numbers) + 1) if part.operation == "bin" else part.numbers)
    hashes = {key: category_hash(tracer.name(key)) for key in keys}
    return {key: code_of[hashed] for key, hashed in hashes.items() if hashed in code_of}


def _respelled(text: str, labels: dict[str, str]) -> str:
    names = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)({names})(?!\w)", lambda found: labels[found[0]], text)


def describe_inputs(
    names: Sequence[str],
    columns: dict[int, pd.Series],
    model: Ensemble,
    formulas: dict[int, Formula],
    tracer: Tracer,
) -> list[Input]:
    """A column is a category if the steps only ever look its values up."""
    inputs = [Input(Feature(name), columns.get(at)) for at, name in enumerate(names)]
    keys: dict[int | None, set[float]] = defaultdict(set)
    looked_up, calculated = set(), {source_of(formula) for formula in formulas.values()}
    for part in Formula("all", tuple(formulas.values())).parts():
        for source in map(source_of, part.arguments):
            keys[source].update(keys_of(part) if source is not None else ())
            if part.operation == "match":
                looked_up.add(source)
            elif part.operation not in _FOR_ANY_KIND:
                calculated.add(source)
    hashes: dict[int | None, dict[str, int]] = defaultdict(dict)
    for index, formula in formulas.items():
        for at in formula.inputs:
            inputs[at].readers.append(index)
        if (feature := model.features[index]).hashes and feature.formula is None:
            hashes[source_of(formula.arguments[0])] |= zip(
                feature.categories, feature.hashes, strict=False
            )
        if feature.kind is Kind.DATE and (source := source_of(formula)) is not None:
            inputs[source].feature = Feature(names[source], Kind.DATE)
    for at, each in enumerate(inputs):
        if at in calculated and at in tracer.closed:
            raise unsupported(f"what {tracer.closed[at]} does to {names[at]!r}")
        if at in calculated and any(stand_in_name(h) == name for name, h in hashes[at].items()):
            raise GbvizError(
                f"CatBoost keeps only hashes of the values of {names[at]!r}, which the pipeline "
                "also uses as numbers. Open it with rows that have all of those values."
            )
        if at in calculated and each.column is not None and each.column.dtype.kind == "M":
            each.feature = Feature(names[at], Kind.DATE)
        holds_text = each.column is not None and each.column.dtype.kind not in "fiub"
        if at not in calculated and at not in looked_up and holds_text:  # no step reads its values
            each.feature = describe_column(names[at], each.column)
            keys[at].update(map(tracer.key, each.feature.categories))
        if at not in calculated and (at in looked_up or each.feature.kind is Kind.CATEGORY):
            _as_category(
                each, at, keys[at], [formulas[j] for j in each.readers], hashes[at], tracer
            )
    return inputs


def _as_category(
    each: Input,
    at: int,
    keys: set[float],
    formulas: list[Formula],
    hashes: dict[str, int],
    tracer: Tracer,
) -> None:
    ordered = sorted(
        keys, key=lambda key: (np.inf, tracer.name(key)) if tracer.is_text(key) else (key, "")
    )
    truth = {0.0: "False", 1.0: "True"} if at in tracer.booleans else {}
    names = [truth.get(key) or tracer.name(key) for key in ordered]
    hashed = tuple(hashes.get(name) or category_hash(name) for name in names) if hashes else ()
    # Without `OTHER`, a category that is not listed counts as missing.
    pair = np.array([UNSEEN, np.nan])
    alike = (
        len(formula.inputs) == 1 and len(np.unique(tracer.values(formula, pair))) == 1
        for formula in formulas
    )
    if hashes or at in tracer.closed or not names or not (at in tracer.strict or all(alike)):
        names, ordered = [*names, OTHER], [*ordered, UNSEEN]
    each.keys = np.array(ordered)
    each.feature = Feature(
        each.feature.name,
        Kind.CATEGORY,
        tuple(names),
        hashes=hashed,
        holds_values=True,
        excluded=((len(names) - 1, len(names) - 1),) * (at in tracer.closed),
    )
