import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.model.predict import apply_link, raw_scores
from gbviz.state.files.project import load_project
from tests.gui.driver import choose, click
from tests.gui.views.test_compare_tab import change, click_cell, lines, opened
from tests.places import FIXTURES


def policies(target="claims", rows=600, **recipe):
    random = np.random.default_rng(0)
    table = pd.DataFrame({name: random.random(rows) for name in ("age", "power", "log_years")})
    claims = random.poisson(np.exp(1.5 * table.age - 0.5 * table.power + table.log_years))
    table[target] = claims if target == "claims" else np.where(claims > 5, "yes", "no")
    table["w"] = random.integers(0, 5, rows) / 2
    task = "regression" if target == "claims" else None
    return Source("policies.csv", table, Recipe(target, task=task, weight="w", **recipe))


def on_test_rows(metric, model, data, weights, stage=None, **options):
    response = apply_link(model, raw_scores(model, data.X[data.test], stage))[:, -1]
    return metric(data.y[data.test], response, sample_weight=weights[data.test], **options)


def table(window):
    return {name: values for name, *values in window.panel.scores.table.lines[1:]}


def test_a_poisson_model_leads_with_weighted_deviance(open_window):
    settings = {"loss": "poisson", "early_stopping": True, "learning_rate": 0.3}
    window, session, view = opened(
        open_window, "residuals", policies(offset="log_years"), **settings
    )
    model, data = session.run.model, session.run.data
    expected = [
        on_test_rows(metrics.mean_poisson_deviance, model, data, data.weights, stage)
        for stage in range(model.n_rounds + 1)
    ]
    assert list(table(window)) == ["Deviance", "R²"]
    assert float(table(window)["Deviance"][1]) == pytest.approx(expected[-1], rel=1e-3)
    assert window.panel.scores.weighting.text() == "Weighted by w"
    curves = {name: values for name, values, _ in view.error.curves(view.snapshot)}
    np.testing.assert_allclose(curves["test"], expected)
    assert view.error.best == np.argmin(expected) and "validation" in curves
    assert view.error.tip(0, 0).startswith("weighted Poisson deviance with 0 trees")
    choose(view.error.choice, "MAE")
    assert [name for name, *_ in view.error.curves(view.snapshot)] == ["train", "test"]
    assert list(table(window)) == ["Deviance", "MAE", "R²"]


def test_auc_is_chosen_once_for_every_view(open_window):
    settings = {"n_estimators": 40, "learning_rate": 0.5}
    window, session, view = opened(open_window, "residuals", policies("many"), stage=7, **settings)
    model, data = session.run.model, session.run.data
    expected = [
        on_test_rows(metrics.roc_auc_score, model, data, data.weights, k) for k in range(41)
    ]
    choose(view.error.choice, "AUC")
    np.testing.assert_allclose(view.error.values[:, 1], expected)
    assert view.error.best == np.argmax(expected)
    assert table(window)["AUC"][1] == f"{expected[7]:.4f}"

    importances = window.view("importances")
    click(importances.kind.buttons["permutation"])
    assert importances.note.text().startswith("Fall in weighted AUC on")
    assert importances.shown.values[0, 0] > 0

    runs, tuning = window.view("runs"), window.view("tuning")
    window.controller.settle()
    click(runs.pin_button)
    change(window, session.document.with_setting("n_estimators", 1))
    assert [line[3] for line in lines(runs)] == [f"{expected[k]:.4f}" for k in (40, 1)]
    winner = int(expected[1] > expected[40])
    assert runs.table.model.item(winner, 3).font().bold()
    choose(tuning.most_trees, "up to 20 trees")
    click(tuning.job_button.button)
    highest = max(curve.max() for curve in tuning.sweep.curves.values())
    assert tuning.scores.text().startswith(f"AUC: folds {highest:.4f}")
    choose(runs.choice, "Brier score")
    assert tuning.scores.text() == "By AUC. Sweep again for Brier score."


def test_a_class_that_the_test_rows_lack_leaves_auc_undefined(open_window):
    rows = pd.DataFrame({"x": np.arange(12.0) % 5, "kind": ["a", "b"] * 6})
    source = Source("few.csv", rows, Recipe("kind"), rows[::2])
    window, _, view = opened(open_window, "residuals", source, n_estimators=3)
    choose(view.error.choice, "AUC")
    assert table(window)["AUC"][1] == "–"
    assert (view.error.note, view.error.best) == ("undefined on the test rows", None)
    runs, importances = window.view("runs"), window.view("importances")
    click(importances.kind.buttons["permutation"])
    assert importances.cache.problem == "AUC needs rows of every class."
    window.view("runs")
    window.controller.settle()
    window.grab()
    assert lines(runs)[0][3] == "–"


def test_pins_are_scored_by_the_shown_runs_weights(open_window):
    window, session, runs = opened(open_window, "runs", policies("many"), n_estimators=10)
    click(runs.pin_button)
    plain, data = session.run.model, session.run.data
    change(window, session.document.with_setting("class_weight", {"yes": 9}))
    assert runs.caption.text() == "all scored as the shown run is: weighted by w × class weight"
    weights = data.weights * np.where(data.y == 1, 9, 1)
    for line, model in zip(lines(runs), (plain, session.run.model), strict=True):
        expected = on_test_rows(metrics.log_loss, model, data, weights)
        assert float(line[3]) == pytest.approx(expected, rel=1e-3)
    view = window.view("residuals")
    window.controller.settle()
    assert session.previous_run is not None and view.error.previous is None


def test_pins_are_scored_at_the_shown_runs_quantile(open_window):
    settings = {"loss": "quantile", "n_estimators": 10}
    window, session, runs = opened(open_window, "runs", policies(), **settings)
    click(runs.pin_button)
    change(window, session.document.with_setting("alpha", 0.2))
    click(runs.pin_button)
    data, models = session.run.data, [pin.model for pin in session.document.pins]
    for shown, alpha in ((1, 0.2), (0, 0.9)):
        click_cell(runs, shown, 0)
        assert runs.caption.text().startswith(
            f"all scored as the shown run is: pinball loss at {alpha}"
        )
        for line, model in zip(lines(runs), models, strict=True):
            expected = on_test_rows(
                metrics.mean_pinball_loss, model, data, data.weights, alpha=alpha
            )
            assert float(line[3]) == pytest.approx(expected, rel=1e-3)


def test_pins_of_an_older_project_take_any_score(open_window):
    window, session, runs = opened(open_window, "runs", n_estimators=1)
    document, model, _ = load_project(FIXTURES / "format2.gbviz")
    session.open(document, model)
    window.controller.settle()
    choose(runs.choice, "MAE")
    pinned = [(entry.pin, curve) for entry, curve in runs.curves if entry.pinned]
    assert pinned
    for pin, curve in pinned:
        data = pin.document.source.dataset
        expected = on_test_rows(metrics.mean_absolute_error, pin.model, data, np.ones(data.n_rows))
        assert curve[-1] == pytest.approx(expected)
