"""CatBoost's default handling of categories, against its own predictions and leaves."""

import json
import sys
from dataclasses import replace

import catboost as cb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gbviz
from gbviz.io.importers import check_against_library, import_model, is_model_file
from gbviz.io.importers.catboost import statistics
from gbviz.model.data.category_hashes import category_hash
from gbviz.model.data.features import OTHER, encode
from gbviz.model.predict import raw_scores
from gbviz.state.files.opening import open_file
from gbviz.text.rules import rule_text
from gbviz.utils.errors import GbvizError
from tests.io.importers import cases
from tests.io.importers.catboost_cases import CATEGORIES, QUIET, fitted, shops, strangers


def assert_exact(ensemble, model, rows):
    theirs = model.predict(rows, prediction_type="RawFormulaVal")
    assert_allclose(ensemble.predict_raw(rows), theirs, rtol=1e-12, atol=1e-13)


def both(*types):
    return {"simple_ctr": list(types), "combinations_ctr": list(types)}


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("real", {}),
        ("real", {"nan_mode": "Max", "max_ctr_complexity": 6}),
        ("real", {"grow_policy": "Depthwise"}),
        ("real", {"grow_policy": "Lossguide"}),
        ("real", {"boosting_type": "Ordered", "one_hot_max_size": 4}),
        ("real", both("Borders:TargetBorderCount=3")),
        ("real", both("Buckets:TargetBorderCount=2:Prior=0.3")),
        ("real", both("BinarizedTargetMeanValue:TargetBorderCount=3")),
        ("real", both("Counter:Prior=-0.5:CtrBorderCount=200")),
        ("real", {"per_feature_ctr": ["1:Buckets:Prior=0.5"], "store_all_simple_ctr": True}),
        ("two", {}),
        ("words", {}),
        ("words", {"grow_policy": "Depthwise"}),
    ],
)
def test_leaves_and_predictions_are_catboosts_however_it_is_opened(tmp_path, kind, options):
    X, score = shops()
    model, rows = fitted(X, cases.target(score, kind), **options), strangers(X)
    pool = cb.Pool(X, cat_features=CATEGORIES)
    model.save_model(str(tmp_path / "named.json"), format="json", pool=pool)
    model.save_model(str(tmp_path / "bare.json"), format="json")
    model.save_model(str(tmp_path / "model.cbm"))
    for source in (model, *tmp_path.iterdir()):
        for table in (None, X[:3], X):
            ensemble = import_model(source, table)
            assert_exact(ensemble, model, rows)
    assert "the leaves match" in check_against_library(model, ensemble, rows)
    if "grow_policy" not in options:
        assert len(ensemble.features) > X.shape[1]
        leaves = cases.leaf_ranks(ensemble, rows)[:, :: ensemble.trees_per_round]
        assert_array_equal(leaves, model.calc_leaf_indexes(cb.Pool(rows, cat_features=CATEGORIES)))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("Counter", "FeatureFreq"), ("BinarizedTargetMeanValue", "FloatTargetMeanValue")],
)
def test_the_types_that_only_a_gpu_trains(tmp_path, ours, theirs):
    X, y = shops()
    path = tmp_path / "model.json"
    fitted(X, y, **both(ours)).save_model(str(path), format="json")
    stored = json.loads(path.read_text())
    for part in ("features_info", "ctr_data"):
        stored[part] = json.loads(json.dumps(stored[part]).replace(ours, theirs))
    path.write_text(json.dumps(stored))
    assert_exact(import_model(path), cb.CatBoost().load_model(str(path), "json"), strangers(X))


def test_a_combination_is_named_by_its_parts_and_its_levels_say_what_a_row_has():
    X, y = shops()
    ensemble = import_model(fitted(X, y, iterations=60), X)
    rows, names = encode(ensemble.features, X), [each.name for each in ensemble.features]
    assert any("(area > " in name for name in names)
    assert any("(open = " in name for name in names)
    at = names.index("city × brand")
    levels = [ensemble.features[at].categories[int(code)] for code in rows[:, at]]
    assert levels == (X.city + " × " + X.brand).tolist()
    assert ensemble.features[1].categories == (*sorted(set(X.city)), OTHER)
    tree = next(tree for tree in ensemble.trees if tree.feature[0] == at)
    assert rule_text(ensemble, tree, 0).startswith("city × brand")
    nodes = ensemble.trees.nodes  # a level of a symmetric tree asks one question
    assert len(set(nodes.category_start)) <= 60 * 4


def test_without_rows_categories_show_as_hashes_but_for_small_numbers():
    X, y = shops()
    model = fitted(X, y)
    ensemble = gbviz.load_model(model)
    assert f"#{category_hash('Oslo'):08x}" in ensemble.features[1].categories
    assert ensemble.features[3].categories[:2] == ("5", "10")
    assert "show as hashes" in ensemble.notes[0]
    assert import_model(model, X).notes == ()
    assert "none of the model's categories in 'city'" in str(
        import_model(model, X.assign(city=X.city + "!")).notes
    )


def test_hashes_are_catboosts_for_text_of_every_length(tmp_path):
    rng = np.random.default_rng(0)
    names = ["".join(rng.choice(list("abXY 09é東"), size)) for size in range(140)]
    pool = cb.Pool(
        [[name] for name in [*names, *("x" * n for n in range(70))]], np.arange(210), [0]
    )
    model = cb.CatBoostRegressor(iterations=1, **QUIET).fit(pool)
    model.save_model(str(tmp_path / "model.json"), format="json", pool=pool)
    listed = json.loads((tmp_path / "model.json").read_text())["features_info"]["cat_features_hash"]
    assert len(listed) > 200
    assert [category_hash(each["value"]) for each in listed] == [each["hash"] for each in listed]


@pytest.mark.parametrize("filler", ["nan", "missing", ""])
def test_an_empty_cell_is_the_word_that_training_filled_in(filler):
    X, y = shops()
    gaps = X.assign(city=X.city.mask(X.city == "Oslo"))
    model = fitted(gaps.fillna({"city": filler}), y)
    ensemble = import_model(model, gaps)
    assert_allclose(ensemble.predict(gaps), model.predict(gaps.fillna({"city": filler})))
    assert f"an empty cell counts as {filler!r} in 'city'" in ensemble.notes[0]
    model = fitted(X, y)
    assert_allclose(import_model(model).predict(gaps), model.predict(gaps.fillna({"city": "new"})))


def test_truth_values_and_numbers_that_were_made_text():
    X, y = shops()
    X = X.assign(open=X.open == "yes", floor=X.floor * 1.0)
    as_text = X.astype({"floor": str})
    model = fitted(as_text, y)
    assert_exact(import_model(model), model, as_text)
    assert_allclose(import_model(model, X).predict(X), model.predict(as_text))


def test_a_model_without_names_and_one_with_thousands_of_categories():
    X, y = shops(6000)
    X["brand"] = np.random.default_rng(0).integers(10**6, 10**6 + 2500, len(X))
    y, X = y + X.brand % 3, X.to_numpy()
    model = fitted(X, y.to_numpy(), cat_features=[1, 2, 3, 4])
    rows = np.random.default_rng(1).permuted(X, axis=0)
    for table in (None, X[:100]):
        assert_exact(import_model(model, table), model, rows)
    named = import_model(model, pd.DataFrame(X, columns=list("abcdef")))
    assert not any("x" in feature.name for feature in named.features)


@pytest.mark.parametrize(
    "options", [{"ctr_leaf_count_limit": 5}, {"counter_calc_method": "Full", **both("Counter")}]
)
def test_tables_that_do_not_cover_one_another(options):
    X, y = shops()
    rows = strangers(X)
    model = cb.CatBoostRegressor(
        cat_features=CATEGORIES, iterations=200, depth=3, **options, **QUIET
    )
    model.fit(X, y, eval_set=(rows[-len(y) :], y), use_best_model=False)
    assert_exact(import_model(model, pd.concat([X, rows])), model, rows)


def test_combinations_that_cannot_be_taken_apart_ask_for_rows(tmp_path, monkeypatch):
    X, y = shops()
    model, leads = fitted(X, y), statistics._leads
    monkeypatch.setattr(statistics, "_leads", lambda each, _, rows: leads(each, {}, rows))
    with pytest.raises(GbvizError, match=r"load_model\(model, X\)"):
        import_model(model)
    assert_exact(import_model(model, X), model, strangers(X))


def test_statistics_that_share_a_table_in_json_are_refused():
    X, y = shops()
    model = fitted(X, y, simple_ctr=["Borders", "Borders:TargetBorderCount=3"])
    with pytest.raises(GbvizError, match="different target borders"):
        import_model(model)


def test_a_binary_file_needs_catboost(tmp_path, monkeypatch):
    path = tmp_path / "model.cbm"
    fitted(*shops()).save_model(str(path))
    assert is_model_file(path)
    (tmp_path / "cut.cbm").write_bytes(path.read_bytes()[:500])
    with pytest.raises(GbvizError, match="The CatBoost model is damaged"):
        import_model(tmp_path / "cut.cbm")
    monkeypatch.setitem(sys.modules, "catboost", None)
    with pytest.raises(GbvizError, match="pip install catboost"):
        import_model(path)


def test_it_is_saved_and_opens_with_a_file_of_rows(tmp_path):
    X, y = shops()
    X["city"] = " " + X.city  # as pandas reads "1, Oslo"
    model = fitted(X, y)
    gbviz.load_model(model).save(tmp_path / "model.gbviz")
    assert_exact(gbviz.load_model(tmp_path / "model.gbviz"), model, strangers(X))
    model.save_model(str(tmp_path / "model.cbm"))
    X.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    opened = open_file(tmp_path / "model.cbm", data=tmp_path / "rows.csv")
    assert_array_equal(opened.document.source.dataset.X, encode(opened.model.features, X))
    assert_exact(opened.model, model, X)


@pytest.mark.parametrize(
    "levels",
    [
        ["01234", "56789", "007", "7", "0"],
        ["1.0", "2.0", "3.5", "40000.0", "nan"],
        ["10.0", "20.0", "30.0", "40.0", "50.0"],
        [10**12, 5, -3, 70_000, 2**62 + 1],
        ["NA", "None", "null", "a,b", ""],
        ["2024-01-01", "2024-02-01", "2024-03-01", "2024-04-01", "2024-05-01"],
        ["true", "false", "TRUE", "yes", "1"],
        ["1,000", "5%", "$3", "1e3", "x"],
    ],
    ids=str,
)
def test_a_file_of_rows_reaches_categories_that_the_model_has_no_names_for(tmp_path, levels):
    X, y = shops()
    X = X.assign(city=np.array(levels)[pd.factorize(X.city)[0]], open=X.open == "yes")
    model = fitted(X, y)
    model.save_model(str(tmp_path / "model.cbm"))
    X.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    opened = open_file(tmp_path / "model.cbm", data=tmp_path / "rows.csv")
    ours = raw_scores(opened.model, opened.document.source.dataset.X)[:, 0]
    assert_allclose(ours, model.predict(X), atol=1e-12)


def test_a_saved_combination_that_lost_a_category_is_refused(tmp_path):
    X, y = shops()
    *others, last = (model := import_model(fitted(X, y), X)).features
    damaged = replace(model, features=(*others, replace(last, categories=last.categories[1:])))
    damaged.save(tmp_path / "model.gbviz")
    with pytest.raises(GbvizError, match="a combination does not match its categories"):
        gbviz.load_model(tmp_path / "model.gbviz")
