"""What is said of models with weights, an offset or a log link, against what they do."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import gbviz
from gbviz.explain.stages.recorder import history_of
from gbviz.io.export_rows import export_rows
from gbviz.model.data.dataset import Dataset
from gbviz.model.predict import encode_for
from gbviz.model.row_weights import row_weights
from gbviz.model.trace import follow_row
from gbviz.text.display import ModelDisplay
from gbviz.text.glossary import explain
from gbviz.text.narration import narrate
from gbviz.text.numbers import NUMBER, number, plain
from gbviz.text.rule_listing import rule_listing
from gbviz.text.steps import first_guess, start_arithmetic, step_in_words
from tests.claims import FEATURES, policies, policy_source
from tests.text import rule_reader

TABLE = policies(200)
X, CARS = TABLE[FEATURES], TABLE["cars"]
WITH_OFFSET = [
    ("claims", {"loss": "poisson"}),
    ("cost", {"loss": "tweedie", "gain": "newton"}),
    ("price", {"loss": "gamma", "monotonic_cst": {"age": -1}}),
    ("price", {"loss": "squared_error"}),
    ("fraud", {"class_weight": "balanced"}),
]


def trained(target, X=X, sample_weight=CARS, **settings):
    return gbviz.train(X, TABLE[target], sample_weight=sample_weight, n_estimators=4, **settings)


def numbers_in(text):
    return [Decimal(plain(each)) for each in NUMBER.findall(text)]


@pytest.mark.parametrize(("target", "settings"), WITH_OFFSET)
def test_rules_reproduce_predictions(target, settings):
    renamed = X.rename(columns={"log_years": "log + 'years'"})
    model = trained(target, renamed, offset="log + 'years'", **settings)
    listings, classes = [rule_listing(model, tree) for tree in range(4)], model.target.class_names
    expected = model.predict_proba(renamed) if classes else model.predict(renamed)
    np.testing.assert_allclose(rule_reader.run(listings, renamed, classes), expected)


@pytest.mark.parametrize(("target", "settings"), WITH_OFFSET)
def test_the_start_adds_up_to_its_last_digit(target, settings):
    model = trained(target, offset="log_years", **settings)
    for x, raw in zip(encode_for(model, X), model.predict_raw(X, 0), strict=True):
        base, offset, total, *_ = numbers_in(start_arithmetic(follow_row(model, x, 4), 4).sum)
        assert base + offset == total
        assert (float(offset), float(total)) == pytest.approx((x[0], raw), abs=5e-5)


def test_a_trace_starts_from_the_offset_and_its_factors_multiply():
    model, row = trained("claims", offset="log_years", loss="poisson"), X.iloc[[1]]
    trace = model.trace(row)
    assert (trace["offset"] == row["log_years"].item()).all()
    np.testing.assert_allclose(trace.base + trace.offset + trace.step.cumsum(), trace.score)
    predictions = [model.predict(row, stage)[0] for stage in range(5)]
    np.testing.assert_allclose(trace.prediction, predictions[1:])
    np.testing.assert_allclose(trace.factor, np.divide(predictions[1:], predictions[:-1]))
    said = step_in_words(follow_row(model, encode_for(model, row)[0], 4), 2, 4)
    assert said == f"This step multiplies the prediction by {trace.factor[2]:.4f}."
    with pytest.raises(gbviz.GbvizError, match="offset 'log_years' is missing"):
        model.trace(row.assign(log_years=np.nan))


@pytest.mark.parametrize(
    "settings",
    [{"loss": "poisson"}, {"loss": "gamma"}, {"loss": "tweedie"}, {"method": "adaboost"}, {}],
)
def test_the_first_guess_is_the_weighted_mean_that_it_is_called(settings):
    shown, source = first_guess(trained("price", **settings), 1)
    assert source == "the weighted mean of the training targets"
    assert shown == number(np.average(TABLE["price"], weights=CARS))


def test_only_a_mean_is_called_one():
    def noun(**settings):
        return ModelDisplay(trained("price", **settings)).leaf_noun

    assert noun(sample_weight=None) == noun(sample_weight=None, gain="newton") == "mean"
    assert noun() == noun(method="random_forest") == "weighted mean"
    assert noun(monotonic_cst={"age": 1}) == noun(loss="poisson") == "value"


def test_narration():
    def told(stage, target, offset=None, **settings):
        data = Dataset.from_arrays(X, TABLE[target], None, CARS, offset)
        return narrate(history_of(trained(target, offset=offset, **settings), data), stage)

    start = told(0, "price", "log_years", loss="poisson")
    base = np.log((CARS @ TABLE["price"]) / (CARS @ np.exp(X["log_years"])))
    assert f"exp({base:.4f} + log_years)" in start and "same guess" not in start
    assert "multiplies each prediction" in told(1, "price", loss="gamma")
    assert "constraints allow" in told(1, "price", monotonic_cst={"age": 1})
    assert "gives every row its own weight" in told(1, "price", method="adaboost")
    balanced = told(0, "fraud", class_weight="balanced")
    assert re.search(
        r"50\.0% for \w+, from each class's share of the training rows' weight", balanced
    )


def test_the_glossary_tells_the_kinds_of_weight_apart():
    def terms(text):
        return [line.split(":")[0] for line in explain(text).splitlines()]

    assert terms("class weight, tree weight") == ["Class weights"]
    assert terms("weighted by an offset, then exp") == ["Weight", "Offset", "Log link"]


def test_exported_rows_carry_weights_and_offsets(tmp_path):
    source = policy_source("fraud", TABLE)
    weights = row_weights(source.dataset, gbviz.Settings(class_weight={"fraud": 5}))
    export_rows(tmp_path / "rows.csv", source, np.full((200, 2), 0.5), weights=weights)
    written = pd.read_csv(tmp_path / "rows.csv")
    np.testing.assert_allclose(written[["cars", "log_years"]], TABLE[["cars", "log_years"]])
    np.testing.assert_array_equal(written["weight"], CARS * np.where(TABLE.fraud == "fraud", 5, 1))
