"""The views speak each method's language."""

import re

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, log_loss

from gbviz.model.predict import apply_link, raw_scores
from gbviz.model.settings import METHODS
from tests.gui.driver import at, choose, click


def evaluated(text):
    return eval(text.replace("−", "-").replace("×", "*"))


@pytest.mark.parametrize("data", ["diabetes", "penguins", "digits_odd_even"])
@pytest.mark.parametrize("method", METHODS)
def test_shown_arithmetic_adds_up_to_the_models_prediction(open_window, method, data):
    window = open_window(data, method=method, n_estimators=6, stage=4)
    stepper = window.view("stepper")
    model, rows = stepper.snapshot.model, window.session.document.source
    row = rows.table.iloc[rows.table_rows[:1]]
    text, legend = stepper.arithmetic.text(), stepper.legend.text()
    assert ("learning rate" in legend) == (method == "gradient_boosting")
    if "=" in text:
        left, right = re.sub(r"^.*: | →.*", "", text).split(" = ")
        result = evaluated(right.replace("%", "/100"))
        assert evaluated(left) == pytest.approx(result, abs=0.011 if data == "diabetes" else 1e-3)
    if data == "diabetes":
        assert text.endswith(f" {model.predict(row, 4)[0]:.2f}")
    else:
        shares = [line[3] for line in stepper.bars.lines(stepper.snapshot)]
        expected = (
            model.predict_raw(row, 4) if method == "adaboost" else model.predict_proba(row, 4)
        )
        np.testing.assert_allclose(shares, expected[0], atol=1e-12)
    assert not window.grab().isNull()


def test_a_classifier_names_round_and_class_and_its_confusion_selects_rows(open_window):
    window = open_window("penguins", n_estimators=8, stage=2)
    tree, view = window.view("tree"), window.view("residuals")
    choose(tree.part, "Class Gentoo")
    assert tree.title.text() == "Tree 5 · round 1, class Gentoo"
    model, data = view.snapshot.model, view.snapshot.data
    chances, actual = apply_link(model, raw_scores(model, data.X[data.test], 2)), data.y[data.test]
    _, loss, accuracy = window.panel.scores.table.lines
    assert float(loss[2]) == pytest.approx(log_loss(actual, chances), abs=1e-4)
    assert accuracy[2] == f"{accuracy_score(actual, chances.argmax(axis=1)):.1%}"
    click(view.now, at(view.now, 2, 2))
    expected = data.n_train + np.flatnonzero((actual == 2) & (chances.argmax(axis=1) == 2))
    np.testing.assert_array_equal(np.flatnonzero(window.session.focus.selection.mask), expected)


def test_a_digit_is_an_image_with_its_path_marked(open_window):
    stepper = open_window("digits", method="random_forest", n_estimators=2).view("stepper")
    snapshot = stepper.snapshot
    assert stepper.values.image.isVisible()
    assert stepper.values.model.asked == set(snapshot.tree.feature[snapshot.path[:-1]])


def test_adaboost_shows_the_weights_of_missed_rows_growing(open_window):
    view = open_window("digits_odd_even", method="adaboost", n_estimators=3, stage=2).view(
        "residuals"
    )
    snapshot = view.snapshot
    assert view.picture.value == "weights"
    train = slice(snapshot.history.n_sample_train)
    missed = (raw_scores(snapshot.model, snapshot.sample_X, 1).argmax(axis=1) != snapshot.sample_y)[
        train
    ]
    weights = view.now.heights[train]
    assert weights[missed].min() > 1 > weights[~missed].max()


def test_categories_split_by_name(open_window):
    window = open_window("penguins", n_estimators=20)
    model = window.session.run.model
    tree, node = next(
        (t, n) for t, each in enumerate(model.trees) for n in np.flatnonzero(each.feature == 0)
    )
    window.session.look_at_tree(tree)
    window.controller.settle()
    name, test = window.view("tree").diagram.drawing.words.rule(node)
    assert name == "island"
    assert re.fullmatch(r"in \{(Biscoe|Dream|Torgersen)(, (Dream|Torgersen))?\}", test)


@pytest.mark.parametrize("method", ["random_forest", "adaboost"])
def test_voting_classifiers_plot_their_error_rate(open_window, method):
    view = open_window("penguins", method=method, n_estimators=8, max_depth=1).view("residuals")
    model, data = view.snapshot.model, view.snapshot.data
    curves = {name: errors for name, errors, _ in view.error.curves(view.snapshot)}
    wrong = raw_scores(model, data.X[data.test], 3).argmax(axis=1) != data.y[data.test]
    assert curves["test"][3] == pytest.approx(wrong.mean())
    assert ("out-of-bag" in curves) == (method == "random_forest")


def test_a_classifier_that_stops_early_plots_its_validation_loss(open_window):
    view = open_window("penguins", n_estimators=8, early_stopping=True).view("residuals")
    assert [name for name, *_ in view.error.curves(view.snapshot)] == [
        "train",
        "test",
        "validation",
    ]
