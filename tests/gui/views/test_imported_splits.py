"""What the Splits tab says of another library's choice."""

import numpy as np
import pytest

import gbviz
from gbviz.state.files.opening import open_objects
from gbviz.text.splits import curve_mark
from tests.gui.driver import at, click
from tests.gui.views.test_splits_tab import pick, views
from tests.training.replay.agreement import estimator, table


def shown(open_window, fitted, X, y, stage=2, node=0):
    window = open_window(n_estimators=1)
    window.session.open(open_objects(fitted, X, y).document)
    window.controller.settle()
    window.session.look(stage=stage, node=node)
    candidates, split, *_ = views(window)
    search = split.inspection.search
    return candidates, split, [curve_mark(search, curve) for curve in candidates.curves]


def test_a_reproduced_split_is_the_winner_with_its_penalties_in_the_sum(open_window):
    X, y = table("penguins sex")
    chosen = {"scale_pos_weight": 9, "reg_lambda": 7.5, "reg_alpha": 2}
    fitted = estimator("XGBoost", y, 3, **chosen).fit(X, y)
    candidates, split, marks = shown(open_window, fitted, X, y)
    assert (marks[0], split.caption.text()) == ("winner", "the winner")
    assert candidates.record.text().startswith("Your rows give the gain that XGBoost recorded.")
    assert split.letters.text().endswith("both weighted, λ = 7.5, α = 2")
    recorded = split.inspection.search.problem.tree.gain[0]
    assert float(split.sum.text().split("= ")[1]) == pytest.approx(recorded, rel=1e-3)
    pick(candidates, "species")  # each of its categories was tried against the rest
    for place, name in enumerate(split.rows.axis.scale.names):
        click(split.gains, at(split.gains, place, np.mean(split.gains.y_limits)))
        assert split.entry.text() == name


@pytest.mark.parametrize(
    ("chosen", "rows", "reason"),
    [
        ({"subsample": 0.5}, slice(None), "each tree saw a random 50% of the rows."),
        ({}, slice(1, None, 2), "these are not the rows that it was trained on."),
    ],
)
def test_no_rank_is_shown_as_the_librarys_unless_it_is(open_window, chosen, rows, reason):
    X, y = table("penguins")
    X = X.sample(frac=1, random_state=0)
    y = y[X.index]
    trained = slice(None) if chosen else slice(0, None, 2)
    fitted = estimator("XGBoost", y, 8, max_depth=2, **chosen).fit(X[trained], y[trained])
    candidates, split, marks = shown(open_window, fitted, X[rows], y[rows], stage=8)
    assert candidates.record.text().startswith("XGBoost recorded gain ")
    assert candidates.record.text().endswith(reason)
    assert (marks[0], split.caption.text()) == ("chosen", "the model's split")
    assert not {"best", "runner-up"} & set(marks)


def test_a_feature_that_was_not_drawn_is_no_fault(open_window):
    X, y = table("penguins")
    fitted = estimator("LightGBM", y, 8, colsample_bytree=0.3).fit(X, y)
    weak = next(
        at
        for at, tree in enumerate(gbviz.load_model(fitted).trees)
        if tree.feature[0] in (1, 2, 3, 5)
    )
    candidates, split, marks = shown(open_window, fitted, X, y, stage=weak + 1)
    assert marks[:2] == ["chosen", "not sampled?"]
    assert split.caption.text() == "the model's split: the best that it was offered"
    assert "offered only about 30% of the features" in candidates.record.text()
