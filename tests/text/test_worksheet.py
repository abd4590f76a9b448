"""Printed sheets: they add up, they are the API's numbers, and their working is true."""

import math
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingRegressor
from xgboost import XGBClassifier

import gbviz
from gbviz.io.builtin import load_builtin
from gbviz.io.preparation.source import Recipe, Source
from gbviz.model.settings import Settings
from gbviz.state.document import Document
from gbviz.state.files.opening import open_objects
from gbviz.state.run import finished_run
from gbviz.text.numbers import plain
from gbviz.text.worksheet import sheet_of, why_no_sheet
from gbviz.text.worksheet.handout import introduction, sections

SUM = re.compile(r"(?:^|: |start = |α = )([-+−×/()\d.,e ]|ln|exp)+ = [+−]?[\d.,]+(e−?\d+)?$")


def history_of(source, **settings):
    settings = {"n_estimators": 3, "max_depth": 2, "learning_rate": 0.3} | settings
    document = Document(source, Settings.of(source.dataset.target.task, **settings))
    return finished_run(document).history


def drawn(seed, classes=0, scale=1.0, rows=7, **recipe):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"x": random.integers(0, 20, rows) + 0.5, "w": random.uniform(0.5, 2, rows)}
    )
    table.loc[1, "x"] = np.nan
    table["kind"] = random.choice(["<b>", "c"], rows)
    table["y"] = (
        np.arange(rows) % classes if classes else random.uniform(1, 50, rows).round(1) * scale
    )
    return Source("t", table, Recipe("y", "classification" if classes else "regression", **recipe))


def exactly(cell):
    return Decimal(plain(cell))


def check_sum(text):
    """Whether it is arithmetic; if so, it must be true to its last digit."""
    if not (match := SUM.search(text)):
        return False
    formula, answer = re.sub(r"^(: |start = |α = )", "", match[0]).split(" = ")
    formula = re.sub(r"ln ([\d.]+)", r"ln(\1)", formula.replace(",", ""))
    value = eval(formula.replace("−", "-").replace("×", "*"), {"ln": math.log, "exp": math.exp})
    unit = 10.0 ** exactly(answer).as_tuple().exponent
    assert abs(value - float(exactly(answer))) <= 0.5001 * unit, text
    return True


def check_sheet(sheet):
    """Returns how many sums were checked."""
    for column in sheet.columns:
        for row in filter(column.is_answer, range(sheet.n_rows)):
            assert column.check(row, column.cells[row]).is_right
            unit = 10.0 ** exactly(column.cells[row]).as_tuple().exponent
            assert abs(float(exactly(column.cells[row])) - column.values[row]) <= 1.001 * unit
    if "step" in sheet.keys:
        columns = (sheet.column(key).cells for key in ("prediction", "step", "new prediction"))
        for before, step, after in zip(*columns, strict=True):
            assert exactly(before) + exactly(step) == exactly(after)
    assert "<b>" not in "".join(sections(sheet, True, True))
    workings = (c.working(r) for c in sheet.columns if c.working for r in range(sheet.n_rows))
    return sum(check_sum(working.sum) for working in workings)


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        ({}, {}),
        ({"scale": 1e-9}, {}),
        ({"scale": 1e9}, {"learning_rate": 1.7}),
        ({"rows": 2}, {}),
        ({"rows": 40}, {"subsample": 0.6, "early_stopping": True}),
        ({"weight": "w"}, {"l2_regularization": 1.5}),
        ({"offset": "w"}, {}),
        ({"offset": "w"}, {"loss": "poisson"}),
        ({}, {"monotonic_cst": {"w": 1}}),
        *(({}, {"loss": loss}) for loss in ("absolute_error", "huber", "quantile", "gamma")),
        ({"classes": 2}, {}),
        ({"classes": 2, "offset": "w"}, {"class_weight": "balanced"}),
        ({"classes": 2}, {"gain": "newton", "min_child_weight": 0, "l2_regularization": 1}),
        ({"classes": 3}, {}),
        ({"classes": 3, "rows": 12}, {"method": "adaboost", "max_depth": 1}),
        ({"weight": "w", "rows": 12}, {"method": "adaboost"}),
    ],
)
def test_sheets_add_up(data, settings):
    for seed in range(3):
        history = history_of(drawn(seed, **data), **settings)
        assert why_no_sheet(history) is None
        last_part = history.model.trees_per_round - 1
        stages = range(history.last_stage + 1)
        sheets = [sheet_of(history, k, last_part, sign) for k in stages for sign in (1, -1)]
        assert sum(map(check_sheet, sheets)) >= 4
        assert "<li>" in introduction(history, "t", sheets[2], False)


def test_the_view_has_the_numbers_of_the_api():
    source = drawn(0, classes=3)
    history = history_of(source)
    table = gbviz.worksheet(history.model, source.table, source.table.y)
    table, sheet = table[(table["round"] == 1) & (table["class"] == 1)], sheet_of(history, 2, 1, -1)
    for key, name in [("leaf", "leaf"), ("step", "step"), ("new response", "new_probability")]:
        np.testing.assert_allclose(sheet.column(key).values, table[name], atol=1e-14)
    np.testing.assert_allclose(sheet.column("residual").values, -table.gradient)


def test_two_classes_by_hand():
    history = history_of(load_builtin("exam"), max_depth=1, learning_rate=0.5)
    sheet = sheet_of(history, 1)
    assert sheet.start.sum == "start = ln(3 / 3) = 0.000"
    assert sheet.column("leaf").working(5).sum == "Leaf B: (0.5 + 0.5) / (2 × 0.25) = 2.000"
    assert " ".join(sheet.lines()[6][3:]) == "0.000 0.500 +0.500 0.250 B +2.000 +1.000 1.000 0.731"
    assert "plain mean" in sheet.column("leaf").check(5, "0.5").reason
    assert sheet.column("new response").check(5, "73%").is_right


def test_a_tree_that_newtons_gain_cannot_split_says_why():
    assert "Min. H" in sheet_of(history_of(load_builtin("exam"), gain="newton"), 1).note


def test_adaboost_weights_give_scikit_learns_errors():
    source = load_builtin("exam")
    theirs = AdaBoostClassifier(n_estimators=3).fit(source.dataset.X, source.dataset.y)
    history = history_of(source, method="adaboost", max_depth=1, learning_rate=1)
    sheets = [sheet_of(history, stage) for stage in (1, 2, 3)]
    errors = [each.column("weight").values @ each.column("miss").values for each in sheets]
    np.testing.assert_allclose(errors, theirs.estimator_errors_)
    assert sheets[0].column("new weight").cells == sheets[1].column("weight").cells


def test_imported_models_have_sheets_too():
    table = drawn(0, rows=20).table
    X, y = table[["w"]], table.y
    for model, actual, sums in [
        (XGBClassifier(n_estimators=2, min_child_weight=0.5, n_jobs=1), (y > 25).astype(int), 120),
        (GradientBoostingRegressor(n_estimators=2), y, 60),
    ]:
        document = open_objects(model.fit(X, actual), X, actual).document
        history = finished_run(document).history
        assert why_no_sheet(history) is None
        assert check_sheet(sheet_of(history, 2)) >= sums
