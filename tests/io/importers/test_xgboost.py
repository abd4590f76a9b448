import json

import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from numpy.testing import assert_allclose, assert_array_equal

from gbviz.io.importers import check_against_library, import_model
from gbviz.model.origin import shown_threshold
from gbviz.state.files.opening import open_file
from gbviz.utils.errors import GbvizError
from tests.io.importers import cases
from tests.places import FIXTURES

SMALL = {"n_estimators": 4, "max_depth": 3, "n_jobs": 1}
CLOSE = {"rtol": 1e-5, "atol": 2e-6}


def saved(model, folder, name="model.json"):
    model.save_model(folder / name)
    return folder / name


@pytest.mark.parametrize(
    ("kind", "options", "loss", "parameter"),
    [
        ("real", {}, "squared_error", None),
        ("real", {"tree_method": "exact"}, "squared_error", None),
        ("real", {"booster": "dart", "rate_drop": 0.5}, "squared_error", None),
        ("real", {"grow_policy": "lossguide", "max_leaves": 6}, "squared_error", None),
        ("real", {"objective": "reg:absoluteerror"}, "absolute_error", None),
        ("real", {"objective": "reg:quantileerror", "quantile_alpha": 0.3}, "quantile", 0.3),
        ("real", {"objective": "reg:pseudohubererror"}, "reg:pseudohubererror", None),
        ("positive", {"objective": "count:poisson"}, "poisson", None),
        ("positive", {"objective": "reg:gamma"}, "gamma", None),
        ("positive", {"objective": "reg:tweedie", "tweedie_variance_power": 1.3}, "tweedie", 1.3),
        ("positive", {"objective": "survival:cox"}, "survival:cox", None),
        ("share", {"objective": "reg:logistic"}, "reg:logistic", None),
        ("two", {}, "log_loss", None),
        ("two", {"objective": "binary:hinge"}, "binary:hinge", None),
        ("three", {}, "log_loss", None),
        ("three", {"objective": "multi:softmax"}, "log_loss", None),
        ("three", {"num_parallel_tree": 2, "subsample": 0.6}, "log_loss", None),
    ],
)
def test_leaves_and_predictions_are_the_librarys(tmp_path, kind, options, loss, parameter):
    X, score = cases.numbers(missing=True)
    build = xgb.XGBClassifier if kind in ("two", "three") else xgb.XGBRegressor
    model = build(**SMALL, **options).fit(X, cases.target(score, kind))
    rows = cases.on_thresholds(import_model(model), X)
    expected = getattr(model, "predict_proba", model.predict)(rows)
    for source in (model, saved(model, tmp_path), saved(model, tmp_path, "model.ubj")):
        ensemble = import_model(source)
        assert_array_equal(ensemble.apply(rows), model.apply(rows))
        assert_allclose(cases.response(ensemble, rows), expected, **CLOSE)
        assert (ensemble.loss, ensemble.loss_parameter) == (loss, parameter)
        assert ensemble.n_rounds == 4
    assert "the leaves match" in check_against_library(model, ensemble, rows)


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (xgb.XGBRegressor(**SMALL | {"max_depth": 6}, tree_method="exact", gamma=3), "real"),
        (xgb.XGBRegressor(**SMALL, missing=0), "real"),
        (xgb.XGBRegressor(**SMALL, missing=0.1), "real"),
        (xgb.XGBRFRegressor(**SMALL), "real"),
        (xgb.XGBRFClassifier(**SMALL), "three"),
        (xgb.XGBClassifier(**SMALL, objective="binary:logitraw"), "two"),
        (xgb.XGBClassifier(**SMALL, multi_strategy="multi_output_tree"), "three"),
    ],
    ids=["pruned", "zero", "tenth", "forest", "class forest", "logitraw", "vector leaves"],
)
def test_rarer_models_give_the_librarys_margins(model, kind):
    X, score = cases.numbers(missing=True)
    ensemble = import_model(model.fit(X, cases.target(score, kind)))
    rows = cases.on_thresholds(ensemble, X)
    assert_allclose(ensemble.predict_raw(rows), model.predict(rows, output_margin=True), **CLOSE)
    assert "the leaves match" in check_against_library(model, ensemble, rows)


def test_nodes_keep_the_librarys_numbers():
    X, y = cases.numbers()
    model = xgb.XGBClassifier(**SMALL).fit(X, y > 0)
    ensemble, dump = import_model(model), model.get_booster().trees_to_dataframe()
    nodes, is_split = ensemble.trees.nodes, (dump.Feature != "Leaf").to_numpy()
    shown = [shown_threshold(ensemble.origin, t) for t in nodes.threshold[is_split]]
    assert_array_equal(shown, dump.Split[is_split].astype(np.float32))
    assert_allclose(np.where(is_split, nodes.gain, nodes.value), dump.Gain, rtol=1e-6)
    assert_allclose(nodes.cover, dump.Cover, rtol=1e-6)
    assert (nodes.rows == -1).all()
    bias = model.get_booster().predict(xgb.DMatrix(X[:1]), pred_contribs=True)[0, -1]
    assert_allclose(ensemble.base + nodes.value[ensemble.trees.roots].sum(), bias, **CLOSE)


def test_early_stopping_follows_each_objects_own_predict(tmp_path):
    X, y = cases.numbers()
    model = xgb.XGBRegressor(n_estimators=60, learning_rate=0.9, early_stopping_rounds=3, n_jobs=1)
    model.fit(X[:200], y[:200], eval_set=[(X[200:], y[200:])], verbose=False)
    for source in (model, saved(model, tmp_path)):
        ensemble = import_model(source)
        assert ensemble.default_stage == model.best_iteration + 1 == ensemble.n_rounds - 3
        assert_allclose(ensemble.predict(X), model.predict(X), **CLOSE)
    assert "the leaves match" in check_against_library(model, ensemble, X)
    booster = model.get_booster()
    assert_allclose(import_model(booster).predict(X), booster.predict(xgb.DMatrix(X)), **CLOSE)
    assert "the leaves match" in check_against_library(booster, import_model(booster), X)


@pytest.mark.parametrize("one_hot", [1, 10])
@pytest.mark.parametrize("name", ["model.json", "model.ubj"])
def test_named_categories(tmp_path, name, one_hot):
    X, y = cases.with_categories(cases.PLAIN_CITIES)
    model = xgb.XGBRegressor(**SMALL, enable_categorical=True, max_cat_to_onehot=one_hot).fit(X, y)
    ensemble = import_model(saved(model, tmp_path, name))
    assert ensemble.features[1].categories == tuple(cases.PLAIN_CITIES)
    assert ensemble.features[3].categories == ("5", "10", "20")
    as_text = X.astype({"city": object})
    assert_array_equal(ensemble.apply(as_text), model.apply(X))
    assert "the leaves match" in check_against_library(model, ensemble, as_text)


@pytest.mark.parametrize("cities", [cases.CITIES, [*cases.PLAIN_CITIES[:4], "Ur", "Zug é"]])
def test_non_ascii_categories_come_from_the_data(tmp_path, cities):
    X, y = cases.with_categories(cities)
    model = xgb.XGBRegressor(**SMALL, enable_categorical=True).fit(X, y)
    path, as_text = saved(model, tmp_path), X.astype({"city": object})
    ensemble = import_model(path, as_text)
    assert ensemble.features[1].categories == tuple(cities)
    assert_array_equal(ensemble.apply(as_text), model.apply(X))
    for data in (None, X.assign(city="Bern")):
        assert import_model(path, data).features[1].categories == tuple(cities)


def test_names_that_xgboost_cut_short_before_3_4_need_the_data():
    path = FIXTURES / "faults" / "xgboost_3.2_non_ascii.json"
    rows = pd.DataFrame({"city": ["Köln", "Oslo", "Zürich", "東京"]})
    assert_allclose(import_model(path, rows).predict(rows), [1, 2, 4, 8], **CLOSE)
    for data in (None, rows.assign(city="Oslo")):
        with pytest.raises(GbvizError, match="non-ASCII category names of 'city'"):
            import_model(path, data)


def test_categories_known_by_code_only():
    frame, y = cases.with_categories()
    X = np.column_stack([frame.a, frame.city.cat.codes.replace(-1, np.nan)])
    model = xgb.XGBRegressor(**SMALL, enable_categorical=True, feature_types=["q", "c"]).fit(X, y)
    rows = np.vstack([X, [[0.0, 77], [0.0, -1]]])
    assert_array_equal(import_model(model, rows).apply(rows), model.apply(rows))
    assert_array_equal(import_model(model, X).apply(rows), model.apply(rows))
    alone = import_model(model)
    assert_array_equal(alone.apply(rows), model.apply(rows))
    for names in (["Ely"], pd.Categorical([10])):
        with pytest.raises(GbvizError, match="'x1' by number only"):
            alone.predict(pd.DataFrame({"x0": 0.0, "x1": names}))


def test_codes_that_only_later_rows_have_go_where_xgboost_sends_them(tmp_path):
    frame, y = cases.with_categories()
    X = pd.DataFrame({"a": frame.a, "city": frame.city.cat.codes.replace(-1, np.nan)})
    model = xgb.XGBRegressor(**SMALL, enable_categorical=True, feature_types=["q", "c"]).fit(X, y)
    later = pd.DataFrame({"a": 0.0, "city": [77, np.nan, 1]})
    leaves = model.apply(later)
    assert (leaves[0] != leaves[1]).any()
    X.to_csv(tmp_path / "rows.csv", index=False)
    later.to_csv(tmp_path / "test.csv", index=False)
    path = saved(model, tmp_path)
    opened = open_file(path, data=tmp_path / "rows.csv", test=tmp_path / "test.csv")
    data = opened.document.source.dataset
    found = [tree.apply(data.X[data.test]) for tree in opened.model.trees]
    assert_array_equal(np.transpose(found), leaves)


def test_codes_in_the_place_of_named_categories():
    X, y = cases.with_categories(cases.PLAIN_CITIES)
    X = X[["a", "city"]]
    model = xgb.XGBRegressor(**SMALL, enable_categorical=True).fit(X, y)
    coded = X.assign(city=X.city.cat.codes.replace(-1, np.nan))
    assert_array_equal(import_model(model, coded).apply(coded), model.apply(X))
    with pytest.raises(GbvizError, match="'city' by name"):
        import_model(model).predict(coded)


def test_a_file_from_before_version_3_1(tmp_path):
    X, y = cases.with_categories()
    model = xgb.XGBClassifier(**SMALL, enable_categorical=True).fit(X, y > 2)
    document = json.loads(saved(model, tmp_path).read_text())
    shape = document["learner"]["learner_model_param"]
    shape["base_score"] = shape["base_score"].strip("[]")
    del document["learner"]["gradient_booster"]["model"]["cats"]
    (tmp_path / "old.json").write_text(json.dumps(document, indent=1))
    ensemble = import_model(tmp_path / "old.json", X)
    assert_allclose(ensemble.predict_proba(X), model.predict_proba(X), **CLOSE)
    with pytest.raises(GbvizError, match="by number only"):
        import_model(tmp_path / "old.json", X.astype({"city": object}))


def test_odd_names_are_kept(tmp_path):
    X, y = cases.numbers()
    frame = pd.DataFrame(X, columns=["fee", "f1", 'a"b', "größe m²"])
    model = xgb.XGBRegressor(**SMALL).fit(frame, y)
    ensemble = import_model(saved(model, tmp_path))
    assert_allclose(ensemble.predict(frame.iloc[:, ::-1]), model.predict(frame), **CLOSE)


def test_refusals_name_their_cause():
    X, y = cases.numbers()
    with pytest.raises(GbvizError, match="gblinear"):
        import_model(xgb.XGBRegressor(booster="gblinear", n_estimators=2, n_jobs=1).fit(X, y))
    with pytest.raises(GbvizError, match="several targets"):
        import_model(xgb.XGBRegressor(**SMALL).fit(X, X[:, :2]))
    with pytest.raises(GbvizError, match="call fit"):
        import_model(xgb.XGBRegressor())
