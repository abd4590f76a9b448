"""The Explain tab, driven by clicks and keys, against scikit-learn and shap."""

import threading

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.inspection import partial_dependence

from gbviz.explain.effects.importances import score_drops
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.tabs import TABS
from gbviz.gui.views.explain.dependence import DependenceView
from gbviz.gui.views.explain.grid_axis import GridAxis
from gbviz.io.builtin import load_builtin
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.model.data.features import Feature
from gbviz.model.predict import raw_scores
from gbviz.state.files.joining import attach_data
from gbviz.state.jobs import stage_cache as cache
from gbviz.utils.errors import GbvizError
from tests.gui.driver import LEFT, at, choose, click, press, type_into


@pytest.fixture(autouse=True)
def no_idle_work(monkeypatch):
    """Tests wait for every job, so they would wait for stages that they never look at."""
    monkeypatch.setattr(cache, "_AHEAD_SECONDS", 0.02)


def views(window):
    found = [window.view(name) for name in ("importances", "dependence", "shap")]
    window.controller.settle()
    return found


def go_to(window, stage):
    window.controller.playback.go_to(stage)
    window.controller.settle()


def show(window, joined):
    window.session.open(joined.document)
    window.controller.settle()
    return views(window)


@pytest.fixture(scope="module")
def peer():
    data = load_builtin("known_function").dataset
    X, y = data.X[data.train], data.y[data.train]
    return GradientBoostingRegressor(n_estimators=30, max_depth=2, random_state=0).fit(X, y), X


@pytest.fixture
def known(open_window):
    """At the peer's 30 trees, part of the way through a longer run."""
    return open_window(
        "known_function", stage=30, n_estimators=50, learning_rate=0.1, threshold="midpoint"
    )


def test_four_clicks_to_the_california_map(open_window):
    window = open_window()
    picker, bar = window.panel.data.picker, window.tabs.tabBar()
    click(picker)
    entry = picker.model().index(picker.findText("California housing"), 0)
    QTest.qWait(450)  # Qt ignores a release that follows the opening click too closely
    click(picker.view(), picker.view().visualRect(entry).center())
    click(bar, bar.tabRect(list(TABS).index("Explain")).center())
    view = window.findChild(DependenceView)
    click(next(b for b in view.pairs.buttons if b.accessibleName() == "Longitude × Latitude"))

    assert view.map.isVisible()
    assert [axis.feature.name for axis in view.map.grid_axes] == ["Longitude", "Latitude"]
    san_francisco, los_angeles = at(view.map, -122.4, 37.8), at(view.map, -118.3, 34.05)
    assert san_francisco.x() < los_angeles.x() and san_francisco.y() < los_angeles.y()
    picture = view.map.grab().toImage()
    coast, valley = (picture.pixelColor(at(view.map, *p)) for p in ((-122.3, 37.2), (-119.2, 37.2)))
    assert coast.green() > valley.green() + 40  # the ramp brightens with the price
    assert view.shown.average.shape == (50, 50)
    assert view.note.text().startswith("Average over all 16,512 training rows")
    assert view.scale.geometry().left() >= view.map.geometry().right()


def test_importances_at_the_stage(known, peer):
    view = views(known)[0]
    np.testing.assert_allclose(view.shown.values[0], peer[0].feature_importances_, atol=1e-6)
    assert view.build_up.curves[4][30] == pytest.approx(100 * peer[0].feature_importances_[4])
    assert (view.caption.text(), view.bars.names[:2]) == ("30 trees", ["x4", "x3"])

    click(view.kind.buttons["splits"])
    asked = np.concatenate([tree.tree_.feature for (tree,) in peer[0].estimators_])
    counts = np.bincount(asked[asked >= 0], minlength=8)
    np.testing.assert_allclose(view.shown.values[0], counts / counts.sum())

    click(view.kind.buttons["permutation"])
    model, data = known.session.run.model, known.session.run.data
    rows, r2 = view.snapshot.history.parts[1], view.snapshot.display.scores()["r2"]
    drops = score_drops(model.at_stage(30), data.X[data.test], rows, r2)
    np.testing.assert_allclose(view.shown.values[0], drops.mean(axis=1), atol=1e-12)
    np.testing.assert_allclose(view.shown.spread[0], drops.std(axis=1), atol=1e-12)
    assert "R² on 200 test rows" in view.note.text()


def test_a_click_on_the_build_up_moves_the_timeline(known):
    view = views(known)[0]
    click(view.build_up, at(view.build_up, 10, 20))
    assert (known.session.focus.stage, view.shown.stages) == (10, (10,))


def test_a_click_on_a_feature_opens_its_dependence_and_offers_its_splits(known):
    importances, dependence, _ = views(known)
    dependence.show_pair("x2", "x1")
    click(importances.maximise_button)
    click(importances.bars, at(importances.bars, 0.5, importances.bars.names.index("x2")))
    assert dependence.isVisible()
    assert (known.session.focus.feature, dependence.shown.features) == (2, (2,))
    assert importances.splits_button.text() == "Splits on x2"
    click(importances.splits_button)
    assert (known.session.focus.tab, known.session.focus.feature) == ("Splits", 2)


def test_digits_as_images_for_three_methods_and_two_tasks(open_window):
    window = open_window("digits_odd_even", n_estimators=3)
    view = views(window)[0]
    click(view.compare_button)
    assert not view.compare_button.isVisible()
    choose(window.panel.data.picker, "Digits")
    click(view.compare_button)

    shown, squares = view.shown, view.pixels.squares(view.shown)
    places = {(e.data_name, e.model.method): squares[i] for i, e in enumerate(shown.compared)}
    assert len(places) == len(shown.compared) == 6
    for method in ("random_forest", "extra_trees", "gradient_boosting"):
        ten, two = places["Digits", method], places["Digits, odd or even", method]
        assert ten.left() == two.left() and ten.bottom() < two.top()
    assert sorted(shown.stages) == [3, 3, 100, 100, 100, 100]
    np.testing.assert_allclose(shown.values.sum(axis=1), 1)

    row, column = divmod(int(shown.values[1].argmax()), 8)
    pixel = squares[1].topLeft() + QPointF(column + 0.5, row + 0.5) * (squares[1].width() / 8)
    assert view.pixels.grab().toImage().pixelColor(pixel.toPoint()).name() == "#f5df25"
    click(view.pixels, pixel.toPoint())
    assert window.view("dependence").first.currentText() == f"pixel_{row}_{column}"
    go_to(window, 2)
    assert view.shown.stages == (2,) * 6


def test_pins_of_other_data_are_left_out_and_comparing_can_be_cancelled(open_window):
    window = open_window("sine", n_estimators=5)
    view = views(window)[0]
    QTest.mouseClick(view.compare_button, LEFT)
    assert view.compare_button.text().startswith("Cancel")
    click(view.compare_button)
    assert not window.session.document.pins
    click(view.compare_button)
    assert len(view.shown.compared) == 3
    choose(window.panel.data.picker, "Step")  # it has an x0 too
    assert [entrant.name for entrant in view.shown.compared] == ["This model"]


def test_dependence_equals_brute_force_and_shows_the_truth(known, peer):
    view, (model, X) = views(known)[1], peer
    choose(view.first, "x2")
    (grid,) = view.shown.grids
    brute = partial_dependence(model, X, [2], custom_values={2: grid}, method="brute")
    np.testing.assert_allclose(view.shown.average, brute["average"][0], atol=1e-6)
    rest = (10 * X[:, 0] * X[:, 1] + 10 * X[:, 3] + 10 * X[:, 4]).mean()
    np.testing.assert_allclose(view.shown.truth, rest + 20 * (grid - 0.5) ** 2)
    own = np.tile(X[0], (len(grid), 1))
    own[:, 2] = grid
    np.testing.assert_allclose(view.curve.followed_curve, model.predict(own), atol=1e-6)

    wide = np.ptp(view.curve.y_limits)
    click(view.rows_button)
    assert np.ptp(view.curve.y_limits) < wide / 2

    choose(view.second, "x3")
    across, upwards = view.shown.grids
    points = {2: across[::10], 3: upwards[::10]}
    brute = partial_dependence(model, X, [2, 3], custom_values=points, method="brute")
    np.testing.assert_allclose(view.shown.average[::10, ::10], brute["average"][0], atol=1e-6)
    assert len(view.map.contours) and len(view.map.true_contours)
    assert f"{view.shown.average[10, 20]:.2f}" in view.map.tip(across[10], upwards[20])


def test_the_known_pair_ranks_first_and_opens_by_keyboard(open_window):
    window = open_window("known_function", learning_rate=0.1)
    view = views(window)[1]
    view.pairs.buttons[0].setFocus()
    press(window, Qt.Key.Key_Space)
    assert view.shown.features == (0, 1)
    assert view.pairs.status.text() == "with 200 trees"


def test_categories_and_classes(open_window):
    window = open_window("penguins", n_estimators=10)
    _, view, shap = views(window)
    choose(view.first, "island")
    choose(view.shown_class, "Gentoo")
    source, model = window.session.document.source, window.session.run.model
    rows = source.cells(source.dataset.train)
    islands = ("Biscoe", "Dream", "Torgersen")
    expected = [model.predict_proba(rows.assign(island=name))[:, 2].mean() for name in islands]
    np.testing.assert_allclose(view.shown.average, expected)
    assert view.curve.quantity == "probability of Gentoo"

    assert shap.shown.output == 0  # row 0 is an Adelie
    choose(shap.shown_class, "Chinstrap")
    assert shap.by_feature.scores[-1] == pytest.approx(model.predict_raw(rows[:1])[0, 1])


def test_shap_matches_the_package_and_follows_edits(known, peer):
    shap_package = pytest.importorskip("shap")
    view, (model, X) = views(known)[2], peer
    explainer = shap_package.TreeExplainer(model)
    np.testing.assert_allclose(view.shown.values, explainer.shap_values(X[:1]), atol=1e-6)

    table = view.values.table
    click(table, table.visualRect(view.values.model.index(3, 1)).center())
    type_into(table.focusWidget(), "0.99")
    known.controller.settle()
    edited = X[:1].copy()
    edited[0, 3] = 0.99
    np.testing.assert_allclose(view.shown.values, explainer.shap_values(edited), atol=1e-6)
    assert "x3 = 0.99" in view.by_feature.names
    for walk in (view.by_feature, view.by_tree):
        assert walk.scores[-1] == pytest.approx(model.predict(edited)[0])
    assert view.by_tree.names[1] == "trees 0–9"
    assert view.by_tree.scores[1] == pytest.approx(list(model.staged_predict(edited))[9][0])

    swarm = view.shown_swarm
    np.testing.assert_allclose(swarm.values, explainer.shap_values(swarm.X), atol=1e-6)
    dot = np.unravel_index(view.swarm.xs.argmax(), view.swarm.xs.shape)
    point = at(view.swarm, view.swarm.xs[dot], view.swarm.ys[dot])
    named = view.swarm.tip(*view.swarm.axes.data(QPointF(point))).splitlines()[0]
    click(view.swarm, point)
    assert known.session.snapshot.followed.name == named
    assert view.shown.values.max() == pytest.approx(view.swarm.xs.max(), rel=0.05)


def test_axes_and_order_stay_fixed_as_the_effect_takes_shape(known):
    importances, dependence, shap = views(known)
    plots = (dependence.curve, shap.by_feature, shap.by_tree, shap.swarm)
    seen, heights = set(), []
    for stage in (0, 5, 20, 50):
        go_to(known, stage)
        limits = [(plot.x_limits, plot.y_limits) for plot in plots]
        seen.add((*limits, *importances.bars.names, *shap.by_feature.names, *shap.swarm.names))
        heights.append(np.ptp(dependence.shown.average))
    assert len(seen) == 1
    assert heights == sorted(heights) and heights[0] == 0


def test_a_late_result_says_which_stage_it_belongs_to(open_window, monkeypatch):
    monkeypatch.setattr(cache, "_AHEAD_SECONDS", 0)
    window = open_window(stage=10, n_estimators=40)
    view = views(window)[1]
    window.session.look(stage=25)
    window.controller.flush()
    assert view.shown is None
    assert view.caption.text() == "10 trees"
    assert view.curve.notice(view.snapshot) == "Still at 10 trees, catching up…"
    window.controller.settle()
    assert (view.caption.text(), view.curve.notice(view.snapshot)) == ("25 trees", None)


def test_every_frame_of_playing_is_right_or_marked(open_window, qtbot):
    window = open_window(n_estimators=40)
    view, checked = views(window)[2], []

    def check():
        if view.shown is not None:
            raw = window.session.snapshot.followed.trace.raw[window.session.focus.stage, 0]
            checked.append(view.by_feature.scores[-1] - raw)

    window.controller.changed.connect(check)
    window.controller.playback.speed = 100
    window.controller.playback.play()
    qtbot.waitUntil(lambda: not window.controller.playback.playing, timeout=20_000)
    window.controller.settle()
    check()
    np.testing.assert_allclose(checked, 0, atol=1e-12)
    assert checked


def test_a_hidden_tab_does_no_work(open_window):
    window = open_window(n_estimators=20)
    view = views(window)[1]
    window.view("tree")
    go_to(window, 3)
    assert view.cache.stage == 20
    assert views(window)[1].caption.text() == "3 trees"


@pytest.mark.parametrize("method", ["random_forest", "adaboost"])
def test_other_methods_add_up_at_every_stage(open_window, method):
    window = open_window("penguins", method=method, n_estimators=4)
    view, run = views(window)[2], window.session.run
    for stage in (0, 1, 4):
        go_to(window, stage)
        raw = raw_scores(run.model, run.data.X[:1], stage)[0, view.shown.output]
        assert [view.by_feature.scores[-1], view.by_tree.scores[-1]] == pytest.approx([raw, raw])
        window.grab()


def test_a_median_gets_a_sentence(open_window):
    importances, dependence, shap = views(open_window(method="adaboost", n_estimators=4))
    assert "median is not a sum" in shap.empty_message.text()
    assert shap.shown is None and not shap.by_feature.isVisible()
    assert not shap.picker.isVisible()
    assert importances.shown.values.sum() == pytest.approx(1)
    assert np.ptp(dependence.shown.average) > 0


def test_an_imported_model_without_rows_or_target(open_window, peer):
    window, (model, X) = open_window(n_estimators=1), peer
    importances, dependence, shap = show(window, attach_data.without_rows(model, "peer"))
    assert "needs rows" in dependence.empty_message.text()
    assert shap.by_feature.scores[-1] == pytest.approx(model.predict(np.zeros((1, 8)))[0])
    assert not shap.swarm.isVisible() and not importances.compare_button.isVisible()

    show(window, attach_data.join(model, Source("rows", pd.DataFrame(X).add_prefix("x"), Recipe())))
    assert dependence.shown.rows == len(window.session.run.data.X[window.session.run.data.train])
    click(importances.kind.buttons["permutation"])
    assert "needs test rows" in importances.empty_message.text()


@pytest.fixture
def rare(open_window):
    """6% positives, which a missing income makes likelier."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 6, (3000, 3)), columns=["age", "noise", "other"])
    table["income"] = np.where(rng.random(3000) < 0.2, np.nan, rng.normal(5e4, 1e4, 3000))
    table["town"] = rng.choice(np.array([*(f"town {n}" for n in range(45)), None]), 3000)
    table["y"] = rng.random(3000) < 1 / (1 + np.exp(4 - 0.2 * table.age - 2 * table.income.isna()))
    return open_window(Source.from_table("rare", table, "y"), n_estimators=40)


def test_a_rare_class_gets_bars_that_can_be_told_apart(rare):
    view = views(rare)[0]
    click(view.kind.buttons["permutation"])
    assert view.note.text().startswith("Rise in log loss on 600 test rows")
    assert view.bars.names[0] == "income"
    values = view.shown.values[0, view.bars.features]
    labels = [view.bars.label(view.shown, 0, each).split()[0] for each in view.bars.features]
    assert len(set(labels)) == len(set(values)) > 2
    assert float(labels[0]) == pytest.approx(values[0], rel=0.005)


@pytest.mark.parametrize("name", ["income", "town"])
def test_missing_values_have_a_lane(rare, name):
    view, source = views(rare)[1], rare.session.document.source
    choose(view.first, name)
    rows = source.cells(source.dataset.train).assign(**{name: np.nan})
    expected = rare.session.run.model.predict_proba(rows)[:, 1].mean()
    assert view.shown.average[-1] == pytest.approx(expected)
    lane, text = view.curve._axes["bottom"].ticks_for(view.curve.x_limits, 380)[-1]
    assert text == "missing"
    assert view.curve.tip(lane, expected).startswith(f"{name} = missing")
    click(view.rows_button)
    bar = view.curve.grab().toImage().pixelColor(at(view.curve, lane, expected))
    assert bar.blue() > bar.red() + 80

    choose(view.second, "age")
    assert view.map.tip(lane, 3).startswith(f"{name} = missing\nage = 3")
    assert view.shown.near_rows[-1].all()
    assert not np.isnan(view.shown.grids[1]).any()  # every row has an age


def test_awkward_columns(open_window):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "<b>a&b": rng.choice([f"c{code}" for code in range(50)], 400),
            "when": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 400), "D"),
            "gaps": rng.choice([np.nan, 0, 1, 50], 400),
            "y": rng.random(400) * 1e-9,
        }
    )
    window = open_window(Source.from_table("odd", table, "y"), n_estimators=3)
    view = views(window)[1]
    choose(view.first, "<b>a&b")
    assert "the 40 commonest of 50 categories" in view.note.text()
    choose(view.first, "when")
    choose(view.second, "gaps")
    assert np.array_equal(view.shown.grids[1], [0, 1, 50, np.nan], equal_nan=True)
    assert "gaps = 50" in view.map.tip(view.shown.grids[0][3], 40)
    click(view.map, QPoint(5, 5))
    window.grab()
    with pytest.raises(GbvizError, match="no feature 'nope'"):
        view.show_feature("nope")


@pytest.mark.parametrize("grid", [[np.nan], [7.0]])
def test_a_grid_of_one_point_still_has_a_width(grid):
    axis = GridAxis(Feature("a"), np.array(grid))
    assert axis.limits[0] < axis.places[0] < axis.limits[1]
    assert not axis.n_ordered


def test_a_change_of_theme_lets_slow_work_go_on(known):
    started, may_end = [], threading.Event()

    def slow(model, stage, progress):
        started.append(stage)
        assert may_end.wait(10)
        return [stage]

    view, run = views(known)[0], known.session.run
    results = view.new_cache(looks_ahead=False)
    results.follow(run, 50, "slow", lambda: slow)
    known.controller.restyled.emit()
    may_end.set()
    known.controller.settle()
    assert (started, results.result) == ([50], [50])


def test_the_screen_holds_nothing_old_after_quick_moves(known):
    _, dependence, _ = views(known)
    for stage in (3, 9, 17, 25):
        known.timeline.slider.setValue(stage)
        known.controller.flush()
        QApplication.processEvents()
    known.controller.settle()
    assert dependence.pairs.status.text() == "with 25 trees"
    on_screen = known.screen().grabWindow(known.winId()).toImage()
    for plot in known.findChildren(Plot):
        plot.redraw(backdrop=True)
    known.controller.settle()
    assert known.screen().grabWindow(known.winId()).toImage() == on_screen
