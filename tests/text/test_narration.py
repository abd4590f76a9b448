import re

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.metrics import log_loss, root_mean_squared_error

import gbviz
from gbviz.explain.stages.recorder import history_of
from gbviz.io.builtin import load_builtin
from gbviz.model.data.dataset import Dataset
from gbviz.model.settings import METHODS, Settings
from gbviz.model.trace import follow_row
from gbviz.text.display import ModelDisplay, display_of
from gbviz.text.glossary import GLOSSARY, explain
from gbviz.text.narration import narrate
from gbviz.text.step_table import TraceText
from gbviz.text.steps import step_arithmetic
from gbviz.training.fit import fit_all


def trained(name, **settings):
    data = load_builtin(name).dataset
    return history_of(fit_all(data, Settings.of(data.target.task, **settings)), data)


def test_the_demo_in_words():
    history = trained("demo")
    assert narrate(history, 0).startswith("Before any tree, every row gets the same guess: 0.3493,")
    assert "fitted to what the first guess still gets wrong" in narrate(history, 1)
    assert narrate(history, 121) == (
        "Tree 120 is fitted to what the 120 trees before it still get wrong. The model takes 5% "
        "of its correction, and the test RMSE goes from 0.03549 to 0.03554."
    )


def test_only_digits_change_while_it_plays():
    history = trained("demo")
    shapes = {re.sub(r"\d", "0", narrate(history, stage)) for stage in range(11, 101)}
    assert len(shapes) == 1


@pytest.mark.parametrize("name", ["diabetes", "circles", "penguins"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_and_task_quotes_the_true_error(name, method):
    history = trained(name, method=method, n_estimators=4, max_depth=1)
    model, data = history.model, history.data
    rows = load_builtin(name).cells(data.test)
    y, text = rows[data.target.name], narrate(history, 3)
    if name == "diabetes":
        expected = root_mean_squared_error(y, model.predict(rows, 3))
    elif method == "gradient_boosting":
        expected = log_loss(y, model.predict_proba(rows, 3))
    else:
        expected = 100 * np.mean(model.predict(rows, 3) != y)
    shown = re.search(r"([\d.]+)%?\.$", text)[1]
    assert shown == f"{expected:.{len(shown.partition('.')[2])}f}"
    assert ("still get wrong" in text) == (method == "gradient_boosting")
    assert ("more weight" in text) == (method == "adaboost")
    assert text.startswith("Round 2 " if model.trees_per_round > 1 else "Tree 2 ")


def test_an_imported_model_claims_no_rate_no_training_rows_and_no_unknown_error():
    X = np.random.default_rng(0).normal(size=(100, 2))
    model = gbviz.load_model(lightgbm.LGBMRegressor(n_estimators=3, verbose=-1).fit(X, X[:, 0]))
    with_y, without = (Dataset(model.features, model.target, X, y, 100) for y in (X[:, 0], None))
    assert "adds what its leaves hold, and the RMSE goes from" in narrate(
        history_of(model, with_y), 2
    )
    assert narrate(history_of(model, without), 2).endswith("The model adds what its leaves hold.")


@pytest.mark.parametrize("name", ["demo", "circles"])
def test_a_step_that_reads_as_zero_is_never_called_away(name):
    history = trained(name, n_estimators=400, learning_rate=0.8)
    zeros = away = 0
    for row in range(10):
        trace = follow_row(history.model, history.data.X[row], 400)
        text = TraceText(trace, history.data.y[row], display_of(history).decimals)
        column = text.keys.index("step")
        is_zero = np.array([not text.cell(tree, column).strip("+−0.") for tree in range(400)])
        assert not (is_zero & text.away).any()
        zeros, away = zeros + is_zero.sum(), away + text.away.sum()
    assert zeros and away


def test_the_glossary_finds_whole_words_in_their_order():
    assert [line.split(":")[0] for line in explain("RMSE of the residuals").splitlines()] == [
        "RMSE",
        "Residual",
    ]
    assert explain("Tree 28, the 29th").startswith("Stage: ")
    assert explain("again, upstaged") == ""
    assert [t.name for t in GLOSSARY if t.meaning not in explain(t.name)] == ["Within %"]


def test_a_forest_of_scores_starts_at_a_probability():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = X[:, 0] > 0.5
    options = {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1, "verbose": -1}
    fitted = lightgbm.LGBMClassifier(n_estimators=3, **options).fit(X, y)
    model = gbviz.load_model(fitted)
    text = narrate(history_of(model, Dataset(model.features, model.target, X, 1.0 * y, 300)), 0)
    assert f"guess: {model.predict_proba(X, 0)[0, 0]:.1%} for False" in text
    assert 0.6 < model.predict_proba(X, 0)[0, 0] < 0.9
    step = step_arithmetic(follow_row(model, X[0], 3), 2, 4)
    assert step.sum.endswith(f"→ {fitted.predict_proba(X[:1])[0, 1]:.1%}")


def test_the_weights_of_dropout_are_not_called_a_learning_rate():
    X = np.random.default_rng(0).normal(size=(100, 2))
    fitted = xgboost.XGBRegressor(booster="dart", rate_drop=0.5, n_estimators=8).fit(X, X[:, 0])
    model = gbviz.load_model(fitted)
    history = history_of(model, Dataset(model.features, model.target, X, X[:, 0], 100))
    assert f"leaves hold, times {model.weights[0]:.3f}" in narrate(history, 1)
    assert "tree weight ×" in step_arithmetic(follow_row(model, X[0], 8), 0, 4).legend


def test_one_huge_target_does_not_take_the_digits_from_the_others():
    y = np.append(np.random.default_rng(0).normal(1, 0.2, 99), 1e6)
    assert ModelDisplay(gbviz.train(y[:, None], y, n_estimators=1), y).decimals >= 4
