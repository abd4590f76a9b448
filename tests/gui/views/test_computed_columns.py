"""A CatBoost model with combinations in the window, against CatBoost's own predictions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from gbviz.gui.views.fit import feature_choice
from gbviz.io.export_rows import export_rows
from gbviz.state.files.opening import open_objects
from gbviz.state.files.project import load_project, save_project
from gbviz.state.files.sharing import for_others
from gbviz.text.shortening import Names
from tests.gui.driver import choose, click, settle, type_into
from tests.io.importers.catboost_cases import fitted, shops

X, Y = shops()


@pytest.fixture(scope="module")
def library():
    return fitted(X, Y, iterations=40)


@pytest.fixture
def shown(open_window, library):
    def opened(tab, with_rows=True):
        window = open_window(n_estimators=1)
        rows = {"X": X, "y": Y, "X_test": X[:50], "y_test": Y[:50]} if with_rows else {}
        window.files.start(open_objects(library, **rows))
        settle(window)
        window.session.look(tab=tab, stage=40)
        settle(window)
        return window

    return opened


def editors(values, line):
    index = values.model.index(line, 1)
    values.table.scrollTo(index)
    click(values.table, values.table.visualRect(index).center())
    return [each for each in values.table.findChildren(QLineEdit) if each.isVisible()]


def test_combinations_follow_typed_values_and_cannot_be_typed(shown, library, tmp_path):
    window = shown("Boosting")
    view, names = window.view("stepper"), [each.name for each in window.session.run.model.features]
    line = names.index("city × brand")
    assert not editors(view.values, line)
    type_into(editors(view.values, 1)[-1], "Bern")
    type_into(editors(view.values, 0)[-1], "1.7")
    theirs = library.predict(X[:1].assign(city="Bern", area=1.7))
    assert_allclose(view.snapshot.followed.response[-1], theirs)
    name, value = (view.values.model.index(line, column) for column in (0, 1))
    assert (name.data(), value.data()) == ("= city × brand", f"Bern × {X.brand[0]}")
    assert "Computed from city, brand" in value.data(Qt.ItemDataRole.ToolTipRole)

    session, path = window.session, tmp_path / "shared.gbviz"
    save_project(path, for_others(session.document), session.run.model, session.focus)
    document, _, focus = load_project(path)
    assert document.source.table.shape[1] == X.shape[1] + 1
    assert_allclose(document.imported.predict(X), library.predict(X))
    assert_allclose(document.source.dataset.X, session.run.data.X)
    assert focus.typed == session.focus.typed
    export_rows(tmp_path / "rows.csv", document.source, np.zeros(session.run.data.n_rows))
    assert not any("×" in name for name in pd.read_csv(tmp_path / "rows.csv"))


def test_without_rows_the_followed_values_agree_with_their_combinations(shown):
    snapshot = shown("Boosting", with_rows=False).view("stepper").snapshot
    features, x = snapshot.model.features, snapshot.followed.x
    levels = {f.name: f.categories[int(x[at])] for at, f in enumerate(features) if f.categories}
    assert levels["city × brand"] == f"{levels['city']} × {levels['brand']}"


def test_the_fit_tab_draws_what_catboost_predicts(shown, library, monkeypatch):
    window = shown("Fit")
    view, said = window.view("fit"), []
    assert view.picture.features[0] < X.shape[1]
    assert view.features.across.findText("→ city × brand (computed)") >= 0
    choose(view.features.across, "→ area")
    choose(view.features.up, "↑ city")
    areas = view.picture.surface.centres[0]
    rows = X.iloc[[0] * len(areas)].assign(area=areas, city="Bern")
    assert_allclose(view.picture.step.after[0, 0], library.predict(rows))
    assert "Computed columns follow" in view.footnote.text()
    window.grab()
    window.controller.announced.connect(lambda text, *_: said.append(text))
    monkeypatch.setattr(feature_choice, "is_too_fine", lambda *_: True)
    choose(view.features.up, "↑ brand")
    assert said == ["area and brand have too many categories for a map."]
    assert not view.picture.is_map


def test_the_explain_tab_marks_computed_columns_and_shuffles_only_given_ones(shown, library):
    window = shown("Explain")
    dependence, importances = window.view("dependence"), window.view("importances")
    choose(dependence.first, "city")
    assert_allclose(dependence.curve.followed_curve[0], library.predict(X[:1].assign(city="Bern")))
    choose(dependence.first, "city × brand (computed)")
    assert "computed, but set by itself" in dependence.note.text()
    assert max(importances.bars.features) >= X.shape[1]
    click(importances.kind.buttons["permutation"])
    assert sorted(importances.bars.features) == list(range(X.shape[1]))
    assert "top" not in importances.note.text()


def test_a_rule_keeps_the_name_of_its_combination():
    rule = "Neighborhood × MSZoning in {NAmes × RL, NAmes × RM, Sawyer × RL}"
    names = Names(["Neighborhood", "MSZoning"])
    cut = {
        size: names.shortened(rule, lambda line, n=size: len(line) <= n) for size in (45, 30, 24)
    }
    assert cut[45] == "Neighborhood × MSZoning in {NAmes × RL, …}"
    assert cut[30] == "Neighborhood × MSZoning in {…}"
    assert "× MSZoning" in cut[24]
