"""A pipeline whose trees were fitted to a function of the target says so, with true numbers."""

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor

from gbviz.gui.panel.imported import ImportedSection
from gbviz.state.files.opening import open_objects
from gbviz.text.narration import narrate
from gbviz.text.steps import step_arithmetic
from tests.io.importers.pipeline.cases import houses, usual

X, y = houses()


def opened_on(open_window, last, function, inverse):
    whole = TransformedTargetRegressor(usual(last), func=function, inverse_func=inverse).fit(X, y)
    window = open_window()
    window.files.start(open_objects(whole, X, y))
    window.controller.settle()
    window.session.look(stage=2)
    window.controller.settle()
    return window, whole.regressor_


@pytest.mark.parametrize(
    ("function", "inverse", "name", "noun", "link"),
    [
        (np.log, np.exp, "log(price)", "log residual", "exp"),
        (np.log1p, np.expm1, "log(1 + price)", "log residual", "exp − 1"),
        (np.log10, lambda raw: 10**raw, "log10(price)", "log residual", "10ˣ"),
        (np.sqrt, np.square, "√price", "root residual", "square"),
    ],
)
def test_boosting(open_window, function, inverse, name, noun, link):
    last = GradientBoostingRegressor(n_estimators=3)
    window, pipeline = opened_on(open_window, last, function, inverse)
    snapshot = window.session.snapshot
    first, second, _ = pipeline[-1].staged_predict(pipeline[0].transform(X))
    np.testing.assert_allclose(snapshot.sample_fitted, first - function(y), atol=1e-12)
    np.testing.assert_allclose(
        snapshot.history.errors[2, 0], np.mean((inverse(second) - y) ** 2) ** 0.5
    )
    assert snapshot.display.fitted_noun(1) == noun
    assert f"wrong in {name}." in narrate(snapshot.history, 2)
    assert f"→ {link} →" in step_arithmetic(snapshot.followed.trace, 1, 4).legend
    check = window.findChild(ImportedSection).check.text()
    assert check.startswith("Folded into the trees: SimpleImputer, StandardScaler, OneHotEncoder.")
    assert "Checked against the whole pipeline on all 300 rows" in check


def test_a_forests_nodes_are_on_its_own_scale_and_its_answers_on_the_targets(open_window):
    last = RandomForestRegressor(3, max_depth=2)
    window, pipeline = opened_on(open_window, last, np.log, np.exp)
    snapshot, row = window.session.snapshot, pipeline[0].transform(X[:1])
    np.testing.assert_allclose(snapshot.sample_fitted, np.log(y))
    assert snapshot.display.fitted_noun(1) == "log(price)"
    answers = [np.exp(tree.predict(row)[0]) for tree in pipeline[-1]]
    np.testing.assert_allclose(snapshot.display.tree_answers(snapshot.followed.trace), answers)
