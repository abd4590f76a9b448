"""Constraints hold an edit back until it is confirmed, and nodes show Newton's arithmetic."""

import lightgbm
import numpy as np
import pytest
import xgboost
from PySide6.QtCore import Qt

from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.state.files.opening import open_objects
from tests.explain.splits.test_arithmetic import assert_true
from tests.explain.splits.test_breaches import LIGHT, XGB, rows, rows_broken
from tests.gui.driver import at, click, drag, let_go, press, settle, type_into
from tests.gui.views.test_splits_tab import open_node, pick, views


def imported(open_window, model):
    window = open_window(n_estimators=1)
    window.session.open(open_objects(model, *rows()).document)
    settle(window)
    window.session.look(stage=12)
    return window


@pytest.mark.parametrize("library", ["lightgbm", "xgboost's file"])
def test_a_breach_is_applied_only_when_confirmed(open_window, library, tmp_path):
    X, y = rows()
    model = lightgbm.LGBMRegressor(**LIGHT).fit(X, y)
    if library != "lightgbm":
        xgboost.XGBRegressor(**XGB).fit(X, y).save_model(model := tmp_path / "m.json")
    window = imported(open_window, model)
    (candidates, split, _, edits), session = views(window), window.session
    bar = split.breach_bar
    for name in "abc":  # each feature's best is safe
        pick(candidates, name)
        if split.use_button.isEnabled():
            click(split.use_button)
            assert len(session.document.edits) == 1
            assert rows_broken(session.run.model, X) == 0
            click(edits.clear_button)
    pick(candidates, "a")
    type_into(split.entry, "0.3")
    assert split.caption.text() == "a candidate, not allowed: it would break a constraint"
    assert split.resample_line.text().endswith("only rises with a.")
    for call_off in lambda: click(bar.cancel_button), lambda: press(window, Qt.Key.Key_Escape):
        click(split.use_button)
        assert bar.isVisible() and bar.message.text().startswith("Not applied: a ")
        call_off()
        assert (bar.isVisible(), session.focus.trial, session.document.edits) == (False, None, ())
    click(split.use_button)
    click(bar.apply_button)
    assert not bar.isVisible()
    assert rows_broken(session.run.model, X) > 100
    assert edits.reports[0].breach.feature == "a"


def test_a_drag_is_not_interrupted_and_its_question_goes_with_its_node(open_window):
    window = imported(open_window, lightgbm.LGBMRegressor(**LIGHT).fit(*rows()))
    (candidates, split, *_), session = views(window), window.session
    pick(candidates, "a")
    start, end = at(split.rows, 0, 0), at(split.rows, 0.3, 0)
    drag(split.rows, start, end, release=False)
    assert split.resample_line.text().startswith("This would break the constraint")
    assert not split.breach_bar.isVisible()
    let_go(split.rows, end)
    assert split.breach_bar.isVisible() and not split.use_button.isEnabled()
    open_node(candidates, 1)
    assert not split.breach_bar.isVisible()
    assert (session.focus.trial, session.document.edits) == (None, ())


def test_a_drag_in_our_own_tree_asks_too(open_window):
    X, y = rows()
    source = Source("t", X[["a"]].assign(y=y), Recipe("y", test_share=0))
    window = open_window(source, stage=1, n_estimators=2, monotonic_cst={"a": 1})
    view, session = window.view("tree"), window.session
    axes = view.diagram.drawing.pictures.axes[0]
    start, end = (axes.point(x, 0).toPoint() for x in (session.snapshot.tree.threshold[0], 0.3))
    drag(view.diagram, start, end, release=False)
    assert view.caption.text().startswith("This would break")
    let_go(view.diagram, end)
    assert session.document.edits == ()
    click(view.breach_bar.apply_button)
    assert session.snapshot.tree.threshold[0] == pytest.approx(0.3, abs=0.03)


def test_nodes_show_weights_and_sums_that_follow_the_sign(open_window):
    X, y = rows(200)
    table = X.assign(w=np.arange(200) % 3, o=X.b / 2, y=np.exp(y + 1).round())[[*"oabcwy"]]
    source = Source("t", table, Recipe("y", "regression", test_share=0, weight="w", offset="o"))
    chosen = {"gain": "newton", "l2_regularization": 1.0, "monotonic_cst": {"a": 1}}
    window = open_window(source, stage=2, n_estimators=2, max_depth=3, loss="poisson", **chosen)
    view, model = window.view("tree"), window.session.run.model
    predicted, right = model.predict(table, 1), model.trees[1].subtree(2)[model.apply(table)[:, 1]]
    gradient, hessian = ((table.w * each)[right].sum() for each in (predicted - table.y, predicted))
    for sign in 1, -1:
        window.session.look(flipped=sign < 0)
        settle(view)
        words = view.diagram.drawing.words
        assert words.arithmetic.sums(2) == pytest.approx((sign * gradient, hessian, 1, 0))
        assert words.facts(0)[0].startswith("133 rows · weight 199 · gain ")
        for node in range(model.trees[1].n_nodes):
            lines = [line for line in words.details(node).split("\n") if " = " in line][1:]
            assert len(lines) in (2, 4)
            for line in lines:
                assert_true(line.removeprefix("· ").rpartition("gain: ")[2])
    assert "dot size is weight" in view.caption.text()
    candidates, split, *_ = views(window)
    window.session.look(feature=model.offset)
    split.set_guessing(True)
    settle(split)
    assert [curve.feature.name for curve in candidates.curves] == list("abc")
    split.set_guessing(False)
    settle(split)
    assert split.letters.text().endswith("H = Σ prediction, both weighted, λ = 1")
    assert_true(split.sum.text())
