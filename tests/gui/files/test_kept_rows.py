"""Opening another model keeps the loaded rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import gbviz
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.io.tables.reading import quoted
from gbviz.model.predict import raw_scores
from gbviz.state import pins
from gbviz.state.files.kept_rows import open_keeping_rows
from gbviz.state.files.opening import open_file, save_project
from tests.gui.driver import settle
from tests.gui.files.file_driver import KEY, answer, drop, pick, shortcut

xgboost, lightgbm = pytest.importorskip("xgboost"), pytest.importorskip("lightgbm")

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(RANDOM.normal(size=(400, 3)), columns=["a", "b", "c"]).round(3)
TABLE["price"] = (3 * TABLE["a"] - TABLE["c"] + RANDOM.normal(size=400)).round(3)
FEATURES = ["a", "b", "c"]


def saved(path, table, features=FEATURES, target="price", **weights):
    X, y = table[features], table[target]
    if path.suffix == ".json":
        xgboost.XGBRegressor(n_estimators=8, max_depth=3).fit(X, y, **weights).save_model(path)
    else:
        lightgbm.LGBMRegressor(n_estimators=8, verbose=-1).fit(X, y).booster_.save_model(path)
    return path


def test_two_imported_models_are_compared_on_the_same_rows(open_window, tmp_path):
    TABLE[200:].to_csv(tmp_path / "rows.csv", index=False)
    first, second = (saved(tmp_path / name, TABLE[:200]) for name in ("m.json", "m.txt"))
    window = open_window()
    drop(window, first, tmp_path / "rows.csv")
    pins.pin_current(window.session)
    shortcut(window, KEY.Key_O)
    pick(window, second)
    assert "The rows of rows.csv are kept" in window.notice.message.text()
    assert window.session.run.model.origin.library == "LightGBM"
    runs = window.view("runs")
    settle(window)
    rows = TABLE[200:]
    predictions = (
        xgboost.Booster(model_file=first).inplace_predict(rows[FEATURES]),
        lightgbm.Booster(model_file=second).predict(rows[FEATURES]),
    )
    for line, predicted in enumerate(predictions):
        rmse = np.sqrt(np.mean((predicted - rows["price"]) ** 2))
        assert float(runs.table.model.index(line, 3).data()) == pytest.approx(rmse, rel=1e-3)
    assert len(runs.curves) == 2
    shortcut(window, KEY.Key_Z)
    assert window.session.run.model.origin.library == "XGBoost"


def test_rows_that_lack_a_column_are_left_and_come_back(open_window, tmp_path):
    source = Source("mine", TABLE.drop(columns="b"), Recipe("price"))
    window = open_window(source, n_estimators=3)
    drop(window, saved(tmp_path / "m.json", TABLE))
    assert window.session.run.data.n_rows == 0
    assert "do not fit it" in window.notice.message.text()
    assert quoted("b") in window.notice.message.text()
    shortcut(window, KEY.Key_Z)
    assert window.session.document.source is source


def test_edited_splits_are_asked_about_first(open_window, tmp_path):
    window = open_window(Source("mine", TABLE, Recipe("price")), n_estimators=3, stage=1)
    window.session.split_editor.try_split(0, None)
    window.session.split_editor.commit()
    settle(window)
    drop(window, saved(tmp_path / "m.json", TABLE))
    answer(window, "Cancel")
    assert window.session.document.edits


def test_the_weights_and_the_test_table_stay_and_the_offset_goes(tmp_path):
    table = TABLE.assign(w=RANDOM.integers(1, 4, 400), shift=0.5)
    recipe = Recipe("price", weight="w", offset="shift")
    model = saved(tmp_path / "m.json", table[:300], sample_weight=table["w"][:300])
    opened = open_keeping_rows(model, Source("mine", table[:300], recipe, table[300:]))
    data = opened.document.source.dataset
    assert (data.n_train, data.n_test, data.offset) == (300, 100, None)
    assert data.weights.tolist() == table["w"].tolist()
    assert data.y.tolist() == table["price"].tolist()


@pytest.mark.parametrize("name", ["m.json", "m.txt"])
def test_weights_that_the_model_was_trained_without_are_dropped(tmp_path, name):
    rows = Source("mine", TABLE.assign(w=np.arange(400) % 3 + 1), Recipe("price", weight="w"))
    opened = open_keeping_rows(saved(tmp_path / name, TABLE), rows)
    source = opened.document.source
    assert (source.recipe.weight, source.check.verdict) == (None, "training")
    assert "did not weight" in opened.message


def test_a_test_share_that_the_model_has_seen_is_not_kept(tmp_path):
    source = Source("mine", TABLE, Recipe("price"))
    data = open_keeping_rows(saved(tmp_path / "m.json", TABLE), source).document.source.dataset
    assert (data.n_train, data.n_test, data.row_sets[0]) == (400, 0, "training")


@pytest.mark.parametrize("name", ["m.json", "m.txt", "m.gbviz"])
def test_a_division_that_was_the_models_own_is_kept(tmp_path, name):
    table = TABLE.assign(day=pd.date_range("2024-01-01", periods=400))
    source, path = Source("mine", table, Recipe("price")), tmp_path / name
    trained = table.iloc[source.table_rows[source.dataset.train]]
    if name == "m.gbviz":
        gbviz.train(trained[FEATURES], trained["price"], n_estimators=3).save(path)
    else:
        saved(path, trained)
    kept = open_keeping_rows(path, source).document.source
    assert kept.dataset.n_test == 80
    assert kept.table_rows.tolist() == source.table_rows.tolist()


def test_a_cause_that_was_found_for_one_model_is_not_put_on_the_next(tmp_path):
    table = TABLE.assign(price=np.exp(TABLE["price"] / 4))
    table.to_csv(tmp_path / "rows.csv", index=False)
    logged = saved(tmp_path / "log.json", table.assign(price=np.log(table["price"])))
    first = open_file(logged, data=tmp_path / "rows.csv", target="price").document.source
    assert first.recipe.target_transform == "log"
    second = open_keeping_rows(saved(tmp_path / "m.json", table), first).document.source
    assert (second.recipe.target_transform, second.check.verdict) == (None, "training")


def test_a_feature_of_the_new_model_cannot_stay_the_target(tmp_path):
    model = saved(tmp_path / "m.json", TABLE, ["price", "c"], "a")
    opened = open_keeping_rows(model, Source("mine", TABLE, Recipe("price")))
    assert opened.document.source.recipe.target == "a"
    assert "cannot be its target" in opened.message


def test_a_built_in_table_is_not_forced_on_a_model(tmp_path):
    rows = open_file("diabetes").document.source
    X = RANDOM.normal(size=(50, len(rows.dataset.features)))
    xgboost.XGBRegressor(n_estimators=2).fit(X, X[:, 0]).save_model(tmp_path / "bare.json")
    for path in (tmp_path / "bare.json", saved(tmp_path / "m.json", TABLE)):
        opened = open_keeping_rows(path, rows)
        assert (opened.document.source.dataset.n_rows, opened.message) == (0, "")


@pytest.mark.parametrize("word", ["NA", "None"])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_word_for_missing_is_read_as_each_model_was_trained(tmp_path, word, order):
    skops = pytest.importorskip("skops.io")
    kind = np.resize([word, "brick", "brick", "stone"], 400)
    table = TABLE.assign(kind=kind, price=TABLE["price"] + 9 * (kind != "stone") + (kind == word))
    rows, expected = tmp_path / "rows.csv", []
    table.to_csv(rows, index=False)
    for place in range(2):
        read = pd.read_csv(rows, keep_default_na=bool(place))
        encode = make_pipeline(
            SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
        )
        columns = make_column_transformer((encode, ["kind"]), sparse_threshold=0)
        model = make_pipeline(columns, GradientBoostingRegressor(n_estimators=5, random_state=0))
        expected.append(model.fit(read[["kind"]], read["price"]).predict(read[["kind"]]))
        skops.dump(model, tmp_path / f"{place}.skops")
    opened = open_file(tmp_path / f"{order[0]}.skops", data=rows, test=rows, target="price")
    for place in (*order, *order):
        save_project(tmp_path / "p.gbviz", opened.document, opened.model)
        kept = open_file(tmp_path / "p.gbviz").document.source
        (tmp_path / "p.gbviz").unlink()
        opened = open_keeping_rows(tmp_path / f"{place}.skops", kept)
        data = opened.document.source.dataset
        assert np.isnan(data.X).sum() == 200 * place
        assert raw_scores(opened.model, data.X)[:, 0] == pytest.approx(np.tile(expected[place], 2))
