"""What the window calls a finished model's rows, and what it shows where there are no scores."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel

import gbviz
from gbviz.gui import theme
from gbviz.gui.tabs import TABS
from gbviz.io.export_rows import export_rows
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.model.data.row_check import RowCheck, Verdict
from gbviz.model.data.target import Target
from gbviz.state import pins
from gbviz.state.document import Document
from gbviz.state.files.opening import open_file, open_objects, save_project
from gbviz.utils.errors import GbvizError
from tests.gui.driver import at, click, drag, settle

xgboost, lightgbm = pytest.importorskip("xgboost"), pytest.importorskip("lightgbm")

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(240, 3)), columns=["a", "b", "c"])
y = pd.Series(np.exp(X["a"] + 0.3 * RANDOM.normal(size=240)), name="price")
GRADES, QUERIES = y.clip(0, 3).astype(int), np.arange(240) // 20
OTHER, OVERLAPS = RowCheck(Verdict.OTHER, ""), RowCheck(Verdict.OTHER, "", overlaps=True)
OFF = RowCheck(Verdict.MISMATCH, "Something is off.")
ERRORS = r"RMSE|R²|MAE|\brank \d|of the best gain|\baway\b|actual price"


@pytest.fixture(scope="module")
def fitted():
    return xgboost.XGBRegressor(n_estimators=6, max_depth=2).fit(X[:120], y[:120])


@pytest.fixture
def drawn(monkeypatch):
    """All the text that is painted, from now on."""
    texts, draw = [], QPainter.drawText

    def noting(painter, *arguments):
        texts.extend(each for each in arguments if isinstance(each, str))
        return draw(painter, *arguments)

    monkeypatch.setattr(QPainter, "drawText", noting)
    return texts


def show(window, opened, check=None, **recipe):
    source = opened.document.source
    if check is not None:
        source = replace(source, check=check, recipe=replace(source.recipe, **recipe))
    window.session.change(
        replace(opened.document, source=source, pins=window.session.document.pins), "Open"
    )
    settle(window)
    window.controller.playback.go_to_end()
    settle(window)
    return window


def words(window, drawn):
    """All that the tabs say, but for the panel's account of the model."""
    found = []
    window.panel.imported.hide()
    for tab in TABS:
        window.session.look(tab=tab)
        settle(window)
        drawn.clear()
        window.grab()
        found += drawn
        for kind in (QLabel, QAbstractButton, QComboBox):
            shown = (each for each in window.tabs.findChildren(kind) if each.isVisible())
            found += [e.currentText() if kind is QComboBox else e.text() for e in shown]
    return "\n".join(found)


def rmse(fitted, rows):
    return np.sqrt(np.mean((fitted.predict(X[rows]) - y[rows]) ** 2))


def test_other_rows_are_test_rows_everywhere(open_window, fitted, drawn, tmp_path):
    window = show(open_window(), open_objects(fitted, X[120:], y[120:]), OTHER)
    said = words(window, drawn)
    assert re.findall(r".*\b(?:[Tt]rain\b|[Tt]raining r|no test rows|Experiments).*", said) == []
    assert "test RMSE" in said
    assert window.panel.data.summary.text() == "120 test rows · 3 features"
    heading, first, _ = window.panel.scores.table.lines
    assert heading[1:] == ("test",)
    assert float(first[1]) == pytest.approx(rmse(fitted, slice(120, None)), rel=1e-3)
    error = window.view("residuals").error
    assert error.curves(window.session.snapshot)[0][::2] == ("test", theme.colors.test)
    assert error.best is not None
    importances = window.view("importances")
    click(importances.kind.buttons["permutation"])
    assert "on 120 test rows" in importances.note.text()
    with pytest.raises(GbvizError, match="training rows"):
        pins.unpinned_methods(window.session.document)
    assert window.panel.scores.caveat.isHidden()
    window.session.split_editor.try_split(0, None)
    window.session.split_editor.commit()
    settle(window)
    assert "edits were fitted to the test rows" in window.panel.scores.caveat.text()
    export_rows(tmp_path / "rows.csv", window.session.document.source, np.zeros(120))
    assert set(pd.read_csv(tmp_path / "rows.csv")["split"]) == {"test"}


def test_overlapping_rows_are_neither_training_nor_test_rows(open_window, fitted, drawn):
    window = show(open_window(), open_objects(fitted, X, y), OVERLAPS)
    said = words(window, drawn)
    assert "RMSE on given rows" in said
    assert "no fair test" in window.panel.scores.caveat.text()
    assert (
        re.findall(r".*(?:\btrain\b|[Tt]raining r|test RMSE|[Tt]est row \d|best at).*", said) == []
    )


@pytest.mark.parametrize(
    ("check", "recipe", "name"),
    [
        (RowCheck(Verdict.TRAINING, ""), {}, "training"),
        (OTHER, {}, "held-out"),
        (OVERLAPS, {}, "given"),
        (OFF, {}, "given"),
        (OFF, {"accept_mismatch": True}, "held-out"),
    ],
)
def test_two_sets_of_rows_have_two_names(fitted, check, recipe, name):
    source = open_objects(fitted, X[:120], y[:120], X_test=X[120:], y_test=y[120:]).document.source
    data = replace(source, check=check, recipe=replace(source.recipe, **recipe)).dataset
    assert (data.row_name(3), data.row_name(123)) == (f"{name} row 3", "test row 3")


def test_an_accepted_mismatch_is_settled_without_a_target_too(fitted):
    source = replace(open_objects(fitted, X).document.source, check=OFF)
    assert source.dataset.is_unsettled
    accepted = replace(source, recipe=replace(source.recipe, accept_mismatch=True))
    assert not accepted.dataset.is_unsettled


def test_unsettled_rows_show_no_score_even_of_a_pin(open_window, fitted, drawn):
    opened = open_objects(fitted, X, y)
    window = show(open_window(), opened, OVERLAPS)
    pins.pin_current(window.session)
    said = words(show(window, opened, OFF), drawn)
    assert re.findall(f".*(?:{ERRORS}|[Tt]heir target|target column|No target).*", said) == []
    assert "File › Import options" in window.view("residuals").empty_message.text()
    assert window.panel.scores.isHidden()
    pins.pin_current(window.session)
    runs = show(window, opened, OVERLAPS).view("runs")
    settle(window)
    cells = [runs.table.model.index(1, place).data() for place in range(1, 5)]
    assert cells == ["Scores held back: 6 trees, depth 2, learning rate 0.3", "–", "–", "–"]


def test_a_pin_that_was_trained_on_the_rows_cannot_win_on_them(open_window, fitted):
    rows = X[120:], y[120:]
    own = xgboost.XGBRegressor(n_estimators=6).fit(*rows)
    window = show(open_window(), open_objects(own, *rows), RowCheck(Verdict.TRAINING, ""))
    pins.pin_current(window.session)
    runs = show(window, open_objects(fitted, *rows), OTHER).view("runs")
    settle(window)
    theirs, ours = (runs.table.model.index(line, 3) for line in range(2))
    assert float(theirs.data().removesuffix(" (train)")) == pytest.approx(
        rmse(own, slice(120, None)), rel=1e-3
    )
    assert theirs.data().endswith("(train)")
    assert float(ours.data()) == pytest.approx(rmse(fitted, slice(120, None)), rel=1e-3)
    assert [entry.pin.name for entry, _ in runs.curves] == ["This run"]


def squared(actual, predicted):
    return predicted - actual, np.ones(len(actual))


def aft():
    bounds = {"label_lower_bound": y, "label_upper_bound": y.where(y < 3, np.inf)}
    return xgboost.train({"objective": "survival:aft"}, xgboost.DMatrix(X, **bounds), 4)


def cat(loss, target=y, **more):
    options = {"iterations": 4, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
    model = pytest.importorskip("catboost").CatBoost({"loss_function": loss, **options})
    return model.fit(X, target, **more)


def light(kind, objective, target=y, **more):
    return kind(n_estimators=4, objective=objective, verbose=-1).fit(X, target, **more)


UNSCORED = [
    ("ranking score", lambda: xgboost.XGBRanker(n_estimators=4).fit(X, GRADES, qid=QUERIES)),
    ("hazard ratio", lambda: xgboost.XGBRegressor(objective="survival:cox").fit(X, y)),
    ("survival time", aft),
    ("ranking score", lambda: light(lightgbm.LGBMRanker, "lambdarank", GRADES, group=[20] * 12)),
    ("ranking score", lambda: light(lightgbm.LGBMRanker, "rank_xendcg", GRADES, group=[20] * 12)),
    ("ranking score", lambda: light(lightgbm.LGBMRanker, squared, GRADES, group=[20] * 12)),
    ("ranking score", lambda: cat("YetiRank", GRADES, group_id=QUERIES)),
    ("ranking score", lambda: cat("QueryRMSE", group_id=QUERIES)),
    ("log hazard ratio", lambda: cat("Cox")),
    ("log survival time", lambda: cat("SurvivalAft", np.c_[y, y])),
    ("log quantile", lambda: cat("LogLinQuantile")),
]


@pytest.mark.parametrize(("output", "make"), UNSCORED)
def test_an_output_that_is_not_the_target_is_never_scored(output, make, tmp_path):
    model = make()
    for target in (y, np.c_[y, np.full(len(y), np.inf)]):
        opened = open_objects(model, X, target)
        data = opened.document.source.dataset
        assert (data.target.output, data.y, data.n_rows) == (output, None, len(X))
    for function in (gbviz.permutation_importances, gbviz.split_candidates):
        with pytest.raises(GbvizError, match=f"{output} cannot be compared"):
            function(model, X, y)
    assert len(gbviz.shap_values(model, X)) == len(X)
    save_project(tmp_path / "p.gbviz", opened.document, opened.model, None)
    assert open_file(tmp_path / "p.gbviz").document.source.dataset.target.output == output


def test_a_regressor_with_a_custom_objective_is_scored():
    model = light(lightgbm.LGBMRegressor, squared)
    for each in (model, model.booster_):
        assert open_objects(each, X, y).document.source.dataset.y is not None


def test_a_named_target_of_a_survival_model_leaves_no_row_out(tmp_path):
    aft().save_model(tmp_path / "m.json")
    X.assign(upper=y.where(y < 3, np.inf)).to_csv(tmp_path / "rows.csv", index=False)
    for target in ("upper", None):
        opened = open_file(tmp_path / "m.json", data=tmp_path / "rows.csv", target=target)
        data = opened.document.source.dataset
        assert (data.y, data.n_rows) == (None, len(X))


def test_a_ranker_is_shown_by_the_spread_of_its_scores(open_window, drawn):
    model = UNSCORED[0][1]()
    window = show(open_window(), open_objects(model, X, GRADES))
    said = words(window, drawn)
    assert "ranking score" in said
    assert re.findall(f".*(?:{ERRORS}|prediction − actual|too high|^residual|target).*", said) == []
    plots = window.view("residuals").spread
    settle(window)
    for stage in (1, 4):
        scores = model.predict(X, iteration_range=(0, stage))
        expected = np.quantile(scores, [0, 0.05, 0.25, 0.5, 0.75, 0.95, 1])
        assert plots.spread.bands[stage] == pytest.approx(expected, abs=1e-5)
    assert (plots.spread.counts.sum(axis=1) == len(X)).all()
    ordered, histogram = np.unique(scores), plots.histogram
    cut = ordered[(widest := np.diff(ordered).argmax()) : widest + 2].mean()
    right = at(histogram, histogram.axes.x_limits[1], 20)
    drag(histogram, at(histogram, cut, 5), right)
    assert window.session.focus.selection.mask.tolist() == (scores > cut).tolist()


def test_rows_without_a_target_show_the_spread_of_probabilities(open_window):
    model = xgboost.XGBClassifier(n_estimators=3).fit(X, GRADES)
    view = show(open_window(), open_objects(model, X)).view("residuals")
    assert view.title.text() == "Spread of predictions"
    likeliest = model.predict_proba(X).max(axis=1)
    assert view.spread.spread.bands[-1, 3] == pytest.approx(np.median(likeliest), abs=1e-5)


def test_an_older_project_no_longer_scores_its_ranker(tmp_path):
    opened = open_objects(UNSCORED[0][1](), X)
    model = replace(opened.model, target=Target("price"))
    source = Source("old", X.assign(price=y), Recipe("price", test_share=0))
    document = Document(replace(source, fixed=(model.features, model.target)), imported=model)
    assert document.source.dataset.y is not None
    save_project(tmp_path / "p.gbviz", document, model, None)
    assert open_file(tmp_path / "p.gbviz").document.source.dataset.y is None
