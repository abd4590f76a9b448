import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import RandomForestClassifier

import gbviz
from gbviz.state.files.models import load_model
from gbviz.state.files.opening import open_file, open_objects
from gbviz.state.files.project import save_project
from gbviz.state.run import finished_run
from gbviz.utils.errors import GbvizError

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(120, 3)).round(3), columns=["a", "b c", "d"])
Y = (3 * X["a"] + X["b c"] ** 2).round(3).rename("rent")
NOISE = RNG.normal(size=120).round(3)


def saved(folder, rows=X, y=Y, kind=xgboost.XGBRegressor):
    model = kind(n_estimators=8, max_depth=2, n_jobs=1).fit(rows, y)
    model.save_model(folder / "model.json")
    return model, folder / "model.json"


def csv(folder, table, name="rows.csv"):
    table.to_csv(folder / name, index=False)
    return folder / name


def shown(opened):
    """The predictions that the window would draw."""
    history = finished_run(opened.document, opened.model).history
    return history.response(history.last_stage)[:, 0]


def test_a_builtin_takes_another_target_and_task():
    opened = open_file("penguins", target="year", task="regression")
    assert (opened.document.source.dataset.target.name, opened.document.task) == (
        "year",
        "regression",
    )
    assert opened.model is None


def test_a_table_with_a_test_file_says_what_was_left_out(tmp_path):
    table = X.assign(id=range(120), rent=Y)
    test = csv(tmp_path, table[:20].iloc[:, ::-1], "test.csv")
    opened = open_file(csv(tmp_path, table), test=test)
    data = opened.document.source.dataset
    assert (data.n_train, data.n_test, data.target.name) == (120, 20, "rent")
    np.testing.assert_array_equal(data.X[120:], X[:20])
    assert "'id' is left out" in opened.message


def test_the_target_is_the_column_that_the_model_predicts(tmp_path):
    model, path = saved(tmp_path)
    table = pd.concat([Y, X.iloc[:, ::-1]], axis=1).assign(prediction=model.predict(X), other=NOISE)
    opened = open_file(path, data=csv(tmp_path, table))
    np.testing.assert_array_equal(opened.document.source.dataset.y, Y)
    np.testing.assert_allclose(shown(opened), model.predict(X), atol=1e-5)
    assert "taken to be 'rent'" in opened.message


def test_an_unrelated_column_is_not_taken_for_the_target(tmp_path):
    path, rows = saved(tmp_path)[1], csv(tmp_path, X.assign(weight=NOISE))
    opened = open_file(path, data=rows)
    assert opened.document.source.dataset.y is None
    assert "no residuals" in opened.message
    assert open_file(path, data=rows, target="weight").document.source.dataset.is_unsettled
    chosen = open_file(path, data=rows, target="weight", accept_mismatch=True)
    np.testing.assert_array_equal(chosen.document.source.dataset.y, NOISE)


@pytest.mark.parametrize(
    "columns",
    [["a", "b c", "d", "rent"], ["rent", "a", "b c", "d"], ["id", "a", "b c", "d", "rent"]],
)
def test_a_model_without_names_takes_columns_in_order(tmp_path, columns):
    model, path = saved(tmp_path, X.to_numpy())
    opened = open_file(path, data=csv(tmp_path, X.assign(rent=Y, id=range(120))[columns]))
    np.testing.assert_allclose(shown(opened), model.predict(X.to_numpy()), atol=1e-5)
    np.testing.assert_array_equal(opened.document.source.dataset.y, Y)
    assert "in order" in opened.message


def test_a_target_never_stands_in_for_a_lost_feature(tmp_path):
    path = saved(tmp_path, X.to_numpy())[1]
    with pytest.raises(GbvizError, match="3 features without names"):
        open_file(path, data=csv(tmp_path, X.assign(target=Y).drop(columns="d")))


@pytest.mark.parametrize("with_target", [False, True])
def test_a_model_without_names_may_have_been_trained_on_ids(tmp_path, with_target):
    rows = X.assign(id=range(120))[["id", "a", "b c"]]
    model, path = saved(tmp_path, rows.to_numpy())
    opened = open_file(path, data=csv(tmp_path, rows.assign(rent=Y) if with_target else rows))
    np.testing.assert_allclose(shown(opened), model.predict(rows.to_numpy()), atol=1e-5)
    assert "in order: 'id', 'a', 'b c'" in opened.message


def test_numbered_classes_take_the_labels_of_the_data(tmp_path):
    labels = pd.Series(np.where(X["a"] > 0, "yes", "no"), name="sold")
    model = lightgbm.LGBMClassifier(n_estimators=9, verbose=-1, n_jobs=1).fit(X, labels)
    model.booster_.save_model(tmp_path / "model.txt")
    opened = open_file(tmp_path / "model.txt", data=csv(tmp_path, X.assign(sold=labels)))
    np.testing.assert_array_equal(opened.model.predict(X), model.predict(X))
    assert "'no', 'yes'" in opened.message


def test_a_model_opens_and_saves_without_rows(tmp_path):
    model, path = saved(tmp_path)
    opened = open_file(path)
    assert finished_run(opened.document).history.last_stage == 8
    save_project(tmp_path / "p.gbviz", opened.document, opened.model, None)
    np.testing.assert_allclose(
        load_model(tmp_path / "p.gbviz").predict(X), model.predict(X), atol=1e-5
    )
    joined = open_file(tmp_path / "p.gbviz", data=csv(tmp_path, X.assign(rent=Y)))
    np.testing.assert_allclose(shown(joined), model.predict(X), atol=1e-5)


def test_mistakes_are_named(tmp_path):
    path, rows = saved(tmp_path)[1], csv(tmp_path, X.drop(columns="d"))
    for message, attempt in {
        "needs: 'd'": lambda: open_file(path, data=rows),
        "no column 'z'": lambda: open_file(path, data=rows, target="z"),
        "has no column 'z'": lambda: open_file(rows, target="z"),
        "rows.csv is not a model": lambda: open_file(rows, data=rows),
        "neither a file nor a built-in": lambda: open_file("califronia"),
        "No such file": lambda: open_file(tmp_path / "absent.json", data=rows),
        "--target do not apply": lambda: open_file(path, target="rent"),
        "120 rows, but y has 5": lambda: open_objects(None, X, Y[:5]),
        "pass y too": lambda: open_objects(None, X),
        "not a dict": lambda: open_objects({}, X, Y),
    }.items():
        with pytest.raises(GbvizError, match=message):
            attempt()


@pytest.mark.parametrize("rows", [X, X.to_numpy()], ids=["frame", "array"])
def test_a_live_model_is_checked(rows):
    labels = np.where(Y > 0, "high", "low")
    model = RandomForestClassifier(4, random_state=0).fit(rows, labels)
    opened = open_objects(model, rows, labels)
    assert opened.message.startswith("Checked against scikit-learn on all 120 rows")
    np.testing.assert_array_equal(opened.model.predict(rows), model.predict(rows))
    assert open_objects(model, rows).document.source.dataset.y is None


def test_rows_pair_with_y_by_position_and_stay_untouched():
    rows = X.set_axis(range(119, -1, -1)).rename(columns={"d": "y"})
    source = open_objects(None, rows, Y.to_numpy()).document.source
    np.testing.assert_array_equal(source.dataset.y, Y.to_numpy()[source.table_rows])
    assert [feature.name for feature in source.dataset.features] == list(rows) == ["a", "b c", "y"]


@pytest.mark.parametrize("rows", [X, X.to_numpy()], ids=["frame", "array"])
def test_our_own_model_keeps_its_settings_and_trains_again(rows):
    model = gbviz.train(X, Y, n_estimators=6, max_depth=3, subsample=0.7)
    document = open_objects(model, rows, Y).document
    assert (document.imported, document.settings) == (None, model.settings)
    np.testing.assert_array_equal(finished_run(document).model.predict(X), model.predict(X))


def test_our_own_model_on_other_rows_is_shown_as_it_stands():
    model = gbviz.train(X[:60], Y[:60], n_estimators=6)
    opened = open_objects(model, X[60:], Y[60:])
    assert opened.document.imported.settings is None
    np.testing.assert_array_equal(shown(opened), model.predict(X[60:]))
    assert "as it stands" in opened.message
